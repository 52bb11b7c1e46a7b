"""Steps that look at what the terminal shows, or compare it with a stored screen."""

import re
from typing import Any, NamedTuple

from mockrun.checks.check import Check
from mockrun.checks.judging import Judge
from mockrun.checks.misses import Miss, plural
from mockrun.checks.reading import CHECK, KEYS_THAT_CHECK, MASKS, SNAPSHOT_NAME, refuse_keeping
from mockrun.checks.screen import Looks, ScreenSubject
from mockrun.engine.run import Run
from mockrun.language import values
from mockrun.language.fields import REQUIRED, beside, field, mapping
from mockrun.language.spec import Arguments, step
from mockrun.model.frame import Color, Frame
from mockrun.model.problem import BadValue, StepFailed
from mockrun.model.quoting import quoted
from mockrun.model.variables import expand
from mockrun.steps.shared.screen import COLUMN, ROW, await_screen, one_row
from mockrun.steps.shared.sources import BeforeInput
from mockrun.vt.colors import parse_color


def _rows(text: str) -> range:
    found = re.fullmatch(r"\s*(\d{1,6})\s*(?:(?:[-–—]|to|\.\.)\s*(\d{1,6})\s*)?", text, re.ASCII)
    if found and 1 <= int(found[1]) <= int(found[2] or found[1]):
        return range(int(found[1]) - 1, int(found[2] or found[1]))
    raise BadValue(
        f"{quoted(text)} is not a range of rows.",
        "Write the first row and the last, counting from 1 at the top, as in:  rows: 2-6",
    )


def _color(text: str) -> tuple[Color]:
    """Wrapped, because the default colour is None."""
    try:
        return (parse_color(text),)
    except ValueError as error:
        raise BadValue(
            str(error), 'Write a name such as red or bright blue, a number to 255, or "#rrggbb".'
        ) from error


def _attribute(words: str) -> Any:
    return field(values.FLAG, f"The text is {words}, or is not.", True)


def _looks(
    color: tuple[Color] | None = field(
        values.parsed(_color),
        "The text's colour: a name such as red or bright blue, default, 0 to 255, or #rrggbb.",
        "red",
    ),
    background: tuple[Color] | None = field(
        values.parsed(_color), "The colour behind the text.", "blue"
    ),
    bold: bool | None = _attribute("bold"),
    dim: bool | None = _attribute("dim"),
    italic: bool | None = _attribute("in italics"),
    underline: bool | None = _attribute("underlined"),
    strikethrough: bool | None = _attribute("struck through"),
    reverse: bool | None = _attribute("in reverse video"),
    hidden: bool | None = _attribute("there but invisible"),
    link: str | None = field(
        values.NAME, "The address that the text links to (with OSC 8).", "https://example.org"
    ),
) -> Looks:
    colors = {"color": color, "background": background}
    others = {
        "bold": bold,
        "dim": dim,
        "italic": italic,
        "underline": underline,
        "strike": strikethrough,
        "reverse": reverse,
        "hidden": hidden,
        "link": link,
    }
    looks: dict[str, Any] = {name: given[0] for name, given in colors.items() if given}
    return looks | {name: given for name, given in others.items() if given is not None}


_ROWS = field(values.parsed(_rows), "Only these rows, from 1 at the top.", "2-6")
_SCROLLBACK = field(
    values.FLAG,
    "Also the lines that scrolled off, up to 10,000. Rows then count from the first of them.",
    True,
)
_STYLES = field(
    values.FLAG, "The snapshot also stores colours, attributes and links.", True, default=False
)
_LOOKS = beside(mapping(_looks), {})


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
    hooks=lambda: [BeforeInput],
    validate=_check_screen_fields,
    list_field="all",
    negated_by={"absent": True, "count": "0"},
)
def expect_screen(
    run: Run,
    check: Check | None = beside(CHECK),
    row: int | None = ROW,
    rows: range | None = _ROWS,
    scrollback: bool | None = _SCROLLBACK,
    absent: bool = field(
        values.FLAG, "Wait until the screen no longer shows it.", True, default=False
    ),
    looks: Looks = _LOOKS,
    styles: bool = _STYLES,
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
    _note_seen(run, is_snapshot=bool(check and check.snapshot))


def _count_hint(run: Run, check: Check, scrollback: bool | None) -> str:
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


def _vanished_hint(run: Run, check: Check, scrollback: bool | None) -> str:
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


@step(
    "snapshot", "main menu", {"name": "status", "mask": [r"\d\d:\d\d"]}, terminal=True, asserts=True
)
def snapshot(
    run: Run,
    name: str = field(SNAPSHOT_NAME, "The snapshot's name.", "main menu", default=REQUIRED),
    mask: tuple[re.Pattern[str], ...] = MASKS,
    rows: range | None = _ROWS,
    scrollback: bool | None = _SCROLLBACK,
    styles: bool = _STYLES,
) -> None:
    """Wait until the screen equals __snapshots__/<file stem>/<name>.txt beside the scenario.

    Only --update writes that file.
    """
    check = Check(snapshot=name, masks=mask)

    def test(judge: Judge, frame: Frame) -> None:
        judge.require(check, ScreenSubject(frame, rows, with_styles=styles))

    await_screen(run, test, rows, scrollback)
    _note_seen(run, is_snapshot=True)


def _note_seen(run: Run, is_snapshot: bool) -> None:
    """The output up to here is no answer to later input. A snapshot has asked for all of it."""
    assert run.step
    terminal = run.terminal
    terminal.output.seen_on_screen = terminal.output.end()
    if is_snapshot:
        asked_for = terminal.frame().text
    else:
        written = "\n".join(_texts_asked_for(run.step.fields))
        asked_for = expand(written, run.variables.for_step(run.step))
    for hooks in run.hooks:
        hooks.screen_checked(terminal, asked_for)


def _texts_asked_for(written: object) -> list[str]:
    """A check that rules a text out has not asked for it."""
    if isinstance(written, list):
        return [text for item in written for text in _texts_asked_for(item)]
    if not isinstance(written, dict):
        return [str(written)]
    if written.get("absent") or written.get("count") == "0":
        return []
    return _texts_asked_for([item for key, item in written.items() if key != "not"])
