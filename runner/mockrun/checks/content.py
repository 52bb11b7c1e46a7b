"""A subject that is bytes: a pipe's output, a file, or a value. It is read a block at a time."""

import copy
import re
from collections.abc import Callable, Iterable, Iterator

from mockrun.checks.diffs import BLOCK, Read, reader_of, text_difference, with_closest
from mockrun.checks.misses import sentence, spelling_hint
from mockrun.checks.subject import LARGEST_WHOLE, Match, Subject, too_large
from mockrun.model.problem import StepFailed, Trouble
from mockrun.model.quoting import quoted
from mockrun.text.masking import Masker
from mockrun.text.matcher import Matcher
from mockrun.text.search import REGEX_REACH, Block, Position, Search
from mockrun.text.text_view import as_text, as_texts

_TAIL = 1 << 14
_BRIEF = 200
Spellings = Callable[[], Iterable[str]]


class Content(Subject):
    is_file = False

    def __init__(self, name: str, read: Read, size: int) -> None:
        self.name = name
        self._read = read
        self._size = size
        self._start = Position()

    @property
    def start(self) -> tuple[int, int]:
        return self._start.offset, -len(self._start.view.pending)

    def bytes_reader(self) -> Read:
        def read(offset: int, size: int) -> bytes:
            offset += self._start.offset
            wanted = min(size, self._size - offset)
            data = b""
            while len(data) < wanted and (
                more := self._read(offset + len(data), wanted - len(data))
            ):
                data += more
            return data

        return read

    def texts(self) -> Iterator[str]:
        return as_texts(self.blocks(), self._start.view)

    def frozen(self) -> "Value":
        return Value.of(self.name, self.text("store as a snapshot"))

    def tail(self) -> str:
        """The last of its text, for a failure to show."""
        offset = max(0, self._size - self._start.offset - _TAIL)
        return as_text(self.bytes_reader()(offset, _TAIL))

    def find(self, matcher: Matcher) -> Match | None:
        if matcher.kind == "equals":
            text = self.beginning(len(matcher.text.casefold()))
            return (
                Match({}, text, self._from(Position(self._size)))
                if matcher.is_all_of(text)
                else None
            )
        search = Search(matcher, self._start)
        for block in self.blocks():
            search.feed(block)
            found = search.result(thorough=False)
            if found and found.settled:
                break
        else:
            found = search.result(thorough=True, complete=True)
        if found:
            may_grow = bool(found.captures) and not found.settled
            return Match(found.captures, found.text, self._from(found.end), may_grow)
        if search.may_have_missed:
            raise out_of_reach()
        return None

    def _from(self, position: Position) -> "Content":
        rest = copy.copy(self)
        rest._start = position
        return rest

    def count(self, matcher: Matcher) -> int:
        if matcher.data:  # Latin-1 gives each byte a character of its own
            as_characters = Matcher("text", matcher.data.decode("latin-1"))
            return _count(as_characters, (block.decode("latin-1") for block in self.blocks()))
        if matcher.may_cross_lines and matcher.may_be_any_length and self._size > 2 * REGEX_REACH:
            raise out_of_reach()
        return _count(matcher, self.texts())

    def whole(self) -> "Content":
        return self._from(Position())

    def line(self, number: int) -> "Value | None":
        whole = self.whole()
        if number > whole.line_count():
            return None
        end = whole._after_newlines(number)
        after = self._from(end)
        rest = max(self._from(whole._after_newlines(number - 1)), self, key=lambda each: each.start)
        if rest is self and self.start >= after.start:
            return None
        start = rest._start
        size = end.offset - start.offset
        if size > LARGEST_WHOLE:
            raise too_large(self, LARGEST_WHOLE, "check as one line")
        text = rest.beginning(size + len(start.view.pending)).partition("\n")[0]
        data = rest.bytes_reader()(0, size)
        if start.view.after_cr:
            data = re.sub(rb"\A\r*\n?", b"", data)
        if end.previous == "\n":
            data = data[:-1]
        if as_text(data) != text:  # it shares an escape string with other lines
            data = text.encode()
        return _ContentLine(f"line {number} of {self.name}", data, rest, after)

    def after_characters(self, count: int) -> "Content":
        position = self._start
        for data in self.blocks():
            text, view = position.view.read(data)
            if count <= len(text):
                return self._from(Block(position, data, text).after_characters(count))
            count -= len(text)
            position = Position(position.offset + len(data), view)
        return self._from(_at_the_end(position, position.view.rest[count:]))

    def _after_newlines(self, count: int) -> Position:
        position = self._start
        if not count:
            return position
        for data in self.blocks():
            text, view = position.view.read(data)
            here = text.count("\n")
            if count <= here:
                after = len(text) - len(text.split("\n", count)[-1])
                return Block(position, data, text).after_characters(after)
            count -= here
            position = Position(position.offset + len(data), view)
        lines = position.view.rest.split("\n", count)
        pending = lines[count] if count < len(lines) else ""
        return _at_the_end(position, pending)

    def cleaned(self, matcher: Matcher) -> str | None:
        has_cr = False
        for block in self.blocks():
            if b"\x1b" in block:
                return "has escape sequences, such as colours"
            if b"\0" in block:
                return "has NUL bytes"
            has_cr |= b"\r" in block
        return "has no CR" if matcher.has_cr and not has_cr else None

    def lacks(self, matcher: Matcher, masker: Masker) -> StepFailed:
        if matcher.kind == "equals":
            return self._differs(matcher, masker, f"{self.name} is not the expected text.")
        text = self.tail()
        message = sentence(f"{self.name} does not hold {matcher}.")
        failure = StepFailed(message, spelling_hint(matcher, text))
        return with_closest(failure, masker, matcher, text)

    def _differs(self, matcher: Matcher, masker: Masker, message: str) -> StepFailed:
        text = self.beginning(len(matcher.text) + 2 * BLOCK)
        hint = spelling_hint(matcher, text)
        differing = text_difference(matcher.text, text)
        assert differing
        return differing.failure(masker, sentence(message), hint)


class Value(Content):
    """Something small and in memory: a line, a field, a title. A failure shows it in its words."""

    def __init__(self, name: str, data: bytes, spellings: Spellings = tuple) -> None:
        """`equals` also accepts the `spellings`."""
        super().__init__(name, reader_of(data), len(data))
        self._data = data
        self._spellings = spellings

    @staticmethod
    def of(name: str, text: str, spellings: Spellings = tuple) -> "Value":
        return Value(name, text.encode(errors="replace"), spellings)

    def find(self, matcher: Matcher) -> Match | None:
        is_for_the_whole = matcher.kind == "equals" and not self._start.offset
        if is_for_the_whole and any(map(matcher.is_all_of, self._spellings())):
            return self.all_of_it(matcher)
        return super().find(matcher)

    def all_of_it(self, matcher: Matcher) -> Match:
        return Match({}, matcher.text, self._from(Position(self._size)))

    def value(self) -> str:
        return self._data[self._start.offset :].decode(errors="replace").removesuffix("\n")

    def lacks(self, matcher: Matcher, masker: Masker) -> StepFailed:
        if self._start.offset or self._size + len(matcher.text) > 2 * _BRIEF:
            failure = super().lacks(matcher, masker)
            failure.detail = "" if failure.diff else masker.excerpt(self.tail())[-2000:]
            return failure
        text = self.tail()
        message = f"{self.name} is {quoted(masker.excerpt(text))}, but {matcher} was expected."
        if matcher.kind == "equals":
            return self._differs(matcher, masker, message)
        failure = StepFailed(sentence(message), spelling_hint(matcher, text))
        failure.rewording = with_closest(StepFailed(message), masker, matcher, text).rewording
        return failure


class _ContentLine(Value):
    def __init__(self, name: str, data: bytes, from_here: Content, after: Content) -> None:
        super().__init__(name, data)
        self._from_here = from_here
        self._after = after

    def value(self) -> str:
        return self.text("save")  # without the colours that it may be printed in

    def leave(self, rest: Subject) -> Subject:
        if rest.start == self.start:
            return self._after
        left = sum(map(len, rest.texts()))
        return self._from_here.after_characters(sum(map(len, self.texts())) - left)


def _at_the_end(end: Position, pending: str) -> Position:
    """`pending` is text that is still to be shown: an escape string that never ended held it."""
    return Position(end.offset, Position().view._replace(pending=pending))


def _count(matcher: Matcher, pieces: Iterable[str]) -> int:
    """A window slides over the text. A match counts once enough follows it to be sure of it."""
    reach = max(REGEX_REACH, len(matcher.text))
    count = 0
    start = 0
    window = ""
    for piece in pieces:
        window += piece
        if len(window) < 2 * reach + start:
            continue
        cut = len(window) - reach
        for span in matcher.spans(window, start):
            if span.start >= cut:
                break
            count += 1
            start = span.end
        window = window[max(start, cut) - 1 :]  # one character stays before it, for `^` and `\b`
        start = 1
    return count + sum(1 for _ in matcher.spans(window, start))


def out_of_reach() -> Trouble:
    return Trouble(
        "This pattern could span more than the 2 million characters that are held at once, "
        "so it cannot be judged.",
        'Look for its beginning and its end in two steps, or use "text".',
    )
