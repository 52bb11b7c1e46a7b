"""The ports that others hold as a program starts. A profile cannot ask that later."""

import contextlib
import os
import re
import subprocess
from typing import NamedTuple

import psutil

from mockrun import waits

NETSTAT = "/usr/sbin/netstat"
# A socket with no peer, as in "tcp46  0  0  *.5432  *.*  LISTEN" or "udp4  0  0  127.0.0.1.53  *.*"
_LISTENER = re.compile(r"^(tcp|udp)[46]+ +\d+ +\d+ +\S+\.(\d+) +\*\.\*(?: +LISTEN| *$)", re.M)


class Port(NamedTuple):
    protocol: str  # tcp or udp
    number: int


def held_by_others(worker: int, root: str) -> list[Port]:
    held = _held()  # first, so that a server of the scenario that starts meanwhile is not in it
    return sorted(held - _held_by_scenario(worker, root))


def _held() -> set[Port]:
    """Only netstat shows every account's sockets. If it fails, so does the proof that follows."""
    with contextlib.suppress(OSError, subprocess.TimeoutExpired):
        done = subprocess.run(
            [NETSTAT, "-an"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="latin-1",
            timeout=waits.SYSTEM_TOOL,
            check=False,
        )
        return {Port(protocol, int(number)) for protocol, number in _LISTENER.findall(done.stdout)}
    return set()


def _held_by_scenario(worker: int, root: str) -> set[Port]:
    """By its worker, by all below that, and by its daemons, which name its root."""
    top = psutil.Process(worker)
    family = {top, *top.children(recursive=True)}
    found: set[Port] = set()
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            is_own = process in family or process.environ().get("MOCKRUN_ROOT") == root
            if is_own and process.pid != os.getpid():  # this one holds the proof's decoy
                for protocol in ("tcp", "udp"):
                    sockets = process.net_connections(protocol)
                    found |= {Port(protocol, each.laddr[1]) for each in sockets if each.laddr}
    return found
