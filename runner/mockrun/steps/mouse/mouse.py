"""Steps that use the mouse."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from mockrun.checks.judging import Judge
from mockrun.checks.matchers import LITERAL
from mockrun.checks.misses import Miss, plural
from mockrun.checks.screen import ScreenSubject
from mockrun.checks.subject import Match
from mockrun.engine.run import Run
from mockrun.language import values
from mockrun.language.fields import REQUIRED, beside, field, list_of, mapping
from mockrun.language.spec import step
from mockrun.language.values import TIMES
from mockrun.model.frame import Frame
from mockrun.model.problem import BadValue, StepFailed
from mockrun.steps.shared.keyboard import current_modes, send
from mockrun.steps.shared.screen import COLUMN, ROW, await_screen, one_row
from mockrun.text.matcher import Matcher
from mockrun.vt.modes import MOUSE_HOVER, MOUSE_TRACKING, InputModes
from mockrun.vt.mouse import Point, encode_click, encode_drag, encode_hover, encode_scroll


class MouseTarget(NamedTuple):
    text: Matcher | None = None
    row: int | None = None
    column: int | None = None
    nth: int = 1


def _place(
    text: Matcher | None = field(LITERAL, "The text on the screen to point at.", "OK"),
    row: int | None = ROW,
    column: int | None = COLUMN,
    nth: int | None = field(
        TIMES, "Which one, in reading order, if the text stands in several places.", 2
    ),
) -> MouseTarget:
    if nth and not text:
        raise BadValue('"nth" counts the places of a text, but none is given.', 'Add "text".')
    is_clear = column is None if text else row and column
    if not is_clear:
        raise BadValue("The place is not clear.", 'Give either "text", or both "row" and "column".')
    return MouseTarget(text, row, column, nth or 1)


_DIRECTIONS = ("down", "up", "left", "right")
_PLACE = beside(mapping(_place), MouseTarget())
_TEXT_OR_PLACE = mapping(_place, short=True, needs_one_of=("text", "row"))
_BUTTON = field(
    values.word("left", "middle", "right"),
    "Which button. The default is left.",
    "left",
    default="left",
)
_HELD = field(
    list_of(values.word("ctrl", "alt", "shift")),
    "The keys to hold meanwhile: ctrl, alt or shift.",
    ["ctrl"],
    key="with",
    default=(),
)


@step(
    "click",
    "OK",
    {"row": 3, "column": 10, "button": "right"},
    {"text": "Open", "nth": 2, "times": 2},
    terminal=True,
    sends_input=True,
    needs_one_of=("text", "row"),
)
def click(
    run: Run,
    place: MouseTarget = _PLACE,
    button: str = _BUTTON,
    times: int = field(TIMES, "How many clicks: 2 is a double click.", 2, default=1),
    held: tuple[str, ...] = _HELD,
) -> None:
    """Click the mouse. It fails if the program has not turned the mouse on."""
    _await_mouse(run)
    row, column = _locate(run, place)
    with _encoding(run) as modes:
        data = encode_click(row, column, button, modes, held)
    send(run, data * times)


@step("drag", {"from": "Buy milk", "to": {"row": 3, "column": 40}}, terminal=True, sends_input=True)
def drag(
    run: Run,
    start: MouseTarget = field(
        _TEXT_OR_PLACE,
        "Where to press the button: a text, or a row and a column.",
        "Buy milk",
        key="from",
        default=REQUIRED,
    ),
    end: MouseTarget = field(
        _TEXT_OR_PLACE,
        "Where to let it go.",
        {"row": 3, "column": 40},
        key="to",
        default=REQUIRED,
    ),
    button: str = _BUTTON,
    held: tuple[str, ...] = _HELD,
) -> None:
    """Press a mouse button, move in a straight line, and let it go.

    It fails if the program has not turned the mouse on.
    """
    _await_mouse(run)
    positions = _locate(run, start), _locate(run, end)
    with _encoding(run) as modes:
        press, *moves, release = encode_drag(*positions, button, modes, held)
    # A program must have handled the press to know that the moves belong to it.
    for data in (press, b"".join(moves), release):
        if data:
            send(run, data)


@step(
    "hover",
    "Help",
    {"row": 3, "column": 10},
    terminal=True,
    sends_input=True,
    needs_one_of=("text", "row"),
)
def hover(run: Run, place: MouseTarget = _PLACE, held: tuple[str, ...] = _HELD) -> None:
    """Move the mouse to a place, with no button. It fails if the program does not follow moves."""
    _await_mouse(run, wanted=(MOUSE_HOVER,))
    row, column = _locate(run, place)
    with _encoding(run) as modes:
        data = encode_hover(row, column, modes, held)
    send(run, data)


@step("scroll", "up", {"direction": "down", "times": 3}, terminal=True, sends_input=True)
def scroll(
    run: Run,
    place: MouseTarget = _PLACE,
    direction: str | None = field(
        values.word(*_DIRECTIONS), "Which way. The default is down.", "down"
    ),
    times: int = field(TIMES, "How many notches. The default is 1.", 3, default=1),
) -> None:
    """Turn the mouse wheel, over a text or a place, else over the middle of the screen.

    Without "direction", a text such as "up" is taken for the direction.
    It fails if the program has not turned the mouse on.
    """
    word = place.text.text.lower() if place.text else ""
    if direction is None and word in _DIRECTIONS and place == MouseTarget(place.text):
        direction, place = word, MouseTarget()
    _await_mouse(run)
    row, column = _locate(run, place)
    with _encoding(run) as modes:
        data = encode_scroll(row, column, direction or "down", modes)
    send(run, data * times)


def _await_mouse(run: Run, wanted: tuple[int, ...] = MOUSE_TRACKING) -> None:
    terminal = run.terminal
    run.wait_for(lambda: terminal.display.modes.mouse in wanted or terminal.output.ended)
    if not current_modes(run, terminal).mouse:
        raise StepFailed(
            "The program has not turned the mouse on, so it would get this as typed junk.",
            'Switch on its mouse support, or use keys with "press".',
        )


@contextlib.contextmanager
def _encoding(run: Run) -> Iterator[InputModes]:
    """Gives the program's modes, and fails the step if they cannot express what it does."""
    try:
        yield current_modes(run, run.terminal)
    except ValueError as error:
        raise StepFailed(str(error), 'Use keys with "press" instead.') from error


def _locate(run: Run, place: MouseTarget) -> Point:
    if place.text:
        return _find(run, place.text, place)
    size = run.terminal.size
    row = place.row or (size.rows + 1) // 2
    column = place.column or (size.columns + 1) // 2
    if row > size.rows or column > size.columns:
        raise StepFailed(
            f"Row {row}, column {column} is outside the screen, "
            f"which is {size.columns}x{size.rows}.",
            'Correct the place, or "size".',
        )
    return row, column


def _find(run: Run, text: Matcher, place: MouseTarget) -> Point:
    """The middle of the text."""
    rows = one_row(place.row)

    def test(judge: Judge, frame: Frame) -> None:
        subject = ScreenSubject(frame, rows, answers_only=True)
        found = subject.occurrences(text)
        if not found:
            raise Miss(lambda: subject.lacks(text, run.masker))
        if len(found) < place.nth:
            raise Miss.saying(
                f"{subject.name} shows {text} {plural(len(found), 'time')}, "
                f"so there is no number {place.nth}."
            )
        chosen = found[place.nth - 1]
        judge.evidence.matches.append(Match({}, chosen.text, subject, cells=chosen.cells))
        judge.evidence.can_be_undone = True  # after a resize or a key, the text may yet move

    (match,) = await_screen(run, test, rows).matches
    if not match.cells:
        raise StepFailed("There is nothing to point at in this text.", "Give a visible text.")
    row, column = match.cells[(len(match.cells) - 1) // 2]
    return row + 1, column + 1
