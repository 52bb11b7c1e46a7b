"""`never`: texts that no program may print or show, whether or not a step consumes them.

1. Every stream is searched as it grows, without the echo or a line editor's drawing.
2. Every screen is searched when a step ends, for a text that was drawn in pieces.
3. What was typed counts only if the text is all of it, and it showed: a password in plain view.
4. A session that goes on after a failure looks for that text again, in what is printed from then.
"""

from mockrun.checks.content import out_of_reach
from mockrun.checks.streams import STREAM_CHECK
from mockrun.engine import explaining
from mockrun.engine.hooks import Hooks
from mockrun.engine.run import Run
from mockrun.model.frame import Frame
from mockrun.model.problem import StepFailed
from mockrun.model.quoting import as_yaml
from mockrun.model.scenario import Entry, Step
from mockrun.steps.shared import typed_text
from mockrun.terminal.loop import Handlers
from mockrun.terminal.output import Output, StreamSearch
from mockrun.terminal.piped import PipedProgram
from mockrun.terminal.program import Program
from mockrun.terminal.terminal import Terminal
from mockrun.text.matcher import Matcher

_HINT = 'Correct the program. If the text is harmless here, make the entry in "never" more exact.'
_ECHO_HINT = (
    "It showed as it was typed. A program must turn the echo off before it asks for a secret. "
    'If it is slow to ask, first "expect" its prompt.'
)


class Never(Hooks):
    """A source of the wait loop too, so that a step fails as soon as such a text comes."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.broken: list[Matcher] = []
        self._matchers: list[Matcher] = []  # those that are looked for now
        self._entries: dict[Matcher, Entry] = {}
        self._searches: list[tuple[Program, Output, StreamSearch]] = []
        self._frames: dict[Terminal, Frame] = {}  # the last that were searched
        self._inputs: dict[Terminal, int] = {}  # those whose echo has been judged
        self._reported: set[tuple[Program, Matcher]] = set()  # the text may still be on its screen

    def set_up(self) -> None:
        run = self.run
        for entry in run.scenario.entries["never"]:
            run.place = entry.location
            for matcher in STREAM_CHECK.read(entry.value, run.values):
                self._matchers.append(matcher)
                self._entries[matcher] = entry
        run.loop.sources.append(self)

    def before_step(self, step: Step) -> None:
        if self.run.phase != "steps":
            return
        for matcher in self._entries:
            if matcher not in self._matchers:
                self._matchers.append(matcher)
                for program in self.run.programs:
                    self._reported.add((program, matcher))
                    for output in program.outputs:
                        if not output.ended:
                            self._follow(program, output, matcher)

    def after_step(self, step: Step) -> None:
        self._check_all()

    def after_last_step(self) -> None:
        self._check_all(last_look=True)

    def before_release(self, program: Program) -> None:
        self._check_all()

    def explain(self) -> list[str]:
        self._check_streams()
        return []

    def program_started(self, program: Program) -> None:
        outputs = list(program.outputs)
        if isinstance(program, PipedProgram):
            program.after_exit = Output(program.launch.policy.root)
            outputs.append(program.after_exit)
        for output in outputs:
            for matcher in self._matchers:
                self._follow(program, output, matcher)

    def _follow(self, program: Program, output: Output, matcher: Matcher) -> None:
        search = StreamSearch(output, matcher, self.run.loop, output.end())
        search.hold_output()
        self._searches.append((program, output, search))

    def attend(self, readers: Handlers, writers: Handlers) -> None:
        is_starting = any(not (each.pid or each.is_gone) for each in self.run.programs)
        if not is_starting and not self.run.loop.is_undisturbed:
            self._check_streams()

    def _check_streams(self, last_look: bool = False) -> None:
        for followed in list(self._searches):
            program, output, search = followed
            if search.is_decided(last_look) and search.found:
                self._fail(program, search.search.matcher, "printed", search.found.text)
            is_blind = (output.ended or last_look) and search.search.may_have_missed
            if output.ended or is_blind:
                self._searches.remove(followed)
                search.release_output()
            if is_blind:
                raise out_of_reach()

    def _check_all(self, last_look: bool = False) -> None:
        self._check_streams(last_look)
        for terminal in self.run.programs:
            if isinstance(terminal, Terminal) and terminal.pid:
                self._check_echo(terminal, last_look)
                self._check_screen(terminal, last_look)

    def _check_echo(self, terminal: Terminal, last_look: bool) -> None:
        since = self._inputs.get(terminal, 0)
        self._inputs[terminal] = terminal.typing.count
        for matcher in self._matchers:
            if typed_text.showed_whole(terminal, matcher, since, unfinished_too=last_look):
                self._fail(terminal, matcher, "echoed", "", _ECHO_HINT)

    def _check_screen(self, terminal: Terminal, last_look: bool) -> None:
        frame = terminal.frame()
        if frame is self._frames.get(terminal) and not last_look:
            return
        self._frames[terminal] = frame
        for matcher in self._matchers:
            if (terminal, matcher) in self._reported:
                continue
            match = typed_text.find_on_screen(self.run, frame, matcher)
            # A line that is half drawn can fit a regex that the whole line will not.
            if match is None or (match.may_grow and not last_look):
                continue
            if not typed_text.is_in_echo(terminal, matcher, since=0):
                self._fail(terminal, matcher, "showed", match.text)

    def _fail(
        self, program: Program, matcher: Matcher, verb: str, text: str, hint: str = _HINT
    ) -> None:
        """The text is then no longer looked for, so that the cleanup steps can run."""
        self._matchers.remove(matcher)
        self.broken.append(matcher)
        for followed in list(self._searches):
            if followed[2].search.matcher is matcher:
                followed[2].release_output()
                self._searches.remove(followed)
        message = f'{program.name} {verb} {matcher}, which "never" forbids.'
        if text and text != matcher.text:
            message += f"\nThe text was {explaining.excerpt(self.run, text)}."
        entry = self._entries[matcher]
        if entry.is_projects:
            written = entry.value["text"] if list(entry.value) == ["text"] else entry.value
            hint += f"\nIf this scenario means it, add:  allow: {as_yaml({'never': [written]})}"
        raise explaining.about(self.run, program, StepFailed(message, hint))
