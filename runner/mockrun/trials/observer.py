"""Noting what a scenario's programs do, between its steps."""

from mockrun.engine.hooks import Hooks
from mockrun.engine.run import Run
from mockrun.model.observed import Observed, Outcome, WrittenFile
from mockrun.terminal.program import Program
from mockrun.terminal.terminal import Terminal
from mockrun.text.matcher import Matcher
from mockrun.text.search import StreamMatch
from mockrun.trials.answers import AnswerReader, Consumed, RawAnswer
from mockrun.trials.written_files import WrittenFiles


class _Followed:
    """One program."""

    def __init__(self, program: Program, step: int) -> None:
        self.program = program
        self.step = step
        self.last_step = step
        self.answering = step  # the step whose answer is coming
        self.reader = AnswerReader(program) if isinstance(program, Terminal) else None
        self.answers: list[RawAnswer] = []
        self.reads: list[Consumed] = []
        self.files: dict[str, WrittenFile] = {}
        self.has_all_changes = True

    def end_answer(self) -> None:
        if self.reader:
            self.answers.append(self.reader.take(self.answering, self.step))

    def outcome(self) -> Outcome:
        code, signal = self.program.exit or (None, None)
        return Outcome(
            self.step,
            self.last_step,
            code,
            signal,
            self.program.intent.was_interrupted,
            files=tuple(self.files.values()),
            has_all_changes=self.has_all_changes,
        )


class Observer(Hooks):
    """It waits for nothing, so the scenario runs as it would without it."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._followed: list[_Followed] = []
        self._files = WrittenFiles(run)
        self._number = 0
        self._matched = ""

    def begin_step(self, number: int) -> None:
        self._number = number

    def after_start(self, program: Program) -> None:
        followed = _Followed(program, self._number)
        self._followed.append(followed)
        if followed.reader:
            self.run.loop.sources.append(followed.reader)

    def before_input(self, terminal: Terminal) -> None:
        for followed in self._followed:
            if followed.program is terminal and followed.answering != self._number:
                followed.end_answer()
                followed.answering = self._number

    def output_checked(self, terminal: Terminal, matcher: Matcher, match: StreamMatch) -> None:
        self._matched = match.text

    def after_own_write(self) -> None:
        if self._files.take() and self._followed:
            self._followed[-1].has_all_changes = False

    def after_terminal_step(self, terminal: Terminal, reads_stream: bool) -> None:
        for each in self._followed:
            if each.program is terminal:
                each.last_step = self._number
                if reads_stream and terminal.output.position.offset > _last_offset(each.reads):
                    offset = terminal.output.position.offset
                    each.reads.append(Consumed(self._number, offset, self._matched))

    def observed(self) -> Observed:
        self.take_files()
        answers = []
        for each in self._followed:
            each.end_answer()
            answers += [raw.with_passages(each.reads) for raw in each.answers]
        answers.sort(key=lambda answer: answer.step)
        outcomes = tuple(each.outcome() for each in self._followed)
        return Observed(self.run.sandbox.scratch.path, tuple(answers), outcomes)

    def take_files(self) -> None:
        """Before another program starts or a step writes: what has changed is the last one's."""
        files = self._files.take()
        if self._followed:
            self._followed[-1].files |= {file.path: file for file in files}


def _last_offset(reads: list[Consumed]) -> int:
    return reads[-1].offset if reads else 0
