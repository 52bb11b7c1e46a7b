"""Starting the daemon of a session."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from mockrun.live import Data
from mockrun.loading.source import Source
from mockrun.model.problem import Trouble
from mockrun.model.scenario import Settings
from mockrun.processes.interpreter import start_module


class Opening(NamedTuple):
    source: Source
    until: int | None
    variables: Mapping[str, str]
    settings: Settings
    idle: float  # seconds


@contextlib.contextmanager
def started(opening: Opening) -> Iterator[Data]:
    """Gives the first answer. The session stays only if the block that tells its id succeeds."""
    daemon, channel = start_module("mockrun.live.daemon")
    with contextlib.closing(channel):
        channel.send(opening)
        answer = channel.receive()
        if not isinstance(answer, dict):
            raise Trouble("The session ended before it answered.", "Open a new one.")
        yield answer
        channel.send(True)
    if "session" not in answer:
        daemon.wait()
