"""What a caller of a session sees of one terminal."""

from typing import NamedTuple

from mockrun.model.frame import Frame
from mockrun.processes.messages import Exited


class View(NamedTuple):
    frame: Frame
    scrolled_off: int  # lines
    exit: Exited | None
    is_working: bool  # it has not ended, and does not wait for input
