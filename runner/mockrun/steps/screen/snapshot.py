"""The step that compares the screen with a stored one."""

import re

from mockrun.checks.check import Check
from mockrun.checks.judging import Judge
from mockrun.checks.reading import MASKS, SNAPSHOT_NAME
from mockrun.checks.screen import ScreenSubject
from mockrun.engine.run import Run
from mockrun.language.fields import REQUIRED, field
from mockrun.language.spec import step
from mockrun.model.frame import Frame
from mockrun.steps.screen.fields import ROWS, SCROLLBACK, STYLES
from mockrun.steps.screen.seen import note_seen
from mockrun.steps.shared.screen import await_screen


@step(
    "snapshot", "main menu", {"name": "status", "mask": [r"\d\d:\d\d"]}, terminal=True, asserts=True
)
def snapshot(
    run: Run,
    name: str = field(SNAPSHOT_NAME, "The snapshot's name.", "main menu", default=REQUIRED),
    mask: tuple[re.Pattern[str], ...] = MASKS,
    rows: range | None = ROWS,
    scrollback: bool | None = SCROLLBACK,
    styles: bool = STYLES,
) -> None:
    """Wait until the screen equals __snapshots__/<file stem>/<name>.txt beside the scenario.

    Only --update writes that file.
    """
    check = Check(snapshot=name, masks=mask)

    def test(judge: Judge, frame: Frame) -> None:
        judge.require(check, ScreenSubject(frame, rows, with_styles=styles))

    await_screen(run, test, rows, scrollback)
    note_seen(run, is_snapshot=True)
