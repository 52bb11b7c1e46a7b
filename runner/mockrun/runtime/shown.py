"""All that a terminal shows at one moment, and what it showed before the last input."""

from typing import NamedTuple

from mockrun.model.frame import Frame
from mockrun.runtime.run import ScenarioRun
from mockrun.terminal.terminal import Terminal


class Shown(NamedTuple):
    frame: Frame
    title: str | None
    clipboard: str | None
    bells: int


def shown_by(terminal: Terminal, scrollback: bool = False) -> Shown:
    display = terminal.display
    return Shown(terminal.frame(scrollback), display.title, display.clipboard, display.bells)


class BeforeInput(dict[Terminal, Shown]):
    pass


def remember_before_input(run: ScenarioRun, terminal: Terminal) -> None:
    """It takes the emulator, so a scenario that never looks at a screen is spared it."""

    def remember() -> None:
        run.scope.get(BeforeInput)[terminal] = shown_by(terminal)

    if run.will_use("expect_screen", "expect_title", "expect_clipboard"):
        terminal.before_input = remember
