"""The echo of typed input on macOS. The names in the comments are those of XNU's bsd/kern/tty.c."""

import re
from collections.abc import Callable

from mockrun.vt.echo import RUB_OUT, LineDiscipline, LineModes, caret_notation, is_continuation

QUEUE = 1024  # MAX_INPUT: all the input that the kernel holds, ended lines included
_LAST_WORD = re.compile(rb"[^ \t]*[ \t]*\Z")
_LINE_END = re.compile(rb"[\r\n]")


class XnuDiscipline(LineDiscipline):
    """ttyinput. `unread` tells how many bytes of ended lines the program has yet to read."""

    def __init__(self, unread: Callable[[], int] = lambda: 0) -> None:
        super().__init__()
        self._unread = unread
        self._ended_lines = b""
        self._on_screen = 0  # t_rocount: how much of the line no output has come after
        self._echo_to_come = 0

    def type(self, data: bytes, modes: LineModes) -> bytes:
        echo = super().type(data, modes)
        self._echo_to_come += len(echo)
        return echo

    def note_output(self, size: int) -> None:
        """Once the program has written, the kernel prints the line again instead of rubbing out."""
        if size > self._echo_to_come:
            self._on_screen = 0
        self._echo_to_come = max(self._echo_to_come - size, 0)

    def _add(self, data: bytes, shown: bytes, modes: LineModes) -> bytes:
        if not self.line:
            self._on_screen = 0
        self._on_screen += len(data)
        return super()._add(data, shown, modes)

    def _control(self, byte: bytes, modes: LineModes) -> bytes:
        if self._literal_next:
            self._literal_next = False
            if modes.echo_controls and byte in b"\t\n":
                return self._add(byte, caret_notation(byte), modes)
            return self._add(byte, _echo(byte, modes), modes)
        if role := modes.role(byte):
            return self._act(role, byte, modes)
        if byte == b"\r" and modes.ignores_cr:
            return b""
        if byte == b"\r" and modes.cr_to_newline:
            byte = b"\n"
        elif byte == b"\n" and modes.newline_to_cr:
            byte = b"\r"
        if byte == b"\n":
            return self._end_line(byte, modes)
        return self._add(byte, _echo(byte, modes), modes)

    def _act(self, role: str, byte: bytes, modes: LineModes) -> bytes:
        if role == "next":
            self._literal_next = True
            if modes.echo and modes.rubs_out:
                return b"^\b"
            return _echo(byte, modes)
        if role == "signal":
            self.line = b""
            self._is_printing_erased = False
            return _echo(byte, modes)
        if role == "eof":
            echo = self._end_line(byte, modes)
            if echo.endswith(caret_notation(byte)) and modes.processes_output:
                echo += b"\b\b"
            return echo
        if role == "discard" and (self.line or self._unread()):
            return _echo(byte, modes) + self._reprint(modes)
        if role == "discard":
            return _echo(byte, modes)
        if role == "reprint":
            return self._reprint(modes)
        if role == "kill":
            return self._kill(byte, modes)
        if role == "word":
            kept = _LAST_WORD.sub(b"", self.line)
            return self._rub_out(len(self.line) - len(kept), modes)
        if role == "erase":
            return self._rub_out(_size_of_last_character(self.line), modes)
        return b""

    def _end_line(self, byte: bytes, modes: LineModes) -> bytes:
        self._ended_lines = (self._ended_lines + self.line + byte)[-QUEUE:]
        self.line = b""
        return self._end_of_erased() + _echo(byte, modes)

    def _kill(self, byte: bytes, modes: LineModes) -> bytes:
        is_intact = not self.line or self._on_screen == len(self.line)
        if modes.rubs_out_lines and is_intact and not modes.prints_erased:
            return self._rub_out(len(self.line), modes)
        self.line = b""
        self._is_printing_erased = False
        if modes.newline_after_kill or modes.rubs_out_lines:
            return _echo(byte + b"\n", modes)
        return _echo(byte, modes)

    def _rub_out(self, count: int, modes: LineModes) -> bytes:
        """ttyrub, for each of the line's last bytes."""
        echo = b""
        for _ in range(count):
            byte = self.line[-1:]
            self.line = self.line[:-1]
            if not modes.echo:
                continue
            if modes.rubs_out and not self._on_screen:
                echo += self._reprint(modes)
                continue
            self._on_screen -= 1
            if modes.rubs_out:
                echo += RUB_OUT * _width(byte, modes)
            elif modes.prints_erased:
                echo += self._start_of_erased() + _echo(byte, modes)
            else:
                echo += _echo(_key("erase", modes), modes)
        return echo

    def _reprint(self, modes: LineModes) -> bytes:
        """ttyretype: it prints the lines that the program has not read, too."""
        self._on_screen = len(self.line)
        self._is_printing_erased = False
        waiting = _last(self._ended_lines, self._unread()) + self.line
        return _echo(_key("reprint", modes), modes) + modes.newline + _echo(waiting, modes)


class PendingInput:
    """ttypend: on a return to line mode, what the program left unread is typed again, with echo.

    The kernel does not say how much that was, and the program may have read it since. So the echo
    is looked for from each place at which the program can have stopped reading.
    """

    def __init__(self) -> None:
        self.data = b""  # the latest input, as far as it may still be unread
        self._was_raw = False

    @property
    def awaits_line_mode(self) -> bool:
        return bool(self.data) and self._was_raw

    def note_typed(self, data: bytes, modes: LineModes) -> None:
        if modes.cr_to_newline:
            data = data.replace(b"\r", b"\n")
        self.data = (self.data + data)[-QUEUE:]
        self._was_raw = self._was_raw or not modes.canonical

    def note_unread(self, count: int, modes: LineModes) -> None:
        if not modes.canonical:
            self.data = _last(self.data, count)
            self._was_raw = True
        elif not self.awaits_line_mode:
            self.data = _last(self.data, count + len(_unended(self.data)))
            self._was_raw = False

    def take_echo_out(self, output: bytes, modes: LineModes, unread: int, is_old: bool) -> bytes:
        """`output` holds all that has come since the terminal was last seen out of line mode.

        `is_old`: a program that was waiting for the input would have read its start long ago.
        """
        self._was_raw = False
        starts = {end.end() for end in _LINE_END.finditer(self.data)}
        if unread:
            starts.add(max(len(self.data) - len(_unended(self.data)) - unread, 0))
        if is_old:
            starts.add(0)
        roomy = modes._replace(longest_line=QUEUE)
        for start in sorted(starts):
            echo = XnuDiscipline().type(self.data[start:], roomy)
            if echo.strip() and echo in output:
                return output.replace(echo, b"", 1)
        return output


def _echo(data: bytes, modes: LineModes) -> bytes:
    """ttyecho, for each byte."""
    if not modes.echo:
        return modes.newline * data.count(b"\n") * modes.echo_newline
    return modes.newline.join(modes.shown(line) for line in data.split(b"\n"))


def _key(role: str, modes: LineModes) -> bytes:
    return bytes(byte for byte, its_role in modes.special.items() if its_role == role)


def _width(byte: bytes, modes: LineModes) -> int:
    """The kernel backs over a tab with backspaces alone, which show nothing. They are left in."""
    if byte == b"\t" or is_continuation(byte[0]):
        return 0
    if byte < b" " or byte == b"\x7f":
        return 2 * modes.echo_controls
    return 1


def _size_of_last_character(line: bytes) -> int:
    size = 0
    for byte in reversed(line):
        size += 1
        if not is_continuation(byte):
            break
    return size


def _unended(data: bytes) -> bytes:
    """What follows the last line. In line mode the kernel does not count it as unread."""
    return _LINE_END.split(data)[-1]


def _last(data: bytes, count: int) -> bytes:
    return data[max(len(data) - count, 0) :]
