"""The words for a server, a shared object or a machine that is not the scenario's."""

import re

from mockrun.isolation import advice
from mockrun.isolation.policy import Denial
from mockrun.model.problem import Unsafe

# A worker is shielded from other processes, so it cannot see who that is. The main process can,
# and puts the name in: see play/holders.py.
UNNAMED_HOLDER = "a program outside this scenario"
WAITING = "wait for"  # the action of a step, and not of a program

_PLACES = {
    "server": f"which is held by {UNNAMED_HOLDER}",
    "taken": f"which is held by {UNNAMED_HOLDER}, so this scenario's own server could not take it",
    "neighbour": "which is held by another scenario",
    "object": "which this scenario did not make",
    "remote": 'on another machine, although the scenario says "network: none"',
}
_FREE_PORT = "Give the server a free port: write ${port.NAME} wherever the number stands."
_OWN_NAME = "Give the socket a name of its own, such as a path in ${root}."


class PortOfAnother(Unsafe):
    """A step waited for a port that is not the scenario's. No screen has a part in that."""


def describe(denial: Denial) -> str:
    place = _PLACES[denial.foreign]
    if denial.foreign == "remote" and re.search(r":53(/udp)?$", denial.path):
        place = f"a name server {place}"
    if denial.action == WAITING:
        return f"This step waits for {denial.path}, {place}"
    return f"{denial.process} (PID {denial.pid}) tried to {denial.action} {denial.path}, {place}"


def hints(denial: Denial) -> list[str]:
    if denial.foreign == "object":
        return _object_hints(denial)
    port = _port(denial.path)
    if denial.foreign == "remote":
        return [
            'Point the program at a server of the scenario: "serve" starts one.',
            _tolerate(advice.as_yaml(f"*:{denial.path.rpartition(':')[2]}")),
        ]
    elsewhere = _FREE_PORT if port else _OWN_NAME
    if denial.foreign == "neighbour":
        return [elsewhere, 'If it cannot be changed, give both scenarios the same "lock".']
    if denial.foreign == "taken":
        return [elsewhere, "If it cannot be changed, stop the other program first."]
    declaration = f"isolation: {{connect: [{port or advice.as_yaml(denial.path)}]}}"
    return [
        "Start a server in the scenario, so that the test cannot change real data.",
        f"If it is meant to use that one, add this to the scenario:  {declaration}",
    ]


def _object_hints(denial: Denial) -> list[str]:
    if not denial.path.startswith("/"):
        return [
            "Make the program take its key from a file in ${root}, or use a private one.",
            'If an earlier run left it behind, remove it with "ipcrm".',
        ]
    declaration = f"isolation: {{write: [{advice.as_yaml('/'.join(denial.path.split('/')[:4]))}]}}"
    return [
        "Make the program use a name of its own. If an earlier run left this one, remove it.",
        f"If it is meant to use that one, add this to the scenario:  {declaration}",
    ]


def _tolerate(pattern: str) -> str:
    line = f"isolation: {{tolerate: [{pattern}]}}"
    return f"If you cannot change the program, keep it blocked and let the scenario go on:  {line}"


def _port(address: str) -> str:
    """Empty for an abstract socket."""
    if address.startswith("@"):
        return ""
    return address.rpartition(":")[2].partition("/")[0]
