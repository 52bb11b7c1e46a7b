"""The mock on Linux and macOS."""

import os
import sys

TYPE_CHECKING = False  # `typing` is slow to import
if TYPE_CHECKING:
    from collections.abc import Callable

assert sys.platform != "win32"

is_terminal = os.isatty


def read_some() -> bytes:
    return os.read(0, 65536)


def write_some(data: memoryview) -> int:
    return os.write(1, data)


def make_raw() -> "Callable[[], None]":
    import _signal  # type: ignore[import-not-found]  # `signal` would double the start-up time
    import termios

    # A hang-up is this program's end of input, not its death.
    _signal.signal(_signal.SIGHUP, lambda *_: None)
    before = termios.tcgetattr(0)
    _, _, control, _, input_speed, output_speed, characters = termios.tcgetattr(0)
    characters[termios.VMIN] = 1
    characters[termios.VTIME] = 0
    control = control & ~(termios.CSIZE | termios.PARENB) | termios.CS8
    # TCSANOW, because a flush would drop what was typed early.
    termios.tcsetattr(0, termios.TCSANOW, [0, 0, control, 0, input_speed, output_speed, characters])

    def restore() -> None:
        try:  # noqa: SIM105 (contextlib is slow to import)
            termios.tcsetattr(0, termios.TCSANOW, before)
        except termios.error:
            pass  # the terminal has hung up

    return restore


def die_of_interrupt() -> None:
    """End by the signal itself, as a program without a handler does, and with no traceback."""
    import signal

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.raise_signal(signal.SIGINT)


def is_alive(pid: int) -> bool:
    """A zombie is dead: it has exited and only waits to be reaped."""
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            fields = file.read().rpartition(b")")[2].split()
    except OSError:
        # macOS has no /proc, and Linux may hide other users' processes there.
        return _has_a_group(pid)
    state = fields[0]
    threads = int(fields[17])
    return state not in (b"Z", b"X") or threads > 1


def _has_a_group(pid: int) -> bool:
    """On macOS a zombie answers signal 0, but has no process group.

    `ps` is no help there: it is setuid, which a sandbox forbids.
    """
    try:
        os.getpgid(pid)
    except PermissionError:
        return True
    except (ProcessLookupError, OverflowError):
        return False
    return True
