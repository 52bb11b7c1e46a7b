"""Steps that look at what the terminal shows."""

from collections.abc import Callable
from typing import NamedTuple

from mockrun.checks.check import Check
from mockrun.checks.content import Value
from mockrun.checks.judging import Evidence, Judge
from mockrun.checks.misses import Miss, Unreadable, plural
from mockrun.checks.reading import CHECK, KEYS_THAT_CHECK, refuse_keeping
from mockrun.checks.screen import Looks, ScreenSubject, require_rows
from mockrun.language import values
from mockrun.language.fields import REQUIRED, beside, field, mapping
from mockrun.language.spec import Arguments, step
from mockrun.model.frame import Frame
from mockrun.model.problem import BadValue, StepFailed
from mockrun.model.scenario import Size
from mockrun.runtime.checking import await_check
from mockrun.runtime.run import ScenarioRun
from mockrun.runtime.shown import Shown
from mockrun.runtime.sources import TerminalSource
from mockrun.steps.input import TIMES
from mockrun.steps.screen_fields import COLUMN, LOOKS, ROW, ROWS, SCROLLBACK, STYLES, one_row


class Cursor(NamedTuple):
    row: int | None = None
    column: int | None = None
    visible: bool | None = None


def _cursor(
    row: int | None = ROW,
    column: int | None = COLUMN,
    visible: bool | None = field(values.FLAG, "The cursor is shown, or is hidden.", False),
) -> Cursor:
    return Cursor(row, column, visible)


def _check_screen_fields(arguments: Arguments) -> None:
    check: Check | None = arguments["check"]
    if arguments["styles"] and not (check and check.snapshot):
        raise BadValue(
            '"styles" belongs to a snapshot, but none is given.',
            'Add "snapshot". To check how one text looks, use fields such as "color" and "bold".',
        )
    if check is None:
        if any(arguments[name] for name in ("row", "rows", "scrollback", "absent", "looks")):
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
    if arguments["looks"] and any(each.negated for each in parts):
        raise BadValue(
            'Beside "not", a colour or an attribute could mean two things.',
            'If it must not show in this style, write "text" and "absent: true" in place of "not". '
            'If it must not show at all, give "not" a step of its own.',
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
    exclusive=[("row", "rows")],
    reads_screen=True,
    validate=_check_screen_fields,
    list_field="all",
    negated_by={"absent": True, "count": "0"},
)
def expect_screen(
    run: ScenarioRun,
    check: Check | None = beside(CHECK),
    row: int | None = ROW,
    rows: range | None = ROWS,
    scrollback: bool | None = SCROLLBACK,
    absent: bool = field(
        values.FLAG, "Wait until the screen no longer shows it.", True, default=False
    ),
    looks: Looks = LOOKS,
    styles: bool = STYLES,
    cursor: Cursor = field(
        mapping(_cursor, needs_one_of=("row", "column", "visible")),
        "Where the cursor must be, and whether it shows.",
        {"row": 2, "column": 5},
        default=Cursor(),
    ),
    seconds: float = field(
        values.DURATION, "It must then hold for all this time.", "1s", key="for", default=0.0
    ),
) -> None:
    """Wait until the screen shows this, as a person would see it now.

    A text that stands only in a line that the scenario entered does not count.
    """
    rows = rows or one_row(row)

    def test(judge: Judge, frame: Frame) -> None:
        if check:
            subject = ScreenSubject(frame, rows, looks, styles, answers_only=True)
            judge.require(Check(negated=check) if absent else check, subject)
        _require_cursor(frame, cursor)

    try:
        await_screen(run, test, rows, scrollback, seconds)
    except StepFailed as failure:
        if check and not absent:
            hint = _count_hint(run, check, scrollback) or _vanished_hint(run, check, scrollback)
            failure.hint = hint or failure.hint
        raise


def await_screen(
    run: ScenarioRun,
    test: Callable[[Judge, Frame], object],
    rows: range | None = None,
    scrollback: bool | None = None,
    hold_for: float = 0.0,
) -> Evidence:
    """`scrollback` is None if the step does not say."""
    terminal = run.terminal
    if rows and not scrollback:
        require_rows(rows, terminal.size.rows)  # waiting would not add any
    source = TerminalSource(run, lambda shown: shown.frame, bool(scrollback))
    evidence = await_check(run, source, test, hold_for)
    if evidence.snapshots and scrollback is None:
        _doubt_what_scrolled_off(run)
    return evidence


def _doubt_what_scrolled_off(run: ScenarioRun) -> None:
    frame = run.terminal.frame(scrollback=True)
    if any(row.text for row in frame.rows[: frame.scrollback]):
        run.doubt(
            "scrolled",
            "Lines had scrolled off the screen, so this snapshot misses any change in them.",
            'Add "scrollback: true" and run with --update to store them too. '
            'If they do not matter, add "scrollback: false".',
        )


def _count_hint(run: ScenarioRun, check: Check, scrollback: bool | None) -> str:
    subject = ScreenSubject(run.terminal.frame(bool(scrollback)), answers_only=True)
    for each in check.walk():
        if each.matcher and each.times and not each.times.allows(0) and not each.matcher.data:
            with run.bounded():
                times = subject.times_entered(each.matcher)
            if times > 0:
                return (
                    f"It also shows {plural(times, 'time')} in what the scenario entered. That is "
                    'not the program\'s answer, so leave it out of "count".'
                )
    return ""


def _vanished_hint(run: ScenarioRun, check: Check, scrollback: bool | None) -> str:
    """For a text that is nowhere in sight, although the program printed it."""
    terminal = run.terminal
    matcher = check.only_matcher
    if matcher is None or matcher.kind not in ("text", "like"):
        return ""
    if ScreenSubject(terminal.frame(bool(scrollback))).find(matcher):
        return ""
    if ScreenSubject(terminal.frame(scrollback=True)).find(matcher):
        return 'It has scrolled off the screen. To look there too, add "scrollback: true".'
    if matcher.text in terminal.output.recent_text(consumed_too=True):
        return (
            "It was printed, but is erased, scrolled away or not shown yet. "
            'To look in the output, use "expect".'
        )
    return ""


def _require_cursor(frame: Frame, wanted: Cursor) -> None:
    row = frame.cursor[0] - frame.scrollback + 1
    column = frame.cursor[1] + 1
    if wanted.row not in (None, row) or wanted.column not in (None, column):
        given = {"row": wanted.row, "column": wanted.column}
        place = ", ".join(f"{name} {number}" for name, number in given.items() if number)
        raise Miss.saying(
            f"The cursor is at row {row}, column {column}, not at {place}.",
            "Rows and columns count from 1.",
        )
    if wanted.visible and not frame.cursor_visible:
        raise Miss.saying("The cursor is hidden, not visible.")
    if wanted.visible is False and frame.cursor_visible:
        raise Miss.saying("The cursor is visible, not hidden.")


@step("expect_bell", None, terminal=True, asserts=True)
def expect_bell(
    run: ScenarioRun, times: int = field(TIMES, "How many rings. The default is 1.", 2, default=1)
) -> None:
    """Wait until the bell rings, or has rung since the last step that sent input.

    Each ring counts once.
    """
    terminal = run.terminal

    def test(judge: Judge, bells: int) -> None:
        if not bells:
            raise Miss.saying("The bell did not ring.")
        new = bells - terminal.bells_heard
        if not new:
            raise Miss.saying(
                "The bell rang earlier, but not again.",
                'Put "expect_bell" right after the input that rings it, once for each ring.',
            )
        if new < times:
            raise Miss.saying(f"The bell rang {plural(new, 'time')}, not {times}.")

    await_check(run, TerminalSource(run, lambda shown: shown.bells), test)
    terminal.bells_heard += times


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
    run.let_react([run.terminal])
    run.terminal.resize(size)
