"""What the full watch sees besides denials: each finding goes to the rule that judges it."""

from mockrun.language.commands import Command
from mockrun.model.problem import StepFailed
from mockrun.model.quoting import visible
from mockrun.processes.messages import Crashed, Finding, Launch, PipelineFailed, WentRoundStub
from mockrun.runtime import crashes, pipelines, stub_guard
from mockrun.runtime.run import ScenarioRun
from mockrun.terminal.program import Program


def prepared(run: ScenarioRun, command: Command, launch: Launch) -> Launch:
    launch = launch._replace(is_shell=command.script is not None)
    return stub_guard.prepared(run, launch) if run.scenario.stubs else launch


def follow(run: ScenarioRun, program: Program) -> None:
    step = run.step

    def judge(finding: Finding) -> None:
        if isinstance(finding, Crashed):
            crashes.note(run, program, finding)
        elif isinstance(finding, PipelineFailed):
            pipelines.note(run, program, step, finding)
        elif isinstance(finding, WentRoundStub):
            raise stub_guard.failure(program, finding)
        else:
            raise StepFailed(
                f"{visible(finding.process)} tried to trace a process, as debuggers and "
                "sanitizers do. It cannot while mockrun traces it.",
                "Add this to the scenario:  isolation: {watch: light}",
                location=program.location,
            )

    program.on_finding = judge
