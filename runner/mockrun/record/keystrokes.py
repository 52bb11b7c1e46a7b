"""From the bytes that a person typed to keys, texts, pastes, clicks and secrets."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from mockrun.by_hand.keyboard import key_name
from mockrun.model.scenario import Size
from mockrun.record.recorder import RecordedMoment
from mockrun.text.tokenizer import PARTIAL_CHARACTER
from mockrun.vt.keys import decode_keys, encode_key
from mockrun.vt.modes import InputModes

_PASTE_START, _PASTE_END = b"\x1b[200~", b"\x1b[201~"
_MOUSE = re.compile(rb"\x1b\[<(\d+);(\d+);(\d+)([Mm])")
_BUTTONS = {0: "left", 1: "middle", 2: "right"}
_WHEEL = {64: "up", 65: "down", 66: "left", 67: "right"}
_ASKS_FOR_A_SECRET = re.compile(r"(?i)pass(word|phrase|code)|secret|token|\bpin\b|\bkey\b")
_ENDS_A_LINE = ("enter", "ctrl+j", "ctrl+c", "ctrl+d")
_EDITS = {"backspace": r"(?s).\Z", "ctrl+h": r"(?s).\Z", "ctrl+u": r"(?s).+", "ctrl+w": r"\S*\s*\Z"}


class Stroke(NamedTuple):
    kind: str  # text, key, hex, paste, secret, click, scroll or resize
    value: Any
    at: int  # the index of its moment

    def is_key(self, *names: str) -> bool:
        return self.kind == "key" and self.value in names


def strokes_of(moments: Sequence[RecordedMoment]) -> list[Stroke]:
    strokes: list[Stroke] = []
    line: list[Stroke] = []
    for stroke in _decoded(moments):
        if line and moments[line[-1].at].mode != moments[stroke.at].mode:
            strokes += _with_secret_hidden(line, moments, stroke.at)
            line = []
        is_typing = stroke.kind in ("text", "paste") or stroke.is_key(*_EDITS)
        is_unseen = moments[stroke.at].mode == "hidden" and stroke.kind in ("key", "hex")
        if is_typing or (is_unseen and not stroke.is_key(*_ENDS_A_LINE)):
            line.append(stroke)
        else:
            strokes += [*_with_secret_hidden(line, moments, stroke.at), stroke]
            line = []
    return strokes + _with_secret_hidden(line, moments, len(moments) - 1)


def _decoded(moments: Sequence[RecordedMoment]) -> Iterator[Stroke]:
    held, at = b"", 0  # a paste or a character may come in several reads
    for index, moment in enumerate(moments):
        if isinstance(moment.action, Size):
            yield Stroke("resize", f"{moment.action.columns}x{moment.action.rows}", index)
            continue
        held, at = held + (moment.action or b""), at if held else index
        if moment.action and (
            held.rfind(_PASTE_START) > held.rfind(_PASTE_END) or PARTIAL_CHARACTER.search(held)
        ):
            continue
        for position, part in enumerate(re.split(rb"(?s)\x1b\[200~(.*?)\x1b\[201~", held)):
            if position % 2 == 0:
                yield from _keys(part, at, moments[at])
            elif part:
                yield Stroke("paste", part.decode(errors="replace").replace("\r", "\n"), at)
        held = b""


def _keys(data: bytes, at: int, moment: RecordedMoment) -> Iterator[Stroke]:
    for kind, value in decode_keys(data):
        sent = bytes.fromhex(value) if kind == "hex" else b""
        mouse = _MOUSE.fullmatch(sent)
        if moment.mode == "raw" and (name := key_name(sent, moment.keyboard)):
            yield Stroke("key", name, at)
        elif moment.mode != "raw" and (kind, value) == ("key", "ctrl+j"):
            yield Stroke("key", "enter", at)  # in line mode the program cannot tell them apart
        elif mouse is None:
            yield Stroke(kind, value, at)
        elif mouse[4] == b"M":  # a step sends the release too, and there is none for a move
            button, place = int(mouse[1]), {"row": int(mouse[3]), "column": int(mouse[2])}
            if button in _WHEEL:
                yield Stroke("scroll", {"direction": _WHEEL[button], **place}, at)
            elif button in _BUTTONS:
                yield Stroke("click", place | ({"button": _BUTTONS[button]} if button else {}), at)


def _with_secret_hidden(
    line: list[Stroke], moments: Sequence[RecordedMoment], end: int
) -> list[Stroke]:
    typed = b""
    for stroke in line:
        if stroke.is_key(*_EDITS):
            typed = re.sub(
                _EDITS[stroke.value], "", typed.decode(errors="replace"), count=1
            ).encode()
        elif stroke.kind == "key":
            typed += encode_key(stroke.value, InputModes())
        else:
            typed += bytes.fromhex(stroke.value) if stroke.kind == "hex" else stroke.value.encode()
    text = typed.decode(errors="surrogateescape")
    if not line or not _was_hidden(text, moments[line[0].at], moments[end : end + 2]):
        return line
    return [Stroke("secret", text, line[0].at)] if text else []


def _was_hidden(text: str, before: RecordedMoment, after: Sequence[RecordedMoment]) -> bool:
    """A program that reads key by key hides input by not drawing it, or by drawing stars."""
    if before.mode != "raw" or not text.strip():
        return before.mode == "hidden"
    squeezed = "".join(text.split())
    if squeezed in "".join(after[0].frame.text.split()):
        return False
    stars = min(len(text), 3)
    if re.search(rf"[*•●]{{{stars}}}\Z", left_of_cursor(after[0])) and len(text) > 1:
        return True
    # The cursor may be elsewhere, if the program draws its own.
    new_stars = len(re.findall("[*•●]", after[0].frame.text)) - len(
        re.findall("[*•●]", before.frame.text)
    )
    is_asked_for = bool(_ASKS_FOR_A_SECRET.search(before.frame.text))
    if len(text) > 2 and (new_stars == len(text) or (is_asked_for and 0 < new_stars < len(text))):
        return True
    if before.answer.is_full_screen:
        return len(text) > 3 and after[0].frame == before.frame and is_asked_for
    if _ASKS_FOR_A_SECRET.search(left_of_cursor(before)) and len(text) > 1:
        return True
    shown_later = "".join("".join(each.answer.printed + each.frame.text for each in after).split())
    return len(set(squeezed)) > 3 and squeezed not in shown_later and after[0].frame == before.frame


def left_of_cursor(moment: RecordedMoment) -> str:
    row, column = moment.frame.cursor
    return "".join(moment.frame.rows[row].cells[:column])
