"""The step that proves isolation."""

import json
import os
import re
from collections.abc import Iterator
from typing import Annotated

from mockrun.isolation.inspection import inspect
from mockrun.isolation.sandbox import Breach, leads_to
from mockrun.language import values
from mockrun.language.commands import Command, OptionalCommand
from mockrun.language.table import step
from mockrun.model.problem import StepFailed, Unsafe
from mockrun.runtime import explaining
from mockrun.runtime.launching import run_to_exit
from mockrun.runtime.run import ScenarioRun
from mockrun.steps.programs import check_exit
from mockrun.vt.text_view import as_text

_LONGEST_REPORT = 4 << 20
_KEY = re.compile(r"^[^=/\\]*?(?:=|:\s)\s*")


@step("verify_isolation", asserts=True)
def verify_isolation(
    run: ScenarioRun,
    paths: Annotated[list[str] | None, values.each_of(values.path)] = None,
    paths_from: OptionalCommand = None,
    home: Annotated[str | None, values.word("empty")] = None,
) -> None:
    run.loop.turn()  # what the watcher has seen
    inspect(run.members(), run.sandbox)
    reporter = paths_from.name if paths_from else "the scenario"
    for path in [*(paths or ()), *(_reported_paths(run, paths_from) if paths_from else ())]:
        resolved = run.sandbox.resolve(path)
        if not run.sandbox.policy.is_given(resolved):
            hint = "Make the program work out every folder from $FLEET_ROOT."
            raise Breach(
                "use",
                resolved,
                reporter,
                0,
                f"{leads_to(path, resolved)} outside the scratch root.",
                hint,
            )
    if home:
        now = home_state(run.sandbox.scratch.home)
        changed = sorted(
            name
            for name in {*now, *run.home_as_made}
            if now.get(name) != run.home_as_made.get(name)
        )
        if changed:
            listed = ", ".join(f"~/{name}" for name in changed[:5]) + (
                ", and more" if changed[5:] else ""
            )
            raise Unsafe(
                f"Something was written to the home: {listed}. Outside a test, that would be the person's real home.",
                "Make the program keep these files under $FLEET_ROOT.",
            )


def home_state(home: str) -> dict[str, object]:
    state: dict[str, object] = {}
    for folder, subfolders, files in os.walk(home):
        state |= {
            os.path.relpath(os.path.join(folder, name), home): "folder" for name in subfolders
        }
        for name in files:
            path = os.path.join(folder, name)
            try:
                status = os.lstat(path)
                state[os.path.relpath(path, home)] = (
                    status.st_ino,
                    status.st_size,
                    status.st_mtime_ns,
                )
            except OSError:
                state[os.path.relpath(path, home)] = "changing"
    return state


def _reported_paths(run: ScenarioRun, command: Command) -> list[str]:
    program = run_to_exit(run, command)
    check_exit(run, command, program, 0)
    spool = program.stdout.spool
    if spool.end > _LONGEST_REPORT:
        raise StepFailed(
            f"{command.name} printed more than 4 MiB.", "It must print only the paths that it uses."
        )
    text = as_text(spool.read(0, spool.end))
    found = [path for path in _paths_in(text) if os.path.isabs(path)]
    if not found:
        raise StepFailed(
            f"{command.name} printed no absolute path, so nothing was proved.",
            "It must print its folders as lines, as key=value, or as JSON.",
            detail=explaining.last_lines(run, text),
        )
    return found


def _paths_in(text: str) -> Iterator[str]:
    try:
        yield from _strings(json.loads(text))
    except (ValueError, RecursionError):
        for line in text.splitlines():
            if line.lstrip().startswith(("{", "[")) and line.strip() != text.strip():
                yield from _paths_in(line)
            else:
                yield from _paths_in_line(line.strip())


def _paths_in_line(line: str) -> Iterator[str]:
    """Every path counts, also in a list, or beside others on one line: a missed one would pass unchecked."""
    value = _KEY.sub("", line).strip("\"',")
    yield value
    yield from re.findall(
        r"""(?:^|(?<=[\s=:,;"'(\[]))(?<!:(?=//))(/[^\s:,;"')\]]*)""", value.removeprefix("/")
    )


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _strings(item)
