"""Checks for output that reads as lines."""

import re
from collections.abc import Sequence
from typing import Any

from mockrun.model.quoting import Quoted
from mockrun.trials.writing.checks import Checks
from mockrun.trials.writing.spelling import Texts, as_fields, check_for
from mockrun.trials.writing.steady import ANY, is_update_notice

MOST_LINES = 30  # of one text in the scenario itself, if it can be a snapshot instead
_MOST_LINES_EVER = 2000
_PROMPT_SIGN = re.compile(rf"(?:[#$] |(?<=[\w~{ANY}])[#$])\Z")


def line_checks(checks: Checks, texts: Texts, is_cut: bool = False) -> list[Any]:
    """Checks that follow one another with only blank space between, except across a None.

    `is_cut`: more of the last line follows, which a * must not take.
    """
    *ended, last = _steady_or_none(checks, texts)
    found = [block and check_for(block, texts) for block in _blocks(ended)]
    if last is None or last.strip() == ANY or (is_cut and last.rstrip().endswith(ANY)):
        return [*found, None]
    if ANY in last and (sign := _PROMPT_SIGN.search(last)):
        # The rest of a shell's prompt tells of the machine, and # or $ of the account.
        return [*found, {"any": [{"like": Quoted(f"*{each}{sign[0][1:]}")} for each in "$#"]}]
    return [*found, check_for(last.strip(), texts)] if last.strip() else found


def whole_check(checks: Checks, texts: Texts) -> dict[str, Any]:
    """For all of a pipe or a file."""
    lines = _steady_or_none(checks, texts)
    if None not in lines:
        whole = re.sub(r"\A\s*\n|(?<=\n)\s*\Z", "", "\n".join(map(str, lines)))
        if whole.strip():
            return {**as_fields(check_for(whole, texts)), "whole": True}
    found = [each for each in line_checks(checks, texts) if each]
    fields: dict[str, Any] = {"in_order": found} if found else {"empty": False}
    counts = {len(text.removesuffix("\n").split("\n")) for text, _ in texts}
    return {**fields, "lines": counts.pop()} if len(counts) == 1 else fields


def _steady_or_none(checks: Checks, texts: Texts) -> list[str | None]:
    """The steady lines, with None wherever a line may come or not."""
    steady = checks.steady_lines(texts)
    checks.note_changes(steady, texts[0][0])
    gaps = checks.gaps(texts)
    if gaps:
        checks.leave_out("lines that come in some runs only")
    lines: list[str | None] = []
    for index, (line, seen) in enumerate(zip(steady, texts[0][0].split("\n"), strict=True)):
        if index in gaps:
            lines.append(None)
        may_be_blank = line and line.strip() == ANY and not _is_inked_in_all(texts, index)
        lines.append(None if is_update_notice(seen) or may_be_blank else line)
    if len(steady) in gaps:
        lines.append(None)
    if len(lines) > _MOST_LINES_EVER:
        half = _MOST_LINES_EVER // 20
        checks.leave_out(f"{len(lines) - 2 * half:,} lines in the middle of a long text")
        lines[half:-half] = [None]
    return lines


def _is_inked_in_all(texts: Texts, index: int) -> bool:
    return all("".join(text.split("\n")[index : index + 1]).strip() for text, _ in texts)


def _blocks(lines: Sequence[str | None]) -> list[str | None]:
    """Lines that change stand apart from those that do not.

    A block's last newline is part of it, so that 42 is not satisfied by 420.
    """
    blocks: list[str | None] = []
    blanks = ""
    for line in lines:
        if line is not None and not line.strip():
            blanks += line + "\n"
            continue
        last = blocks[-1] if blocks else None
        if line and last and (ANY in line) == (ANY in last):
            blocks[-1] = f"{last}{blanks}{line}\n"
        else:
            blocks.append(line and line + "\n")
        blanks = ""
    return blocks
