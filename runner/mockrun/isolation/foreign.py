"""The words for a server, a machine, an object or a process that is not the scenario's."""

import re

from mockrun.isolation import advice, dns
from mockrun.isolation.actions import Action
from mockrun.isolation.policy import Denial
from mockrun.model.problem import Unsafe

# A worker is shielded from other processes, so it cannot see who holds a server. The main process
# can, and adds the name: see pool/workers.py.
_STRANGER = "which is held by a program outside this scenario"
_PLACES = {
    "server": _STRANGER,
    "taken": f"{_STRANGER}, so this scenario's own server could not take it",
    "neighbour": "which is held by another scenario",
    "unheld": "where nothing listens",
    "remote": "on another machine",
    "name": "the name of another machine",
    "name_server": "a name server",
    "object": "which this scenario did not make",
    "process": "which this scenario did not start",
    "neighbour_process": "which belongs to another scenario",
    "terminal": "a terminal that this scenario did not open",
}
OTHER_MACHINES = ("remote", "name", "name_server")
_FREE_PORT = "Give the server a free port: write ${port.NAME} wherever the number stands."
_OWN_NAME = "Give the socket a name of its own, such as a path in ${root}."


class PortOfAnother(Unsafe):
    """A step waited for a port that is not the scenario's. No screen has a part in that."""


def host_of(denial: Denial) -> str:
    """Of an attempt to look up or reach another machine."""
    return denial.path.lower().rstrip(".").partition(":")[0]


def describe(denial: Denial) -> str:
    place = _PLACES[denial.foreign]
    if denial.foreign == "remote" and denial.port == dns.PORT:
        place = f"a name server {place}"
    if denial.foreign in OTHER_MACHINES and denial.outcome != "note":
        place += ', although the scenario says "network: none"'
    if denial.action is Action.WAIT:
        return f"This step waits for {denial.path}, {place}"
    return f"{denial.process} (PID {denial.pid}) tried to {denial.action} {denial.path}, {place}"


def hints(denial: Denial) -> list[str]:
    """The best way to settle it comes first."""
    if denial.foreign == "object":
        return _object_hints(denial)
    if denial.foreign in OTHER_MACHINES:
        return _network_hints(denial)
    if denial.foreign in ("process", "neighbour_process"):
        return [
            "Make the program signal only what it started: by its PID, and not by a name.",
            advice.line_to_tolerate(advice.as_literal(re.sub(r"\(.*\d\)$", "*", denial.path))),
        ]
    if denial.foreign == "terminal":
        return ["Make the program use its own terminal, which is /dev/tty."]
    elsewhere = _FREE_PORT if denial.port else _OWN_NAME
    if denial.foreign == "neighbour":
        return [elsewhere, 'If it cannot be changed, give both scenarios the same "lock".']
    if denial.foreign == "taken":
        return [elsewhere, "If it cannot be changed, stop the other program first."]
    declaration = f"isolation: {{connect: [{denial.port or advice.as_literal(denial.path)}]}}"
    if denial.foreign == "unheld":
        return [
            'Start the server first, and use "wait_for" on its port. '
            f"If a firewall leads that port to a server for tests, add:  {declaration}"
        ]
    return [
        "Start a server in the scenario, so that the test cannot change real data.",
        f"If it is meant to use that one, add this to the scenario:  {declaration}",
    ]


def _network_hints(denial: Denial) -> list[str]:
    stand_in = 'Point the program at a server of the scenario: "serve" starts one.'
    if denial.outcome == "note":
        line = "isolation: {network: open}"
        return [f"{stand_in} If it is meant to use the network, add this to the scenario:  {line}"]
    pattern = f"*:{denial.port}"
    if denial.protocol not in ("TCP", ""):
        pattern += f"/{denial.protocol.lower()}"
    return [stand_in, advice.line_to_tolerate(advice.as_literal(pattern))]


def _object_hints(denial: Denial) -> list[str]:
    if not denial.path.startswith("/"):
        return [
            "Make the program take its key from a file in ${root}, or use a private one.",
            'If an earlier run left it behind, remove it with "ipcrm".',
        ]
    top = "/".join(denial.path.split("/")[:4])
    declaration = f"isolation: {{write: [{advice.as_literal(top)}]}}"
    return [
        "Make the program use a name of its own. If an earlier run left this one, remove it.",
        f"If it is meant to use that one, add this to the scenario:  {declaration}",
    ]
