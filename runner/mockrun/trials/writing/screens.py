"""Checks for a screen that a program draws.

1. The last screen of a stage is a snapshot. So is one with much that is new, or that was marked.
2. Of any other, what is new is checked: its texts, else a highlight, a text gone, or the cursor.
3. Of a live screen, such as a monitor's, only a few labels are checked.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from mockrun.checks.screen import ScreenSubject
from mockrun.model.frame import Frame, Style
from mockrun.model.observed import Answer
from mockrun.model.variables import escape_references
from mockrun.trials.writing.checks import Checks, Snapshot
from mockrun.trials.writing.lines import MOST_LINES
from mockrun.trials.writing.masks import masks_for
from mockrun.trials.writing.spelling import check_for, literal, regex
from mockrun.trials.writing.steady import ANY, says_something
from mockrun.vt.colors import color_name

_MOST_NEW_TEXTS = 4
_MOST_LABELS = 3
_FEWEST_LIVE_ROWS = 3
_PART = re.compile(r"[^ \u2500-\u259f\u2800-\u28ff]+(?: [^ \u2500-\u259f\u2800-\u28ff]+)*")


class Part(NamedTuple):
    """A text between gaps, boxes and spinners, with the characters beside it."""

    text: str
    before: str
    after: str

    def check(self) -> Any:
        """42 must not be satisfied by 420, nor a lone word by a longer one."""
        is_lone_word = not (self.before or self.after) and self.text.isalpha()
        if not (is_lone_word or self.text[0].isdigit() or self.text[-1].isdigit()):
            return check_for(self.text)
        return {
            "regex": (regex(self.before) or "^") + regex(self.text) + (regex(self.after) or "$")
        }


class Screen:
    """What a terminal shows at the end of one answer, in every run."""

    def __init__(self, checks: Checks, runs: Sequence[tuple[Answer, str]], was_live: bool) -> None:
        """`runs` has each run's answer and scratch root. `was_live` is about the screen before."""
        self.answer, self.root = runs[0]
        self.frames = [answer.frame for answer, _ in runs]
        self.has_scrolled = any(answer.has_scrolled for answer, _ in runs)
        self.texts = [(_text(answer.frame), root) for answer, root in runs]
        self.steady = checks.steady_lines(self.texts)
        self.is_live = self._is_live(was_live)
        self.parts = [part for line in self.steady for part in _parts(line, self.is_live)]
        self.masks = masks_for(self.steady, self.texts) if checks.folder else None
        self.can_be_stored = self.masks is not None and bool(self.parts)

    def _is_live(self, was_live: bool) -> bool:
        runs = [text.replace(root, "").split("\n") for text, root in self.texts]
        changing = sum(len(set(row)) > 1 for row in zip(*runs, strict=False))
        if was_live and changing:
            return True
        # top does without the alternate screen, but it hides the cursor as other monitors do.
        if not self.answer.is_full_screen and self.answer.frame.cursor_visible:
            return False
        # On a quiet machine few figures change, but the times beside them show what they are.
        unsteady = sum(line is None or ANY in line for line in self.steady)
        inked = sum(bool(line.strip()) for line in runs[0])
        return changing >= _FEWEST_LIVE_ROWS and unsteady > max(_FEWEST_LIVE_ROWS, inked // 4)


def _text(frame: Frame) -> str:
    return "".join(ScreenSubject(frame).texts())


def _parts(line: str | None, is_live: bool) -> list[Part]:
    if line is None:
        return []
    # A live figure can be the same in a few runs by chance, and so can the name beside it.
    if is_live and (ANY in line or re.search(r"\b\d", line)):
        return []
    parts = []
    without_blanks_to_fill = re.sub(r"_{3,}", lambda found: " " * len(found.group()), line)
    for found in _PART.finditer(without_blanks_to_fill):
        text = found.group()
        if says_something(text) and re.search(r"[^\W_]", text):
            start, end = found.span()
            parts.append(Part(text, line[max(start - 1, 0) : start], line[end : end + 1]))
    return parts


def ends_a_stage(answer: Answer, following: Answer | None) -> bool:
    """Whether most of what the screen shows is about to go."""
    if following is None or answer.is_full_screen != following.is_full_screen:
        return True
    if not following.is_drawn:
        return False
    texts = [part.text for line in answer.frame.text.split("\n") for part in _parts(line, False)]
    later = following.frame.text
    return 3 * sum(text not in later for text in texts) > len(texts)


def only_spun(screen: Screen, earlier: Screen | None) -> bool:
    """Whether it drew nothing that lasts, such as a spinner, below lines that are checked."""
    if earlier is None or earlier.answer.is_drawn or screen.answer.is_full_screen:
        return False
    old = {part.text for part in earlier.parts}
    return bool(screen.parts) and all(part.text in old for part in screen.parts)


def add_screen_checks(
    checks: Checks, screen: Screen, earlier: Screen | None, typed: str, wants_all: bool
) -> None:
    step = screen.answer.step
    new = _new_parts(screen, earlier, typed)
    if screen.is_live:
        checks.leave_out("most of a screen whose figures are live")
        labels = sorted(new, key=lambda part: len(part.text), reverse=True)[:_MOST_LABELS]
        _add_texts(checks, screen, labels)
        return
    checks.note_changes(screen.steady, screen.texts[0][0])
    other = _other_change(screen, earlier) if earlier and not new else None
    if other:
        checks.add(step, "expect_screen", other)
    if wants_all or len(new) > _MOST_NEW_TEXTS:
        if _add_snapshot(checks, screen, new):
            return
        if not new and not other:
            new = screen.parts
    _add_texts(checks, screen, new)


def _new_parts(screen: Screen, earlier: Screen | None, typed: str) -> list[Part]:
    old = {part.text for part in earlier.parts} if earlier else set()
    new = {part.text: part for part in screen.parts if part.text not in old}
    if typed.strip() and not screen.answer.is_full_screen:
        answers = [part for part in new.values() if not part.text.endswith(typed.strip())]
        return answers or list(new.values())
    return list(new.values())


def _add_texts(checks: Checks, screen: Screen, parts: list[Part]) -> None:
    if len(parts) > MOST_LINES:
        checks.leave_out(f"{len(parts) - MOST_LINES:,} texts in the middle of a full screen")
        parts = parts[: MOST_LINES // 2] + parts[-MOST_LINES // 2 :]
    found = [part.check() for part in parts]
    step = screen.answer.step
    if found and screen.answer.frame.scrollback:
        checks.add(step, "expect_screen", {"all": found, "scrollback": True})
    elif found:
        checks.add(step, "expect_screen", found if len(found) > 1 else found[0])


def _add_snapshot(checks: Checks, screen: Screen, new: list[Part]) -> bool:
    """A text goes before it. That tells a reader what it shows, and --update when to store it."""
    if not screen.can_be_stored:
        return False
    masks = screen.masks or []
    worded = [part for part in new if re.search(r"[^\W\d]{3}", part.text)]
    worded.sort(key=lambda part: ANY in part.text)
    _add_texts(checks, screen, (worded or new)[:1])
    title = next((part.text for part in worded + screen.parts), "")
    name = checks.free_name(" ".join(re.findall(r"[^\W\d_]+", title)[:4])[:40].lower() or "screen")
    frame = screen.answer.frame
    checks.snapshots.append(Snapshot(name, masks, ScreenSubject(frame), screen.root))
    fields: dict[str, Any] = {"name": name}
    if screen.has_scrolled:
        fields["scrollback"] = frame.scrollback > 0
    if masks:
        fields["mask"] = masks
    checks.add(screen.answer.step, "snapshot", fields if len(fields) > 1 else name)
    return True


def _other_change(screen: Screen, earlier: Screen) -> dict[str, Any] | None:
    if highlight := _new_highlight(screen, earlier):
        return highlight
    has_scrolled = screen.has_scrolled and not screen.answer.is_full_screen
    for part in () if has_scrolled else earlier.parts:
        if ANY not in part.text and all(part.text not in text for text, _ in screen.texts):
            return {"text": literal(part.text), "absent": True}
    places = {frame.cursor for frame in screen.frames}
    row, column = screen.frames[0].cursor
    has_moved = len(places) == 1 and (row, column) != earlier.frames[0].cursor
    if has_moved and screen.answer.is_full_screen and screen.frames[0].cursor_visible:
        return {"cursor": {"row": row + 1, "column": column + 1}}
    return None


def _new_highlight(screen: Screen, earlier: Screen) -> dict[str, Any] | None:
    found = [_highlight(frame, earlier.frames[0]) for frame in screen.frames]
    return found[0] if all(each == found[0] for each in found) else None


def _highlight(frame: Frame, earlier: Frame) -> dict[str, Any] | None:
    """Of the texts whose looks have changed, the one whose looks are rarest on the screen."""
    frequency = Counter(_standing_out(style) for row in frame.rows for style in row.styles)
    candidates = []
    for row, old in zip(frame.rows, earlier.rows, strict=False):
        texts: dict[tuple[str, Any], str] = {}
        for index, (style, old_style) in enumerate(zip(row.styles, old.styles, strict=False)):
            looks = _standing_out(style)
            if looks != _standing_out(old_style):
                texts[looks] = texts.get(looks, "") + row.cells[index]
        for looks, text in texts.items():
            for part in _parts(text, is_live=False):
                if part.text in row.text:
                    candidates.append((frequency[looks], -len(part.text), part.text, looks))
    if not candidates:
        return None
    _, _, text, (name, value) = min(candidates, key=lambda candidate: candidate[:3])
    return {"text": escape_references(text), name: value}


def _standing_out(style: Style) -> tuple[str, Any]:
    """The one field of `expect_screen` that says most about such looks."""
    if style.reverse:
        return "reverse", True
    if style.background is not None:
        return "background", color_name(style.background)
    if style.color is not None:
        return "color", color_name(style.color)
    return "bold", style.bold
