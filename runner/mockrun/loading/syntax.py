"""YAML's own traps, explained with the corrected line."""

import contextlib
import re
from collections.abc import Iterator

import yaml

from mockrun.checks import misses
from mockrun.loading.source import Node, Source
from mockrun.model.problem import Problem
from mockrun.model.quoting import in_quotes

_KEY_AND_VALUE = r"(\s*(?:-\s+)?(?:[A-Z]+ )?[\w./~*-]+:[ \t]+)(\S.*?)\s*"
_BARE_VARIABLE_IN_FLOW = (
    r"""((?:[\[,]|\w:)\s*)([^\s\[\]{},:"'][^\[\]{},:"']*?)?"""
    r"""(\$\{[^{}]*\}(?:[^\[\]{},"'$]|\$\{[^{}]*\})*)"""
)
_ODD_SPACE = r"^(?:[ -]*|[ -]*[\w.]+: *|.*[{,] *(?:\w+:)?)([\xa0\u2000-\u200b\u202f\u3000])"
_UNPRINTABLE = "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]"
_OPENS_A_BLOCK = r"( *(?:- +)*)[^\s#].*: +[|>][-+\d]{0,2} *(?:#.*)?"
_LONGEST_CORRECTION = 500
LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def quoting_hint(node: Node) -> str:
    line = node.source.line(node.line)
    parts = re.fullmatch(_KEY_AND_VALUE, line) if len(line) < _LONGEST_CORRECTION else None
    if parts and parts.start(2) >= node.column - 2:
        return f"If it is text, put it in quotes:  {parts[1].strip()} {in_quotes(parts[2])}"
    return "If it is text, put it in quotes."


def odd_characters(source: Source) -> Iterator[Problem]:
    """Spaces and dashes that YAML takes for letters. Pasted text often has them."""
    if source.text.isascii():
        return
    inside_a_text = _lines_inside_texts(source)
    for number, line in enumerate(source.lines, 1):
        if line.isascii() or number in inside_a_text:
            continue
        if found := re.match(_ODD_SPACE, line[:1000]):
            yield Problem(
                source.at(number, found.start(1) + 1),
                f"This is a no-break or other special space (U+{ord(found[1]):04X}), "
                "which YAML takes for a letter.",
                "Delete it, and type an ordinary space.",
            )
        elif found := re.match(r" *([‐-―−•]) ", line):
            yield Problem(
                source.at(number, found.start(1) + 1),
                f"This line starts with {misses.character_name(found[1])}, "
                "which is not YAML's dash.",
                'Delete it, and type "-", the minus key.',
            )


def _lines_inside_texts(source: Source) -> set[int]:
    """Those after the first of a quoted text or a block, where any character may stand."""
    numbers: set[int] = set()
    with contextlib.suppress(yaml.YAMLError):
        for token in yaml.scan(source.text[: 1 << 16].encode(errors="replace"), LOADER):
            if isinstance(token, yaml.ScalarToken) and token.style and token.end_mark:
                last = token.end_mark.line + (token.end_mark.column > 0)
                numbers.update(range(token.start_mark.line + 2, last + 1))
    return numbers


def explain_syntax_error(
    error: yaml.YAMLError, source: Source, repairs: dict[int, str]
) -> tuple[Problem, bool]:
    """Also whether it has added a corrected line to `repairs`."""
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        return _unprintable(source), False
    marks = [
        mark
        for mark in (error.context_mark, error.problem_mark)
        if mark and mark.line < source.line_count
    ]
    for mark in marks:
        line = repairs.get(mark.line + 1, source.line(mark.line + 1))
        if line.startswith("```"):
            repairs[mark.line + 1] = ""
            return Problem(
                source.at(mark.line + 1, 1), "This Markdown fence is not YAML.", "Delete the line."
            ), True
        if "\t" in line[: len(line) - len(line.lstrip(" \t-"))]:
            hint = "Replace each tab at the start of a line with spaces."
            return Problem(
                source.at(mark.line + 1, line.index("\t") + 1),
                "YAML does not allow a tab here.",
                hint,
            ), False
    for mark in marks:
        if problem := outside_its_block(source, mark.line + 1):
            return problem, False
    for mark in marks:
        line = repairs.get(mark.line + 1, source.line(mark.line + 1))
        if len(line) < _LONGEST_CORRECTION and not _parses(line):
            for cause, corrected in _corrections(line):
                if _parses(corrected):
                    repairs[mark.line + 1] = corrected
                    column = mark.column + 1
                    return Problem(
                        source.at(mark.line + 1, column),
                        cause,
                        f"Write it as:  {corrected.strip()}",
                    ), True
    mark = error.problem_mark
    opened = (
        f" ({error.context}, from line {error.context_mark.line + 1})" if error.context_mark else ""
    )
    return Problem(
        source.at(min(mark.line + 1, source.text.rstrip().count("\n") + 1), mark.column + 1),
        f"This is not valid YAML: {error.problem}{opened}.",
        'Check that every step starts with "- " at the same depth, '
        "and that each quote and bracket is closed.",
    ), False


def outside_its_block(source: Source, number: int) -> Problem | None:
    """If this line, at which YAML stumbles, directly follows a | or > and that block's lines."""
    line = source.line(number)
    if not line.strip():
        return None
    inside = []  # the depths of the lines in between, upwards
    for opened_at in range(number - 1, 0, -1):
        opening = source.line(opened_at)
        if re.fullmatch(_OPENS_A_BLOCK, opening[:_LONGEST_CORRECTION]):
            break
        if opening.strip():
            inside.append(_depth(opening))
    else:
        return None
    key_depth = len(opening) - len(opening.lstrip(" -"))
    needed = inside[-1] if inside else key_depth + 2
    has_ended_before = needed <= key_depth or any(depth < needed for depth in inside)
    # A later key or step stands outside by right, and has some other fault.
    is_a_key = re.match(r" *(- +)?[a-z_]+:( |$)", line) and _depth(line) <= key_depth
    is_next = is_a_key and (inside or _depth(line) < key_depth)
    if has_ended_before or is_next or _depth(line) >= needed:
        return None
    return Problem(
        source.at(number, _depth(line) + 1),
        f"This line is not indented far enough to belong to the text that line {opened_at} opens.",
        f"Start each line of that text with at least {needed} spaces.",
    )


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _corrections(line: str) -> Iterator[tuple[str, str]]:
    parts = re.fullmatch(_KEY_AND_VALUE, line)
    if not parts:
        return
    key, value = parts.groups()
    if value[0] in "[{" and "${" in value:
        fixed = re.sub(
            _BARE_VARIABLE_IN_FLOW,
            lambda found: found[1] + in_quotes((found[2] or "") + found[3].rstrip()),
            value,
        )
        yield "Inside { } or [ ], a value with a variable needs quotes.", key + fixed
    if value[0] == value[-1] == '"' and "\\" in value:
        yield (
            "In double quotes a backslash starts an escape, and this is none that YAML knows.",
            key + in_quotes(value[1:-1]),
        )
    if value[0] == "{" and re.match(r"\{\s*\w+: ", value):
        yield "A brace is not closed.", key + value + "}"
        fixed = re.sub(r'"((?:[^"\\]|\\.)*\\[^"]*)"', lambda found: in_quotes(found[1]), value)
        yield (
            "In double quotes a backslash starts an escape, and this is none that YAML knows.",
            key + fixed,
        )
        if field := re.fullmatch(r"(\{\s*\w+: +)(.*?)((?:, *\w+: [^,]*)*\})", value):
            yield (
                "Inside { }, this text needs quotes.",
                key + field[1] + in_quotes(field[2]) + field[3],
            )
        return
    if value[0] in "\"'" and value.count(value[0]) == 1:
        yield "A quote is not closed.", key + value.rstrip("”’") + value[0]
    if value[0] == value[-1] and value[0] in "\"'" and value.count(value[0]) > 2:
        yield "The same quote inside a text ends it early.", key + in_quotes(value[1:-1])
    if value[0] in "“‘" and value[-1] in "”’":
        yield "YAML does not take curly quotes for quotes.", key + in_quotes(value[1:-1])
    if value[0] in "\"'[{>|*&!%@`-?,":
        yield (
            f"YAML gives a meaning to {value[0]} at the start of a text, "
            "so this text needs quotes.",
            key + in_quotes(value),
        )
    yield (
        "YAML takes a colon in a text for the start of another field, so this text needs quotes.",
        key + in_quotes(value),
    )


def _parses(line: str) -> bool:
    try:
        return bool(list(yaml.parse(line.strip(), yaml.SafeLoader)))
    except (yaml.YAMLError, ValueError, OverflowError):
        return False


def _unprintable(source: Source) -> Problem:
    found = re.search(_UNPRINTABLE, source.text)
    before = source.text[: found.start() if found else 0].split("\n")
    code = ord(found.group()) if found else 0
    return Problem(
        source.at(len(before), len(before[-1]) + 1),
        f"There is an invisible control character here (U+{code:04X}), which YAML does not allow.",
        "Delete it. If it is meant, write it as an escape in double quotes: "
        f'"\\x{code & 0xFF:02x}".',
    )
