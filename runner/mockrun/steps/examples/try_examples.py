"""The step that tries a page's examples."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from mockrun.checks import diffs
from mockrun.engine import exits, explaining
from mockrun.isolation.paths import is_within
from mockrun.language import values
from mockrun.language.fields import REQUIRED, Fields, field
from mockrun.language.spec import Arguments, Earlier, step
from mockrun.model.problem import BadValue, ProgramNotFound, StepFailed
from mockrun.model.variables import expand
from mockrun.steps.examples import dots, outcomes, page, shell
from mockrun.steps.shared import crashes, exit_status, files

if TYPE_CHECKING:
    from mockrun.engine.run import Run
    from mockrun.steps.examples.outcomes import ExampleOutcome
    from mockrun.steps.examples.page import Example, Page

_CHANGED = 'Correct the page or the program. For a part that changes, write "..." in the page.'


def _found_in(name: str, *folders: str) -> str | None:
    return next(filter(os.path.isfile, (os.path.join(each, name) for each in folders)), None)


def _shown(path: str) -> str:
    return os.path.normpath(path).removeprefix(os.path.join(os.getcwd(), ""))


def _needs_a_good_page(fields: Fields, earlier: Earlier) -> None:
    """Only the run can read one that the scenario makes, or that needs a grant."""
    try:
        name = values.path(expand(fields["file"], earlier.values))
    except BadValue:
        return
    made = earlier.names.get("files", ())
    folders = (earlier.values["here"], earlier.values["project"])
    path = _found_in(name, *folders)
    may_be_made = earlier.kinds or (made and not os.path.isabs(name))
    if path is None and not may_be_made:
        hint = "Its path starts at the scenario's folder, or at the project's."
        raise BadValue(f"The page {_shown(name)} does not exist.", hint)
    if path is None or name in made:
        return
    if any(is_within(os.path.realpath(path), os.path.realpath(each)) for each in folders):
        page.read_page(path, _shown(path))


def _no_shell_on_windows(_: Arguments) -> None:
    raise BadValue("Examples run in a POSIX shell, which Windows lacks.", 'Use "run" steps.')


@step(
    "try_examples",
    "${project}/README.md",
    starts="program",
    asserts=True,
    hooks=lambda: (exit_status.Exits, crashes.Crashes),
    follows=_needs_a_good_page,
    on_windows=_no_shell_on_windows,
)
def try_examples(
    run: Run,
    file: str = field(
        values.PATH,
        "The page. It is looked for in ${work}, beside the scenario, and in ${project}.",
        "README.md",
        default=REQUIRED,
    ),
) -> None:
    """Run the commands in a Markdown page's console blocks, and compare what they print.

    They run in order, in one shell. The timeout is for each of them.
    """
    scenario = run.scenario
    found = _found_in(file, run.sandbox.scratch.work, scenario.here, scenario.project) or file
    name = file
    if os.path.isabs(found) and not is_within(found, run.sandbox.scratch.path):
        from_here = os.path.relpath(found, scenario.here)  # spelt as the scenario's own path is
        name = os.path.normpath(os.path.join(os.path.dirname(scenario.file), from_here))
    read = page.read_page(files.existing_file(run, found), name)
    run.let_react(run.programs.owing_an_answer())
    prompt = shell.Shell(run, f"the examples in {read.name}")
    try:
        for example in read.examples:
            _judge(run, _tried(run, prompt, read, example))
    finally:
        prompt.program.pipes.close_input()
    run.restart_clock()
    if not run.wait_for(lambda: prompt.program.exit):
        raise StepFailed(
            f"After the last example, the shell did not end{run.within}.",
            "See whether an example has set a trap that waits.",
        )


def _tried(run: Run, prompt: shell.Shell, read: Page, example: Example) -> ExampleOutcome:
    program = prompt.program
    if program.exit:
        raise StepFailed(
            "The example before this one has ended the shell, so this one cannot be tried.",
            f"Leave its block out, with this line above it:  {page.SKIP}",
            location=read.at(example.line),
        )
    program.location = read.at(example.line)  # which a crash is blamed on
    if example.status > 128:
        program.intent.signals_expected.add(example.status - 128)
    run.restart_clock()
    status = prompt.enter(example.command)
    if status is not None:
        printed = page.trimmed(prompt.take_output().split("\n"))
        return outcomes.ExampleOutcome(read, example, printed, status)
    if prompt.is_flooded:
        message = "This command printed more than the limit of 10 MiB."
        hint = "Send its output to a file."
    else:
        message = f"This command did not finish{run.within}."
        hint = 'If it only needs more time, raise the "timeout". If it stays, end it with "&".'
    failure = StepFailed(
        message,
        f"{hint} To leave its block out, put this above it:  {page.SKIP}",
        detail=explaining.last_lines(run, prompt.take_output()),
        location=program.location,
    )
    run.kill([program])
    run.programs.last_used = None  # or the output of all examples would be shown too
    raise failure


def _judge(run: Run, outcome: ExampleOutcome) -> None:
    if outcome.status != outcome.example.status:
        raise _wrong_status(run, outcome)
    if outcome.fits:
        return
    run.part(outcomes.Outcomes).differing.append(outcome)
    if not run.part(outcomes.Outcomes).plays_on:
        raise _wrong_output(run, outcome)


def _wrong_status(run: Run, outcome: ExampleOutcome) -> StepFailed:
    read, example, printed, status = outcome
    kind = StepFailed
    if status == exits.NOT_FOUND:
        kind = ProgramNotFound
        hint = _missing_file_hint(run, outcome) or (
            "A shell gives this status when a program was not found. Install it, or check its name."
        )
    elif crash := exits.crash_behind(status, is_script=True):
        hint = f"This status means that a program crashed with {crash}."
    elif status:
        hint = _missing_file_hint(run, outcome) or (
            f"If that is right, end its output in the page with the line:  [{status}]"
        )
    else:
        hint = f"If that is right, remove the line [{example.status}] from the page."
    return kind(
        f"This command exited with status {status}, but {example.status} was expected.",
        hint,
        detail=explaining.last_lines(run, "\n".join(printed)) or "(nothing was printed)",
        location=read.at(example.line),
    )


def _missing_file_hint(run: Run, outcome: ExampleOutcome) -> str:
    printed = "\n".join(outcome.printed[:20])
    for word in outcome.example.command.split():
        is_named = word in printed and word.strip("./") and not os.path.isabs(word)
        if is_named and os.path.exists(os.path.join(os.path.dirname(outcome.page.path), word)):
            return (
                f"Examples start in an empty folder, and {word} is beside the page. "
                'Copy it in under "files", in a scenario with the step "try_examples".'
            )
    return ""


def _wrong_output(run: Run, outcome: ExampleOutcome) -> StepFailed:
    """What a "..." stands for is no difference, so the output is shown with those in place."""
    example = outcome.example
    sides = (example.expected, dots.renewed(example.expected, outcome.printed))
    expected, actual = ("".join(f"{line}\n" for line in side) for side in sides)
    difference = diffs.text_difference(expected, actual)
    assert difference
    failure = difference._replace(
        first_line=difference.first_line + example.span.start - 1
    ).failure(
        run.masker,
        "This command does not print what the page shows.",
        _CHANGED,
        labels=("page", "printed"),
        shows_line_ends=False,
    )
    same_lines = os.path.commonprefix([expected, actual]).count("\n")
    line = min(example.span.start + same_lines, example.span.stop - 1)
    failure.location = outcome.page.at(line, since=example.line)
    return failure
