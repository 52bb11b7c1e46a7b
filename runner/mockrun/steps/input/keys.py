"""Steps that type."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from mockrun.language import values
from mockrun.language.fields import REQUIRED, beside, field, list_of, one_of
from mockrun.language.spec import Arguments, step
from mockrun.language.values import TIMES, encoded, is_text
from mockrun.model.problem import BadValue, StepFailed
from mockrun.steps.input import answers
from mockrun.steps.shared import files, keyboard
from mockrun.vt import keys

if TYPE_CHECKING:
    from mockrun.engine.run import Run

_FILE_BLOCK = 1 << 20


def _bytes_or_path(
    text: str = field(values.TYPED, "The text to type.", "hello", default=""),
    hex: bytes | None = field(values.HEX, "Bytes to send, in hexadecimal.", "1b 5b 41"),
    file: str | None = field(values.PATH, "A file whose bytes are sent.", "input.txt"),
) -> bytes | str:
    return file or hex or encoded(text)


def _only_text_on_windows(arguments: Arguments) -> None:
    if isinstance(arguments["what"], bytes) and not is_text(arguments["what"]):
        raise BadValue("A Windows console takes text, and these bytes are not UTF-8.", "Send text.")


@step(
    "write",
    "hello",
    {"hex": "00 ff"},
    terminal=True,
    on_pipes=True,
    sends_input=True,
    hooks=lambda: [answers.Answers],
    on_windows=_only_text_on_windows,
)
def write(run: Run, what: bytes | str = beside(one_of(_bytes_or_path), REQUIRED)) -> None:
    """Type exactly this, with no Enter after it."""
    if isinstance(what, bytes):
        keyboard.send(run, what)
        return
    with files.open_to_read(files.existing_file(run, what)) as file:
        while block := file.read(_FILE_BLOCK):
            keyboard.send(run, block)


@step("write_line", "Alice", terminal=True, on_pipes=True, sends_input=True)
def write_line(
    run: Run,
    text: str = field(
        values.TYPED_OR_NOTHING,
        "The text to type. Without it, only Enter is pressed.",
        "Alice",
        default="",
    ),
) -> None:
    """Type this, then Enter."""
    keyboard.send_line(run, encoded(text))


@step("close_input", None, terminal=True, needs_pipes=True, waits=False)
def close_input(run: Run) -> None:
    """End the input of a program that was spawned with "pipes"."""
    keyboard.close_input(run)


def _key(name: str) -> str:
    try:
        keys.check_key(name)
    except ValueError as error:
        raise BadValue(
            str(error), 'Name one key at a time, as in [ctrl+a, enter]. To type text, use "write".'
        ) from error
    return name


@step(
    "press",
    "enter",
    ["down", "down", "ctrl+c"],
    {"keys": "down", "times": 3},
    terminal=True,
    sends_input=True,
    hooks=lambda: [answers.Answers],
)
def press(
    run: Run,
    names: tuple[str, ...] = field(
        list_of(values.parsed(_key), may_be_empty=False),
        "One key or a list: a character, enter, tab, escape, space, backspace, delete, insert, up, "
        "down, left, right, home, end, pageup, pagedown or f1 to f12, after any of ctrl+, alt+ and "
        "shift+.",
        "ctrl+c",
        key="keys",
        default=REQUIRED,
    ),
    times: int = field(TIMES, "How often to press them all. The default is 1.", 3, default=1),
    gap: float | None = field(
        values.DURATION,
        "The time between the keys, in place of waiting for the program: for a double tap or a "
        "held key.",
        "50ms",
    ),
) -> None:
    """Press keys, encoded for the modes that the program has set."""
    for index, key in enumerate(names * times):
        if index and not run.terminal.is_open:
            return  # typed ahead, as in `send`
        if index and gap is not None:
            keyboard.wait_only(run, gap)
        keyboard.send_key(run, partial(keys.encode_key, key))


@step("paste", "first line\nsecond line", terminal=True, sends_input=True)
def paste(
    run: Run,
    text: str = field(values.TYPED, "The text to paste.", "two\nlines", default=REQUIRED),
) -> None:
    """Paste text, bracketed if the program has asked for that."""
    try:
        data = keys.encode_paste(text, keyboard.current_modes(run, run.terminal))
    except ValueError as error:
        raise StepFailed(str(error), 'To send these very bytes, use "write".') from error
    keyboard.send(run, data)


@step("focus", "out", "in", terminal=True, sends_input=True)
def focus(
    run: Run,
    state: str = field(
        values.word("in", "out"),
        "in: the window gets it. out: it loses it.",
        "out",
        default=REQUIRED,
    ),
) -> None:
    """Tell the program that its window has gained or lost the focus.

    It fails if the program has not asked for such reports.
    """
    terminal = run.terminal
    run.wait_for(lambda: terminal.display.modes.focus_reports or terminal.output.ended)
    if not keyboard.current_modes(run, terminal).focus_reports:
        raise StepFailed(
            "The program has not asked for focus reports, so it would get this as typed junk.",
            "Switch on its focus support, or leave this step out.",
        )
    keyboard.send(run, b"\x1b[I" if state == "in" else b"\x1b[O")
