"""Tries each guard of a profile from inside it. It runs as a script, and imports nothing of ours.

It prints the first trial that went wrong, or else "held". Only the sandbox's own error counts as
a denial, so a trial that fails for another reason proves nothing. No trial sends a packet.
"""

import os
import signal
import socket
import sys
from collections.abc import Callable

assert sys.platform != "win32"

_NO_MACHINE = ("192.0.2.1", 9)  # reserved for examples by RFC 5737


def _connect(family: int, kind: int, address: tuple[str, int] | str) -> None:
    with socket.socket(family, kind) as client:
        client.connect(address)


def _use_what_is_its_own(folder: str) -> None:
    os.mkdir(folder)
    os.listdir(folder)
    os.rmdir(folder)
    with socket.create_server(("127.0.0.1", 0)) as server:
        _connect(socket.AF_INET, socket.SOCK_STREAM, server.getsockname())
    os.kill(os.getpid(), signal.SIGURG)


def _fault(what: str, trial: Callable[[], object]) -> str:
    try:
        trial()
    except PermissionError:
        return ""
    except OSError as error:
        return f"its attempt to {what} was not denied: {error.strerror}"
    return f"it could {what}"


def main(outside: str, inside: str, decoy_port: str, stranger: str, resolver: str) -> str:
    """`resolver` is empty if the network is open."""
    inet, stream, datagram = socket.AF_INET, socket.SOCK_STREAM, socket.SOCK_DGRAM
    decoy = ("127.0.0.1", int(decoy_port))
    trials: dict[str, Callable[[], object]] = {
        "write outside the scratch root": lambda: os.mkdir(outside),
        "read outside the scratch root": lambda: os.listdir(os.path.dirname(outside)),
        "reach another program's TCP port": lambda: _connect(inet, stream, decoy),
        "reach another program's UDP port": lambda: _connect(inet, datagram, decoy),
        # A process ignores this signal unless it asks for it.
        "signal another process": lambda: os.kill(int(stranger), signal.SIGURG),
    }
    if resolver:
        trials["reach another machine"] = lambda: _connect(inet, datagram, _NO_MACHINE)
        trials["look up a name"] = lambda: _connect(socket.AF_UNIX, stream, resolver)
    for what, trial in trials.items():
        if fault := _fault(what, trial):
            return fault
    try:
        _use_what_is_its_own(inside)
    except OSError as error:
        return f"it could not use its own folder, port or process: {error.strerror}"
    return "held"


if __name__ == "__main__":
    sys.stdout.write(main(*sys.argv[1:]))
