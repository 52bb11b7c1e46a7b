"""Waiting for a server."""

import os
import socket
from collections.abc import Callable
from typing import Any

from mockrun.model.problem import StepFailed
from mockrun.runtime import explaining
from mockrun.runtime.run import ScenarioRun


def wait_for_socket(run: ScenarioRun, path: str) -> None:
    _listening(run, f"the socket {path}", lambda: _socket_accepts(run.sandbox.writable(path)))


def wait_for_port(run: ScenarioRun, port: int) -> None:
    loopbacks = ((socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::1"))
    _listening(
        run,
        f"port {port}",
        lambda: any(_accepts(family, (host, port)) for family, host in loopbacks),
    )


def _listening(run: ScenarioRun, where: str, accepts: Callable[[], bool]) -> None:
    run.wait_until(
        accepts,
        lambda: StepFailed(
            f"Nothing listened on {where} {run.within}.",
            f"Start the server first. {explaining.WAIT_LONGER}",
        ),
        poll=True,
    )


def _socket_accepts(path: str) -> bool:
    family = getattr(socket, "AF_UNIX")  # noqa: B009 (Windows has none, and refuses this step when it is loaded)
    return os.path.exists(path) and any(
        _accepts(family, path, kind) for kind in (socket.SOCK_STREAM, socket.SOCK_DGRAM)
    )


def _accepts(family: int, address: Any, kind: int = socket.SOCK_STREAM) -> bool:
    try:
        with socket.socket(family, kind) as probe:
            probe.settimeout(0.5)
            probe.connect(address)
            return (
                isinstance(address, str) or probe.getsockname() != probe.getpeername()
            )  # TCP can connect to itself
    except OSError:
        return False
