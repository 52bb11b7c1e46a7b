"""The step that compares the whole screen with a stored one."""

import contextlib
import os
import re
import time
from typing import Annotated

from mockrun.language import values
from mockrun.language.matchers import regex
from mockrun.language.table import Field, Values, step
from mockrun.model.frame import Frame
from mockrun.model.problem import BadValue, StepFailed, Trouble, Unsafe
from mockrun.model.result import StoredSnapshot
from mockrun.model.variables import expand
from mockrun.runtime.run import ScenarioRun
from mockrun.steps.screen import ScreenWatch

MASKED = "<masked>"
_STEADY_FOR_UPDATE = 0.5
_UPDATE_HINT = "If the screen is right as it is, run again with --update to store it."


def _name(text: str) -> str:
    if not re.fullmatch(r'[^\x00-\x1f/\\:*?"<>|.][^\x00-\x1f/\\:*?"<>|]{0,120}', text):
        raise BadValue(
            f'"{text}" cannot be the name of a snapshot file.',
            "Use letters, digits, spaces and dashes.",
        )
    return text


def _masks(raw: str | list[str], known: Values) -> list[re.Pattern[str]]:
    return [
        regex(expand(each, known, re.escape)) for each in ([raw] if isinstance(raw, str) else raw)
    ]


@step("snapshot", needs_terminal=True, asserts=True)
def snapshot(
    run: ScenarioRun,
    name: Annotated[str, values.parsed(_name)],
    mask: Annotated[list[re.Pattern[str]] | None, Field(_masks)] = None,
) -> None:
    scenario, terminal = run.scenario, run.terminal
    stem = os.path.splitext(os.path.basename(scenario.file))[0].strip("<>")
    shown = os.path.join("__snapshots__", stem, run.masker.text(name).replace("*", "_") + ".txt")
    path = os.path.join(scenario.here, shown)
    if os.path.realpath(path) != os.path.join(os.path.realpath(scenario.here), shown):
        raise Unsafe(
            f"{shown} is behind a link, so it is neither read nor written.",
            "Put a real folder in its place.",
        )
    stored, updating = _read(path), run.settings.update

    def look(frame: Frame) -> tuple[str, float] | None:
        text = _as_stored(run, frame, mask or [])
        if text == stored:
            return text, 0.0
        is_drawn = bool(text.strip()) or terminal.output.ended
        return (text, _STEADY_FOR_UPDATE) if is_drawn and (updating or stored is None) else None

    terminal.read()
    text = ScreenWatch(run, terminal, look).wait()
    if updating and text is not None and run.step:
        run.snapshots.append(StoredSnapshot(path, text, run.step.location))
    if text is not None and text == stored:
        return
    if updating and (
        text is None or (time.monotonic() > run.deadline and not terminal.output.ended)
    ):
        raise StepFailed(
            f"The screen stayed blank, or kept changing, so {shown} was not written.",
            'Wait for it with "expect_screen" first, and hide parts that change with "mask".',
        )
    if updating and text is not None:
        _write(path, text)
        run.notes.append(f"{'Wrote' if stored is None else 'Updated'} the snapshot {shown}.")
    elif stored is None:
        raise StepFailed(f"The snapshot {shown} does not exist yet.", _UPDATE_HINT)
    else:
        from difflib import unified_diff

        with run.bounded():
            actual = _as_stored(run, terminal.frame(), mask or [])
        lines = unified_diff(
            stored.splitlines(), actual.splitlines(), "stored", "on the screen", lineterm=""
        )
        raise StepFailed(f"The screen differs from {shown}.", _UPDATE_HINT, diff="\n".join(lines))


def _as_stored(run: ScenarioRun, frame: Frame, masks: list[re.Pattern[str]]) -> str:
    root = "\n?".join(map(re.escape, run.sandbox.scratch.path))  # it may wrap
    text = re.sub(root, "${root}", run.masker.frame(frame).text)
    text = text.replace(os.path.basename(run.sandbox.scratch.path), "<root>")
    for pattern in masks:
        text = pattern.sub(lambda found: MASKED if found.group() else "", text)
    return _tidy(text)


def _tidy(text: str) -> str:
    """Editors and git change line endings and trailing blanks, so those never count."""
    return "\n".join(line.rstrip(" \r") for line in text.split("\n")).rstrip("\n") + "\n"


def _read(path: str) -> str | None:
    try:
        with open(path, "rb") as file:
            data = file.read()
    except FileNotFoundError:
        return None
    return _tidy(
        data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")
    )


def _write(path: str, text: str) -> None:
    draft = f"{path}.{os.getpid()}.tmp"
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(draft, "xb") as file:
            file.write(text.encode())
        os.replace(draft, path)
    except OSError as error:
        with contextlib.suppress(OSError):
            os.unlink(draft)
        raise Trouble(
            f"{path} cannot be written: {error.strerror}.", "Check the folder's permissions."
        ) from error
