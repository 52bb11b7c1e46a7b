"""One scenario's programs as HTML, and the timeline that viewer.js moves along."""

import html
import json
import re
from collections.abc import Iterator

from mockrun.model.quoting import visible
from mockrun.model.result import ScenarioResult
from mockrun.report.html_steps import PageLimits, step_list
from mockrun.report.html_text import escaped, row_html
from mockrun.report.trace import ProgramTrace, Trace, TraceScreen
from mockrun.report.trace_marks import Cell
from mockrun.text.text_view import as_text

_BLANK_ROW = "<div></div>"
_FOLDERS = re.compile(r"(?<!\S)(/|[A-Z]:\\)\S*[/\\]")  # Of an absolute path.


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
    result: ScenarioResult, anchor: str, trace: Trace, rows: RowTable, limits: PageLimits
) -> str:
    terminals = [each.started.size for each in trace.programs.values() if each.started.size]
    sizes = [(len(each.frame.rows[0].cells), len(each.frame.rows)) for each in trace.screens]
    sizes = [*sizes, *terminals] or [(80, 16)]
    columns = max(size[0] for size in sizes)
    height = max(size[1] for size in sizes)
    timeline = {
        "stops": trace.stops,
        "screens": [_screen_data(screen, rows) for screen in trace.screens],
        "matched": {stop: _spans(cells) for stop, cells in trace.matched_cells.items()},
        "wrong": {stop: _spans(cells) for stop, cells in trace.wrong_cells.items()},
    }
    data = json.dumps(timeline, separators=(",", ":"))  # Numbers only, so it needs no escaping.
    return (
        f'<div class="viewer" style="--columns:{columns};--rows:{height}" data-trace=\'{data}\'>'
        f"{step_list(result, anchor, trace, limits)}"
        f"<template>{''.join(_panels(trace, limits))}</template></div>"
    )


def _screen_data(screen: TraceScreen, rows: RowTable) -> list[object]:
    frame = screen.frame
    numbers = [rows.number(row_html(row)) for row in frame.rows]
    while numbers and numbers[-1] == 0:
        numbers.pop()
    size = (len(frame.rows[0].cells), len(frame.rows))
    cursor = frame.cursor if frame.cursor_visible else 0
    return [screen.stop, screen.program, size, cursor, numbers]


def _spans(cells: set[Cell]) -> list[tuple[int, int, int]]:
    """Cells that touch, as a row, a first column and a width."""
    spans: list[tuple[int, int, int]] = []
    for row, column in sorted(cells):
        if spans and (spans[-1][0], spans[-1][1] + spans[-1][2]) == (row, column):
            spans[-1] = (row, spans[-1][1], spans[-1][2] + 1)
        else:
            spans.append((row, column, 1))
    return spans


def _panels(trace: Trace, limits: PageLimits) -> Iterator[str]:
    """One for each program. That of a terminal is empty: the script draws its screens there."""
    passages = [each for program in trace.programs.values() for each in program.passages.values()]
    share = _share([len(passage.data) for passage in passages], limits.output)
    for number, program in trace.programs.items():
        started = program.started
        name = started.terminal or _FOLDERS.sub("", started.command[:300])
        attributes = (
            f'data-program="{number}" data-stop="{program.stop}" '
            f'data-name="{escaped(name[:40])}" data-command="{escaped(started.command[:300])}"'
        )
        if started.size:
            yield f'<div class="screen" {attributes}></div>'
            continue
        end = len(trace.stops) if program.ending_stop is None else program.ending_stop
        output = "".join(_output(program, share, most_passages=3 * limits.steps))
        yield f'<div class="output" {attributes} data-end="{end}">{output}</div>'


def _share(sizes: list[int], room: int) -> int:
    """The most that each may have, once the small ones have all that they need."""
    for index, size in enumerate(sorted(sizes)):
        share = room // (len(sizes) - index)
        if size > share:
            return share
        room -= size
    return max(sizes, default=0)


def _output(program: ProgramTrace, share: int, most_passages: int) -> Iterator[str]:
    """What went through its pipes. The script shows each part from its own stop on."""
    yield f'<p class="command">{escaped(program.started.command)}</p>'
    if program.dropped:
        yield f'<p class="cut">The first {program.dropped:,} bytes were not kept.</p>'
    if len(program.passages) > most_passages:
        yield '<p class="cut">Its earlier steps are left out.</p>'
    for (_, pipe), passage in list(program.passages.items())[-most_passages:]:
        data = passage.data
        text = _stream(data, passage.matched) if len(data) <= share else _ends(data, share // 2)
        name = f'<p class="pipe {pipe}">{pipe}</p>'
        yield f'<div data-stop="{passage.stop}">{name}{text}</div>'
    if program.ending:
        words = f"It {program.ending}."
        if not program.dropped and all(pipe == "stdin" for _, pipe in program.passages):
            words = f"It printed nothing. {words}"
        yield f'<p class="ending" data-stop="{program.ending_stop}">{words}</p>'


def _ends(data: bytearray, size: int) -> str:
    cut = f'<p class="cut">{len(data) - 2 * size:,} bytes left out. --artifacts keeps them.</p>'
    return _stream(data[:size], []) + cut + _stream(data[len(data) - size :], [])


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
