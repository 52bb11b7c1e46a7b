"""Steps that look at what the terminal shows."""

import time
from collections.abc import Callable
from typing import Annotated, Any, Generic, TypeVar

from mockrun.language import values
from mockrun.language.matchers import FIELDS, OptionalWanted, Wanted
from mockrun.language.table import Field, Fields, Values, step
from mockrun.language.values import Coordinate, Flag, OptionalFlag
from mockrun.model.frame import Color, Frame, Style
from mockrun.model.problem import BadValue, StepFailed
from mockrun.model.scenario import Size
from mockrun.runtime import explaining
from mockrun.runtime.run import ScenarioRun
from mockrun.terminal.output import SETTLE
from mockrun.terminal.terminal import Terminal
from mockrun.vt.colors import color_name, parse_color
from mockrun.vt.matcher import Matcher, quoted
from mockrun.vt.on_screen import ScreenMatch, screen_matches
from mockrun.vt.text_view import normalize

_LOOKS = ("color", "background", "bold", "underline", "reverse")
_FASTEST_LOOK = 0.01
_FIRST_DRAWING = 1.0

Seen = TypeVar("Seen")


def _color(text: str) -> tuple[Color]:
    """Wrapped, because the default colour is None."""
    try:
        return (parse_color(text),)
    except ValueError as error:
        raise BadValue(
            str(error), 'Write a name such as red or bright blue, a number to 255, or "#rrggbb".'
        ) from error


def _cursor(raw: dict[str, Any], known: Values) -> dict[str, int]:
    return {name: values.COORDINATE.read(value, known) for name, value in raw.items()}


def _check_screen_fields(fields: Fields) -> None:
    if not any(name in fields for name in FIELDS) and any(
        name in fields for name in ("row", "absent", *_LOOKS)
    ):
        raise BadValue("These fields describe a text, but none is given.", 'Add "text".')


class ScreenWatch(Generic[Seen]):
    """Waits until `look` sees something in the frame, and has kept seeing the same for as long as it asks."""

    def __init__(
        self,
        run: ScenarioRun,
        terminal: Terminal,
        look: Callable[[Frame], tuple[Seen, float] | None],
    ) -> None:
        self._run, self._terminal, self._look = run, terminal, look
        self._frame: Frame | None = None
        self._seen: tuple[Seen, float] | None = None
        self._since = self._next_look = 0.0

    def wait(self) -> Seen | None:
        if not self._run.loop.wait_until(self._is_decided, self._run.deadline):
            self._refresh()
        return self._seen[0] if self._seen else None

    def _is_decided(self) -> bool:
        ended, loop = self._terminal.output.ended, self._run.loop
        if not ended and time.monotonic() < self._next_look:
            loop.wake_at(self._next_look)
            return False
        self._refresh()
        if self._seen:
            loop.wake_at(self._since + self._seen[1])
        return ended or bool(self._seen and time.monotonic() >= self._since + self._seen[1])

    def _refresh(self) -> None:
        began = time.monotonic()
        if (frame := self._terminal.frame()) is not self._frame:
            with self._run.bounded():
                seen = self._look(frame)
            if seen != self._seen:
                self._seen, self._since = seen, began
            self._frame = frame
        # Under a flood, looking may take only half of the time; a cheap look is never put off.
        cost = time.monotonic() - began
        self._next_look = began + 2 * cost if cost > _FASTEST_LOOK else 0.0


@step("expect_screen", needs_terminal=True, asserts=True, check=_check_screen_fields)
def expect_screen(
    run: ScenarioRun,
    matcher: OptionalWanted = None,
    row: Coordinate = None,
    absent: Flag = False,
    color: Annotated[tuple[Color] | None, values.parsed(_color)] = None,
    background: Annotated[tuple[Color] | None, values.parsed(_color)] = None,
    bold: OptionalFlag = None,
    underline: OptionalFlag = None,
    reverse: OptionalFlag = None,
    cursor: Annotated[dict[str, int] | None, Field(_cursor)] = None,
) -> None:
    terminal = run.terminal
    if row and row > terminal.size.rows:
        raise StepFailed(
            f"The screen has {terminal.size.rows} rows, so there is no row {row}.",
            'Change "row" or "size".',
        )
    looks: dict[str, object] = {
        name: on
        for name, on in zip(_LOOKS[2:], (bold, underline, reverse), strict=True)
        if on is not None
    }
    looks |= {
        name: chosen[0] for name, chosen in (("color", color), ("background", background)) if chosen
    }

    def styled(frame: Frame) -> ScreenMatch | None:
        found = screen_matches(frame, matcher, row - 1 if row else None) if matcher else ()
        return next(
            (each for each in found if all(_has(style, looks) for style in each.styles(frame))),
            None,
        )

    def look(frame: Frame) -> tuple[dict[str, str], float] | None:
        match = styled(frame)
        if not _cursor_is_at(frame, cursor) or (matcher and (match is None) != absent):
            return None
        if (
            match
            and matcher
            and matcher.may_grow
            and match.cells
            and match.cells[-1][0] == frame.cursor[0]
        ):
            return match.captures, SETTLE  # the program may be in the middle of this row
        if absent and not terminal.output.spool.end:
            return {}, _FIRST_DRAWING  # nothing is on the screen of a program that is only starting
        return (match.captures if match else {}), 0.0

    terminal.read()
    captures = ScreenWatch(run, terminal, look).wait()
    if captures is not None:
        return run.capture(captures)
    frame = terminal.frame()
    if matcher is None or (styled(frame) is None) == absent:
        place = f"row {frame.cursor[0] + 1}, column {frame.cursor[1] + 1}"
        wanted = ", ".join(f"{name} {number}" for name, number in (cursor or {}).items())
        raise StepFailed(
            f"The cursor is at {place}, not at {wanted}.", "Rows and columns count from 1."
        )
    if absent:
        raise StepFailed(
            f"The screen still shows {matcher}. {explaining.state(terminal)}",
            explaining.WAIT_LONGER,
        )
    raise not_on_screen(run, terminal, matcher, row, looks)


def _has(style: Style, looks: dict[str, object]) -> bool:
    return all(getattr(style, name) == wanted for name, wanted in looks.items())


def _cursor_is_at(frame: Frame, wanted: dict[str, int] | None) -> bool:
    actual = {"row": frame.cursor[0] + 1, "column": frame.cursor[1] + 1}
    return all(actual[name] == number for name, number in (wanted or {}).items())


def not_on_screen(
    run: ScenarioRun,
    terminal: Terminal,
    matcher: Matcher,
    row: int | None = None,
    looks: dict[str, object] | None = None,
) -> StepFailed:
    run.await_exit_status(terminal)
    frame = terminal.frame()
    with run.bounded():
        in_place = next(screen_matches(frame, matcher, row - 1 if row else None), None)
        anywhere = next(screen_matches(frame, matcher), None)
    if in_place and looks:
        wrong = next(style for style in in_place.styles(frame) if not _has(style, looks))
        names = [name for name in looks if getattr(wrong, name) != looks[name]]
        actual = ", ".join(_look_as_yaml(name, getattr(wrong, name)) for name in names)
        wanted = ", ".join(_look_as_yaml(name, looks[name]) for name in names)
        return StepFailed(
            f"The screen shows {matcher} with {actual}, not {wanted}.",
            "Correct the step or the program.",
        )
    if anywhere and anywhere.cells and row:
        return StepFailed(
            f"The screen shows {matcher} in row {anywhere.cells[0][0] + 1}, not in row {row}.",
            'Correct "row", or leave it out to look everywhere.',
        )
    if terminal.output.ended:
        message = f"{explaining.ending(terminal)}, and the screen does not show {matcher}."
        hint = "Compare it with the screen, and correct the step or the program."
    else:
        message = f"The screen did not show {matcher} {run.within}. The program is still running."
        hint = explaining.WAIT_LONGER
    if matcher.kind == "text" and matcher.text in terminal.output.recent_text(consumed_too=True):
        hint = 'It was printed, but is erased, scrolled away or not shown yet. To look in the output, use "expect".'
    text = run.masker.frame(frame).text
    return StepFailed(
        message + explaining.closest_sentence(run, matcher, text),
        explaining.spelling_hint(matcher, text) or hint,
    )


def _look_as_yaml(name: str, value: Any) -> str:
    return f"{name}: {str(value).lower() if isinstance(value, bool) else color_name(value)}"


@step("expect_title", needs_terminal=True, asserts=True)
def expect_title(run: ScenarioRun, matcher: Wanted) -> None:
    _expect_property(run, matcher, "window title", lambda: run.terminal.display.title)


@step("expect_clipboard", needs_terminal=True, asserts=True)
def expect_clipboard(run: ScenarioRun, matcher: Wanted) -> None:
    _expect_property(run, matcher, "clipboard", lambda: run.terminal.display.clipboard)


def _expect_property(
    run: ScenarioRun, matcher: Matcher, name: str, current: Callable[[], str | None]
) -> None:
    def captures() -> dict[str, str] | None:
        text = current()
        with run.bounded():
            return (
                None
                if text is None
                else matcher.captures_in(text if matcher.data else normalize(text))
            )

    run.terminal.read()
    run.loop.wait_until(lambda: captures() is not None or run.terminal.output.ended, run.deadline)
    if (found := captures()) is not None:
        return run.capture(found)
    if (text := current()) is None:
        raise StepFailed(
            f"The program did not set the {name}.",
            f"Check that it does so at this point. {explaining.WAIT_LONGER}",
        )
    raise StepFailed(
        f"The {name} is {quoted(run.masker.text(text)[:500])}, but {matcher} was expected.",
        explaining.spelling_hint(matcher, text) or "Correct the step or the program.",
    )


@step("resize", needs_terminal=True)
def resize(run: ScenarioRun, size: Annotated[Size, values.parsed(values.size)]) -> None:
    run.terminal.resize(size)
