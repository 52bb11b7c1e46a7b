"""Ports and locks that only one scenario on this machine has at a time.

A claim is a bound socket, which carries no traffic. Unlike a lock file, it holds between runs
with different users or temporary folders, and the system frees it however its process ends.
"""

import errno
import os
import socket
import sys
import zlib

from mockrun.model.problem import Trouble

# Below 32768, where the ports begin that Linux, macOS and Windows give to outgoing connections.
PORTS = range(20_000, 25_000)
_LOCK_PORTS = range(30_000, 32_768)
_LOOPBACK = "127.0.0.1"
# Windows answers EACCES for a port that is reserved, or held exclusively.
_TAKEN = (errno.EADDRINUSE, errno.EACCES)


def claim_port() -> tuple[int, socket.socket]:
    """A free port, and the claim that keeps other scenarios from choosing it until it is closed."""
    start = int.from_bytes(os.urandom(4)) % len(PORTS)
    for offset in range(len(PORTS)):
        port = PORTS[(start + offset) % len(PORTS)]
        # The port itself must stay free for the program, so a twin above the range is held.
        claim = _bind(socket.AF_INET, socket.SOCK_DGRAM, (_LOOPBACK, port + len(PORTS)))
        if claim is None:
            continue
        if _is_free(port):
            return port, claim
        claim.close()
    raise Trouble(
        f"No port from {PORTS[0]} to {PORTS[-1]} is free.",
        "Use a lower -j, or end the programs that hold them.",
    )


def claim_lock(name: str) -> socket.socket | None:
    """None while the lock is held, by this process or another."""
    number = zlib.crc32(name.encode(errors="replace"))
    if sys.platform == "linux":
        return _bind(socket.AF_UNIX, socket.SOCK_DGRAM, f"\0mockrun-lock-{number:08x}")
    # Other systems have no abstract sockets. Two names that get one port only take turns.
    port = _LOCK_PORTS[number % len(_LOCK_PORTS)]
    return _bind(socket.AF_INET, socket.SOCK_DGRAM, (_LOOPBACK, port))


def _is_free(port: int) -> bool:
    # On Windows, a server on one address and a server on all addresses do not see each other.
    uses = [
        (socket.AF_INET, socket.SOCK_STREAM, _LOOPBACK),
        (socket.AF_INET, socket.SOCK_STREAM, "0.0.0.0"),
        (socket.AF_INET, socket.SOCK_DGRAM, _LOOPBACK),
        (socket.AF_INET6, socket.SOCK_STREAM, "::1"),
    ]
    for family, kind, host in uses:
        try:
            probe = _bind(family, kind, (host, port))
        except OSError as error:
            if error.errno in (errno.EAFNOSUPPORT, errno.EADDRNOTAVAIL):  # IPv6 is turned off
                continue
            raise
        if probe is None:
            return False
        probe.close()
    return True


def _bind(family: int, kind: int, address: tuple[str, int] | str) -> socket.socket | None:
    """None if the address is taken."""
    bound = socket.socket(family, kind)
    try:
        bound.bind(address)
    except OSError as error:
        bound.close()
        if error.errno in _TAKEN:
            return None
        raise
    return bound
