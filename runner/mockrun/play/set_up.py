"""All that comes before a scenario's first step. Each part yields the place to blame if it fails."""

import contextlib
import os
import shutil
import stat
from collections.abc import Iterator

from mockrun.isolation.paths import is_within
from mockrun.language import values
from mockrun.language.commands import Command, read_command
from mockrun.mock_bin import write_launcher
from mockrun.model.problem import BadValue, Explained, Location, StepFailed
from mockrun.model.scenario import File, Grants
from mockrun.model.variables import define, expand
from mockrun.runtime.launching import find_program, refuse_unless_allowed_unblocked
from mockrun.runtime.run import ScenarioRun
from mockrun.steps.files import create
from mockrun.steps.isolation import home_state


class MissingRequirement(Explained):
    pass


def set_up(run: ScenarioRun) -> Iterator[Location]:
    scenario, sandbox, scratch = run.scenario, run.sandbox, run.sandbox.scratch
    yield scenario.where("vars")
    run.values = {
        **scenario.constants,
        "root": scratch.path,
        "home": scratch.home,
        "work": scratch.work,
    }
    run.values |= {
        "here": scenario.here,
        "project": scenario.project,
        "mock": write_launcher(scratch.bin),
    }
    run.values |= define(scenario.vars.items(), run.values)
    run.note_secrets(run.values)

    if not sandbox.enforcement.blocks:
        yield from _refuse_other_programs(run)
    yield scenario.where("isolation")
    sandbox.grant(
        Grants(*(tuple(expand(path, run.values) for path in paths) for paths in scenario.isolation))
    )
    yield scenario.where("env")
    run.env = values.environment(dict(scenario.env), run.values)
    path = sandbox.environment(run.env, scratch.work)["PATH"]

    for file in scenario.files:
        yield file.location
        _make(run, file)
    if (
        any("home" in step.fields for step in (*scenario.steps, *scenario.cleanup))
        or not scenario.steps
    ):
        run.home_as_made = home_state(scratch.home)

    yield scenario.where("requires")
    names = [expand(name, run.values) for name in scenario.requires]
    if missing := [name for name in names if not find_program(run, name, path)]:
        raise MissingRequirement(
            f"This scenario requires {', '.join(missing)}, which was not found.",
            "Install it, or pass --skip-missing to skip such scenarios.",
        )


def _refuse_other_programs(run: ScenarioRun) -> Iterator[Location]:
    """Before anything runs, as far as the commands are known. Each launch checks again."""
    for step in (*run.scenario.steps, *run.scenario.cleanup):
        yield step.location
        for field in {"command", "shell", "paths_from"} & set(step.fields):
            with contextlib.suppress(BadValue):  # it needs a value that is captured later
                command = (
                    Command(("sh",))
                    if field == "shell"
                    else read_command(field, step.fields[field], run.values)
                )
                refuse_unless_allowed_unblocked(run, command)


def _make(run: ScenarioRun, file: File) -> None:
    path = values.path(expand(file.path, run.values))
    if file.fixture is not None:
        _copy(run, expand(file.fixture, run.values), path, file.executable, ())
        return
    if path.endswith("/") and not file.text:
        os.makedirs(run.sandbox.writable(path), exist_ok=True)
        return
    with create(run, path) as made:
        made.write(values.encoded(expand(file.text, run.values)))
    if file.executable:
        os.chmod(run.sandbox.writable(path), 0o755)


def _copy(
    run: ScenarioRun, fixture: str, path: str, executable: bool, above: tuple[str, ...]
) -> None:
    """A link is copied as what it leads to, so that no write in the scratch root can reach the original."""
    source, target = run.sandbox.fixture(fixture, run.scenario.here), run.sandbox.writable(path)
    try:
        mode = os.stat(source).st_mode
        if stat.S_ISDIR(mode):
            if source in above or is_within(target, source):
                raise StepFailed(
                    f"The fixture {fixture} holds itself.",
                    "Remove the link, or name a smaller folder.",
                )
            os.makedirs(target, exist_ok=True)
            for name in sorted(os.listdir(source)):
                _copy(
                    run,
                    os.path.join(fixture, name),
                    os.path.join(target, name),
                    executable,
                    (*above, source),
                )
            return
        if not stat.S_ISREG(mode):
            raise StepFailed(
                f"The fixture {fixture} is neither a file nor a folder.",
                "Remove it from the fixture.",
            )
        original = open(source, "rb")  # noqa: SIM115 (a failure to write the copy is another matter)
    except (FileNotFoundError, PermissionError, FileExistsError, NotADirectoryError) as error:
        raise StepFailed(
            f"The fixture {fixture} cannot be copied: {error.strerror}.", "Check its path."
        ) from error
    with original, create(run, target) as copy:
        shutil.copyfileobj(original, copy)
    os.chmod(target, 0o755 if executable or mode & stat.S_IXUSR else 0o644)
