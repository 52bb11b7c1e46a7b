"""The kernel's echo of typed input: predicting it, and finding it in the output. See termios(3)."""

import re
from itertools import islice, product
from typing import NamedTuple

_RUB_OUT = b"\b \b"
_PLAIN_RUN = re.compile(rb"[^\x00-\x1f\x7f\xff]+")
_CONTROL = re.compile(rb"[\x00-\x08\x0a-\x1f\x7f]")
_CHARACTER = re.compile(rb"[\xc0-\xff][\x80-\xbf]*|.", re.DOTALL)
_LAST_CHARACTER = re.compile(rb"(?:%b)\Z" % _CHARACTER.pattern, re.DOTALL)
_LAST_WORD = re.compile(rb"[\w\x80-\xff]*[^\w\x80-\xff]*\Z")
_MOST_FRAGMENTS, _MOST_TRIES = 8, 4
_MOST_CUTS, _SHORTEST_MEAN_PIECE = 4, 4  # shorter pieces would be found by chance


class LineModes(NamedTuple):
    """How the kernel treats input. The default is a raw terminal."""

    echo: bool = False
    canonical: bool = False
    echo_newline: bool = False
    echo_controls: bool = True
    rubs_out: bool = True
    rubs_out_lines: bool = True
    newline_after_kill: bool = True
    prints_erased: bool = False
    cr_to_newline: bool = False
    newline_to_cr: bool = False
    ignores_cr: bool = False
    newline_as_crlf: bool = False
    # A byte and its role: signal, stop, start, eof, erase, word, kill, next or reprint.
    special: tuple[tuple[int, str], ...] = ()
    longest_line: int = 4095

    @property
    def echoes(self) -> bool:
        return self.echo or (self.canonical and self.echo_newline)

    @property
    def newline(self) -> bytes:
        return b"\r\n" if self.newline_as_crlf else b"\n"

    def shown(self, data: bytes) -> bytes:
        return (
            _CONTROL.sub(lambda byte: b"^%c" % (byte[0][0] ^ 0x40), data)
            if self.echo_controls
            else data
        )


class LineTooLong(Exception):
    pass


class LineDiscipline:
    """A model of the line that the kernel holds, kept up with all that is typed."""

    def __init__(self) -> None:
        self.line = b""
        self._literal_next = self._is_printing_erased = False

    def type(self, data: bytes, modes: LineModes) -> bytes:
        """The echo that `data` causes."""
        if not modes.canonical:
            self.line = b""
            if not modes.echo:
                return b""
        echo, index = b"", 0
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
        return self._end_of_erased() + shown if modes.echo else b""

    def _end_of_erased(self) -> bytes:
        was_printing, self._is_printing_erased = self._is_printing_erased, False
        return b"/" if was_printing else b""

    def _control(self, byte: bytes, modes: LineModes) -> bytes:
        shown, newline = modes.shown(byte), modes.newline
        if self._literal_next:
            self._literal_next = False
            return self._add(byte, shown, modes)
        role = dict(modes.special).get(byte[0])
        if role in ("stop", "start") or (byte == b"\r" and modes.ignores_cr):
            return b""
        if role in ("signal", "eof"):
            self.line = b""
            return shown if modes.echo and role == "signal" else b""
        if role == "next":
            self._literal_next = True
            return self._end_of_erased() + b"^\b" * modes.echo_controls if modes.echo else b""
        if role == "reprint":
            return self._end_of_erased() + shown + newline + modes.shown(self.line)
        if role:
            return self._erase(role, shown, modes)
        if byte == b"\r" and modes.cr_to_newline:
            self.line = b""
            return newline if modes.echoes else b""
        if byte == b"\n" and modes.newline_to_cr:
            return self._add(b"\r", b"^M" if modes.echo_controls else b"\r", modes)
        if byte == b"\n" and modes.canonical:
            self.line = b""
            return newline if modes.echoes else b""
        return self._add(byte, newline if shown == b"\n" else shown, modes)

    def _erase(self, role: str, shown: bytes, modes: LineModes) -> bytes:
        last = (
            None
            if role == "kill"
            else (_LAST_WORD if role == "word" else _LAST_CHARACTER).search(self.line)
        )
        kept = last.start() if last else 0
        erased, self.line = self.line[kept:], self.line[:kept]
        if not (modes.echo and erased):
            return b""
        if role == "kill" and not (
            modes.rubs_out and modes.rubs_out_lines and modes.newline_after_kill
        ):
            return self._end_of_erased() + shown + modes.newline * modes.newline_after_kill
        if modes.prints_erased:
            start, self._is_printing_erased = b"" if self._is_printing_erased else b"\\", True
            backwards = b"".join(reversed(_CHARACTER.findall(erased)))
            return start + modes.shown(backwards) + (b"" if self.line else self._end_of_erased())
        if role == "erase" and not modes.rubs_out:
            return shown
        columns = sum(
            byte >= 0x20 and byte != 0x7F and byte & 0xC0 != 0x80 for byte in modes.shown(erased)
        )
        return _RUB_OUT * columns


def without_echo(output: bytes, echo: bytes) -> bytes | None:
    """`output` less the echo, or None if that has not come yet."""
    start = output.find(echo)
    if start > len(echo) and (rest := _without_split_echo(output[:start], echo)) is not None:
        return rest + output[start:]  # the whole copy is the program's own
    return None if start < 0 else output[:start] + output[start + len(echo) :]


def _without_split_echo(output: bytes, echo: bytes) -> bytes | None:
    """Each write of the program flushes as much of the echo as the kernel has made, and so lands inside it.

    The program's write is cut only around its line endings, which tells a split echo from chance. Among lines
    that begin like the echo, the one that holds its first piece begins twice, so such a line is looked for first.
    """
    most_cuts = max(1, min(_MOST_CUTS, len(echo) // _SHORTEST_MEAN_PIECE - 1))
    for twice, around, cuts in product(
        (True, False), ((b"\n", b""), (b"", b"\r\n")), range(1, most_cuts + 1)
    ):
        if (rest := _without_pieces(output, echo, cuts, twice, *around)) is not None:
            return rest
    return None


def _without_pieces(
    output: bytes, echo: bytes, cuts: int, twice: bool, before: bytes = b"\n", after: bytes = b""
) -> bytes | None:
    """Every piece begins a line, but the last stands between `before` and `after`."""
    if not cuts:
        start = (b"\n" + output).rfind(b"\n" + echo + echo[: 4 * twice])
        return (
            output[:start] + output[start + len(echo) :]
            if 0 <= start < len(output) - len(echo)
            else None
        )
    # The end of the echo is looked for first: a single search for each size, however many lines look alike.
    places = ((size, output.rfind(before + echo[size:] + after)) for size in range(cuts, len(echo)))
    for size, found in islice(
        ((size, found) for size, found in places if found >= size), _MOST_TRIES
    ):
        resumes = found + len(before)
        if (head := _without_pieces(output[:resumes], echo[:size], cuts - 1, twice)) is not None:
            return head + output[resumes + len(echo) - size :]
    return None


def without_scattered_echo(output: bytes, echo: bytes) -> bytes | None:
    """For an echo that never came whole: take out its pieces, longest first, if they are few and all there."""
    if (rest := _without_split_echo(output, echo)) is not None:
        return rest
    kept = b""
    for _ in range(_MOST_FRAGMENTS):
        size = next(
            (size for size in range(len(echo), 0, -1) if _leaves_room(output, echo, size)), 0
        )
        if not size:
            return None
        before, _, output = output.partition(echo[:size])
        kept, echo = kept + before, echo[size:]
        if not echo:
            return kept + output
    return None


def _leaves_room(output: bytes, echo: bytes, size: int) -> bool:
    start = output.find(echo[:size])
    return start >= 0 and output.find(echo[size : size + 1], start + size) >= 0
