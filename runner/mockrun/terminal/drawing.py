"""What shows only because it was typed: the kernel's echo, and a line editor's drawing of it.

An editor such as readline turns the echo off and prints the typed line itself. Its drawing is told
from other output in fragments, which are the runs of text between control sequences:

1. There is a drawing only after a prompt: text on the cursor's line that was not typed.
2. From then on a fragment that is part of the typed line is drawing, and the prompt may repeat.
3. Any other fragment ends the drawing, and so does the first newline after Enter.
4. It goes on where the prompt next shows, if Enter is yet to come or a line was typed ahead.
"""

import re
from collections import deque
from typing import NamedTuple

from mockrun.vt.echo import LineModes
from mockrun.vt.tokenizer import SEQUENCE, split_complete

_CONTROL = re.compile(rb"(?:\x1bO.|" + SEQUENCE.pattern + rb"|[\x00-\x1f\x7f])")
_TOKEN = re.compile(SEQUENCE.pattern + rb"|(?P<newline>\n)|(?P<text>[^\x00-\x1f\x7f]+)")
_NEW_LINE = re.compile(rb"\n|\x1b\[[0-9;]*[Hfd]")
_CURSOR_UP = re.compile(rb"\x1b\[[0-9]*A")
_PASTE = b"\x1b[200~"
_LONGEST_TYPED = 1 << 16
_LONGEST_COPY = 2048
_MOST_ENTRIES = 1000


class Entry(NamedTuple):
    """Text that was typed up to Enter or another key, and that showed on the screen."""

    text: str
    input: int  # the number of the input that ended it


def _fragments(line: bytes) -> list[bytes]:
    texts = [token["text"] or b"" for token in _TOKEN.finditer(line)]
    return [text.strip() for text in texts if text.strip()]


def _is_part(text: bytes, whole: bytes) -> bool:
    """Blanks aside, since an editor may draw them as moves of the cursor."""
    return text.replace(b" ", b"") in whole.replace(b" ", b"")


class Drawing:
    def __init__(self) -> None:
        self.spans: deque[tuple[int, int]] = deque()  # offsets in the output
        self._entries: deque[Entry] = deque(maxlen=_MOST_ENTRIES)
        self._undrawn: list[Entry] = []  # ended, but not yet seen on the screen
        self._entry = b""
        self._input = 0
        self._is_shown = False  # the line that is being typed
        self._typed = b""  # since the editor last asked for a line
        self._last_typed = b""  # over all lines, without blanks
        self._prompt = b""
        self._last_of_prompt = b""  # its last fragment
        self._is_entered = True
        self._is_typed_ahead = False
        self._is_active = False
        self._pasted_newlines = 0  # in the line that is being typed
        self._is_redrawn = False  # since the last input
        self._unfinished = b""

    def entries(self, since: int, unfinished_too: bool) -> list[str]:
        """What showed as it was typed, from the input of that number on."""
        texts = []
        if unfinished_too and self._entry and self._is_shown and self._input >= since:
            texts.append(self._entry.decode(errors="replace"))
        for entry in reversed(self._entries):
            if entry.input < since:
                break
            texts.append(entry.text)
        return texts

    def type(self, data: bytes, number: int, modes: LineModes, output: bytes) -> None:
        """`number` counts the inputs. `output` is the last of what the program has printed."""
        end = _CONTROL.sub(b"", data[-_LONGEST_COPY:]).replace(b" ", b"")
        data = data[:_LONGEST_TYPED]
        if modes.canonical or modes.echo:
            self._is_active = False
            self._is_shown = modes.echo
            self._is_typed_ahead = bool(self._prompt)
            self._is_entered = True
        else:
            self._type_to_editor(data, output)
        self._last_typed = (self._last_typed + end)[-_LONGEST_COPY:]
        self._input = number
        self._undrawn.clear()
        done = 0
        for key in _CONTROL.finditer(data):
            self._entry += data[done : key.start()]
            self._end_entry()
            done = key.end()
        self._entry = (self._entry + data[done:])[-_LONGEST_TYPED:]
        self._typed = (self._typed + _CONTROL.sub(b"", data))[-_LONGEST_TYPED:]

    def _type_to_editor(self, data: bytes, output: bytes) -> None:
        is_new_line = self._is_entered
        if is_new_line:
            self._find_prompt(output)
            self._typed = b""
            self._pasted_newlines = 0
            self._is_shown = False
        lines = data.splitlines(keepends=True)
        self._is_entered = data.endswith((b"\r", b"\n", b"\x03")) or len(lines) > 1
        if data.startswith(_PASTE):
            self._is_entered = False
            self._pasted_newlines += len(lines) - 1
        self._is_redrawn = False
        self._is_typed_ahead = self._is_entered and len(lines) > 1
        # What follows Enter is the answer, if the line was not drawn while it was typed.
        is_hidden = data in (b"\r", b"\n") and not self._is_shown
        self._is_active = bool(self._prompt) and not is_hidden
        self._unfinished = b""

    def _find_prompt(self, output: bytes) -> None:
        lines = _NEW_LINE.split(output)
        fragments = _fragments(lines[-1])
        if _CURSOR_UP.search(lines[-1]):  # the editor has made room below its prompt
            while lines and not fragments:
                fragments = _fragments(lines.pop())
        line = b" ".join(fragments)
        # A program that only copies its input leaves the end of that input on the cursor's line.
        if line != self._prompt and self._last_typed.endswith(line.replace(b" ", b"")):
            line = b""
        self._prompt = line
        if fragments:
            self._last_of_prompt = fragments[-1]

    def _end_entry(self) -> None:
        if self._entry:
            entry = Entry(self._entry.decode(errors="replace"), self._input)
            if self._is_shown:
                self._entries.append(entry)
            else:
                self._undrawn.append(entry)
        self._entry = b""

    @property
    def _may_go_on(self) -> bool:
        return bool(self._prompt) and (self._is_typed_ahead or not self._is_entered)

    def feed(self, data: bytes, offset: int) -> None:
        """Output, less the kernel's echo. `offset` is where it begins."""
        if not (self._is_active or self._may_go_on):
            return
        offset -= len(self._unfinished)
        data, self._unfinished = split_complete(self._unfinished + data)
        done = 0
        while done < len(data):
            if not self._is_active:
                found = data.find(self._last_of_prompt, done) if self._may_go_on else -1
                if found < 0:
                    return
                done = found + len(self._last_of_prompt)
                self._is_active = True
            done = self._follow(data, done, offset)

    def _follow(self, data: bytes, start: int, offset: int) -> int:
        """Mark the drawing from `start`, and return where it ends."""
        for token in _TOKEN.finditer(data, start):
            is_over = bool(token["newline"]) and self._is_entered
            if is_over and self._is_redrawn and self._pasted_newlines:
                self._pasted_newlines -= 1  # readline draws a paste once more at Enter
                is_over = False
            if text := token["text"]:
                drawn = self._drawn_size(text)
                is_over = drawn is None
                if drawn:
                    self._mark(offset + token.end() - drawn, offset + token.end())
            if is_over:
                self._is_active = False
                return token.end()
        return len(data)

    def _drawn_size(self, fragment: bytes) -> int | None:
        """How many of its last bytes are typed text. None if it is other output."""
        text = fragment.strip()
        if not text:
            return len(fragment) if self._is_shown else 0
        if text in self._typed:
            return len(fragment)
        if _is_part(text, self._prompt):
            return 0
        cut = fragment.find(self._last_of_prompt) + len(self._last_of_prompt)
        rest = fragment[cut:].lstrip()
        if _is_part(fragment[:cut], self._prompt) and rest.rstrip() in self._typed:
            return len(rest)
        return None

    def _mark(self, start: int, end: int) -> None:
        self.spans.append((start, end))
        self._is_redrawn = True
        self._is_shown = True
        self._entries += self._undrawn
        self._undrawn.clear()

    def blanked(self, data: bytes, offset: int) -> bytes:
        """Output from `offset`, with NULs for the drawing. The text view leaves those out."""
        if not self.spans or self.spans[-1][1] <= offset:
            return data
        blanked = bytearray(data)
        for start, end in reversed(self.spans):
            if end <= offset:
                break
            start = max(start - offset, 0)
            end = min(end - offset, len(data))
            if start < end:
                blanked[start:end] = bytes(end - start)
        return bytes(blanked)

    def forget(self, offset: int) -> None:
        while self.spans and self.spans[0][1] <= offset:
            self.spans.popleft()
