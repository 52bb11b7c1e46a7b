"""The reference, as text and as Markdown. All that it says of keys, steps and fields comes from the schema."""

import textwrap
from collections.abc import Iterator

from mockrun.loading.schemas import Schema, as_yaml, scenario_schema, step_as_yaml, step_schemas
from mockrun.loading.shaping import keyword
from mockrun.model.problem import BadValue, did_you_mean

_SHAPE = (
    "A step is one key. Its value is its first field, or a mapping of fields. "
    "A step that needs no field can be a bare word."
)


def overview(width: int = 100) -> str:
    steps = step_schemas()
    column = max(map(len, steps)) + 4
    rows = [
        _hanging(name, column, _first_sentence(schema), width) for name, schema in steps.items()
    ]
    return "\n".join([textwrap.fill(_SHAPE, width), "", *rows]) + "\n"


def explanation(typed: str, width: int = 100) -> str:
    """Of a step, or of a scenario's key."""
    steps, keys, name = step_schemas(), scenario_schema()["properties"], keyword(typed)
    if name not in steps and name not in keys:
        hint = did_you_mean(typed, [*steps, *keys], '"mockrun steps" lists them all.')
        raise BadValue(f'There is no step "{typed}".', hint)
    schema = steps.get(name) or keys[name]
    examples = (
        _examples(name, schema)
        if name in steps
        else [f"{name}: {as_yaml(each)}" for each in schema["examples"]]
    )
    lines = [
        textwrap.fill(f"{name}: {schema['description']}", width),
        "",
        *(f"  {each}" for each in examples),
    ]
    if fields := list(_fields(schema)):
        column = max(len(field) for field, _, _ in fields) + 4
        lines += ["", "Fields:"]
        lines += [
            _hanging(field, column, f"{words} Example: {example}", width)
            for field, words, example in fields
        ]
    if rule := _rule(schema):
        lines += ["", textwrap.fill(rule.replace("`", ""), width)]
    return "\n".join(lines) + "\n"


def markdown() -> str:
    steps = step_schemas()
    lines = ["# Reference", "", "`mockrun steps --markdown` prints this page from the schema.", ""]
    lines += [
        "## Scenario keys",
        "",
        "One YAML document is one scenario. Only `steps` is required.",
        "",
    ]
    lines += [
        *_table("Key", scenario_schema()),
        "",
        "## Steps",
        "",
        _SHAPE,
        "",
        "| Step | What it does |",
        "|---|---|",
    ]
    lines += [
        f"| [`{name}`](#{name}) | {_prose(_first_sentence(schema))} |"
        for name, schema in steps.items()
    ]
    for name, schema in steps.items():
        lines += [
            "",
            f"### {name}",
            "",
            _prose(schema["description"]),
            "",
            "```yaml",
            *_examples(name, schema),
            "```",
        ]
        lines += ["", *_table("Field", schema)]
        lines += ["", rule] if (rule := _rule(schema)) else []
    return "\n".join(lines) + "\n"


def _first_sentence(schema: Schema) -> str:
    return str(schema["description"]).partition(". ")[0].rstrip(".") + "."


def _hanging(name: str, column: int, text: str, width: int) -> str:
    first, rest = f"  {name}".ljust(column), " " * column
    return textwrap.fill(
        text, max(width, column + 20), initial_indent=first, subsequent_indent=rest
    )


def _examples(name: str, schema: Schema) -> list[str]:
    return [step_as_yaml(name, example) for example in schema["examples"]]


def _fields(schema: Schema, prefix: str = "") -> Iterator[tuple[str, str, str]]:
    """The name, the meaning and an example of each, and of the fields inside it."""
    for name, field in schema.get("properties", {}).items():
        choices = next(
            (
                each["enum"]
                for each in (*field.get("anyOf", ()), field.get("items", {}))
                if "enum" in each
            ),
            (),
        )
        listed = f" One of: {', '.join(choices)}." if len(choices) > 1 else ""
        yield prefix + name, field["description"] + listed, as_yaml(field["examples"][0])
        if "regex" not in field.get("properties", {}):  # a matcher's fields are those of "expect"
            yield from _fields(field, f"{prefix}{name}.")
        if isinstance(entry := field.get("additionalProperties"), dict):
            yield from _fields(entry, f"{prefix}{name}.PATH.")


def _rule(schema: Schema) -> str:
    rules = [f"It needs `{name}`." for name in schema.get("required", ())]
    for word, how_many in (("oneOf", "exactly"), ("anyOf", "at least")):
        if names := [f"`{each['required'][0]}`" for each in schema.get("then", {}).get(word, ())]:
            rules.append(f"It needs {how_many} one of {', '.join(names)}.")
    return " ".join(rules)


def _table(heading: str, schema: Schema) -> list[str]:
    rows = [
        (f"`{name}`", _prose(words), f"`{example}`") for name, words, example in _fields(schema)
    ]
    cells = [" | ".join(cell.replace("|", "\\|") for cell in row) for row in rows]
    return [f"| {heading} | Meaning | Example |", "|---|---|---|", *(f"| {row} |" for row in cells)]


def _prose(text: str) -> str:
    """What Markdown would take for a tag, emphasis or a formula."""
    for mark, escaped in (
        ("<", "&lt;"),
        ("__", "\\_\\_"),
        ("*", "\\*"),
        ("$", "\\$"),
        ("~", "\\~"),
    ):
        text = text.replace(mark, escaped)
    return text
