"""Starting the parts of the mock that speak HTTP. Each prints its port once it listens."""

import time

from mockrun import waits
from mockrun.engine.launching import start_helper
from mockrun.engine.run import Run
from mockrun.language.commands import Command
from mockrun.model.problem import Trouble
from mockrun.steps.shared.link import Link
from mockrun.terminal.piped import PipedProgram

_LINK_VARIABLE = "MOCKRUN_LINK"


def start(run: Run, *arguments: str) -> PipedProgram:
    command = Command((run.values["mock"], *arguments))
    return start_helper(run, command, {_LINK_VARIABLE: run.part(Link).address})


def port_of(run: Run, helper: PipedProgram) -> int:
    def has_printed() -> bool:
        return "\n" in helper.stdout.recent_text()

    run.loop.wait_until(lambda: has_printed() or helper.exit, time.monotonic() + waits.START)
    if not has_printed():
        raise Trouble(
            "mockrun's own HTTP program did not start.",
            "The machine may be overloaded.",
            detail=helper.stderr.recent_text(),
        )
    return int(helper.stdout.recent_text())
