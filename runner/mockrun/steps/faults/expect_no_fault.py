"""`expect_no_fault`. Any answer is right, an error message and any exit status too, but for these:

1. `exception`: a runtime or a sanitizer has reported an error that nothing caught.
2. `crash`: a process has died of a fatal signal. That fails any scenario, so it always counts.
3. `hang`: it stays busy for the whole timeout, and does not read an Enter that is pressed.
4. `terminal`: it has ended by itself, and has not restored the terminal.
"""

from typing import NamedTuple

from mockrun import waits
from mockrun.engine import exits
from mockrun.engine.hooks import Hooks
from mockrun.engine.run import Run
from mockrun.language import values
from mockrun.language.fields import field
from mockrun.language.spec import step
from mockrun.model.problem import StepFailed
from mockrun.model.quoting import visible
from mockrun.processes.activity import Activity
from mockrun.processes.messages import Crashed, Finding, signal_name
from mockrun.steps.faults.answering import await_answer
from mockrun.steps.faults.uncaught import Uncaught, find_uncaught
from mockrun.steps.shared import crashes, keyboard
from mockrun.terminal.program import Program
from mockrun.terminal.terminal import Terminal
from mockrun.text.text_view import as_text
from mockrun.vt import restoring

KINDS = ("crash", "exception", "hang", "terminal")
_LONGEST_REPORT = 1 << 17  # Java prints 1,024 frames
_SHARE_BEFORE_ENTER = 0.2  # of the timeout
_HINTS = {
    "exception": "Correct the program, so that it goes on or ends with a message of its own.",
    "crash": "Correct the program. The steps before this one show how to make it crash.",
    "hang": 'Correct the program. If it only needs longer, raise this step\'s "timeout".',
    "terminal": "It must put the terminal back before it exits, or the shell is hard to use.",
}


class ProgramFault(NamedTuple):
    kind: str
    what: str  # a few words that are the same whenever it happens
    site: str = ""  # where in the program's code, if that is known


class Faults(Hooks):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.failed_for: ProgramFault | None = None
        self._crashes: dict[Program, Crashed] = {}
        self._errors: dict[Program, Uncaught] = {}
        self._answer_starts: dict[Terminal, int] = {}

    def program_started(self, program: Program) -> None:
        program.outputs[0].keeps = _LONGEST_REPORT

    def found(self, program: Program, finding: Finding) -> None:
        if isinstance(finding, Crashed) and self._counts(program, finding.signal):
            self._crashes.setdefault(program, finding)

    def before_input(self, terminal: Terminal) -> None:
        if terminal.is_open and not terminal.exit:
            self._read_answer(terminal)
            self._answer_starts[terminal] = terminal.output.spool.end

    def seen_in(self, terminal: Terminal) -> ProgramFault | None:
        """An exception or a crash. It does not wait."""
        return self.exception_in(terminal) or self.crash_in(terminal)

    def exception_in(self, terminal: Terminal) -> ProgramFault | None:
        self._read_answer(terminal)
        if (error := self._errors.get(terminal)) is None:
            return None
        site = error.file and f"{visible(error.file)}, line {error.line}"
        return ProgramFault("exception", error.error, site)

    def crash_in(self, terminal: Terminal) -> ProgramFault | None:
        if crashed := self._crashes.get(terminal):
            return ProgramFault("crash", signal_name(crashed.signal), visible(crashed.site))
        crash = terminal.exit and exits.crash_of(terminal)
        if crash and self._counts(terminal, exits.ending_signal(terminal) or 0):
            return ProgramFault("crash", crash)
        return None

    def _counts(self, program: Program, signal: int) -> bool:
        is_meant = signal in program.intent.signals_sent | program.intent.signals_expected
        return not is_meant and not crashes.is_allowed(self.run, signal)

    def _read_answer(self, terminal: Terminal) -> None:
        output = terminal.output
        start = max(self._answer_starts.get(terminal, 0), output.spool.end - _LONGEST_REPORT)
        size = output.spool.end - start
        if not size or terminal in self._errors:
            return
        data = output.last_bytes(size)
        if len(data) < size and output.position.offset <= start:
            data = output.spool.read(start, size)
        if error := find_uncaught(as_text(data), has_ended=terminal.exit is not None):
            self._errors[terminal] = error


@step(
    "expect_no_fault",
    None,
    "exception",
    terminal=True,
    asserts=True,
    checks_exit=True,
    hooks=lambda: [Faults],
)
def expect_no_fault(
    run: Run,
    only: str | None = field(
        values.word(*KINDS), "The one kind to look for. A crash always counts.", "exception"
    ),
) -> None:
    """Wait for the program's answer, and check that it has not crashed, thrown or hung.

    It may go on, or exit with any status. If it exits, it must have restored the terminal.
    """
    terminal = run.terminal
    faults = run.part(Faults)
    kinds = [only] if only else KINDS
    first = run.timeout * _SHARE_BEFORE_ENTER if "hang" in kinds else run.timeout
    is_hung = await_answer(run, terminal, first, waits.LATE_FAULT) is Activity.BUSY
    if is_hung and "hang" in kinds:
        is_hung = _ignores_enter(run, terminal, run.timeout - first)
    if not is_hung:
        run.settle([terminal])
        run.await_exit_status(terminal)
    if terminal.exit and not exits.was_not_found(terminal):
        terminal.intent.is_exit_checked = True

    if "exception" in kinds and (fault := faults.exception_in(terminal)):
        message = f"The program failed with {in_words(fault)}, and did not catch that."
    elif fault := faults.crash_in(terminal):
        message = f"The program crashed with {in_words(fault)}."
    elif "hang" in kinds and is_hung:
        fault = ProgramFault("hang", "")
        message = f"The program stayed busy for {values.spoken(run.timeout)}, and read no input."
    elif "terminal" in kinds and (left := _left_changed(terminal)):
        fault = ProgramFault("terminal", left)
        message = f"The program {terminal.exit}, and left {left}."
    else:
        return
    faults.failed_for = fault
    raise StepFailed(message, _HINTS[fault.kind])


def in_words(fault: ProgramFault) -> str:
    return f"{fault.what}, at {fault.site}" if fault.site else fault.what


def _ignores_enter(run: Run, terminal: Terminal, seconds: float) -> bool:
    """A game can be busy all the time, and still take its keys."""
    if not terminal.unread_input():
        terminal.typing.is_ready = True
        keyboard.send(run, b"\r")
        run.pause(waits.DELIVERY)
    return await_answer(run, terminal, seconds, waits.LATE_FAULT, until_read=True) is Activity.BUSY


def _left_changed(terminal: Terminal) -> str:
    if not terminal.exit or terminal.exit.code is None or terminal.modes_at_exit is None:
        return ""
    return restoring.in_words(restoring.left_changed(terminal.display, terminal.modes_at_exit))
