"""The mock's standard input and output: raw, unbuffered bytes."""

import os
import sys

if sys.platform == "win32":
    from . import windows as system
else:
    from . import posix as system

TYPE_CHECKING = False  # `typing` is slow to import
READY_VARIABLE = "MOCKRUN_MOCK_READY"

die_of_interrupt = system.die_of_interrupt
is_alive = system.is_alive


def announce_ready() -> None:
    """Tell a waiting `spawn` step that input is safe to send: make the file that it named."""
    if path := os.environ.pop(READY_VARIABLE, None):
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600))


def read() -> bytes:
    """The next chunk of input, or nothing after a hang-up or a closed pipe."""
    try:
        return system.read_some()
    except OSError:
        return b""


def write(data: bytes) -> None:
    unwritten = memoryview(data)
    while unwritten:
        unwritten = unwritten[system.write_some(unwritten) :]


def has_hung_up(error: OSError) -> bool:
    """Whether a write failed because nobody is listening any more."""
    import errno

    if error.filename is not None:
        return False
    closed_pipe = errno.EINVAL if sys.platform == "win32" else errno.EIO
    return isinstance(error, BrokenPipeError) or error.errno == closed_pipe


class RawInput:
    """While it is open, every byte value passes through the terminal unchanged and unechoed."""

    def __enter__(self) -> "RawInput":
        self._restore = system.make_raw() if system.is_terminal(0) else None
        # A raw terminal no longer adds the CR by itself.
        self.newline = b"\r\n" if self._restore and system.is_terminal(1) else b"\n"
        announce_ready()
        return self

    def __exit__(self, *_: object) -> None:
        if self._restore:
            self._restore()
