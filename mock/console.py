"""The mock's standard input and output: raw, unbuffered bytes."""

import os
import sys

TYPE_CHECKING = False  # `typing` is slow to import
if TYPE_CHECKING:
    from collections.abc import Callable

READY_VARIABLE = "MOCKRUN_MOCK_READY"


def announce_ready() -> None:
    """Tell a waiting `spawn` step that input is safe to send, by making the file that it named."""
    if path := os.environ.pop(READY_VARIABLE, None):
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600))


def read() -> bytes:
    """The next chunk of input, or nothing after a hang-up or a closed pipe."""
    try:
        return os.read(0, 65536)
    except OSError:
        return b""


def write(data: bytes) -> None:
    unwritten = memoryview(data)
    while unwritten:
        unwritten = unwritten[os.write(1, unwritten) :]


def has_hung_up(error: OSError) -> bool:
    """Whether a write failed because nobody is listening any more."""
    import errno

    return error.filename is None and error.errno in (errno.EIO, errno.EPIPE)


def die_of_interrupt() -> None:
    """End by the signal itself, as a program without a handler does, and without Python's traceback."""
    import signal

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.raise_signal(signal.SIGINT)


class RawInput:
    """While it is open, every byte value passes through the terminal unchanged and unechoed."""

    def __enter__(self) -> "RawInput":
        self._restore = _make_raw() if os.isatty(0) else None
        # A raw terminal no longer adds the CR by itself.
        self.newline = b"\r\n" if self._restore and os.isatty(1) else b"\n"
        announce_ready()
        return self

    def __exit__(self, *_: object) -> None:
        if self._restore:
            self._restore()


if sys.platform != "win32":

    def _make_raw() -> "Callable[[], None]":
        import _signal  # type: ignore[import-not-found]  # `signal` would double the start-up time
        import termios

        # A hang-up is this program's end of input, not its death.
        _signal.signal(_signal.SIGHUP, lambda *_: None)
        before = termios.tcgetattr(0)
        _, _, control, _, input_speed, output_speed, characters = termios.tcgetattr(0)
        characters[termios.VMIN], characters[termios.VTIME] = 1, 0
        control = control & ~(termios.CSIZE | termios.PARENB) | termios.CS8
        # TCSANOW, because a flush would drop what was typed early.
        termios.tcsetattr(0, termios.TCSANOW, [0, 0, control, 0, input_speed, output_speed, characters])

        def restore() -> None:
            try:  # noqa: SIM105 (contextlib is slow to import)
                termios.tcsetattr(0, termios.TCSANOW, before)
            except termios.error:
                pass  # the terminal has hung up

        return restore
