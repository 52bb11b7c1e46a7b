"""Steps that type."""

from functools import partial

from mockrun.language import values
from mockrun.language.fields import REQUIRED, beside, field, list_of, one_of
from mockrun.language.spec import step
from mockrun.language.values import encoded
from mockrun.model.problem import BadValue, StepFailed
from mockrun.runtime.files import existing_file, open_to_read
from mockrun.runtime.keyboard import current_modes, send, send_key, send_line
from mockrun.runtime.run import ScenarioRun
from mockrun.steps import windows_limits
from mockrun.vt.keys import check_key, encode_key, encode_paste

_FILE_BLOCK = 1 << 20


def _bytes_or_path(
    text: str = field(values.TYPED, "The text to type.", "hello", default=""),
    hex: bytes | None = field(values.HEX, "Bytes to send, in hexadecimal.", "1b 5b 41"),
    file: str | None = field(values.PATH, "A file whose bytes are sent.", "input.txt"),
) -> bytes | str:
    return file or hex or encoded(text)


@step(
    "write",
    "hello",
    {"hex": "00 ff"},
    terminal=True,
    sends_input=True,
    on_windows=windows_limits.typed_text,
)
def write(run: ScenarioRun, what: bytes | str = beside(one_of(_bytes_or_path), REQUIRED)) -> None:
    """Type exactly this, with no Enter after it."""
    if isinstance(what, bytes):
        send(run, what)
        return
    with open_to_read(existing_file(run, what)) as file:
        while block := file.read(_FILE_BLOCK):
            send(run, block)


@step("write_line", "Alice", terminal=True, sends_input=True)
def write_line(
    run: ScenarioRun,
    text: str = field(
        values.TYPED_OR_NOTHING,
        "The text to type. Without it, only Enter is pressed.",
        "Alice",
        default="",
    ),
) -> None:
    """Type this, then Enter."""
    send_line(run, encoded(text))


def _key(name: str) -> str:
    try:
        check_key(name)
    except ValueError as error:
        raise BadValue(
            str(error), 'Name one key at a time, as in [ctrl+a, enter]. To type text, use "write".'
        ) from error
    return name


TIMES = values.whole_number("a count", 1, 1000)


@step(
    "press",
    "enter",
    ["down", "down", "ctrl+c"],
    {"keys": "down", "times": 3},
    terminal=True,
    sends_input=True,
)
def press(
    run: ScenarioRun,
    keys: tuple[str, ...] = field(
        list_of(values.parsed(_key), may_be_empty=False),
        "One key or a list: a character, enter, tab, escape, space, backspace, delete, insert, up, "
        "down, left, right, home, end, pageup, pagedown or f1 to f12, after any of ctrl+, alt+ and "
        "shift+.",
        "ctrl+c",
        default=REQUIRED,
    ),
    times: int = field(TIMES, "How often to press them all. The default is 1.", 3, default=1),
) -> None:
    """Press keys, encoded for the modes that the program has set."""
    for index, key in enumerate(keys * times):
        if index and not run.terminal.is_open:
            return  # typed ahead, as in `send`
        send_key(run, partial(encode_key, key))


@step("paste", "first line\nsecond line", terminal=True, sends_input=True)
def paste(
    run: ScenarioRun,
    text: str = field(values.TYPED, "The text to paste.", "two\nlines", default=REQUIRED),
) -> None:
    """Paste text, bracketed if the program has asked for that."""
    try:
        data = encode_paste(text, current_modes(run, run.terminal))
    except ValueError as error:
        raise StepFailed(str(error), 'To send these very bytes, use "write".') from error
    send(run, data)
