"""What shows only because it was typed: the kernel's echo, and a line editor's drawing of it.

An editor such as readline turns the echo off and prints the typed line itself. Its drawing is told
from other output in fragments, which are the runs of text between control sequences:

1. There is a drawing only after a prompt: text on the cursor's line that was not typed.
2. From then on a fragment that is part of the typed line is drawing. The prompt may repeat, and
   neither it nor the blanks after it are drawing.
3. Other text on that line is a hint or a completion. The drawing goes on if the cursor goes back.
4. Other text on another line ends the drawing, and so does the first newline after Enter.
5. It goes on where the prompt next shows, if Enter is yet to come or a line was typed ahead.
   Before Enter, it also goes on when the cursor comes back up.
6. After a key that recalls, a part of a line that was typed at the same prompt is drawing too, but
   only once it is entered. Until then it is the program's answer to that key.
"""

import os
import re
from collections import deque
from typing import NamedTuple

from mockrun.text.tokenizer import KEY, SEQUENCE, split_complete
from mockrun.vt.echo import LineModes

_TOKEN = re.compile(SEQUENCE.pattern + rb"|(?P<newline>\n)|[\r\x08]|(?P<text>[^\x00-\x1f\x7f]+)")
_TO_ANOTHER_ROW = re.compile(rb"\n|\x1b\[[0-9;]*[ABEFHfd]")
_TOWARDS_THE_PROMPT = re.compile(rb"[\r\n]|\x1b\[[0-9;]*[DEFGHf]")
_RIGHT = re.compile(rb"\x1b\[[0-9]*C")
_FAR_RIGHT = re.compile(rb"\x1b\[[0-9]{2,}C")
_ENDS_A_LINE = (b"\r", b"\n", b"\x03", b"\x1a")  # Enter, Ctrl-C and Ctrl-Z
_CTRL_D = b"\x04"
_NEW_LINE = re.compile(rb"\n|\x1b\[[0-9;]*[Hfd]")
_CURSOR_UP = re.compile(rb"\x1b\[([0-9]{0,5})A")
_PASTE = b"\x1b[200~"
# Up, Down, Page Up, Page Down, Ctrl-N, Ctrl-P and Ctrl-R
_RECALLS = re.compile(rb"\x1b[\[O][AB]|\x1b\[[56]~|[\x0e\x10\x12]")
_LONGEST_TYPED = 1 << 16
_LONGEST_COPY = 2048
_MOST_ENTRIES = 1000


class TypedEntry(NamedTuple):
    """Text that was typed up to Enter or another key, and that showed on the screen."""

    text: str
    input: int  # the number of the input that ended it


def _fragments(line: bytes) -> list[bytes]:
    texts = [token["text"] or b"" for token in _TOKEN.finditer(line)]
    return [text.strip() for text in texts if text.strip()]


def _prompt_fragments(line: bytes) -> list[bytes]:
    """Less what a return has overwritten, and less a second prompt far to the right."""
    for drawn in reversed(line.split(b"\r")):
        for part in _FAR_RIGHT.split(drawn):
            if fragments := _fragments(part):
                return fragments
    return []


def _is_part(text: bytes, whole: bytes) -> bool:
    """Blanks aside, since an editor may draw them as moves of the cursor."""
    return text.replace(b" ", b"") in whole.replace(b" ", b"")


def _split_prompt(fragment: bytes, prompt: bytes) -> tuple[bytes, bytes] | None:
    """What is left of each, if the fragment begins as the prompt does. `prompt` has no blanks."""
    fragment = fragment.lstrip()
    while fragment and prompt:
        if fragment[0] != prompt[0]:
            return None
        fragment = fragment[1:].lstrip()
        prompt = prompt[1:]
    return fragment, prompt


class Drawing:
    def __init__(self) -> None:
        self.spans: deque[tuple[int, int]] = deque()  # offsets in the output
        self._entries: deque[TypedEntry] = deque(maxlen=_MOST_ENTRIES)
        self._undrawn: list[TypedEntry] = []  # ended, but not yet seen on the screen
        self._entry = b""
        self._input = 0
        self._is_shown = False  # the line that is being typed
        self._typed = bytearray()  # since the editor last asked for a line
        self._last_typed = b""  # over all lines, without blanks
        self._prompt = b""
        self._last_of_prompt = b""  # its last fragment
        self._is_entered = True
        self._is_typed_ahead = False
        self._is_active = False
        self._pasted_newlines = 0  # in the line that is being typed
        self._is_redrawn = False  # since the last input
        self._prompt_to_come = b""  # what of it may be drawn at the cursor, without blanks
        self._is_after_prompt = False  # nothing typed has been drawn since
        self._is_in_hint = False
        self._has_left_the_line = False
        self._unfinished = b""
        self._history: deque[tuple[bytes, bytes]] = deque(maxlen=_MOST_ENTRIES)  # prompt and line
        self._recallable = b""  # its lines for this prompt, once a key has asked for one
        self._recalled: list[tuple[int, int]] = []  # spans, should the line be entered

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
        end = KEY.sub(b"", data[-_LONGEST_COPY:]).replace(b" ", b"")
        data = data[:_LONGEST_TYPED]
        if modes.canonical or modes.echo:
            self._is_active = False
            self._is_shown = modes.echo
            # A key that raises a signal also discards all that was typed ahead.
            self._is_typed_ahead = bool(data) and modes.role(data[-1:]) != "signal"
            self._is_entered = True
        else:
            self._type_to_editor(data, output)
        self._last_typed = (self._last_typed + end)[-_LONGEST_COPY:]
        self._input = number
        self._undrawn.clear()
        done = 0
        for key in KEY.finditer(data):
            self._entry += data[done : key.start()]
            self._end_entry()
            done = key.end()
        self._entry = (self._entry + data[done:])[-_LONGEST_TYPED:]
        # In place: a large copy for each input would leave the heap full of holes.
        self._typed += KEY.sub(b"", data)
        del self._typed[:-_LONGEST_TYPED]

    def _type_to_editor(self, data: bytes, output: bytes) -> None:
        is_new_line = self._is_entered
        if is_new_line:
            self._history.append((self._last_of_prompt, bytes(self._typed)))
            self._recallable = b""
            self._recalled.clear()
            self._find_prompt(output)
            self._typed.clear()
            self._pasted_newlines = 0
            self._is_shown = False
        lines = data.splitlines(keepends=True)
        is_leaving = data == _CTRL_D and not self._typed
        self._is_entered = data.endswith(_ENDS_A_LINE) or is_leaving or len(lines) > 1
        if data.startswith(_PASTE):
            self._is_entered = False
            self._pasted_newlines += len(lines) - 1
        self._follow_recall(data)
        self._is_redrawn = False
        self._is_typed_ahead = self._is_entered and len(lines) > 1
        # What follows Enter is the answer, if the line was not drawn while it was typed.
        is_hidden = data in (b"\r", b"\n") and not self._is_shown
        self._is_active = bool(self._prompt) and not is_hidden
        self._prompt_to_come = b""
        self._is_after_prompt = self._is_in_hint = self._has_left_the_line = False
        self._unfinished = b""

    def _follow_recall(self, data: bytes) -> None:
        if _RECALLS.search(data):
            lines = (line for prompt, line in self._history if prompt == self._last_of_prompt)
            self._recallable = b"\n".join(lines)[-_LONGEST_TYPED:]
        if self._is_entered and self._recalled:
            self.spans = deque(sorted([*self.spans, *self._recalled]))

    def _find_prompt(self, output: bytes) -> None:
        lines = _NEW_LINE.split(output)
        fragments = _prompt_fragments(lines[-1])
        if up := _CURSOR_UP.search(lines[-1]):  # the editor has made room below its prompt
            above = lines[: max(len(lines) - int(up[1] or 1), 0)]
            fragments = _prompt_fragments(lines[-1][up.end() :])
            while above and not fragments:
                fragments = _prompt_fragments(above.pop())
        line = b" ".join(fragments)
        # A program that only copies its input leaves the end of that input on the cursor's line.
        if line != self._prompt and self._last_typed.endswith(line.replace(b" ", b"")):
            line = b""
        self._prompt = line
        if fragments:
            self._last_of_prompt = fragments[-1]

    def _end_entry(self) -> None:
        if self._entry:
            entry = TypedEntry(self._entry.decode(errors="replace"), self._input)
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
                done = self._resume(data, done)
            done = self._follow(data, done, offset)

    def _resume(self, data: bytes, start: int) -> int:
        """Go on after the next prompt, and return where that ends."""
        if not self._may_go_on:
            return len(data)
        ways_back = re.escape(self._last_of_prompt)
        if self._is_shown and not self._is_entered:
            ways_back += b"|" + _CURSOR_UP.pattern  # from a list of completions
        found = re.compile(ways_back).search(data, start)
        if not found:
            # The next read may complete the prompt.
            kept = max(start, len(data) - len(self._last_of_prompt) + 1)
            self._unfinished = data[kept:] + self._unfinished
            return len(data)
        self._is_active = True
        self._is_after_prompt = found.group() == self._last_of_prompt
        self._is_in_hint = self._has_left_the_line = False
        self._prompt_to_come = b"" if self._is_after_prompt else self._prompt.replace(b" ", b"")
        return found.end()

    def _follow(self, data: bytes, start: int, offset: int) -> int:
        """Mark the drawing from `start`, and return where it ends."""
        for token in _TOKEN.finditer(data, start):
            if token["text"]:
                self._follow_text(token["text"], offset + token.end())
            else:
                self._follow_move(token.group())
            if not self._is_active:
                return token.end()
        return len(data)

    def _follow_move(self, move: bytes) -> None:
        if move == b"\n" and self._is_entered:
            if self._is_redrawn and self._pasted_newlines:
                self._pasted_newlines -= 1  # readline draws a paste once more at Enter
            else:
                self._is_active = False
        if _TO_ANOTHER_ROW.fullmatch(move):
            self._has_left_the_line = not _CURSOR_UP.fullmatch(move)
            self._is_in_hint = False
        if _TOWARDS_THE_PROMPT.fullmatch(move):
            self._prompt_to_come = self._prompt.replace(b" ", b"")
            self._is_in_hint = False
        elif move == b"\b":
            self._is_in_hint = False
        elif _RIGHT.fullmatch(move) and self._prompt_to_come == self._prompt.replace(b" ", b""):
            self._prompt_to_come = b""

    def _follow_text(self, fragment: bytes, end: int) -> None:
        """`end` is its offset in the output."""
        if self._is_in_hint:
            return
        fragment = self._less_the_prompt(fragment)
        text = fragment.strip()
        start = end - len(fragment)
        if not text:
            if fragment and self._is_shown:
                self._mark(start, end)
        elif (text.rstrip(b"\\") or text) in self._typed:  # Python ends a full row with a backslash
            self._mark(start, end)
        elif text in self._recallable and not self._has_left_the_line:
            self._mark(start, end, is_certain=self._is_entered)
        elif _is_part(text, self._prompt):
            self._is_after_prompt = True
        elif self._has_left_the_line or not self._is_shown:
            self._is_active = False
        else:
            self._is_in_hint = True
            if not self._is_entered and (size := self._typed_words(fragment)):
                self._mark(start, start + size)

    def _less_the_prompt(self, fragment: bytes) -> bytes:
        if self._prompt_to_come and fragment.strip():
            parts = _split_prompt(fragment, self._prompt_to_come)
            self._prompt_to_come = b""
            if parts:
                fragment, self._prompt_to_come = parts
                self._is_after_prompt = True
                self._has_left_the_line = False
        # An editor may draw only the end of its prompt again.
        head, last, rest = fragment.partition(self._last_of_prompt)
        if last and fragment.strip() not in self._typed and _is_part(head + last, self._prompt):
            fragment = rest
            self._is_after_prompt = True
        return fragment.lstrip() if self._is_after_prompt else fragment

    def _typed_words(self, fragment: bytes) -> int:
        """How many of its first bytes are whole words with which the typed line begins."""
        size = len(os.path.commonprefix([fragment + b" ", bytes(self._typed) + b" "]))
        return max(fragment.rfind(b" ", 0, size), 0)

    def _mark(self, start: int, end: int, is_certain: bool = True) -> None:
        (self.spans if is_certain else self._recalled).append((start, end))
        self._is_after_prompt = False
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
