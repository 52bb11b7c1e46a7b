"""Words for what a program is doing, and for what it printed."""

from mockrun.checks.misses import plural
from mockrun.engine.run import Run
from mockrun.model.problem import StepFailed
from mockrun.model.quoting import quoted
from mockrun.terminal.output import Output
from mockrun.terminal.piped import PipedProgram
from mockrun.terminal.program import Program
from mockrun.terminal.terminal import Terminal
from mockrun.text.matcher import Matcher
from mockrun.text.text_view import as_text

_FIRST_LINES = 5
_LAST_LINES = 15
_LONGEST_LINE = 300
COMPARE = "Compare it with what is shown, and correct the step or the program."


class FailedInTerminal(StepFailed):
    """The screen to show with it is this terminal's, whichever the step was about."""

    terminal: Terminal


def about(run: Run, program: Program, failure: StepFailed) -> StepFailed:
    """The failure, with what that program has printed."""
    if program.is_piped:
        failure.detail = printed(run, program)
    elif isinstance(program, Terminal):
        failure = FailedInTerminal(failure.message, failure.hint, location=failure.location)
        failure.terminal = program
    failure.program = program.number
    return failure


def ending(terminal: Terminal) -> str:
    """Why no more output can come, as the start of a sentence."""
    if terminal.was_hung_up:
        return "The terminal was hung up"
    if terminal.exit:
        return f"The program {terminal.exit}"
    return f"The program closed its {'output' if terminal.is_piped else 'terminal'}"


def state(terminal: Terminal, subject: str = "It") -> str:
    return f"{subject} {terminal.exit or 'is still running'}."


def excerpt(run: Run, text: str) -> str:
    return quoted(_shortened(run.masker.excerpt(text)))


def last_lines(run: Run, text: str) -> str:
    """Of a long text, also the first few: an error's cause often stands there."""
    lines = _lines(run, text)
    left_out = len(lines) - _FIRST_LINES - _LAST_LINES
    if left_out > 1:
        lines[_FIRST_LINES:-_LAST_LINES] = [f"({plural(left_out, 'line')} left out)"]
    return "\n".join(lines)


def start_and_end(run: Run, output: Output) -> str:
    recent = output.recent_bytes(consumed_too=True)
    if len(recent) == output.spool.end:
        return last_lines(run, as_text(recent))
    first = _lines(run, as_text(output.first_bytes))[:_FIRST_LINES]
    last = _lines(run, as_text(recent))[-_LAST_LINES:]
    gap = f"(the middle of {output.spool.end:,} bytes left out)"
    return "\n".join([*first, gap, *last])


def scrolled_start(run: Run, terminal: Terminal) -> str:
    """The first lines of an output that is too long for its screen."""
    output = terminal.output
    is_long = output.recent_bytes(consumed_too=True).count(b"\n") >= terminal.size.rows
    if not is_long or terminal.display.on_alternate_screen:
        return ""
    first = _lines(run, as_text(output.first_bytes))[:_FIRST_LINES]
    return "\n".join(["[the start of the output]", *first, "(left out up to the screen)"])


def _lines(run: Run, text: str) -> list[str]:
    return [_shortened(line) for line in run.masker.excerpt(text).rstrip("\n").split("\n")]


def _shortened(line: str) -> str:
    if len(line) <= _LONGEST_LINE:
        return line
    half = _LONGEST_LINE // 2
    return f"{line[:half]}…{line[-half:]}"


def printed(run: Run, program: Program) -> str:
    """Of a program on pipes."""
    shown = []
    outputs = dict(zip(("stdout", "stderr"), program.outputs, strict=True))
    if isinstance(program, PipedProgram) and program.after_exit:
        outputs["after its exit, by what it started"] = program.after_exit
    for name, output in outputs.items():
        if (text := start_and_end(run, output)).strip():
            shown.append(f"[{name}]\n{text}")
    return "\n".join(shown) or "(nothing was printed)"


def last_bytes(run: Run, matcher: Matcher, data: bytes) -> str:
    """What came in place of exact bytes, spelt as the matcher is."""
    data = run.masker.raw(data)[-80:]
    if not data:
        return ""
    if matcher.kind == "hex":
        return f"\nThe last bytes were {data.hex(' ')}."
    return f"\nThe last bytes were {quoted(data.decode('ascii', 'backslashreplace'))}."
