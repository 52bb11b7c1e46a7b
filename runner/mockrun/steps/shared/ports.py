"""Waiting for a server.

A port counts only if the scenario's own server holds it, or if it is declared. A stranger may
already listen there while the scenario's server is still starting. So a stranger is judged only
once the scenario's programs have had their turn to try the port.
"""

import contextlib
import errno
import math
import os
import socket
import sys
import time
from typing import Any

import psutil

from mockrun import waits
from mockrun.engine.run import Run
from mockrun.isolation import foreign
from mockrun.isolation.actions import Action
from mockrun.isolation.policy import Foreign, Ruling
from mockrun.model.problem import StepFailed
from mockrun.processes.activity import Activity
from mockrun.steps.shared import hints
from mockrun.terminal.terminal import Terminal

LOOPBACKS = ("127.0.0.1", "::1")


def wait_for_socket(run: Run, path: str) -> None:
    if not run.wait_for(lambda: _socket_accepts(run.sandbox.writable(path)), poll=True):
        raise _nothing_listened(run, f"the socket {path}")


def wait_for_port(
    run: Run, port: int, hosts: tuple[str, ...] = LOOPBACKS, always_tries: bool = True
) -> None:
    """Without `always_tries`, a server that is seen to listen is spared a trial connection."""
    wait = _PortWait(run, port, hosts, always_tries or str(port) in run.sandbox.grants.connect)
    if not run.wait_for(wait.is_over, poll=True) and not wait.stranger:
        raise _nothing_listened(run, f"port {port}")
    ruling = wait.stranger
    if ruling is None:
        return
    denial = ruling.denial(Action.WAIT, "mockrun", 0)
    # Where nothing blocks, a violation would count as harm that was done.
    run.observe(denial._replace(outcome="violation" if run.sandbox.enforcement.blocks else "note"))
    raise foreign.PortOfAnother(foreign.describe(denial) + ".", "\n".join(foreign.hints(denial)))


class _PortWait:
    def __init__(self, run: Run, port: int, hosts: tuple[str, ...], always_tries: bool) -> None:
        self.stranger: Ruling | None = None  # as of the last look
        self._run = run
        self._port = port
        self._hosts = hosts
        self._always_tries = always_tries
        self._began = time.monotonic()

    def is_over(self) -> bool:
        # Asked first, so that the look below comes after all that the programs have done.
        have_had_their_turn = self.stranger is not None and self._have_had_their_turn()
        self.stranger = None
        for host in self._hosts:
            if self._is_ready(host):
                self.stranger = None
                return True
        return self.stranger is not None and have_had_their_turn

    def _have_had_their_turn(self) -> bool:
        is_starting = time.monotonic() < self._began + waits.SERVER_START_UP
        for program in self._run.programs:
            look = program.look()
            if look.activity is Activity.BUSY or (is_starting and look.timer_at != math.inf):
                return False
        return True

    def _is_ready(self, host: str) -> bool:
        if self._run.sandbox.enforcement.sees_listeners:
            if not self._always_tries:
                return self._is_permitted(host)
            # A stranger gets no trial connection. The second look is for one that has just come.
            return self._is_permitted(host) and self._accepts(host) and self._is_permitted(host)
        was_own = self._is_own()  # a server may end with the trial connection
        if not self._accepts(host):
            return False
        if was_own or self._is_own():
            return True
        self.stranger = self.stranger or self._judge_unwatched(host)
        return False

    def _accepts(self, host: str) -> bool:
        return _accepts(socket.AF_INET6 if ":" in host else socket.AF_INET, (host, self._port))

    def _is_permitted(self, host: str) -> bool:
        ruling = None
        if sys.platform == "linux":
            from mockrun.isolation.linux.servers import judge_port

            ruling = judge_port(self._run.sandbox.policy, host, self._port)
        if ruling and ruling.foreign != "unheld":
            self.stranger = self.stranger or ruling
        return ruling is None

    def _is_own(self) -> bool:
        """Without the watcher's record, each process of the scenario is asked."""
        if str(self._port) in self._run.sandbox.grants.connect:
            return True
        for pid in self._run.programs.members():
            with contextlib.suppress(psutil.Error, OSError):
                for each in psutil.Process(pid).net_connections("tcp"):
                    if each.status == psutil.CONN_LISTEN and self._port in each.laddr:
                        return True
        return False

    def _judge_unwatched(self, host: str) -> Ruling:
        """Nobody saw who tried to take the port. A spawned program that has failed is the sign."""
        policy = self._run.sandbox.policy
        address = f"[{host}]:{self._port}" if ":" in host else f"{host}:{self._port}"
        whose: Foreign = "server"
        for program in self._run.programs:
            if isinstance(program, Terminal) and program.exit and program.exit.code:
                whose = "taken"
        ruling = policy.refusal(errno.ECONNREFUSED, address, whose)
        return ruling._replace(protocol="TCP", port=self._port)


def _nothing_listened(run: Run, where: str) -> StepFailed:
    if any(each.has_unexplained_exit for each in run.programs.every()):
        hint = "A program has ended badly. If it is the server, see why in what it printed."
    elif all(each.is_helper or each.activity() is Activity.ENDED for each in run.programs):
        hint = 'No program is running. Start the server first, with "spawn".'
    else:
        hint = f"Check that the server is told to listen there. {hints.waiting_hint(run, None)}"
    return StepFailed(f"Nothing listened on {where}{run.within}.", hint)


def _socket_accepts(path: str) -> bool:
    # Windows has no such family, and refuses this step when it is loaded.
    family = getattr(socket, "AF_UNIX")  # noqa: B009
    kinds = (socket.SOCK_STREAM, socket.SOCK_DGRAM)
    return os.path.exists(path) and any(_accepts(family, path, kind) for kind in kinds)


def _accepts(family: int, address: Any, kind: int = socket.SOCK_STREAM) -> bool:
    try:
        with socket.socket(family, kind) as trial:
            trial.settimeout(waits.TRIAL_CONNECTION)
            trial.connect(address)
            # TCP can connect a socket to itself.
            return isinstance(address, str) or trial.getsockname() != trial.getpeername()
    except OSError:
        return False
