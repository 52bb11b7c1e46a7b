"""All that comes before a scenario's first step."""

import contextlib
import os
from collections.abc import Iterable

from mockrun.engine.job import Job
from mockrun.engine.launching import find_program, refuse_if_unguarded
from mockrun.engine.named_reads import NamedReads
from mockrun.engine.run import Run
from mockrun.isolation.reservations import claim_port
from mockrun.language import values, wildcards
from mockrun.language.commands import Command, Surroundings
from mockrun.language.registry import FAMILY_KEYS, STEPS, position
from mockrun.language.spec import KeySpec, StepSpec
from mockrun.mock_bin import write_launcher
from mockrun.model.problem import BadValue, Explained
from mockrun.model.scenario import Grants
from mockrun.model.variables import define, expand


class MissingRequirement(Explained):
    pass


def set_up(run: Run, job: Job) -> None:
    scenario = run.scenario
    sandbox = run.sandbox
    run.place = scenario.where("vars")
    _share(run, job)
    claim_ports(run, scenario.ports)
    _define_variables(run)

    run.place = scenario.where("isolation")
    asked = Grants(*(tuple(expand(each, run.values) for each in own) for own in scenario.isolation))
    globs = [wildcards.expand_for_fnmatch(each, run.values) for each in scenario.isolation.tolerate]
    asked = asked._replace(tolerate=tuple(globs))
    sandbox.grant(asked, network=scenario.network, watch=scenario.watch)

    run.place = scenario.where("env")
    env = values.ENVIRONMENT.read(scenario.env, run.values)
    sandbox.environment(env, sandbox.scratch.work)
    run.place = scenario.where("unset")
    unset = values.ENVIRONMENT_NAMES.read(list(scenario.unset), run.values)
    if unset:
        sandbox.environment(env, sandbox.scratch.work, unset)
    run.surroundings = Surroundings(env, unset)

    _join_hooks(run)
    for hooks in run.hooks:
        hooks.set_up()

    run.place = scenario.where("requires")
    names = [expand(name, run.values) for name in scenario.requires]
    if missing := [name for name in names if not find_program(run, name)]:
        raise MissingRequirement(
            f"This scenario requires {', '.join(missing)}, which was not found.",
            "Install it, or pass --skip-missing to skip such scenarios.",
        )
    if sandbox.refusal:
        _refuse_other_programs(run)


def _join_hooks(run: Run) -> None:
    """A scenario that gets its steps as it goes may come to use any."""
    scenario = run.scenario
    kinds = {step.kind for step in scenario.all_steps} if scenario.steps else STEPS
    specs: list[KeySpec | StepSpec] = [FAMILY_KEYS[name] for name in scenario.entries]
    specs += [STEPS[kind] for kind in sorted(kinds)]
    run.part(NamedReads)
    for spec in sorted(specs, key=position):
        for kind in spec.hooks():
            run.part(kind)


def _share(run: Run, job: Job) -> None:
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


def claim_ports(run: Run, names: Iterable[str]) -> None:
    """Those that it does not have yet. In a live session, each step may bring a new one."""
    for name in names:
        if name not in run.values:
            port, claim = claim_port()
            run.resources.callback(claim.close)
            run.values[name] = str(port)


def _define_variables(run: Run) -> None:
    scenario = run.scenario
    scratch = run.sandbox.scratch
    run.values.update(scenario.constants)
    run.values.update(root=scratch.path, home=scratch.home, work=scratch.work)
    run.values.update(here=scenario.here, project=scenario.project)
    run.values["mock"] = write_launcher(scratch.bin)
    run.programs.harmless.add(run.values["mock"])
    run.values.update(define(scenario.vars.items(), run.values))
    run.variables.note_secrets(run.values)


def _refuse_other_programs(run: Run) -> None:
    """Before anything runs, as far as the commands are known. Each launch checks again."""
    for step in run.scenario.all_steps:
        run.place = step.location
        for _, read in STEPS[step.kind].record.parts(step.fields):
            with contextlib.suppress(BadValue):  # it needs a value that is captured later
                if isinstance(value := read(run.values), Command):
                    refuse_if_unguarded(run, value)
