"""What Windows cannot do. Such a step is refused at loading, so that it never passes by accident.

Each rule gets those of the step's arguments that are known before the run.
"""

import re
import signal

from mockrun.language.spec import Arguments
from mockrun.model.problem import BadValue
from mockrun.processes import messages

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


def no_signals(arguments: Arguments) -> None:
    raise BadValue("Windows has no signals.", 'Use "press: ctrl+c", "hang_up" or "kill".')


def only_interrupt(arguments: Arguments) -> None:
    if arguments["number"] != signal.SIGINT:
        raise BadValue('Windows has no signals: there, "stop" sends Ctrl-C.', 'Remove "signal".')


def endings(arguments: Arguments) -> None:
    if arguments["signal"] not in (None, messages.KILL):
        raise BadValue(
            "On Windows no signal ends a program, except KILL from the kill step.",
            'Expect a "code".',
        )
    if arguments["restored"]:
        raise BadValue(
            "A Windows console cannot be asked for its modes once its program has ended.",
            'Leave out "restored".',
        )


def conditions(arguments: Arguments) -> None:
    for name, limit in _NO_CONDITION.items():
        if arguments[name] is not None:
            raise BadValue(*limit)


def typed_text(arguments: Arguments) -> None:
    if isinstance(arguments["what"], bytes) and not _is_text(arguments["what"]):
        raise BadValue("A Windows console takes text, and these bytes are not UTF-8.", "Send text.")


def one_line_of_shell(arguments: Arguments) -> None:
    if re.search(r"[\r\n]", (arguments["command"].script or "").strip()):
        raise BadValue(
            "On Windows, cmd runs only the first line of a shell command.",
            'Join the lines with "&&".',
        )


def no_permissions(arguments: Arguments) -> None:
    if arguments["mode"] is not None or arguments["executable"] is not None:
        raise BadValue("A file on Windows has no mode.", 'Leave out "mode" and "executable".')


def expected_bytes(arguments: Arguments) -> None:
    _console_bytes(arguments, is_absent=False)


def absent_bytes(arguments: Arguments) -> None:
    _console_bytes(arguments, is_absent=True)


def _console_bytes(arguments: Arguments, is_absent: bool) -> None:
    for matcher in arguments["choices"] or ():
        if b"\0" in matcher.data or not _is_text(matcher.data):
            raise BadValue(
                "A Windows console gives text, so these bytes can never come from it.",
                "Look for text.",
            )
        rest, count = re.subn(_CONTROL_SEQUENCE, b"", matcher.data)
        if count and (is_absent or not rest):
            raise BadValue(
                "A Windows console adds and rewrites control sequences, "
                "so this would not test the program's own.",
                'Use "expect_screen".',
            )


def _is_text(data: bytes) -> bool:
    return data.decode(errors="replace").encode() == data
