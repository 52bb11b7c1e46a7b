"""The fields of a check on a whole subject: a pipe, a file, a screen, a title."""

import re
from typing import Any

from mockrun.checks import json_text, matchers
from mockrun.checks.check import Check
from mockrun.checks.expected import EQUALS, Expected
from mockrun.checks.json_paths import Selector, selector
from mockrun.language import values
from mockrun.language.amounts import COUNT, NUMBER, Amount
from mockrun.language.fields import (
    TEXT_TYPES,
    Reader,
    Schema,
    Values,
    annotated,
    field,
    list_of,
    mapping,
)
from mockrun.model.problem import BadValue
from mockrun.model.quoting import as_yaml, in_quotes, quoted
from mockrun.model.variables import check_name
from mockrun.text.matcher import Matcher

_ONE_AT_MOST = ("text", "like", "regex", "bytes", "hex", "equals", "empty")
_FORMATS = ("json", "yaml", "toml")
KEYS_THAT_CHECK = (
    *_ONE_AT_MOST,
    *("exactly", "same_as", "snapshot", "in_order", "lines", "number"),
    *("line", *_FORMATS, "all", "any", "not", "save"),
)
OTHER_TOOLS_WORDS = {
    **dict.fromkeys(("contains", "includes", "has"), 'Write "text".'),
    **dict.fromkeys(("not_contains", "excludes", "lacks", "absent"), 'Write "not".'),
    **dict.fromkeys(("matches", "match", "pattern"), 'Write "regex", or "like" with a *.'),
    **dict.fromkeys(("starts_with", "ends_with"), 'Write a "regex" with ^ or $.'),
    **dict.fromkeys(("at_least", "at_most"), 'It goes inside "count", "lines" or "number".'),
    **dict.fromkeys(("jsonpath", "json_path"), 'Write "json".'),
    "golden": 'Write "snapshot" or "same_as".',
}

# A check holds checks, so its schema holds itself. These two are filled in below.
_INNER_SCHEMA: Schema = {}
_INNER = Reader(_INNER_SCHEMA, lambda raw, known: _read(raw, known))
_SEVERAL = Reader({"type": "array", "minItems": 1, "items": _INNER_SCHEMA}, list_of(_INNER).read)
_NOT = field(
    # In `not: [Error, Warning]` a person means that neither is there.
    annotated(_INNER, negates=True, list_field="any"),
    "This check must not hold; of a list, none may. "
    "A missing file, or a document that cannot be parsed, still fails.",
    "DEBUG",
    key="not",
)


def _snapshot_name(text: str) -> str:
    if not re.fullmatch(r'[^\x00-\x1f/\\:*?"<>|.][^\x00-\x1f/\\:*?"<>|]{0,120}', text):
        raise BadValue(
            f'"{text}" cannot be the name of a snapshot file.',
            "Use letters, digits, spaces and dashes.",
        )
    return text


SNAPSHOT_NAME = values.parsed(_snapshot_name)
MASKS = field(
    list_of(matchers.MASK),
    "The parts of a snapshot that change: each a regular expression, or the * of a like.",
    [r"\d+ ms", {"like": "Job * done"}],
    default=(),
)


def _line_number(text: str) -> int:
    if not re.fullmatch(r"\s*-?\d{1,15}\s*", text, re.ASCII) or not int(text):
        raise BadValue(
            f"{quoted(text)} is not the number of a line.",
            'The first line is 1, and the last is -1. To look for a text, use "text".',
        )
    return int(text)


def _path_field(language: str, example: str) -> Any:
    return field(
        values.parsed(lambda path: selector(language, path), put_in=json_text.expand),
        f"Read it as {language}, and check only what this JSONPath selects.",
        example,
    )


def _check(
    text: Matcher | None = matchers.TEXT,
    like: Matcher | None = matchers.LIKE,
    regex: Matcher | None = matchers.REGEX,
    exact_bytes: Matcher | None = matchers.BYTES._replace(key="bytes"),
    hex: Matcher | None = matchers.HEX,
    equals: Expected | None = EQUALS,
    empty: bool | None = field(
        values.FLAG, "It has no bytes at all (true), or has some (false).", True
    ),
    exactly: bytes | None = field(
        values.parsed(values.encoded, {"type": TEXT_TYPES, "role": "bytes"}),
        "The whole of it, byte for byte. Nothing is removed or converted.",
        "id\r\n",
    ),
    same_as: str | None = field(values.PATH, "The same bytes as this file.", "${here}/golden.txt"),
    snapshot: str | None = field(
        SNAPSHOT_NAME, "The name of a stored text that it must equal. --update writes it.", "help"
    ),
    mask: tuple[re.Pattern[str], ...] = MASKS,
    in_order: tuple[Check, ...] = field(
        _SEVERAL, "Texts or checks, each found after the one before.", ["one", "two"], default=()
    ),
    lines: Amount | None = field(COUNT, "How many lines it has.", 3, {"at_most": 24}),
    number: Amount | None = field(NUMBER, "What it is, read as a number.", {"at_least": 10}),
    count: Amount | None = field(
        COUNT, "How often the text occurs, or how many values the path selects.", 2
    ),
    ignore_case: bool | None = matchers.IGNORE_CASE,
    filled: bool | None = matchers.FILLED,
    whole: bool = field(
        values.FLAG, 'Only blank space may be around the "text" or "like".', True, default=False
    ),
    line: int | None = field(
        values.parsed(_line_number, {"type": ["number", "string"]}),
        "Check only this line, without its newline. -1 is the last.",
        1,
    ),
    json: Selector | None = _path_field("JSON", "items[0].name"),
    yaml: Selector | None = _path_field("YAML", "server.port"),
    toml: Selector | None = _path_field("TOML", "project.version"),
    all_of: tuple[Check, ...] = field(
        _SEVERAL, "Checks that must all hold.", ["one", {"not": "two"}], key="all", default=()
    ),
    any_of: tuple[Check, ...] = field(
        _SEVERAL, "Checks of which one must hold.", ["Saved", "Kept"], key="any", default=()
    ),
    negated: Check | None = _NOT,
    save: str | None = field(
        Reader(values.SOME_TEXT | {"role": "variable"}, lambda raw, _: _variable_name(raw)),
        "Put it, less its last newline, in this variable.",
        "id",
    ),
) -> Check:
    if count is None or count == Amount(1, None):
        matchers.refuse_an_idle_regex(regex)
    if filled:
        like = matchers.filled(like)
    if whole and (count or not (text or like)):
        raise BadValue(
            '"whole" has no text to work on here.',
            'It goes with "text" or "like", not "count".',
        )
    check = Check(
        is_whole=whole,
        line=line,
        selector=json or yaml or toml,
        matcher=text or like or regex or exact_bytes or hex or (equals.matcher if equals else None),
        equals=equals,
        times=count,
        empty=empty,
        exactly=exactly,
        same_as=same_as,
        snapshot=snapshot,
        masks=mask,
        lines=lines,
        number=number,
        in_order=in_order,
        all_of=all_of,
        any_of=any_of,
        negated=negated,
        save=save,
        ignore_case=ignore_case,
    )
    _refuse_idle_fields(check)
    _refuse_what_has_no_order(in_order)
    return check.ignoring_case() if ignore_case else check


def _variable_name(raw: str) -> str:
    if raw.startswith("${"):
        raise BadValue('"save" takes the name alone.', f"Write it as:  save: {raw.strip('${}')}")
    return raw if raw == "pid" else check_name(raw)


def _refuse_idle_fields(check: Check) -> None:
    """A field that would silently do nothing makes a check weaker than it looks."""
    can_be_counted = check.selector or (check.matcher and check.matcher.kind != "equals")
    if check.times and not can_be_counted:
        raise BadValue(
            '"count" has nothing to count here.',
            'Put "text", "like", "regex" or a path such as "json" beside it. To count lines, '
            'write "lines".',
        )
    if check.masks and check.snapshot is None:
        raise BadValue(
            '"mask" works only beside "snapshot".', 'To allow for text that changes, use "like".'
        )
    if check.ignore_case and not any(
        each.matcher and not each.matcher.data for each in check.walk()
    ):
        raise BadValue(
            '"ignore_case" has no text to work on here.',
            'It goes with "text", "like", "regex" or "equals".',
        )
    for choice in check.any_of:
        if any(each.snapshot for each in choice.walk()):
            raise BadValue(
                "Among several choices, --update could not tell which snapshot to store.",
                "Put it in a check of its own.",
            )
    if check.negated:
        refuse_keeping(check.negated, "not")
    if check == Check(ignore_case=check.ignore_case):
        raise BadValue("This check asks for nothing.", 'Add a field such as "text".')


def _refuse_what_has_no_order(checks: tuple[Check, ...]) -> None:
    if len(checks) < 2 or not any(each.reads_a_document for each in checks):
        return
    languages = {each.selector.language if each.selector else "" for each in checks}
    if len(languages) > 1 or "" in languages or any(each.line for each in checks):
        raise BadValue(
            "A value that a path selects cannot be ordered against a text or a line.",
            "Give every item a path, or put one outside:  "
            '{json: "items[*].name", in_order: [a, b]}',
        )


def refuse_keeping(check: Check, negation: str) -> None:
    if any(each.save or each.snapshot for each in check.walk()):
        raise BadValue(
            f'"{negation}" holds when nothing is found, so there is nothing to save or store.',
            'Put "save" or "snapshot" in a check of its own.',
        )


_MAPPING = mapping(
    _check,
    short=True,
    needs_one_of=KEYS_THAT_CHECK,
    exclusive=[_ONE_AT_MOST, _FORMATS],
    name="check",
    list_field="all",
    negated_by={"count": "0"},
    refusals=OTHER_TOOLS_WORDS,
)


def _read(raw: Any, known: Values) -> Check:
    check: Check = _MAPPING.read(raw, known)
    return check._replace(written=raw)


def _read_the_outermost(raw: Any, known: Values) -> Check:
    check = _read(raw, known)
    _refuse_a_collection_without_a_path(check, has_path=False)
    return check


def _refuse_a_collection_without_a_path(check: Check, has_path: bool) -> None:
    has_path = check.selector is not None or (has_path and not check.line)
    if check.equals and check.equals.is_collection and not has_path:
        kind = "list" if isinstance(check.equals.value, list) else "mapping"
        raise BadValue(
            f'YAML reads this as a {kind}, but without a path, "equals" takes text.',
            'To compare a whole document, add "json: $". '
            f"For a text, use quotes:  equals: {in_quotes(as_yaml(check.written['equals']))}",
        )
    for inner in check.inner:
        _refuse_a_collection_without_a_path(inner, has_path)


_INNER_SCHEMA |= _MAPPING.schema | {"items": _INNER_SCHEMA}
_NOT.reader.schema.update(_INNER_SCHEMA | _NOT.reader.schema)
CHECK: Reader = Reader(_INNER_SCHEMA, _read_the_outermost)
