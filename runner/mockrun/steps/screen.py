"""Steps that look at what the terminal shows."""

from collections.abc import Callable
from typing import Any

from mockrun.checks.check import Check
from mockrun.checks.content import Value
from mockrun.checks.judging import Judge
from mockrun.checks.misses import Miss, Unreadable
from mockrun.checks.reading import CHECK, KEYS_THAT_CHECK, refuse_keeping
from mockrun.checks.screen import Looks, ScreenSubject
from mockrun.language import values
from mockrun.language.fields import REQUIRED, beside, field, mapping
from mockrun.language.spec import Arguments, step
from mockrun.model.frame import Color, Frame
from mockrun.model.problem import BadValue, StepFailed
from mockrun.model.scenario import Size
from mockrun.runtime.checking import await_check
from mockrun.runtime.run import ScenarioRun
from mockrun.runtime.sources import Shown, TerminalSource
from mockrun.vt.colors import parse_color

ROW = field(values.COORDINATE, "The row, from 1 at the top.", 1)
COLUMN = field(values.COORDINATE, "The column, from 1 at the left.", 10)


def _color(text: str) -> tuple[Color]:
    """Wrapped, because the default colour is None."""
    try:
        return (parse_color(text),)
    except ValueError as error:
        raise BadValue(
            str(error), 'Write a name such as red or bright blue, a number to 255, or "#rrggbb".'
        ) from error


def _looks(
    color: tuple[Color] | None = field(
        values.parsed(_color),
        "The text's colour: a name such as red or bright blue, default, 0 to 255, or #rrggbb.",
        "red",
    ),
    background: tuple[Color] | None = field(
        values.parsed(_color), "The colour behind the text.", "blue"
    ),
    bold: bool | None = field(values.FLAG, "The text is bold, or is not.", True),
    underline: bool | None = field(values.FLAG, "The text is underlined, or is not.", True),
    reverse: bool | None = field(values.FLAG, "The text is in reverse video, or is not.", True),
) -> Looks:
    colors = {"color": color, "background": background}
    flags = {"bold": bold, "underline": underline, "reverse": reverse}
    looks: dict[str, Any] = {name: given[0] for name, given in colors.items() if given}
    return looks | {name: on for name, on in flags.items() if on is not None}


def _cursor(row: int | None = ROW, column: int | None = COLUMN) -> dict[str, int]:
    place = {"row": row, "column": column}
    return {name: number for name, number in place.items() if number}


def _check_screen_fields(arguments: Arguments) -> None:
    check: Check | None = arguments["check"]
    if check is None:
        if arguments["row"] or arguments["absent"] or arguments["looks"]:
            raise BadValue("These fields describe a text, but none is given.", 'Add "text".')
        return
    if arguments["absent"]:
        refuse_keeping(check, "absent")
    parts = list(check.walk())
    if any(each.exactly is not None or each.same_as is not None for each in parts):
        raise BadValue(
            "A screen is cells and not bytes, so it cannot be compared byte for byte.",
            'Use "equals" or "snapshot".',
        )
    if arguments["looks"] and (
        any(each.selector for each in parts) or not any(each.matcher for each in parts)
    ):
        raise BadValue(
            "A colour or an attribute describes a text that is looked for, but none is given.",
            'Put "text", "like" or "regex" beside it, in a step of its own.',
        )


@step(
    "expect_screen",
    "Saved",
    {"text": "ERROR", "color": "red", "row": 1},
    {"cursor": {"row": 1, "column": 1}},
    terminal=True,
    asserts=True,
    needs_one_of=(*KEYS_THAT_CHECK, "cursor"),
    reads_screen=True,
    validate=_check_screen_fields,
    list_field="all",
    negated_by={"absent": True, "count": "0"},
)
def expect_screen(
    run: ScenarioRun,
    check: Check | None = beside(CHECK),
    row: int | None = ROW,
    absent: bool = field(
        values.FLAG, "Wait until the screen no longer shows it.", True, default=False
    ),
    looks: Looks = beside(mapping(_looks), {}),
    cursor: dict[str, int] = field(
        mapping(_cursor, needs_one_of=("row", "column")),
        "Where the cursor must be.",
        {"row": 2, "column": 5},
        default={},
    ),
    seconds: float = field(
        values.DURATION, "It must then hold for all this time.", "1s", key="for", default=0.0
    ),
) -> None:
    """Wait until the screen shows this, as a person would see it now."""
    terminal = run.terminal
    if row and row > terminal.size.rows:
        raise StepFailed(
            f"The screen has {terminal.size.rows} rows, so there is no row {row}.",
            'Change "row" or "size".',
        )

    def test(judge: Judge, frame: Frame) -> None:
        if check:
            subject = ScreenSubject(frame, row, looks)
            judge.require(Check(negated=check) if absent else check, subject)
        _require_cursor(frame, cursor)

    try:
        await_check(run, TerminalSource(run, lambda shown: shown.frame), test, seconds)
    except StepFailed as failure:
        if check and not absent and _was_erased(run, check):
            failure.hint = (
                "It was printed, but is erased, scrolled away or not shown yet. "
                'To look in the output, use "expect".'
            )
        raise


def _was_erased(run: ScenarioRun, check: Check) -> bool:
    matcher = check.only_matcher
    if matcher is None or matcher.kind != "text":
        return False
    printed = run.terminal.output.recent_text(consumed_too=True)
    return matcher.text in printed and not ScreenSubject(run.terminal.frame()).find(matcher)


def _require_cursor(frame: Frame, wanted: dict[str, int]) -> None:
    actual = {"row": frame.cursor[0] + 1, "column": frame.cursor[1] + 1}
    if any(actual[name] != number for name, number in wanted.items()):
        place = ", ".join(f"{name} {number}" for name, number in wanted.items())
        raise Miss.saying(
            f"The cursor is at row {actual['row']}, column {actual['column']}, not at {place}.",
            "Rows and columns count from 1.",
        )


@step("expect_title", "My editor", terminal=True, asserts=True, list_field="all")
def expect_title(run: ScenarioRun, check: Check = beside(CHECK, REQUIRED)) -> None:
    """Wait until the check holds for the window title."""
    _expect_text(run, check, "the window title", lambda shown: shown.title)


@step("expect_clipboard", {"equals": "test"}, terminal=True, asserts=True, list_field="all")
def expect_clipboard(run: ScenarioRun, check: Check = beside(CHECK, REQUIRED)) -> None:
    """Wait until the check holds for what the program last copied (with OSC 52).

    Your own clipboard is never touched.
    """
    _expect_text(run, check, "the clipboard", lambda shown: shown.clipboard)


def _expect_text(
    run: ScenarioRun, check: Check, name: str, part: Callable[[Shown], str | None]
) -> None:
    def test(judge: Judge, text: str | None) -> None:
        if text is None:
            raise Unreadable.saying(f"The program did not set {name}.")
        judge.require(check, Value.of(name, text))

    await_check(run, TerminalSource(run, part), test)


@step("resize", "100x30", terminal=True, waits=False, redraws=True)
def resize(
    run: ScenarioRun,
    size: Size = field(
        values.SIZE, "The terminal's columns by rows, up to 1000x1000.", "100x30", default=REQUIRED
    ),
) -> None:
    """Change the terminal's size, and tell the program."""
    run.terminal.resize(size)
