"""What Windows cannot do. Such a step is refused when it is loaded, so that it can never pass by accident."""

import re
from collections.abc import Mapping
from typing import Any

from mockrun.model.problem import BadValue
from mockrun.processes.messages import KILL
from mockrun.terminal.windows import is_console_text

_ELSEWHERE = 'Or keep this scenario off Windows, with "platforms: [linux, macos]".'
_CONTROL_SEQUENCE = rb"\x1b\[[0-?]*[ -/]*[@-~]?"
_NO_CONDITION = {
    "input": (
        "A Windows program sets its input mode only for the moment that it reads.",
        "Expect its prompt.",
    ),
    "foreground": (
        "A Windows console has no foreground process.",
        "Expect something that the program prints.",
    ),
    "socket": ("Python cannot connect to a Unix socket on Windows.", 'Wait for a "port".'),
}


class WindowsLimits:
    """Follows one scenario's steps, in their order."""

    def __init__(self) -> None:
        self._current = ""
        self._resized: set[str] = set()

    def check(self, kind: str, fields: Mapping[str, Any], read: Mapping[str, Any]) -> None:
        """`read` has the values, as the step will get them, of those fields that are known before the run."""
        terminal = fields.get("terminal", "" if kind == "spawn" else self._current)
        if kind == "spawn":
            self._current = terminal
            self._resized.discard(terminal)
        elif kind == "resize":
            self._resized.add(terminal)
        if limit := _limit(kind, fields, read, terminal in self._resized):
            raise BadValue(limit[0], f"{limit[1]} {_ELSEWHERE}")


def _limit(
    kind: str, fields: Mapping[str, Any], read: Mapping[str, Any], is_resized: bool
) -> tuple[str, str] | None:
    if kind == "signal":
        return "Windows has no signals.", 'Use "press: ctrl+c", "hang_up" or "kill".'
    if kind == "expect_exit" and read.get("signal", KILL) != KILL:
        return (
            "On Windows no signal ends a program, except KILL from the kill step.",
            'Expect a "code".',
        )
    if kind == "wait_for":
        return next((limit for field, limit in _NO_CONDITION.items() if field in fields), None)
    if kind == "write" and not is_console_text(read.get("hex", b"")):
        return "A Windows console takes text, and these bytes are not UTF-8.", "Send text."
    if "shell" in read and re.search(r"[\r\n]", read["shell"].script.strip()):
        return (
            "On Windows, cmd runs only the first line of a shell command.",
            'Join the lines with "&&".',
        )
    if kind not in ("expect", "expect_not"):
        return None
    if is_resized:
        return (
            "After a resize, a Windows console may print its old text again.",
            'Use "expect_screen".',
        )
    matcher = read.get("bytes") or read.get("hex")
    return _limit_on_bytes(matcher.data, is_absent=kind == "expect_not") if matcher else None


def _limit_on_bytes(data: bytes, is_absent: bool) -> tuple[str, str] | None:
    if b"\0" in data or not is_console_text(data):
        return (
            "A Windows console gives text, so these bytes can never come from it.",
            "Look for text.",
        )
    rest, count = re.subn(_CONTROL_SEQUENCE, b"", data)
    if count and (is_absent or not rest):
        message = "A Windows console adds and rewrites control sequences, so this would not test the program's own."
        return message, 'Use "expect_screen".'
    return None
