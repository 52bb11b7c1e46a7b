"""Checks for output that reads as lines."""

import re
from collections.abc import Sequence
from typing import Any

from mockrun.trials.writing.checks import Checks
from mockrun.trials.writing.spelling import check_for, regex
from mockrun.trials.writing.steady import ANY, PROJECT, ROOT, says_something

MOST_LINES = 30  # of one text in the scenario itself, if it can be a snapshot instead
_MOST_LINES_EVER = 200
_LONGEST_REGEX = 40  # a longer text reads better as a block
_AMOUNT = re.compile(rf"(?:[^\w\s{ANY}{ROOT}{PROJECT}]{{1,2}}|[$€£¥] )?\d")
_PROMPT_SIGN = re.compile(rf"(?:[#$%>❯] |(?<=[\w~{ANY}])[#$])\Z")


def line_checks(
    checks: Checks, texts: Sequence[tuple[str, str]], begins_line: bool = True
) -> list[Any]:
    """Checks that find every steady line, whole and in order."""
    steady = checks.steady_lines(texts)
    *ended, last = steady
    if last and ANY in last and (sign := _PROMPT_SIGN.search(last)):
        # The rest of a shell's prompt tells of the machine, and # or $ of the account.
        prompt = [{"regex": "[#$]" + sign[0][1:]} if sign[0][0] in "#$" else sign[0]]
        steady[-1] = ""
    else:
        prompt = _unended_line(last, begins_line or bool(ended))
    checks.note_changes(steady, texts[0][0])
    if len(ended) > _MOST_LINES_EVER:
        half = _MOST_LINES_EVER // 2
        checks.leave_out(f"{len(ended) - 2 * half:,} lines in the middle of a long text")
        ended = [*ended[:half], None, *ended[-half:]]
    found = []
    for start, block in _blocks(ended, is_unbroken=_is_unbroken(texts)):
        found += _block(block, begins_line or start > 0)
    return found + prompt


def _is_unbroken(texts: Sequence[tuple[str, str]]) -> bool:
    """If a run has lines that the first lacks, they may come between any two."""
    return len({text.count("\n") for text, _ in texts}) == 1


def _blocks(lines: list[str | None], is_unbroken: bool) -> list[tuple[int, list[str]]]:
    """Runs of lines that follow each other, each with the index of its first."""
    blocks: list[tuple[int, list[str]]] = []
    blanks: list[str] = []
    goes_on = False
    for index, line in enumerate(lines):
        if line is not None and not line.strip():
            blanks.append(line)
            continue
        if line is None or not says_something(line):
            goes_on = False
        elif goes_on:
            blocks[-1][1].extend([*blanks, line])
        else:
            blocks.append((index, [line]))
            goes_on = is_unbroken
        blanks = []
    return blocks


def _block(lines: list[str], begins_line: bool) -> list[Any]:
    """Its last newline is part of it, so that 42 is not satisfied by 420."""
    found = []
    if begins_line and _may_end_a_longer_line(lines[0]):
        whole = regex("\n".join(lines))
        if len(whole) <= _LONGEST_REGEX:
            return [{"regex": f"^{whole}$"}]
        found.append({"regex": f"^{regex(lines[0])}$"})
        lines = lines[1:]
        while lines and not lines[0].strip():
            lines = lines[1:]
        if lines and _may_end_a_longer_line(lines[0]):
            lines = ["", *lines]  # the newline that the regex has left
    if lines:
        found.append(check_for("\n".join(lines) + "\n"))
    return found


def _may_end_a_longer_line(line: str) -> bool:
    """As 42 ends 142, $5 ends -$5, and "VALID key" ends "INVALID key".

    A sentence's capital is its start.
    """
    if _AMOUNT.match(line):
        return True
    is_sentence = line[0].isupper() and line[1:2].islower() and " " in line.strip()
    return line[0].isalnum() and not is_sentence


def _unended_line(line: str | None, begins_line: bool) -> list[Any]:
    """Most often a prompt."""
    if line is None or not says_something(line):
        return []
    if not line[-1].isalnum():
        if begins_line and _AMOUNT.match(line):  # "3 files. Delete?" ends "13 files. Delete?"
            return [{"regex": f"^{regex(line.rstrip())}"}]
        return [check_for(line.strip())]
    start = "^" if begins_line and _may_end_a_longer_line(line) else ""
    if start or line[-1].isdigit():
        return [{"regex": f"{start}{regex(line)}$"}]
    return [check_for(line.strip())]
