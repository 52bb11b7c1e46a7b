"""One scenario's steps and programs as HTML, and the timeline that viewer.js moves along."""

import html
import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from mockrun.model.quoting import visible
from mockrun.model.result import ScenarioResult, StepResult
from mockrun.report.html_text import escaped, escaped_lines, row_html
from mockrun.report.lines import counted, seconds
from mockrun.report.trace import (
    BEFORE_THE_STEPS,
    LONGEST_INPUT,
    Moment,
    ProgramTrace,
    Screen,
    StepTrace,
    Trace,
)
from mockrun.vt.text_view import as_text

_BLANK_ROW = "<div></div>"
_LONGEST_STEP = 200
_LONGEST_DETAIL = 1000
_MOST_MATCHES = 10
_FOLDERS = re.compile(r"(?<!\S)(/|[A-Z]:\\)\S*[/\\]")  # Of an absolute path.


class Limits(NamedTuple):
    steps: int
    moments: int  # For each step.
    output: int  # Characters, for all programs on pipes together.


class RowTable:
    """Each distinct row of the page's screens, once. A screen is a list of their numbers."""

    def __init__(self) -> None:
        self.numbers = {_BLANK_ROW: 0}
        self.size = 0

    def number(self, row: str) -> int:
        if row not in self.numbers:
            self.numbers[row] = len(self.numbers)
            self.size += len(row.encode(errors="replace"))
        return self.numbers[row]

    def shrink_to(self, size: int) -> None:
        """Take back the rows that were added since it had that size."""
        while self.size > size:
            row, _ = self.numbers.popitem()
            self.size -= len(row.encode(errors="replace"))


def viewer(
    result: ScenarioResult, anchor: str, trace: Trace, rows: RowTable, limits: Limits
) -> str:
    terminals = [each.started.size for each in trace.programs.values() if each.started.size]
    sizes = [(len(each.frame.rows[0].cells), len(each.frame.rows)) for each in trace.screens]
    sizes = [*sizes, *terminals] or [(80, 16)]
    columns = max(size[0] for size in sizes)
    height = max(size[1] for size in sizes)
    timeline = {
        "stops": trace.stops,
        "screens": [_screen_data(screen, rows) for screen in trace.screens],
        "marks": {step.after: _spans(step) for step in trace.steps.values() if step.marks},
    }
    data = json.dumps(timeline, separators=(",", ":"))  # Numbers only, so it needs no escaping.
    return (
        f'<div class="viewer" style="--columns:{columns};--rows:{height}" data-trace=\'{data}\'>'
        f"{step_list(result, anchor, trace, limits)}"
        f"<template>{''.join(_panels(trace, limits.output))}</template></div>"
    )


def _screen_data(screen: Screen, rows: RowTable) -> list[object]:
    frame = screen.frame
    numbers = [rows.number(row_html(row)) for row in frame.rows]
    while numbers and numbers[-1] == 0:
        numbers.pop()
    size = (len(frame.rows[0].cells), len(frame.rows))
    cursor = frame.cursor if frame.cursor_visible else 0
    return [screen.stop, screen.program, size, cursor, numbers]


def _spans(step: StepTrace) -> list[tuple[int, int, int]]:
    """Marked cells that touch, as a row, a first column and a width."""
    spans: list[tuple[int, int, int]] = []
    for row, column in sorted(step.marks):
        if spans and (spans[-1][0], spans[-1][1] + spans[-1][2]) == (row, column):
            spans[-1] = (row, spans[-1][1], spans[-1][2] + 1)
        else:
            spans.append((row, column, 1))
    return spans


def step_list(result: ScenarioResult, anchor: str, trace: Trace | None, limits: Limits) -> str:
    """Of too many steps, those that lead up to the failure, or to the end."""
    statuses = [step.status for step in result.steps]
    end = len(statuses)
    if "failed" in statuses:
        end = min(max(statuses.index("failed") + 3, limits.steps), end)
    start = max(end - limits.steps, 0)
    traced = trace.steps if trace else {}
    items = []
    if BEFORE_THE_STEPS in traced:
        items += _moments(traced[BEFORE_THE_STEPS], limits.moments)
    if start:
        items.append(_cut(f"{counted(start, 'earlier step')} left out."))
    for number in range(start, end):
        link = f"{anchor}-step-{number + 1}"
        items.append(_step(result.steps[number], link, result.file, traced.get(number)))
        if number in traced:
            items += _moments(traced[number], limits.moments)
    if end < len(statuses):
        items.append(_cut(f"{counted(len(statuses) - end, 'later step')} left out."))
    return f'<ol class="steps">{"".join(items)}</ol>'


def _cut(words: str) -> str:
    return f'<li class="cut">{words}</li>'


def _step(step: StepResult, link: str, file: str, traced: StepTrace | None) -> str:
    text = step.source
    if not text or text.startswith("name:"):  # The label is shown already.
        text = step.step
    attributes = f'id="{link}" class="step {step.status}"'
    if traced:
        text = traced.text or text
        attributes += f' data-before="{traced.before}" data-after="{traced.after}"'
    one_line = re.sub(r"\n\s*", " ", text[:_LONGEST_STEP].strip())
    words = f"<code>{escaped(one_line)}</code>"
    if step.name:
        words = f"<b>{escaped(step.name)}</b>{words}"
    aside = "not run" if step.status == "skipped" else seconds(step.duration_ms)
    if step.cleanup:
        aside = f"cleanup · {aside}"
    details = "".join(_details(step, text, file, traced))
    return (
        f'<li {attributes}><a href="#{link}" title="{step.status}">'
        f"<small>{step.line}</small><span>{words}</span><time>{aside}</time></a>"
        f"{details and f'<dl>{details}</dl>'}</li>"
    )


def _details(step: StepResult, text: str, file: str, traced: StepTrace | None) -> Iterator[str]:
    """What the step's own row does not say."""
    if "\n" in text or len(text) > _LONGEST_STEP:
        yield _detail("Step", text)
    if "${" in step.source and text != step.source:
        yield _detail("Written", step.source)
    if step.file and step.file != file:
        yield _detail("From", f"{step.file}:{step.line}")
    if traced and traced.typed:
        typed = visible(traced.typed[:LONGEST_INPUT].decode(errors="replace"))
        yield _detail("Sent", typed + "…" * (len(traced.typed) > LONGEST_INPUT))
    for matched in traced.matched[:_MOST_MATCHES] if traced else ():
        if matched.strip() and matched not in text:
            yield _detail("Matched", matched)


def _detail(name: str, text: str) -> str:
    if len(text) > _LONGEST_DETAIL:
        text = f"{text[:_LONGEST_DETAIL]}…"
    return f"<dt>{name}<dd>{escaped_lines(text.rstrip())}"


def _moments(step: StepTrace, most: int) -> list[str]:
    """Of too many, the bad ones come first."""
    kept = sorted(sorted(step.moments, key=lambda moment: not moment.is_bad)[:most])
    items = [_moment(moment) for moment in kept]
    if left_out := len(step.moments) - len(kept):
        items.append(_cut(f"{counted(left_out, 'more event')} left out."))
    return items


def _moment(moment: Moment) -> str:
    classes = f"moment {moment.kind}{' bad' * moment.is_bad}"
    text = escaped(moment.text.partition("\n")[0][:300])
    return (
        f'<li class="{classes}" data-after="{moment.stop}">'
        f"<button><b>{moment.kind}</b><span>{text}</span></button></li>"
    )


def _panels(trace: Trace, room: int) -> Iterator[str]:
    """One for each program. That of a terminal is empty: the script draws its screens there."""
    on_pipes = [each for each in trace.programs.values() if not each.started.size]
    share = _share([sum(map(len, each.streams.values())) for each in on_pipes], room)
    for number, program in trace.programs.items():
        started = program.started
        name = started.terminal or _FOLDERS.sub("", started.command[:300])
        attributes = (
            f'data-program="{number}" data-stop="{program.stop}" '
            f'data-name="{escaped(name[:40])}" data-command="{escaped(started.command[:300])}"'
        )
        if started.size:
            yield f'<div class="screen" {attributes}></div>'
        else:
            yield f'<div class="output" {attributes}>{"".join(_output(program, share))}</div>'


def _share(sizes: list[int], room: int) -> int:
    """The most that each may have, once the small ones have all that they need."""
    for index, size in enumerate(sorted(sizes)):
        share = room // (len(sizes) - index)
        if size > share:
            return share
        room -= size
    return max(sizes, default=0)


def _output(program: ProgramTrace, room: int) -> Iterator[str]:
    yield f'<p class="command">{escaped(program.started.command)}</p>'
    if program.dropped:
        yield f'<p class="cut">The first {program.dropped:,} bytes were not kept.</p>'
    matched = program.matched[:_MOST_MATCHES]
    share = _share([len(data) for data in program.streams.values()], room)
    for name, data in sorted(program.streams.items(), reverse=True):
        yield f'<h4 class="{name}">{name}</h4>'
        if len(data) <= share:
            yield _stream(data, matched)
            continue
        half = share // 2
        yield _stream(data[:half], matched)
        left_out = len(data) - 2 * half
        yield f'<p class="cut">{left_out:,} bytes left out. --artifacts keeps them.</p>'
        yield _stream(data[len(data) - half :], matched)
    if not program.streams:
        yield '<p class="cut">It printed nothing.</p>'
    if program.ending:
        yield f'<p class="ending">It {program.ending}.</p>'


def _stream(data: bytearray, matched: list[str]) -> str:
    text = as_text(bytes(data)).removesuffix("\n")
    is_marked = bytearray(len(text))
    for match in matched:
        match = match.removesuffix("\n")
        if (start := text.find(match)) >= 0:
            is_marked[start : start + len(match)] = b"\1" * len(match)
    parts = []
    for span in re.finditer(b"\0+|\1+", is_marked):
        pieces = re.split(r"([\n\t])", text[span.start() : span.end()])
        pieces[::2] = map(visible, pieces[::2])
        part = html.escape("".join(pieces), quote=False)
        parts.append(f"<mark>{part}</mark>" if is_marked[span.start()] else part)
    return f"<pre>\n{''.join(parts)}</pre>"  # A browser drops the first newline after <pre>.
