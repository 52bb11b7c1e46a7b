"""Noting that a check has passed on a program's answer, after which Ctrl-C need not wait."""

from mockrun.language.spec import REGISTRY
from mockrun.runtime.run import ScenarioRun
from mockrun.terminal.terminal import Terminal


class _Watch:
    has_begun = False


def watch_checks(run: ScenarioRun) -> None:
    watch = run.scope.get(_Watch)
    if not watch.has_begun:
        watch.has_begun = True
        run.after_step.append(lambda: _after_step(run))


def _after_step(run: ScenarioRun) -> None:
    assert run.step
    spec = REGISTRY[run.step.kind]
    if not spec.asserts:
        return
    # A file or a request may be the answer of any program.
    checked = [run.chosen_terminal] if spec.needs_terminal(run.step.fields) else run.programs
    for terminal in checked:
        if isinstance(terminal, Terminal):
            has_read_on = terminal.output.position.offset > terminal.printed_before_input
            terminal.is_answered |= has_read_on or not spec.reads_stream
