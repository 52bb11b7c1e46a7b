"""The reference, as text and as Markdown. All that it says comes from the declarations."""

import textwrap
from collections.abc import Iterator

from mockrun.checks.reading import CHECK
from mockrun.language.fields import Schema
from mockrun.loading.schemas import scenario_schema, step_schemas
from mockrun.loading.shaping import keyword
from mockrun.model.problem import BadValue, did_you_mean
from mockrun.model.quoting import as_yaml, step_as_yaml

_SHAPE = (
    "A step is one key. Its value is its first field, or a mapping of fields. "
    "A step that needs no field can be a bare word. A name beside it is its label in reports."
)
_CHECK = "A check is plain text, a mapping of these fields, or a list in which all must hold."
_AMOUNT = "A count, a size or a time is one value, or a range with `at_least` and `at_most`."
_CHECK_FIELDS = CHECK.schema["properties"]


def overview(width: int = 100) -> str:
    steps = step_schemas()
    column = max(map(len, steps)) + 4
    rows = [
        _hanging(name, column, _first_sentence(schema), width) for name, schema in steps.items()
    ]
    return "\n".join([textwrap.fill(_SHAPE, width), "", *rows]) + "\n"


def explanation(typed: str, width: int = 100) -> str:
    """Of a step, or of a scenario's key."""
    steps = step_schemas()
    keys = scenario_schema()["properties"]
    name = keyword(typed)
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
    if _holds_a_check(schema) and not _is_a_check(schema):
        lines += ["", 'For the fields of a check, see "mockrun steps expect_file".']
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
        if _is_a_check(schema):
            own = {
                key: each for key, each in schema["properties"].items() if key not in _CHECK_FIELDS
            }
            lines += ["", *_table("Field", {"properties": own})]
            lines += ["", "The [fields of a check](#checks) stand beside these."]
            continue
        lines += ["", *_table("Field", schema)]
        if rule := _rule(schema):
            lines += ["", rule]
    lines += ["", "## Checks", "", _CHECK, "", *_table("Field", CHECK.schema)]
    lines += ["", _AMOUNT]
    return "\n".join(lines) + "\n"


def _is_a_check(schema: Schema) -> bool:
    return bool(_CHECK_FIELDS.keys() <= schema.get("properties", {}).keys())


def _holds_a_check(schema: Schema) -> bool:
    inner = [*schema.get("properties", {}).values(), schema.get("items")]
    inner.append(schema.get("additionalProperties"))
    return any(
        _is_a_check(each) or (not _is_shared(each) and _holds_a_check(each))
        for each in inner
        if isinstance(each, dict)
    )


def _first_sentence(schema: Schema) -> str:
    return str(schema["description"]).partition(". ")[0].rstrip(".") + "."


def _hanging(name: str, column: int, text: str, width: int) -> str:
    first = f"  {name}".ljust(column)
    rest = " " * column
    return textwrap.fill(
        text, max(width, column + 20), initial_indent=first, subsequent_indent=rest
    )


def _examples(name: str, schema: Schema) -> list[str]:
    return [step_as_yaml(name, example) for example in schema["examples"]]


def _fields(schema: Schema, prefix: str = "") -> Iterator[tuple[str, str, str]]:
    """The name, the meaning and an example of each, and of the fields inside it."""
    if isinstance(entry := schema.get("additionalProperties"), dict) and not _is_shared(entry):
        yield from _fields(entry, f"{prefix}NAME.")
    if "properties" not in schema and "items" in schema and not _is_shared(schema["items"]):
        yield from _fields(schema["items"], prefix)
    for name, field in schema.get("properties", {}).items():
        alternatives = (field, *field.get("anyOf", ()), field.get("items", {}))
        choices = next((each["enum"] for each in alternatives if "enum" in each), ())
        words = field["description"]
        if len(choices) > 1:
            words += f" One of: {', '.join(choices)}."
        yield prefix + name, words, as_yaml(field["examples"][0])
        if not _is_shared(field):
            yield from _fields(field, f"{prefix}{name}.")


def _is_shared(schema: Schema) -> bool:
    """A step, a check and an amount are described once."""
    return "name" in schema


def _rule(schema: Schema) -> str:
    rules = [f"It needs `{name}`." for name in schema.get("required", ())]
    names = [each["required"][0] for each in schema.get("then", {}).get("anyOf", ())]
    if names:
        is_exclusive = all(name in schema.get("dependentSchemas", ()) for name in names[1:])
        listed = ", ".join(f"`{name}`" for name in names)
        rules.append(f"It needs {'exactly' if is_exclusive else 'at least'} one of {listed}.")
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
