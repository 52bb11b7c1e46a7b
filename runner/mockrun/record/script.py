"""A recording as a scenario: its inputs, what the person saw between them, and its text."""

import math
import re
import shlex
from collections.abc import Iterable

from mockrun.by_hand.listener import LEAVE_KEY
from mockrun.by_hand.opening import FirstCommand
from mockrun.language.registry import STEPS
from mockrun.model.observed import Answer, Observed, Outcome, Passage
from mockrun.model.quoting import as_yaml, step_lines
from mockrun.model.scenario import Scenario
from mockrun.model.variables import texts_in
from mockrun.processes.messages import Exited
from mockrun.record.inputs import InputSteps, RecordedInput, without_secrets
from mockrun.record.keystrokes import Stroke, strokes_of
from mockrun.record.recorder import Recorder
from mockrun.text.masking import Masker
from mockrun.trials.pacing import Pace
from mockrun.trials.writing.checks import Checks, NewStep

_HEADING = '# Written by "mockrun record". Edit it freely: "mockrun steps" explains each step.'
_TIMEOUT_MARGIN = 3
# A screen that keeps changing seems to answer for as long as the person looks at it.
_LONGEST_FULL_SCREEN_ANSWER = 10.0


class Script:
    """Steps are numbered from 0, which is the `spawn`."""

    def __init__(
        self, recorder: Recorder, opening: FirstCommand, defaults: Scenario, ending: Exited | None
    ) -> None:
        self._recorder = recorder
        self._opening = opening
        self._defaults = defaults
        self._ending = ending
        strokes = strokes_of(recorder.moments)
        while ending is None and strokes and strokes[-1].is_key(LEAVE_KEY):
            strokes.pop()  # the way out, which was not meant for the program
        self.secrets: dict[str, str] = {}  # by the variable's name
        self._name_secrets(stroke.value for stroke in strokes if stroke.kind == "secret")
        self._steps = self._inputs(strokes)
        self._masker = Masker([*recorder.secrets, *self.secrets.values()]).of_wholes()
        if encoded := self._encoded_secrets():
            self._name_secrets(encoded)
            self._steps = self._inputs(strokes)

    def _name_secrets(self, values: Iterable[str]) -> None:
        for value in dict.fromkeys(values):
            suffix = f"_{len(self.secrets) + 1}" if self.secrets else ""
            self.secrets[f"password{suffix}"] = value

    def _inputs(self, strokes: list[Stroke]) -> list[RecordedInput]:
        inputs = InputSteps(self._recorder.moments, self._recorder.marks, self.secrets)
        for stroke in strokes:
            inputs.add(stroke)
        return [RecordedInput("spawn", self._command(), -1, -1), *inputs.steps()]

    def _encoded_secrets(self) -> list[str]:
        """Other forms of hidden input that the person typed openly. Each needs its own variable."""
        hidden = Masker(self.secrets.values()).of_wholes()
        typed = (step.value for step in self._steps if step.name != "press")
        texts = [re.sub(r"\$\{\w+\}", " ", text) for text in texts_in(list(typed))]
        forms = [text[start:end] for text in texts for start, end in hidden.spans(text)]
        return [form for form in forms if form not in self.secrets.values()]

    def _command(self) -> str | list[str]:
        words = [without_secrets(word, self.secrets) for word in self._opening.words]
        bare = [word.replace("${project}", "x") for word in words]
        return " ".join(words) if all(shlex.quote(word) == word for word in bare) else words

    def _answering_moments(self) -> dict[int, range]:
        """By step. One that the next followed at once has none."""
        ends = [step.first for step in self._steps[1:]] + [len(self._recorder.moments) - 1]
        moments = {}
        for number, (step, end) in enumerate(zip(self._steps, ends, strict=True)):
            if end > step.last:
                moments[number] = range(step.last + 1, end + 1)
        return moments

    @property
    def marked(self) -> list[int]:
        spans = self._answering_moments()
        return [step for step, span in spans.items() if not self._recorder.marks.isdisjoint(span)]

    @property
    def paces(self) -> dict[int, Pace]:
        paces = {}
        for step, span in self._answering_moments().items():
            moment = self._recorder.moments[span[-1]]
            seconds = max(self._recorder.moments[index].seconds for index in span)
            if moment.answer.is_full_screen:
                seconds = min(seconds, _LONGEST_FULL_SCREEN_ANSWER)
            paces[step] = Pace(moment.frame.text, seconds)
        return paces

    def seen(self, replay: Observed | None = None) -> Observed:
        """What the person saw. Beside a replay, only the answers that they saw whole."""
        replayed = {answer.step: answer for answer in replay.answers} if replay else {}
        answers = []
        for step, span in self._answering_moments().items():
            answer = self._joined(step, span)
            is_whole = self._recorder.moments[span[-1]].is_settled
            if step in replayed and not replayed[step].is_drawn:
                is_whole &= answer.printed.count("\n") == replayed[step].printed.count("\n")
            if is_whole or replay is None:
                answers.append(answer)
        code, signal = self._ending or (None, None)
        last_step = len(self._steps) - (0 if self._ending else 1)
        outcomes = [Outcome(0, last_step, code, signal, False, files=self._recorder.files)]
        if replay and not self._ending:
            outcomes = []  # the person may have left while a file was being written
        observed = Observed(self._recorder.root, tuple(answers), tuple(outcomes))
        return self._masker.everywhere(observed)

    def _joined(self, step: int, span: range) -> Answer:
        parts = [self._recorder.moments[index].answer for index in span]
        printed = "".join(part.printed for part in parts)
        return parts[-1]._replace(
            step=step,
            printed=printed,
            passages=(Passage(step, printed),),
            is_drawn=any(part.is_drawn for part in parts),
        )

    def text(self, checks: Checks | None = None) -> str:
        lines = [*self._keys(), "steps:"]
        for _, step in self.steps(checks):
            lines += [f"  {line}".rstrip(" ") for line in step_lines(*step)]
        return "\n".join(lines) + "\n"

    def steps(self, checks: Checks | None) -> list[tuple[int | None, NewStep]]:
        """All, in order. A check has beside it the number of the step that it follows."""
        steps = [(step.name, step.value) for step in self._steps]
        if self._ending:
            steps.append(("expect_exit", STEPS["expect_exit"].shortest(self._ending.as_fields())))
        every: list[tuple[int | None, NewStep]] = []
        for number, step in enumerate(steps):
            every.append((None, step))
            if checks:
                every += [(number, check) for check in checks.after.get(number, [])]
        return every

    def _keys(self) -> list[str]:
        lines = [_HEADING]
        size = self._recorder.size
        if size and size != self._defaults.size:
            lines.append(f"size: {size.columns}x{size.rows}")
        slowest = 0.0
        for span in self._answering_moments().values():
            moment = self._recorder.moments[span[-1]]
            if not moment.answer.is_full_screen:
                slowest = max(slowest, moment.seconds)
        if _TIMEOUT_MARGIN * slowest > self._defaults.timeout:
            lines.append(f"timeout: {math.ceil(_TIMEOUT_MARGIN * slowest)}s")
        if self.secrets:
            lines.append("vars:")
            for name in self.secrets:
                lines.append(f"  {name}: ${{env.{name.upper()}}}  # or pass --var {name}=...")
            lines.append(f"secrets: {as_yaml(list(self.secrets))}")
        return lines + self._opening.files_section()
