"""The step that proves isolation."""

import json
import os
import re
from collections.abc import Iterator

from mockrun.checks.listing import list_folder
from mockrun.checks.misses import listed
from mockrun.engine import explaining
from mockrun.engine.hooks import Hooks
from mockrun.engine.launching import run_to_exit
from mockrun.engine.run import Run
from mockrun.isolation.actions import Action
from mockrun.isolation.inspection import inspect
from mockrun.isolation.sandbox import Breach, leads_to
from mockrun.language import values
from mockrun.language.commands import COMMAND, Command
from mockrun.language.exits import SUCCESS
from mockrun.language.fields import field, list_of
from mockrun.language.spec import step
from mockrun.model.problem import StepFailed, Unsafe
from mockrun.model.variables import texts_in
from mockrun.steps.shared import exit_status
from mockrun.steps.shared.changes import compare, list_own_folder
from mockrun.steps.shared.exit_status import check_exit
from mockrun.text.text_view import as_text

_LONGEST_REPORT = 4 << 20
_KEY = re.compile(r"^[^=/\\]*?(?:=|:\s)\s*")


class HomeAsMade(Hooks):
    def set_up(self) -> None:
        self._listing = list_folder(self.run.sandbox.scratch.home)

    def touched(self) -> list[str]:
        found = compare(self._listing, list_own_folder(self.run, "home"))
        return sorted(f"~/{path}" for paths in found for path in paths)


@step(
    "verify_isolation",
    None,
    {"paths_from": "mock paths", "home": "empty"},
    asserts=True,
    hooks=lambda: [*exit_status.HOOKS, HomeAsMade],
)
def verify_isolation(
    run: Run,
    paths: tuple[str, ...] = field(
        list_of(values.PATH),
        "Paths that must resolve inside the scratch root.",
        ["~/.config/app"],
        default=(),
    ),
    paths_from: Command | None = field(
        COMMAND,
        "A command that prints the folders which the program uses, as lines, key=value or JSON. "
        "It must print at least one absolute path, and all must lie inside.",
        "mock paths",
    ),
    home: str | None = field(
        values.word("empty"), "Also demand that nothing was written to ${home}.", "empty"
    ),
) -> None:
    """Prove now that every live process keeps to the scratch root."""
    run.loop.turn()  # what the watcher has seen
    inspect(run.programs.members(), run.sandbox)
    reporter = "the scenario"
    if paths_from:
        reporter = paths_from.name
        paths += tuple(_reported_paths(run, paths_from))
    for path in paths:
        resolved = run.sandbox.resolve(path)
        if not run.sandbox.policy.is_given(resolved):
            message = f"{leads_to(path, resolved)} outside the scratch root."
            hint = "Make the program work out every folder from $FLEET_ROOT."
            raise Breach(Action.USE, resolved, reporter, 0, message, hint)
    if home:
        _require_home_as_made(run)


def _require_home_as_made(run: Run) -> None:
    if changed := run.part(HomeAsMade).touched():
        raise Unsafe(
            f"Something was written to the home: {run.masker.names(listed(changed, 5))}. "
            "Outside a test, that would be the person's real home.",
            "Make the program keep these files under $FLEET_ROOT.",
        )


def _reported_paths(run: Run, command: Command) -> list[str]:
    program = run_to_exit(run, command)
    check_exit(run, command, program, SUCCESS)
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
        yield from texts_in(json.loads(text), keys_too=True)
    except (ValueError, RecursionError):
        for line in text.splitlines():
            if line.lstrip().startswith(("{", "[")) and line.strip() != text.strip():
                yield from _paths_in(line)
            else:
                yield from _paths_in_line(line.strip())


def _paths_in_line(line: str) -> Iterator[str]:
    """Every path counts, also beside others on one line: a missed one would pass unchecked."""
    value = _KEY.sub("", line).strip("\"',")
    yield value
    yield from re.findall(
        r"""(?:^|(?<=[\s=:,;"'(\[]))(?<!:(?=//))(/[^\s:,;"')\]]*)""", value.removeprefix("/")
    )
