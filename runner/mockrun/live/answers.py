"""A session's answers as JSON data, which the agent server and the command line both give."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from mockrun.engine.view import View
from mockrun.live import Data
from mockrun.live.messages import Progress
from mockrun.model.frame import Frame, Row, Style
from mockrun.model.result import ScenarioResult
from mockrun.report.as_json import doubt_data, failure_data, scenario_data
from mockrun.vt.styled_text import styled_lines

_HOW_TO_STORE = (
    "A session stores no snapshot. Add this step to the exported file, and run that with --update."
)
_MOST_ROWS = 6
_PLAIN = Style()


def answer_data(answer: Progress | ScenarioResult, styles: bool = False) -> Data:
    if isinstance(answer, ScenarioResult):
        return result_data(answer)
    data: Data = {"ended": False, "status": answer.status, "failure": None, "screen": ""}
    if answer.failure:
        data["failure"] = failure_data(answer.failure)
        del data["failure"]["screen"]
        if answer.failure.wants_update:
            data["failure"]["hint"] = _HOW_TO_STORE
    if answer.view:
        data |= _view_data(answer.view, styles)
    data["variables"] = dict(answer.captures)
    data["output"] = answer.output
    data["doubts"] = [doubt_data(doubt) for doubt in answer.doubts]
    if answer.notes:
        data["notes"] = list(answer.notes)
    if answer.waiting_step:
        data["waiting_step"] = answer.waiting_step
    return data


def without_a_repeated_screen(answer: Data) -> Data:
    """For a reader who has the answer before this one."""
    if not answer.get("screen_unchanged"):
        return answer
    return {key: value for key, value in answer.items() if key not in ("screen", "highlighted")}


def result_data(result: ScenarioResult) -> Data:
    whole = scenario_data(result)
    data = {key: whole[key] for key in ("status", "failure", "notes", "isolation", "doubts")}
    if result.reason:
        data["reason"] = result.reason
    return {"ended": True, **data}


def _view_data(view: View, styles: bool) -> Data:
    """What there is none of is left out, because an agent pays for each word."""
    frame = view.frame
    row, column = frame.cursor
    cursor = {"row": row - frame.scrollback + 1, "column": column + 1}
    data: Data = {"screen": frame.text, "cursor": {**cursor, "visible": frame.cursor_visible}}
    if styles:
        data["styles"] = styled_lines(frame.rows[frame.scrollback :])
    elif standing_out := highlights(frame):
        data["highlighted"] = standing_out
    if view.scrolled_off:
        data["scrolled_off"] = view.scrolled_off
    if view.is_working:
        data["working"] = True
    if view.exit:
        data["exit"] = view.exit.as_fields()
    return data


class _StyledRun(NamedTuple):
    row: int
    columns: range


def highlights(frame: Frame) -> list[str]:
    """What stands out, such as the chosen entry of a menu. Plain text cannot show that.

    They are rows in the notation of a snapshot with styles, with only their texts in a rare style.
    """
    rows = frame.rows[frame.scrollback :]
    runs: dict[Style, list[_StyledRun]] = {}
    for number, row in enumerate(rows):
        for style, columns in _texts(row):
            runs.setdefault(style, []).append(_StyledRun(number, columns))
    if not runs:
        return []
    size = {style: sum(len(run.columns) for run in runs[style]) for style in runs}
    usual = max(runs, key=lambda style: (len(runs[style]), style == _PLAIN, size[style]))

    def order(style: Style) -> tuple[bool, int]:
        has_usual_ground = (style.reverse, style.background) == (usual.reverse, usual.background)
        return has_usual_ground, size[style]

    chosen: list[_StyledRun] = []
    for style in sorted(runs, key=order):
        is_everywhere = style == usual and len(runs[style]) > 1
        fits = len({run.row for run in chosen + runs[style]}) <= _MOST_ROWS
        if style != _PLAIN and fits and not is_everywhere:
            chosen += runs[style]
    kept = [_only(row, number, chosen) for number, row in enumerate(rows)]
    return [" ".join(line.split()) for line in styled_lines(kept)]


def _texts(row: Row) -> Iterator[tuple[Style, range]]:
    """Runs of one style that hold a letter or a digit, without the blanks at their ends."""
    for style, group in groupby(range(len(row.cells)), key=lambda column: row.styles[column]):
        inked = [column for column in group if row.cells[column] != " "]
        if any(row.cells[column][:1].isalnum() for column in inked):
            yield style, range(inked[0], inked[-1] + 1)


def _only(row: Row, number: int, chosen: list[_StyledRun]) -> Row:
    cells = [" "] * len(row.cells)
    styles = [_PLAIN] * len(row.cells)
    for run in chosen:
        if run.row == number:
            for column in run.columns:
                cells[column] = row.cells[column]
                styles[column] = row.styles[column]
    return Row(tuple(cells), tuple(styles))
