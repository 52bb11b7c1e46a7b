"""Steps about the terminal's window: its bell, title, clipboard and size."""

from collections.abc import Callable

from mockrun.checks.check import Check
from mockrun.checks.content import Value
from mockrun.checks.judging import Judge
from mockrun.checks.misses import Miss, Unreadable, plural
from mockrun.checks.reading import CHECK
from mockrun.engine.run import Run
from mockrun.language import values
from mockrun.language.fields import REQUIRED, beside, field
from mockrun.language.spec import step
from mockrun.language.values import TIMES
from mockrun.model.scenario import Size
from mockrun.steps.shared.checking import await_check
from mockrun.steps.shared.sources import BeforeInput, DisplayState, TerminalSource


@step("expect_bell", None, terminal=True, asserts=True)
def expect_bell(
    run: Run, times: int = field(TIMES, "How many rings. The default is 1.", 2, default=1)
) -> None:
    """Wait until the bell rings, or has rung since the last step that sent input.

    Each ring counts once.
    """
    terminal = run.terminal

    def test(judge: Judge, bells: int) -> None:
        if not bells:
            raise Miss.saying("The bell did not ring.")
        new = bells - terminal.typing.bells_heard
        if not new:
            raise Miss.saying(
                "The bell rang earlier, but not again.",
                'Put "expect_bell" right after the input that rings it, once for each ring.',
            )
        if new < times:
            raise Miss.saying(f"The bell rang {plural(new, 'time')}, not {times}.")

    await_check(run, TerminalSource(run, lambda shown: shown.bells), test)
    terminal.typing.bells_heard += times


@step(
    "expect_title",
    "My editor",
    terminal=True,
    asserts=True,
    list_field="all",
    hooks=lambda: [BeforeInput],
)
def expect_title(run: Run, check: Check = beside(CHECK, REQUIRED)) -> None:
    """Wait until the check holds for the window title."""
    _expect_text(run, check, "the window title", lambda shown: shown.title)


@step(
    "expect_clipboard",
    {"equals": "test"},
    terminal=True,
    asserts=True,
    list_field="all",
    hooks=lambda: [BeforeInput],
)
def expect_clipboard(run: Run, check: Check = beside(CHECK, REQUIRED)) -> None:
    """Wait until the check holds for what the program last copied (with OSC 52).

    Your own clipboard is never touched.
    """
    _expect_text(run, check, "the clipboard", lambda shown: shown.clipboard)


def _expect_text(
    run: Run, check: Check, name: str, part: Callable[[DisplayState], str | None]
) -> None:
    def test(judge: Judge, text: str | None) -> None:
        if text is None:
            raise Unreadable.saying(f"The program did not set {name}.")
        judge.require(check, Value.of(name, text))

    await_check(run, TerminalSource(run, part), test)


@step("resize", "100x30", terminal=True, waits=False, redraws=True)
def resize(
    run: Run,
    size: Size = field(
        values.SIZE, "The terminal's columns by rows, up to 1000x1000.", "100x30", default=REQUIRED
    ),
) -> None:
    """Change the terminal's size, and tell the program."""
    run.let_react([run.terminal])
    run.terminal.resize(size)
