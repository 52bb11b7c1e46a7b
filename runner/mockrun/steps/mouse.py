"""Steps that use the mouse."""

import time
from collections.abc import Callable
from typing import Annotated

from mockrun.language import values
from mockrun.language.matchers import OptionalWanted
from mockrun.language.table import Fields, step
from mockrun.language.values import Coordinate
from mockrun.model.frame import Frame
from mockrun.model.problem import BadValue, StepFailed
from mockrun.runtime.keyboard import current_modes, send
from mockrun.runtime.run import ScenarioRun
from mockrun.steps.screen import ScreenWatch, not_on_screen
from mockrun.steps.waiting import wait_for_quiet
from mockrun.terminal.output import SETTLE
from mockrun.vt.matcher import Matcher
from mockrun.vt.modes import InputModes
from mockrun.vt.mouse import encode_click, encode_scroll
from mockrun.vt.on_screen import Cell, screen_matches

_LONGEST_SETTLING = 1.0  # an animated screen is never quiet


def _check_place(fields: Fields) -> None:
    if ("column" in fields and ("text" in fields or "row" not in fields)) or (
        "row" in fields and not {"text", "column"} & set(fields)
    ):
        raise BadValue("The place is not clear.", 'Give either "text", or both "row" and "column".')


@step("click", needs_terminal=True, check=_check_place)
def click(
    run: ScenarioRun,
    text: OptionalWanted = None,
    row: Coordinate = None,
    column: Coordinate = None,
    button: Annotated[str, values.word("left", "middle", "right")] = "left",
) -> None:
    _point(
        run, text, row, column, lambda row, column, modes: encode_click(row, column, button, modes)
    )


@step("scroll", needs_terminal=True, check=_check_place)
def scroll(
    run: ScenarioRun,
    text: OptionalWanted = None,
    row: Coordinate = None,
    column: Coordinate = None,
    direction: Annotated[str, values.word("up", "down", "left", "right")] = "down",
    times: Annotated[int, values.whole_number("a count", 1, 1000)] = 1,
) -> None:
    _point(
        run,
        text,
        row,
        column,
        lambda row, column, modes: encode_scroll(row, column, direction, modes) * times,
    )


def _point(
    run: ScenarioRun,
    text: Matcher | None,
    row: int | None,
    column: int | None,
    encode: Callable[[int, int, InputModes], bytes],
) -> None:
    terminal = run.terminal
    size = terminal.size
    run.loop.wait_until(lambda: terminal.display.modes.mouse or terminal.output.ended, run.deadline)
    if not current_modes(run, terminal).mouse:
        raise StepFailed(
            "The program has not turned the mouse on, so it would get this as typed junk.",
            'Switch on its mouse support, or use keys with "press".',
        )
    if text:
        row, column = (place + 1 for place in _find(run, text, row))
    row, column = row or (size.rows + 1) // 2, column or (size.columns + 1) // 2
    if row > size.rows or column > size.columns:
        raise StepFailed(
            f"Row {row}, column {column} is outside the screen, which is {size.columns}x{size.rows}.",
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
    """On a settled screen: after a resize or a key, the text may be about to move."""
    terminal = run.terminal

    def look(frame: Frame) -> tuple[Cell, float] | None:
        match = next(
            (each for each in screen_matches(frame, text, row - 1 if row else None) if each.cells),
            None,
        )
        return (match.cells[(len(match.cells) - 1) // 2], SETTLE) if match else None

    wait_for_quiet(run, terminal, SETTLE, min(run.deadline, time.monotonic() + _LONGEST_SETTLING))
    if (cell := ScreenWatch(run, terminal, look).wait()) is None:
        raise not_on_screen(run, terminal, text, row)
    return cell
