"""Steps that type."""

from typing import Annotated, Any

from mockrun.language import values
from mockrun.language.table import OneOf, Values, step
from mockrun.language.values import Text, encoded
from mockrun.model.problem import BadValue, StepFailed
from mockrun.model.variables import expand
from mockrun.runtime.keyboard import current_modes, send
from mockrun.runtime.run import ScenarioRun
from mockrun.steps.files import open_regular
from mockrun.vt.keys import encode_key, encode_paste
from mockrun.vt.modes import InputModes

_FILE_BLOCK = 1 << 20


def _bytes_or_path(field: str, raw: Any, known: Values) -> bytes | str:
    text = expand(raw, known)
    return (
        values.path(text)
        if field == "file"
        else values.hexadecimal(text)
        if field == "hex"
        else encoded(text)
    )


def _key(name: str) -> str:
    try:
        encode_key(name, InputModes())
    except ValueError as error:
        raise BadValue(
            str(error), 'Name one key at a time, as in [ctrl+a, enter]. To type text, use "write".'
        ) from error
    return name


@step("write", needs_terminal=True)
def write(
    run: ScenarioRun, what: Annotated[bytes | str, OneOf(("text", "hex", "file"), _bytes_or_path)]
) -> None:
    if isinstance(what, bytes):
        return send(run, what)
    file = open_regular(run, what)
    if file is None:
        raise StepFailed(
            f"The file {what} does not exist.", 'Add it under "files", or check its path.'
        )
    with file:
        while block := file.read(_FILE_BLOCK):
            send(run, block)
    return None


@step("write_line", needs_terminal=True)
def write_line(run: ScenarioRun, text: Text = "") -> None:
    send(run, encoded(text) + b"\r")


@step("press", needs_terminal=True)
def press(run: ScenarioRun, keys: Annotated[list[str], values.each_of(_key)]) -> None:
    terminal = run.terminal
    for index, key in enumerate(keys):
        data = encode_key(key, current_modes(run, terminal))
        if index and not terminal.is_open:
            return  # typed ahead, as in `send`
        send(run, data)
        terminal.escape_is_pending = data.endswith(b"\x1b")


@step("paste", needs_terminal=True)
def paste(run: ScenarioRun, text: Text) -> None:
    try:
        data = encode_paste(text, current_modes(run, run.terminal))
    except ValueError as error:
        raise StepFailed(str(error), 'To send these very bytes, use "write".') from error
    send(run, data)
