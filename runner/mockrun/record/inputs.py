"""From a person's strokes to the steps that send the same input. No check is written here."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from mockrun.model.variables import escape_references
from mockrun.record.keystrokes import Stroke, left_of_cursor
from mockrun.record.recorder import RecordedMoment
from mockrun.trials.writing.screens import ends_a_stage

_SIGNAL_KEYS = ("ctrl+c", "ctrl+z", "ctrl+\\")
_SHORTEST_REPLACED = 3  # a shorter secret would be found in any text
_MOST_KEYS_SPELT_OUT = 3


class RecordedInput(NamedTuple):
    name: str
    value: Any
    first: int  # the moments of its first stroke and of its last
    last: int


def without_secrets(spelt: str, secrets: dict[str, str]) -> str:
    """`secrets` has the values by the variable's name."""
    names = {escape_references(value): name for name, value in secrets.items()}
    wanted = [value for value in names if len(value) >= _SHORTEST_REPLACED]
    if not wanted:
        return spelt
    pattern = "|".join(map(re.escape, sorted(wanted, key=len, reverse=True)))
    return re.sub(pattern, lambda found: f"${{{names[found.group()]}}}", spelt)


class InputSteps:
    """Strokes make one step for as long as the person did not wait for an answer between them."""

    def __init__(
        self, moments: Sequence[RecordedMoment], marks: set[int], secrets: dict[str, str]
    ) -> None:
        self._steps: list[RecordedInput] = []
        self._moments = moments
        self._marks = marks
        self._secrets = secrets
        self._previous: Stroke | None = None
        self._text = ""  # typed, and not yet in a step
        self._text_began = 0
        self._prompt = ""  # what it was typed after

    def add(self, stroke: Stroke) -> None:
        begins_a_turn = self._begins_a_turn(stroke)
        if begins_a_turn or stroke.kind == "secret":
            self._flush()
        if stroke.kind in ("text", "secret"):
            self._add_text(stroke)
        elif stroke.is_key("backspace") and self._text and self._shows(self._text[-1], stroke.at):
            self._text = self._text[:-1]
        elif stroke.is_key("enter") and self._text and not self._ends_a_stage(stroke):
            self._flush(enter=stroke)
        else:
            goes_on = not (begins_a_turn or self._text)
            self._flush()
            self._add_other(stroke, goes_on)
        self._previous = stroke

    def steps(self) -> list[RecordedInput]:
        self._flush()
        return [_shortened(step) for step in self._steps]

    def _add_text(self, stroke: Stroke) -> None:
        if not self._text:
            self._text_began = stroke.at
            self._prompt = left_of_cursor(self._moments[stroke.at])
        self._text += stroke.value

    def _add_other(self, stroke: Stroke, goes_on: bool) -> None:
        last = self._steps[-1] if goes_on and self._steps else RecordedInput("", None, 0, 0)
        name, value = stroke.kind, stroke.value
        foreground = self._moments[stroke.at].foreground
        if stroke.is_key(*_SIGNAL_KEYS) and foreground:
            wanted = {"foreground": escape_references(foreground)}
            self._steps.append(RecordedInput("wait_for", wanted, stroke.at, stroke.at))
        elif stroke.kind == "key" and last.name == "press":
            self._steps[-1] = last._replace(value=[*last.value, value], last=stroke.at)
            return
        elif stroke.kind == last.name == "resize":  # dragging a window's edge makes many
            self._steps[-1] = last._replace(value=value, last=stroke.at)
            return
        if stroke.kind == "key":
            name, value = "press", [value]
        elif stroke.kind == "hex":
            name, value = "write", {"hex": value}
        elif stroke.kind == "paste":
            value = without_secrets(escape_references(value), self._secrets)
        self._steps.append(RecordedInput(name, value, stroke.at, stroke.at))

    def _begins_a_turn(self, stroke: Stroke) -> bool:
        """Whether the person may have waited for the program before this."""
        previous = self._previous
        if previous is None or not self._marks.isdisjoint(range(previous.at + 1, stroke.at + 1)):
            return True
        if previous.at == stroke.at or previous.kind == "secret":
            return False
        if stroke.kind == "secret" or stroke.is_key(*_SIGNAL_KEYS):
            return True
        if previous.kind == "text":
            is_echoed = self._shows(previous.value, stroke.at) or self._shows_later(stroke)
            return not is_echoed and self._has_answered(previous, stroke)
        if previous.kind == stroke.kind == "resize" or previous.is_key("backspace"):
            return False
        is_repeated = (previous.kind, previous.value) == (stroke.kind, stroke.value)
        return previous.is_key("enter") or not is_repeated

    def _shows(self, typed: str, at: int) -> bool:
        moment = self._moments[at]
        if moment.mode == "line" or left_of_cursor(moment).endswith(typed):
            return True
        # A key may come in the middle of a redraw, while the cursor is away from the line.
        line = (self._prompt + self._text).rstrip()
        return bool(self._text.strip()) and any(row.text == line for row in moment.frame.rows)

    def _shows_later(self, stroke: Stroke) -> bool:
        """An editor may draw its title first, and the key only after the next has been typed."""
        line = left_of_cursor(self._moments[stroke.at + 1])
        return stroke.kind == "text" and line.endswith(self._text + stroke.value)

    def _has_answered(self, previous: Stroke, stroke: Stroke) -> bool:
        """With more than an echo, which for a fast typist may be some keys behind."""
        between = self._moments[previous.at + 1 : stroke.at + 1]
        return "".join(each.answer.printed for each in between).strip() not in self._text

    def _ends_a_stage(self, enter: Stroke) -> bool:
        """Such an Enter is a step of its own, so that the screen before it can be checked."""
        before = self._moments[enter.at].answer
        return before.is_drawn and ends_a_stage(before, self._moments[enter.at + 1].answer)

    def _flush(self, enter: Stroke | None = None) -> None:
        text = self._text
        if not text or self._previous is None:
            return
        self._text = ""
        names = {value: name for name, value in self._secrets.items()}
        name = "write_line" if enter else "write"
        value: Any = without_secrets(escape_references(text), self._secrets)
        if text in names:
            value = f"${{{names[text]}}}"
        elif text == " " and not enter:
            name, value = "press", ["space"]
        self._steps.append(
            RecordedInput(name, value, self._text_began, (enter or self._previous).at)
        )


def _shortened(step: RecordedInput) -> RecordedInput:
    if step.name != "press":
        return step
    keys = step.value
    if len(keys) == 1:
        return step._replace(value=keys[0])
    if len(set(keys)) == 1 and _MOST_KEYS_SPELT_OUT < len(keys) <= 1000:
        return step._replace(value={"keys": keys[0], "times": len(keys)})
    return step
