"""Checks for a screen that a program draws.

1. Each is checked whole, as a snapshot if one can be stored.
2. Otherwise its rows are written out, less those that still show what they showed before.
3. If no text is new, a highlight or the cursor is checked too.
4. Of a live screen, such as a monitor's, only a few labels are checked.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from mockrun.checks.screen import ScreenSubject
from mockrun.model.frame import Frame, Style
from mockrun.model.observed import Answer
from mockrun.trials.writing.checks import Checks, NewStep, Snapshot
from mockrun.trials.writing.lines import MOST_LINES
from mockrun.trials.writing.masks import masks_for
from mockrun.trials.writing.spelling import as_fields, check_for, literal
from mockrun.trials.writing.steady import ANY, says_something
from mockrun.vt.colors import color_name

_MOST_LABELS = 3
_MOST_BLANK_ROWS = 2  # within one block of rows
_FEWEST_LIVE_ROWS = 3
_PART = re.compile(r"[^ \u2500-\u259f\u2800-\u28ff]+(?: [^ \u2500-\u259f\u2800-\u28ff]+)*")


class SteadyScreen:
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
        # Whether every run has the same lines, which take the same rows.
        self.has_one_shape = len({_shape(frame) for frame in self.frames}) == 1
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


def _shape(frame: Frame) -> tuple[range, ...]:
    """The rows of each line, down to the last one with a text."""
    ends = [index + 1 for index, row in enumerate(frame.rows[:-1]) if not row.wraps]
    lines = map(range, [0, *ends], [*ends, len(frame.rows)])
    return tuple(lines)[: _text(frame).count("\n") + 1]


def _text(frame: Frame) -> str:
    return "".join(ScreenSubject(frame).texts())


def _parts(line: str | None, is_live: bool) -> list[str]:
    """Its texts between gaps, boxes and spinners."""
    if line is None:
        return []
    # A live figure can be the same in a few runs by chance, and so can the name beside it.
    if is_live and (ANY in line or re.search(r"\b\d", line)):
        return []
    texts = _PART.findall(re.sub(r"_{3,}", "  ", line))  # less the blanks to fill in
    return [text for text in texts if says_something(text) and re.search(r"[^\W_]", text)]


def ends_a_stage(answer: Answer, following: Answer | None) -> bool:
    """Whether most of what the screen shows is about to go."""
    if following is None or answer.is_full_screen != following.is_full_screen:
        return True
    if not following.is_drawn:
        return False
    texts = [part for line in answer.frame.text.split("\n") for part in _parts(line, False)]
    later = following.frame.text
    return 3 * sum(text not in later for text in texts) > len(texts)


def screen_checks(
    checks: Checks, screen: SteadyScreen, earlier: SteadyScreen | None, typed: str
) -> tuple[list[NewStep], bool]:
    """Also whether they wait for all that the program draws."""
    new = _new_parts(screen, earlier, typed)
    if screen.is_live:
        checks.leave_out("most of a screen whose figures are live")
        return _texts(screen, sorted(new, key=len, reverse=True)[:_MOST_LABELS]), False
    checks.note_changes(screen.steady, screen.texts[0][0])
    other = _other_change(screen, earlier) if earlier and not new else None
    steps: list[NewStep] = [("expect_screen", other)] if other else []
    if screen.can_be_stored:
        return steps + _snapshot(checks, screen, new), True
    if screen.has_one_shape:
        rows = _rows(screen, earlier)
        return steps + rows, bool(rows)
    checks.leave_out("the order of the texts on a screen whose lines come and go")
    if len(new) > MOST_LINES:
        checks.leave_out(f"{len(new) - MOST_LINES:,} texts in the middle of a full screen")
        new = new[: MOST_LINES // 2] + new[-MOST_LINES // 2 :]
    return steps + _texts(screen, new), False


def _new_parts(screen: SteadyScreen, earlier: SteadyScreen | None, typed: str) -> list[str]:
    old = set(earlier.parts) if earlier else set()
    new = [part for part in dict.fromkeys(screen.parts) if part not in old]
    if earlier:  # a part of an old text says least about this screen
        new.sort(key=lambda part: part in earlier.texts[0][0])
    if typed.strip() and not screen.answer.is_full_screen:
        return [part for part in new if not part.endswith(typed.strip())]
    return new


def _texts(screen: SteadyScreen, parts: list[str]) -> list[NewStep]:
    found = [check_for(part, screen.texts) for part in parts]
    if found and screen.answer.frame.scrollback:
        return [("expect_screen", {"all": found, "scrollback": True})]
    return [("expect_screen", found if len(found) > 1 else found[0])] if found else []


def _snapshot(checks: Checks, screen: SteadyScreen, new: list[str]) -> list[NewStep]:
    """A text goes before it. That tells a reader what it shows, and --update when to store it."""
    masks = screen.masks or []
    worded = [part for part in new if re.search(r"[^\W\d]{3}", part)]
    worded.sort(key=lambda part: ANY in part)
    title = next(iter(worded + screen.parts), "")
    name = checks.free_name(" ".join(re.findall(r"[^\W\d_]+", title)[:4])[:40].lower() or "screen")
    frame = screen.answer.frame
    checks.snapshots.append(Snapshot(name, masks, ScreenSubject(frame), screen.root))
    fields: dict[str, Any] = {"name": name}
    if screen.has_scrolled:
        fields["scrollback"] = frame.scrollback > 0
    if masks:
        fields["mask"] = [mask.written() for mask in masks]
    return [*_texts(screen, (worded or new)[:1]), ("snapshot", fields if len(fields) > 1 else name)]


def _rows(screen: SteadyScreen, earlier: SteadyScreen | None) -> list[NewStep]:
    height = len(screen.answer.frame.rows)
    steps: list[NewStep] = []
    for rows, lines in _blocks(screen, earlier):
        text = "\n".join(lines).strip("\n")
        fields: dict[str, Any] = {}
        if len(rows) == 1:
            fields["row"] = rows.stop
        elif len(rows) < height:
            fields["rows"] = f"{rows.start + 1}-{rows.stop}"
        if screen.answer.frame.scrollback:
            fields["scrollback"] = True
        if text:
            text += "\n" if "\n" in text or text.strip() == ANY else ""
            fields |= {"whole": True, **as_fields(check_for(text, screen.texts))}
        else:
            fields["empty"] = True
        steps.append(("expect_screen", fields))
    # Rows may be empty only because the program has not drawn yet, so the texts are awaited first.
    return sorted(steps, key=lambda step: "empty" in step[1])


def _blocks(
    screen: SteadyScreen, earlier: SteadyScreen | None
) -> Iterator[tuple[range, list[str]]]:
    """The runs of rows between those that have kept their text, with their lines."""
    old = set()
    is_same_screen = earlier and earlier.answer.is_full_screen == screen.answer.is_full_screen
    if earlier and is_same_screen and earlier.has_one_shape and not earlier.is_live:
        old = set(_placed_lines(earlier))
    if old and old == set(_placed_lines(screen)):
        return
    start = 0
    lines: list[str] = []
    for rows, line in _placed_lines(screen):
        is_old = (rows, line) in old and bool(line)
        is_far = bool(line) and any(lines) and not any(lines[-_MOST_BLANK_ROWS - 1 :])
        if lines and (is_old or is_far):
            yield range(start, rows.start), lines
            lines = []
        if not is_old:
            start = start if lines else rows.start
            lines.append(line)
    if lines:
        yield range(start, len(screen.answer.frame.rows)), lines


def _placed_lines(screen: SteadyScreen) -> list[tuple[range, str]]:
    frame = screen.answer.frame
    shape = _shape(frame)
    placed = [(rows, line or "") for rows, line in zip(shape, screen.steady, strict=True)]
    return placed + [(range(row, row + 1), "") for row in range(shape[-1].stop, len(frame.rows))]


def _other_change(screen: SteadyScreen, earlier: SteadyScreen) -> dict[str, Any] | None:
    if highlight := _new_highlight(screen, earlier):
        return highlight
    places = {frame.cursor for frame in screen.frames}
    row, column = screen.frames[0].cursor
    has_moved = len(places) == 1 and (row, column) != earlier.frames[0].cursor
    if has_moved and screen.answer.is_full_screen and screen.frames[0].cursor_visible:
        return {"cursor": {"row": row + 1, "column": column + 1}}
    return None


def _new_highlight(screen: SteadyScreen, earlier: SteadyScreen) -> dict[str, Any] | None:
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
                if part in row.text:
                    candidates.append((frequency[looks], -len(part), part, looks))
    if not candidates:
        return None
    _, _, text, (name, value) = min(candidates, key=lambda candidate: candidate[:3])
    return {"text": literal(text), name: value}


def _standing_out(style: Style) -> tuple[str, Any]:
    """The one field of `expect_screen` that says most about such looks."""
    if style.reverse:
        return "reverse", True
    if style.background is not None:
        return "background", color_name(style.background)
    if style.color is not None:
        return "color", color_name(style.color)
    return "bold", style.bold
