"""The step that compares the whole screen with a stored one."""

import re

from mockrun.checks.check import Check
from mockrun.checks.screen import ScreenSubject
from mockrun.checks.snapshots import MASKS, SNAPSHOT_NAME
from mockrun.language.fields import REQUIRED, field
from mockrun.language.spec import step
from mockrun.runtime.checking import await_check
from mockrun.runtime.run import ScenarioRun
from mockrun.runtime.sources import TerminalSource


@step(
    "snapshot", "main menu", {"name": "status", "mask": [r"\d\d:\d\d"]}, terminal=True, asserts=True
)
def snapshot(
    run: ScenarioRun,
    name: str = field(SNAPSHOT_NAME, "The snapshot's name.", "main menu", default=REQUIRED),
    mask: tuple[re.Pattern[str], ...] = MASKS,
) -> None:
    """Wait until the screen equals __snapshots__/<file stem>/<name>.txt beside the scenario.

    Only --update writes that file.
    """
    check = Check(snapshot=name, masks=mask)
    source = TerminalSource(run, lambda shown: shown.frame)
    await_check(run, source, lambda judge, frame: judge.require(check, ScreenSubject(frame)))
