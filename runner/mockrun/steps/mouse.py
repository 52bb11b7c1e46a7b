"""Steps that use the mouse."""

from collections.abc import Callable
from typing import NamedTuple

from mockrun.checks.check import Check
from mockrun.checks.judging import Judge
from mockrun.checks.matchers import LITERAL
from mockrun.checks.screen import ScreenSubject
from mockrun.language import values
from mockrun.language.fields import beside, field, mapping
from mockrun.language.spec import step
from mockrun.model.frame import Frame
from mockrun.model.problem import BadValue, StepFailed
from mockrun.runtime.checking import await_check
from mockrun.runtime.keyboard import current_modes, send
from mockrun.runtime.run import ScenarioRun
from mockrun.runtime.sources import TerminalSource
from mockrun.steps.input import TIMES
from mockrun.steps.screen import COLUMN, ROW
from mockrun.vt.matcher import Matcher
from mockrun.vt.modes import InputModes
from mockrun.vt.mouse import encode_click, encode_scroll
from mockrun.vt.on_screen import Cell


class Place(NamedTuple):
    text: Matcher | None = None
    row: int | None = None
    column: int | None = None


def _place(
    text: Matcher | None = field(LITERAL, "The text on the screen to point at.", "OK"),
    row: int | None = ROW,
    column: int | None = COLUMN,
) -> Place:
    is_clear = column is None if text else row and column
    if not is_clear:
        raise BadValue("The place is not clear.", 'Give either "text", or both "row" and "column".')
    return Place(text, row, column)


_PLACE = beside(mapping(_place), Place())


@step(
    "click",
    "OK",
    {"row": 3, "column": 10, "button": "right"},
    terminal=True,
    needs_one_of=("text", "row"),
)
def click(
    run: ScenarioRun,
    place: Place = _PLACE,
    button: str = field(
        values.word("left", "middle", "right"),
        "Which button. The default is left.",
        "left",
        default="left",
    ),
) -> None:
    """Click the mouse. It fails if the program has not turned the mouse on."""
    _point(run, place, lambda row, column, modes: encode_click(row, column, button, modes))


@step("scroll", {"direction": "down", "times": 3}, terminal=True)
def scroll(
    run: ScenarioRun,
    place: Place = _PLACE,
    direction: str = field(
        values.word("down", "up", "left", "right"),
        "Which way. The default is down.",
        "down",
        default="down",
    ),
    times: int = field(TIMES, "How many notches. The default is 1.", 3, default=1),
) -> None:
    """Turn the mouse wheel, over a text or a place, else over the middle of the screen.

    It fails if the program has not turned the mouse on.
    """
    _point(
        run, place, lambda row, column, modes: encode_scroll(row, column, direction, modes) * times
    )


def _point(run: ScenarioRun, place: Place, encode: Callable[[int, int, InputModes], bytes]) -> None:
    terminal = run.terminal
    size = terminal.size
    run.loop.wait_until(lambda: terminal.display.modes.mouse or terminal.output.ended, run.deadline)
    if not current_modes(run, terminal).mouse:
        raise StepFailed(
            "The program has not turned the mouse on, so it would get this as typed junk.",
            'Switch on its mouse support, or use keys with "press".',
        )
    row = place.row or (size.rows + 1) // 2
    column = place.column or (size.columns + 1) // 2
    if place.text:
        row, column = (index + 1 for index in _find(run, place.text, place.row))
    if row > size.rows or column > size.columns:
        raise StepFailed(
            f"Row {row}, column {column} is outside the screen, "
            f"which is {size.columns}x{size.rows}.",
            'Correct the place, or "size".',
        )
    try:
        data = encode(row, column, current_modes(run, terminal))
    except ValueError as error:
        raise StepFailed(
            str(error), 'Choose a smaller "size", or use keys with "press".'
        ) from error
    send(run, data)


def _find(run: ScenarioRun, text: Matcher, row: int | None) -> Cell:
    def test(judge: Judge, frame: Frame) -> None:
        judge.require(Check(matcher=text), ScreenSubject(frame, row))
        judge.evidence.can_be_undone = True  # after a resize or a key, the text may yet move

    evidence = await_check(run, TerminalSource(run, lambda shown: shown.frame), test)
    cells = evidence.matches[0].cells
    if not cells:
        raise StepFailed("There is nothing to point at in this text.", "Give a visible text.")
    return cells[(len(cells) - 1) // 2]
