"""The kernel's echo of typed input: predicting it, and finding it in the output. See termios(3).

The prediction here is Linux's. xnu_echo.py has that of macOS.
"""

import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

InputMode = Literal["line", "hidden", "raw"]

RUB_OUT = b"\b \b"
_PLAIN_RUN = re.compile(rb"[^\x00-\x1f\x7f\xff]+")
_CONTROL = re.compile(rb"[\x00-\x08\x0a-\x1f\x7f]")
_CHARACTER = re.compile(rb"[\xc0-\xff][\x80-\xbf]*|.", re.DOTALL)
_ERASED_BY = {
    "erase": re.compile(rb"(?:%b)\Z" % _CHARACTER.pattern, re.DOTALL),
    "word": re.compile(rb"[\w\x80-\xff]*[^\w\x80-\xff]*\Z"),
    "kill": re.compile(rb".*", re.DOTALL),
}
_MOST_FRAGMENTS = 8
_MOST_TRIES = 4
_MOST_CUTS = 4
_SHORTEST_MEAN_PIECE = 4  # shorter pieces would be found by chance


class LineModes(NamedTuple):
    """How the kernel treats input. The default is a raw terminal."""

    echo: bool = False
    canonical: bool = False
    echo_newline: bool = False  # also while the echo is off
    echo_controls: bool = True
    rubs_out: bool = True
    rubs_out_lines: bool = True
    newline_after_kill: bool = True
    prints_erased: bool = False
    cr_to_newline: bool = False
    newline_to_cr: bool = False
    ignores_cr: bool = False
    processes_output: bool = False
    newline_as_crlf: bool = False
    # A byte and its role: signal, stop, start, eof, erase, word, kill, next or reprint.
    # macOS also has discard and status.
    special: Mapping[int, str] = {}
    longest_line: int = 4095
    echoes_on_reading: bool = False  # as a Windows console does, which may be much later
    unusual: tuple[str, ...] = ()  # how it differs from a new terminal, as in "echo off"

    @property
    def echoes(self) -> bool:
        """Whether an echo can follow at once on typing."""
        return (self.echo or self.echo_newline) and not self.echoes_on_reading

    @property
    def input_mode(self) -> InputMode:
        # A shell's line editor has the echo off too, and must not pass for a password prompt.
        if not self.canonical:
            return "raw"
        return "line" if self.echo else "hidden"

    @property
    def newline(self) -> bytes:
        return b"\r\n" if self.newline_as_crlf else b"\n"

    def role(self, byte: bytes) -> str | None:
        return self.special.get(byte[0])

    def shown(self, data: bytes) -> bytes:
        if not self.echo_controls:
            return data
        return _CONTROL.sub(lambda control: caret_notation(control.group()), data)


def caret_notation(control: bytes) -> bytes:
    return b"^%c" % (control[0] ^ 0x40)


def is_continuation(byte: int) -> bool:
    """Whether it is a later byte of a UTF-8 character."""
    return byte & 0xC0 == 0x80


class LineTooLong(Exception):
    pass


class LineDiscipline:
    """A model of the line that the kernel holds, kept up with all that is typed."""

    def __init__(self) -> None:
        self.line = b""
        self._literal_next = False
        self._is_printing_erased = False

    def type(self, data: bytes, modes: LineModes) -> bytes:
        """The echo that `data` causes."""
        if not modes.canonical:
            self.line = b""
            if not modes.echoes:
                return b""
        echo = b""
        index = 0
        while index < len(data):
            if run := _PLAIN_RUN.match(data, index):
                self._literal_next = False
                echo += self._add(run.group(), run.group(), modes)
                index = run.end()
            else:
                echo += self._control(data[index : index + 1], modes)
                index += 1
        return echo

    def _add(self, data: bytes, shown: bytes, modes: LineModes) -> bytes:
        if modes.canonical:
            self.line += data
            if len(self.line) > modes.longest_line:
                self.line = b""
                raise LineTooLong
        if not modes.echo:
            return b""
        return self._end_of_erased() + shown

    def _end_of_erased(self) -> bytes:
        """With ECHOPRT, erased characters are printed between a backslash and a slash."""
        if not self._is_printing_erased:
            return b""
        self._is_printing_erased = False
        return b"/"

    def _start_of_erased(self) -> bytes:
        if self._is_printing_erased:
            return b""
        self._is_printing_erased = True
        return b"\\"

    def _control(self, byte: bytes, modes: LineModes) -> bytes:
        if self._literal_next:
            self._literal_next = False
            return self._add(byte, modes.shown(byte), modes)
        if role := modes.role(byte):
            return self._special(role, modes.shown(byte), modes)
        if byte == b"\r" and modes.ignores_cr:
            return b""
        if byte == b"\n" and modes.newline_to_cr:
            return self._add(b"\r", modes.shown(b"\r"), modes)
        if (byte == b"\r" and modes.cr_to_newline) or (byte == b"\n" and modes.canonical):
            self.line = b""
            return modes.newline if modes.echoes else b""
        shown = modes.shown(byte)
        if shown == b"\n":
            shown = modes.newline
        return self._add(byte, shown, modes)

    def _special(self, role: str, shown: bytes, modes: LineModes) -> bytes:
        if role in _ERASED_BY:
            return self._erase(role, shown, modes)
        if role in ("signal", "eof"):
            self.line = b""
        if role == "next":
            self._literal_next = True
        if not modes.echo:
            return b""
        if role == "signal":
            return shown
        if role == "next":
            return self._end_of_erased() + b"^\b" * modes.echo_controls
        if role == "reprint":
            return self._end_of_erased() + shown + modes.newline + modes.shown(self.line)
        return b""

    def _erase(self, role: str, shown: bytes, modes: LineModes) -> bytes:
        found = _ERASED_BY[role].search(self.line)
        if not found:
            return b""
        erased = found.group()
        self.line = self.line[: found.start()]
        if not (modes.echo and erased):
            return b""
        rubs_out_lines = modes.rubs_out and modes.rubs_out_lines and modes.newline_after_kill
        if role == "kill" and not rubs_out_lines:
            return self._end_of_erased() + shown + modes.newline * modes.newline_after_kill
        if modes.prints_erased:
            backwards = b"".join(reversed(_CHARACTER.findall(erased)))
            echo = self._start_of_erased() + modes.shown(backwards)
            if not self.line:
                echo += self._end_of_erased()
            return echo
        if role == "erase" and not modes.rubs_out:
            return shown
        return RUB_OUT * _columns(modes.shown(erased))


def _columns(shown: bytes) -> int:
    return sum(byte >= 0x20 and byte != 0x7F and not is_continuation(byte) for byte in shown)


def without_echo(output: bytes, echo: bytes) -> bytes | None:
    """`output` less the echo, or None if that has not come yet."""
    start = output.find(echo)
    if start < 0:
        return None
    if start > len(echo) and (rest := _without_split_echo(output[:start], echo)) is not None:
        return rest + output[start:]  # the whole copy is the program's own
    return output[:start] + output[start + len(echo) :]


def _without_split_echo(output: bytes, echo: bytes) -> bytes | None:
    """A write of the program flushes the echo that Linux has made so far, and so lands inside it.

    The program's write is cut only around its line endings, which tells a split echo from chance.
    Among lines that begin like the echo, the one that holds its first piece begins twice, so such
    a line is looked for first.
    """
    most_cuts = max(1, min(_MOST_CUTS, len(echo) // _SHORTEST_MEAN_PIECE - 1))
    for twice in (True, False):
        for before, after in ((b"\n", b""), (b"", b"\r\n")):
            for cuts in range(1, most_cuts + 1):
                rest = _without_pieces(output, echo, cuts, twice, before, after)
                if rest is not None:
                    return rest
    return None


def _without_pieces(
    output: bytes, echo: bytes, cuts: int, twice: bool, before: bytes = b"\n", after: bytes = b""
) -> bytes | None:
    """Every piece begins a line, but the last stands between `before` and `after`."""
    if not cuts:
        start = (b"\n" + output).rfind(b"\n" + echo + echo[: 4 * twice])
        if not 0 <= start < len(output) - len(echo):
            return None
        return output[:start] + output[start + len(echo) :]
    # The end of the echo comes first: that is one search for each size, however many lines match.
    tries = 0
    for size in range(cuts, len(echo)):
        found = output.rfind(before + echo[size:] + after)
        if found < size:
            continue
        resumes = found + len(before)
        head = _without_pieces(output[:resumes], echo[:size], cuts - 1, twice)
        if head is not None:
            return head + output[resumes + len(echo) - size :]
        tries += 1
        if tries == _MOST_TRIES:
            break
    return None


def without_scattered_echo(output: bytes, echo: bytes) -> bytes | None:
    """For an echo that never came whole: take out its pieces, if they are few and all there."""
    if (rest := _without_split_echo(output, echo)) is not None:
        return rest
    kept = b""
    for _ in range(_MOST_FRAGMENTS):
        size = _first_piece(output, echo)
        if not size:
            return None
        before, _, output = output.partition(echo[:size])
        kept += before
        echo = echo[size:]
        if not echo:
            return kept + output
    return None


def _first_piece(output: bytes, echo: bytes) -> int:
    """The size of the longest start of the echo that is in the output, with its next byte later."""
    for size in range(len(echo), 0, -1):
        start = output.find(echo[:size])
        if start >= 0 and output.find(echo[size : size + 1], start + size) >= 0:
            return size
    return 0
