"""A session's answers as JSON data, which the agent server and the command line both give."""

from mockrun.engine.view import View
from mockrun.live import Data
from mockrun.live.highlights import highlights
from mockrun.live.messages import Progress
from mockrun.model.result import ScenarioResult
from mockrun.processes.messages import Exited, signal_name
from mockrun.report.as_json import doubt_data, failure_data, scenario_data
from mockrun.vt.styled_text import styled_lines

_HOW_TO_STORE = (
    "A session stores no snapshot. Add this step to the exported file, and run that with --update."
)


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
    told = [doubt.message for doubt in answer.doubts]
    notes = [note for note in answer.notes if not any(message in note for message in told)]
    if notes:
        data["notes"] = notes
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


def exit_data(exited: Exited) -> Data:
    """In the fields of `expect_exit`."""
    if exited.signal:
        return {"signal": signal_name(exited.signal).removeprefix("SIG")}
    return {"code": exited.code}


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
        data["exit"] = exit_data(view.exit)
    return data
