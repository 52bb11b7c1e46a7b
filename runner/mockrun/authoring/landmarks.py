"""Choosing the texts that a recording waits for: new, telling, and the same in every run."""

import os
import re
import socket
from collections.abc import Iterable, Iterator
from typing import Any

from mockrun.authoring.recorder import Moment
from mockrun.model.frame import Frame
from mockrun.model.variables import escape_references
from mockrun.vt.masking import Masker

Wait = tuple[str, Any]  # a step's name and value

_LONGEST = 70
_MOST_LINES = 5
_MOST_UNREAD = 1 << 16
_MONTHS = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"
_CHANGING = (
    r"\S*(?:\bmr-|\*{3}|\btmp[\w.]{6})\S*",  # the scratch root, what is masked, and temporary files
    r"\S*/m/(?:work|home)\S*",  # the scratch root, as fish shortens it
    rf"(?:\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)\w*,? +)?(?:\b\d\d? +)?\b(?:{_MONTHS})[a-z]* +\d+(?:,? \d{{4}})?",
    r"\d{4}-\d\d-\d\dT?|\d\d?[/.]\d\d?[/.]\d{2,4}",
    r"\d\d?:\d\d(?::\d\d)?(?:[.,]\d+)?Z?(?: [AP]M)?(?: UTC)?(?: \d{4}\b)?",
    r"\bv?\d+(?:\.\d+){2,}\S*|(?<=[a-z]-)\d+\.\d+|(?i:(?<=version ))\d\S*",
    r"\b\d+(?:\.\d+)? ?(?:[mµun]?s|secs?|seconds?|[kKMG]i?B/s)\b",
    r"\b0x[0-9a-fA-F]{4,}|\b[0-9a-f]{8}-[0-9a-f-]{27}|\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,}\b",
    r"\b1\d{9}(?:\d{3})?\b(?:\.\d+)?|\d+\.\d{6,}|:\d{5}\b",  # the clock, random numbers and ports
    r"(?i:(?<=pid)|(?<=port))\W{0,3}\d+|(?<=\] )\d{3,}$",
    r"[\x00-\x1f\x7f\ufffd]",
)
_PROMPT_SIGN = re.compile(
    r"[#$%>❯] \Z"
)  # all that is steady in a prompt that shows the working folder
_LETTER = re.compile(r"[^\W\d]")
_GAPS = r" {2,}|[\u2500-\u259f\u2800-\u28ff]+"  # between the parts of a screen: blanks, boxes and spinners


class Landmarks:
    def __init__(
        self, root: str, folders: Iterable[str], pids: Iterable[int], secrets: Iterable[str]
    ) -> None:
        secrets = [each for each in secrets if each.strip()]
        self._masker = Masker([root, *(each for each in secrets if len(each) > 2)])
        own = [rf"\S*{re.escape(folder)}\S*" for folder in folders if folder != os.sep]
        own += [rf"\S*@{re.escape(socket.gethostname().partition('.')[0])}\S*"]
        own += [rf"(?<!\w){re.escape(word)}(?!\w)" for word in (*map(str, pids), *secrets)]
        self._changing = re.compile("|".join((*own, *_CHANGING)))
        self._unread = ""  # the output that no `expect` has consumed
        self._screen = ""  # at the last wait
        self._awaited: list[str] = []

    def take_in(self, printed: str) -> None:
        self._unread = (self._unread + printed)[-_MOST_UNREAD:]

    def waits(self, moment: Moment, answer: str, typed: str) -> list[Wait]:
        """`answer` is the end of the output, from the last key on. `typed` is the line that led to it."""
        frame = self._masker.frame(moment.frame)
        is_drawn = moment.full_screen or moment.redrew
        waits = [] if is_drawn else list(self._in_output(frame, answer, typed))
        if waits or not is_drawn:
            self._awaited = []
        else:
            waits = self._on_screen(
                frame, "" if moment.full_screen else typed, is_last=moment.action is None
            )
        self._screen = frame.text
        return waits

    def _steady_parts(self, line: str, gaps: bool = False) -> list[str]:
        parts = self._changing.split(self._masker.text(line[:1000]))
        if gaps:
            parts = [piece for part in parts for piece in re.split(_GAPS, part)]
        elif len(parts) > 1:  # scraps between things that change say nothing
            parts = [part for part in parts if re.search(r"[^\W\d]{2}", part)]
        return [_shortened(part.strip()) for part in parts if part.strip()]

    def _in_output(self, frame: Frame, answer: str, typed: str) -> Iterator[Wait]:
        shown = "".join(frame.text.split())
        start = max(0, len(self._unread) - len(answer))
        found = []
        for index, line in enumerate(re.finditer(r"(?m)^.*$", self._unread[start:])):
            if (
                index == 0
                and typed.strip()
                and line.group().strip()
                and line.group().strip() in typed
            ):
                continue  # the program's own echo
            # What is no longer on the screen was progress, or is too far back to matter.
            parts = [
                part for part in self._steady_parts(line.group()) if "".join(part.split()) in shown
            ]
            text = next((part for part in parts if len(part) > 3), max(parts, key=len, default=""))
            if text and text in line.group():
                found.append((start + line.start() + line.group().index(text), text))
            elif start + line.end() == len(self._unread) and (
                prompt := _PROMPT_SIGN.search(line.group())
            ):
                found.append((start + line.start() + prompt.start(), prompt.group()))
        done = 0
        for position, text in (
            found if len(found) <= _MOST_LINES else [found[0], *found[2 - _MOST_LINES :]]
        ):
            end = position + len(text)
            before, after = self._unread[position - 1 : position], self._unread[end : end + 1]
            is_vague = after == "\n" and (
                self._unread.find(text, done) < position or not _LETTER.search(text)
            )
            yield (
                "expect",
                _whole(before, text, after)
                if is_vague or _is_number(text)
                else escape_references(text),
            )
            done = end
        self._unread = self._unread[done:]

    def _on_screen(self, frame: Frame, typed: str, is_last: bool) -> list[Wait]:
        new: dict[int, str] = {}
        for index, row in enumerate(frame.rows):
            parts = [
                part for part in self._steady_parts(row.text, gaps=True) if part not in self._screen
            ]
            # An editor's ruler is in the last row, and its few letters and digits say little.
            telling = r"[^\W\d]{4}" if index == len(frame.rows) - 1 else r"\w"
            if parts := [
                part for part in parts if re.search(telling, part) and not (typed and typed in part)
            ]:
                new[index] = max(parts, key=len)
        rows = sorted({min(new), max(new), frame.cursor[0]} & new.keys()) if new else []
        gone = [text for text in self._awaited if text not in frame.text]
        chosen = list(dict.fromkeys(new[row] for row in rows))
        self._awaited = [text for text in self._awaited if text not in gone] + chosen
        if gone and not chosen and not is_last:
            return [("expect_screen", {"text": escape_references(gone[-1]), "absent": True})]
        if not chosen and not is_last:
            return list(self._by_place(frame, typed))
        return [("expect_screen", _as_shown(text, frame)) for text in chosen]

    def _by_place(self, frame: Frame, typed: str) -> Iterator[Wait]:
        """For a short answer or a bare prompt, whose text alone is elsewhere on the screen too."""
        (row, column), before = frame.cursor, self._screen.split("\n")
        answer = frame.rows[row - 1].text.rstrip() if row and typed else ""
        if (
            re.fullmatch(r"\w+", answer)
            and answer not in before
            and self._steady_parts(answer) == [answer]
        ):
            yield "expect_screen", {"regex": f"^{answer}$"}
        elif before[row : row + 1] != [frame.rows[row].text.rstrip()] and (
            prompt := _PROMPT_SIGN.search("".join(frame.rows[row].cells[:column]))
        ):
            yield "expect_screen", {"text": prompt.group().strip(), "row": row + 1}


def _is_number(text: str) -> bool:
    return text[-1].isdigit() and not _LETTER.search(text)


def _as_shown(text: str, frame: Frame) -> Any:
    before, _, after = f"\n{frame.text}\n".partition(text)
    return _whole(before[-1:], text, after[:1]) if _is_number(text) else escape_references(text)


def _whole(before: str, text: str, after: str) -> Any:
    """A matcher that keeps the text's edges, given its neighbours: 42 must not be satisfied by 420 or 142."""
    if "${" in text:
        return escape_references(text)
    start = "^" if before == "\n" else r"\b" if re.fullmatch(r"\W\w", before + text[0]) else ""
    end = "$" if after == "\n" else r"\b" if re.fullmatch(r"\w\W?", text[-1] + after) else ""
    return {"regex": start + re.sub(r"[][\\.^$*+?{}|()]", r"\\\g<0>", text) + end}


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST else text[:_LONGEST].rsplit(" ", 1)[0].rstrip()
