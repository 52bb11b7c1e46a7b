"""All that comes before a scenario's first step. Each part yields the place to blame for it."""

import contextlib
import os
from collections.abc import Iterator

from mockrun.language import values, wildcards
from mockrun.language.commands import Command
from mockrun.mock_bin import write_launcher
from mockrun.model.problem import BadValue, Explained, Location
from mockrun.model.scenario import Grants
from mockrun.model.variables import define, expand
from mockrun.play.job import Job
from mockrun.runtime import changes, making
from mockrun.runtime.claims import claim_port
from mockrun.runtime.launching import Launches, find_program, refuse_unless_allowed_unblocked
from mockrun.runtime.run import ScenarioRun
from mockrun.steps import STEPS


class MissingRequirement(Explained):
    pass


def set_up(run: ScenarioRun, job: Job) -> Iterator[Location]:
    scenario = run.scenario
    sandbox = run.sandbox
    yield scenario.where("vars")
    _share(run, job)
    claim_ports(run)
    _define_variables(run)

    yield scenario.where("isolation")
    asked = Grants(*(tuple(expand(each, run.values) for each in own) for own in scenario.isolation))
    globs = [wildcards.expand_for_fnmatch(each, run.values) for each in scenario.isolation.tolerate]
    asked = asked._replace(tolerate=tuple(globs))
    sandbox.grant(asked, network=scenario.network, watch=scenario.watch)

    launches = run.scope.get(Launches)
    yield scenario.where("env")
    launches.env = values.ENVIRONMENT.read(scenario.env, run.values)
    path = sandbox.environment(launches.env, sandbox.scratch.work)["PATH"]
    if scenario.unset:
        yield scenario.where("unset")
        launches.unset = values.ENVIRONMENT_NAMES.read(list(scenario.unset), run.values)
        sandbox.environment(launches.env, sandbox.scratch.work, launches.unset)

    if scenario.stubs:
        from mockrun.runtime import stubs

        yield scenario.where("stubs")
        stubs.install(run, path)

    for file in scenario.files:
        yield file.location
        description = making.ENTRY.read(file.fields, run.values)
        making.make(run, values.PATH.read(file.path, run.values), description, file.folder)
    if run.will_use("verify_isolation"):
        changes.note_home_as_made(run)

    yield scenario.where("requires")
    names = [expand(name, run.values) for name in scenario.requires]
    if missing := [name for name in names if not find_program(run, name, path)]:
        raise MissingRequirement(
            f"This scenario requires {', '.join(missing)}, which was not found.",
            "Install it, or pass --skip-missing to skip such scenarios.",
        )
    if not sandbox.enforcement.blocks:
        yield from _refuse_other_programs(run)


def _share(run: ScenarioRun, job: Job) -> None:
    """This comes first, so that a scenario's own variables win."""
    if job.is_setup:
        folder = run.sandbox.scratch.work
        os.mkdir(os.path.join(folder, "bin"))
    elif job.shared:
        folder = job.shared.folder
        run.values.update(job.shared.values)
        run.masker.add(job.shared.secrets)
    else:
        return
    run.values.setdefault("shared", folder)
    run.sandbox.share(folder)


def claim_ports(run: ScenarioRun) -> None:
    """Those that it does not have yet. In a live session, each step may bring a new one."""
    for name in run.scenario.ports:
        if name not in run.values:
            port, claim = claim_port()
            run.scope.defer(claim.close)
            run.values[name] = str(port)


def _define_variables(run: ScenarioRun) -> None:
    scenario = run.scenario
    scratch = run.sandbox.scratch
    run.values.update(scenario.constants)
    run.values.update(root=scratch.path, home=scratch.home, work=scratch.work)
    run.values.update(here=scenario.here, project=scenario.project)
    run.values["mock"] = write_launcher(scratch.bin)
    run.values.update(define(scenario.vars.items(), run.values))
    run.note_secrets(run.values)


def _refuse_other_programs(run: ScenarioRun) -> Iterator[Location]:
    """Before anything runs, as far as the commands are known. Each launch checks again."""
    for step in (*run.scenario.steps, *run.scenario.cleanup):
        yield step.location
        for _, read in STEPS[step.kind].record.parts(step.fields):
            with contextlib.suppress(BadValue):  # it needs a value that is captured later
                if isinstance(value := read(run.values), Command):
                    refuse_unless_allowed_unblocked(run, value)
