"""What Windows cannot do. It is refused at loading, so that it never passes by accident."""

import re
import signal

from mockrun.language.spec import Arguments
from mockrun.model.problem import BadValue
from mockrun.processes import messages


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


def one_line_of_shell(arguments: Arguments) -> None:
    if re.search(r"[\r\n]", (arguments["command"].script or "").strip()):
        raise BadValue(
            "On Windows, cmd runs only the first line of a shell command.",
            'Join the lines with "&&".',
        )
