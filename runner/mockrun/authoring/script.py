"""From a recording to the text of a scenario."""

import re
import shlex
from typing import Any, NamedTuple

from mockrun.authoring.landmarks import Landmarks
from mockrun.authoring.opening import Opening
from mockrun.authoring.recorder import Recorder
from mockrun.authoring.strokes import Stroke, left_of_cursor, strokes_of
from mockrun.model.quoting import as_yaml, step_as_yaml
from mockrun.model.scenario import Scenario
from mockrun.model.variables import escape_references
from mockrun.processes.messages import Exited, signal_name

_SIGNAL_KEYS = ("ctrl+c", "ctrl+z", "ctrl+\\")
_SHORTEST_REPLACED = 3  # a shorter secret would be found in any text


class Script(NamedTuple):
    text: str
    secrets: dict[str, str]  # by the variable's name


def script_of(
    recorder: Recorder, opening: Opening, defaults: Scenario, ending: Exited | None
) -> Script:
    strokes = strokes_of(recorder.moments)
    while (
        ending is None and strokes and strokes[-1].is_key("ctrl+]")
    ):  # the way out, not meant for the program
        strokes.pop()
    hidden = dict.fromkeys(stroke.value for stroke in strokes if stroke.kind == "secret")
    secrets = {
        f"password_{count}" if count > 1 else "password": value
        for count, value in enumerate(hidden, 1)
    }
    known = [
        value
        for name, value in {**defaults.vars, **defaults.constants}.items()
        if name in defaults.secrets
    ]
    landmarks = Landmarks(recorder.root, [defaults.project], recorder.pids, [*hidden, *known])
    writer = _Writer(recorder, landmarks, secrets)
    for stroke in strokes:
        writer.add(stroke)
    writer.finish(ending)

    lines = ['# Written by "mockrun record". Edit it freely: "mockrun steps" explains each step.']
    if recorder.size and recorder.size != defaults.size:
        lines.append(f"size: {recorder.size.columns}x{recorder.size.rows}")
    if secrets:
        lines += [
            "vars:",
            *(f"  {name}: ${{env.{name.upper()}}}  # or pass --var {name}=..." for name in secrets),
        ]
        lines.append(f"secrets: {as_yaml(list(secrets))}")
    words = [writer.without_secrets(word) for word in opening.words]
    is_plain = all(
        shlex.quote(bare := re.sub(r"\$\{project\}", "x", word)) == bare for word in words
    )
    steps = [("spawn", " ".join(words) if is_plain else words), *writer.steps]
    lines += [*opening.files_section(), "steps:", *(f"  {step_as_yaml(*step)}" for step in steps)]
    return Script("\n".join(lines) + "\n", secrets)


class _Writer:
    def __init__(self, recorder: Recorder, landmarks: Landmarks, secrets: dict[str, str]) -> None:
        self.steps: list[tuple[str, Any]] = []
        self._moments, self._landmarks = recorder.moments, landmarks
        self._names = {value: name for name, value in secrets.items()}
        self._previous: Stroke | None = None
        self._taken = 0  # moments whose output the landmarks have
        self._text = ""  # typed, and not yet in a step
        self._line = ""  # typed since the last wait
        self._prompt = ""  # what it was typed after
        self._mode = "line"

    def add(self, stroke: Stroke) -> None:
        if self._begins_a_turn(stroke):
            self._wait(stroke.at, stroke)
        if stroke.kind == "secret":
            self._flush()
        if stroke.kind in ("text", "secret"):
            self._text += stroke.value
            self._line += stroke.value
        elif stroke.is_key("backspace") and self._text and self._shows(self._text[-1], stroke.at):
            self._text, self._line = self._text[:-1], self._line[:-1]
        elif stroke.is_key("enter") and self._text:
            self._flush("write_line")
        else:
            self._flush()
            self._add_other(stroke)
        self._previous = stroke

    def _add_other(self, stroke: Stroke) -> None:
        kind, value = self.steps[-1] if self.steps else ("", [])
        if stroke.kind == "key" and kind == "press":
            self.steps[-1] = (kind, [*([value] if isinstance(value, str) else value), stroke.value])
        elif stroke.kind == kind == "resize":  # dragging a window's edge makes many
            self.steps[-1] = (kind, stroke.value)
        elif stroke.kind == "hex":
            self.steps.append(("write", {"hex": stroke.value}))
        elif stroke.kind == "paste":
            self.steps.append(("paste", self.without_secrets(escape_references(stroke.value))))
        else:
            self.steps.append(("press" if stroke.kind == "key" else stroke.kind, stroke.value))

    def finish(self, ending: Exited | None) -> None:
        self._wait(len(self._moments) - 1, None)
        self._flush()
        if ending:
            signal = (
                {"signal": signal_name(ending.signal).removeprefix("SIG")}
                if ending.signal
                else None
            )
            self.steps.append(("expect_exit", signal or ending.code))

    def _begins_a_turn(self, stroke: Stroke) -> bool:
        """Whether the person may have waited for the program before this."""
        previous = self._previous
        if previous is None:
            return True
        if (
            previous.at == stroke.at
            or previous.kind == "secret"
            or previous.kind == stroke.kind == "resize"
        ):
            return False
        if stroke.kind == "secret" or stroke.is_key(*_SIGNAL_KEYS):
            return True
        if previous[:2] == stroke[:2] and not previous.is_key(
            "enter"
        ):  # a key that is pressed again and again
            return False
        if previous.kind == "text":
            return not self._shows(previous.value, stroke.at) and self._has_answered(
                previous, stroke
            )
        # Completing a word is a part of typing it, but in a form Tab moves on.
        return not (
            previous.is_key("backspace")
            or (previous.is_key("tab") and not self._moments[stroke.at].full_screen)
        )

    def _shows(self, typed: str, at: int) -> bool:
        moment = self._moments[at]
        if moment.mode == "line" or left_of_cursor(moment).endswith(typed):
            return True
        # A key may come in the middle of a redraw, while the cursor is away from the line.
        line = (self._prompt + self._line).rstrip()
        return bool(self._line.strip()) and any(
            row.text.rstrip() == line for row in moment.frame.rows
        )

    def _has_answered(self, previous: Stroke, stroke: Stroke) -> bool:
        """With more than an echo, which for a fast typist may be some keys behind."""
        printed = "".join(
            moment.printed for moment in self._moments[previous.at + 1 : stroke.at + 1]
        )
        return printed.strip() not in self._line

    def _wait(self, at: int, stroke: Stroke | None) -> None:
        moment = self._moments[at]
        self._landmarks.take_in(
            "".join(each.printed for each in self._moments[self._taken : at + 1])
        )
        answer = "".join(
            each.printed
            for each in self._moments[self._previous.at + 1 if self._previous else 0 : at + 1]
        )
        waits = self._landmarks.waits(moment, answer, self._line)
        self._taken, self._line, self._prompt = at + 1, "", left_of_cursor(moment)
        if stroke and stroke.is_key(*_SIGNAL_KEYS) and moment.foreground:
            waits.append(("wait_for", {"foreground": escape_references(moment.foreground)}))
        elif (
            stroke and stroke.is_key(*_SIGNAL_KEYS) and not waits
        ):  # nothing tells that the program is ready for it
            waits.append(("wait_for", {"quiet": "500ms"}))
        # A program may drop what was typed before it changed the mode.
        if stroke and (moment.mode == "hidden" or (moment.mode == "raw" and self._mode != "raw")):
            waits.append(("wait_for", {"input": moment.mode}))
        self._mode = moment.mode
        if waits:
            self._flush()
            self.steps += waits

    def _flush(self, kind: str = "write") -> None:
        text, self._text = self._text, ""
        if text in self._names:
            self.steps.append((kind, f"${{{self._names[text]}}}"))
        elif text == " " and kind == "write":
            self.steps.append(("press", "space"))
        elif text:
            self.steps.append((kind, self.without_secrets(escape_references(text))))

    def without_secrets(self, spelt: str) -> str:
        names = {escape_references(value): name for value, name in self._names.items()}
        wanted = sorted(
            (value for value in names if len(value) >= _SHORTEST_REPLACED), key=len, reverse=True
        )
        if not wanted:
            return spelt
        return re.sub(
            "|".join(map(re.escape, wanted)), lambda found: f"${{{names[found.group()]}}}", spelt
        )
