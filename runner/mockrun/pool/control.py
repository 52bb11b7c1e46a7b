"""How the caller of a run follows it, and ends it early."""

import socket

from mockrun.model.result import ScenarioResult


class RunListener:
    """Told of a run as it goes. This base does nothing."""

    def running(self, names: list[str], done: int, total: int) -> None:
        """Called several times a second."""

    def finished(self, result: ScenarioResult) -> None:
        """Called in the order of the scenarios, whichever ends first."""


class Stop:
    """A request to end a run early. A signal handler or another thread may call `request`."""

    def __init__(self) -> None:
        self.signal: int | None = None
        self.reader, self._writer = socket.socketpair()

    def request(self, signal_number: int) -> None:
        self.signal = self.signal or signal_number
        self._writer.send(b"!")

    def close(self) -> None:
        self.reader.close()
        self._writer.close()
