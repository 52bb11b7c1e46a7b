"""Which servers a scenario may reach.

1. A socket is the scenario's if one of its programs bound it, or if its worker holds it.
2. An address on this machine is free to reach if the scenario's own socket listens there, if
   nobody does, if it is declared, or if it serves name look-ups.
3. Another scenario's server is always refused, and so is a stranger on an address that this
   scenario tried to take. Any other stranger is refused under `strict`, and is a doubt without.
4. A stranger's port cannot be taken, even where the kernel would share it between the two.
5. With `network: none`, every other machine is refused.
"""

import contextlib
import errno
import functools
import os
import socket
import sys
from ipaddress import ip_address
from typing import Literal

from mockrun.isolation.ledger import Ledger, digest
from mockrun.isolation.linux import sockets
from mockrun.isolation.linux.sockets import Abstract, Address, Endpoint, Host, Listener
from mockrun.isolation.policy import Policy, Ruling

assert sys.platform == "linux"

_NAME_SERVICE_PORTS = (53, 5353, 5355)  # DNS, multicast DNS and LLMNR
_LOOPBACKS = {4: ip_address("127.0.0.1"), 6: ip_address("::1")}
_BROADCAST = ip_address("255.255.255.255")
_SOCKET = "socket"  # ledger entries: the inode of a socket of the scenario
_TRIED = "tried"  # ledger entries: an address that a program tried to bind

Owner = Literal["scenario", "neighbour", "stranger"]


class Servers:
    def __init__(self, policy: Policy, worker: int, sees_listeners: bool = True) -> None:
        self._policy = policy
        self._worker = worker
        self._sees_listeners = sees_listeners
        self._ledger = Ledger(policy.root)
        self._owners: dict[int, Owner] = {}

    def claim(self, descriptor_path: str) -> None:
        """Call it before the socket can be reached. Finding it among processes later would race."""
        self._ledger.add(_SOCKET, os.stat(descriptor_path).st_ino)

    def judge_bind(self, protocol: str, address: Address) -> Ruling | None:
        if isinstance(address, Abstract):
            self._ledger.add(_TRIED, _key(protocol, address))
            return None
        if address.port == 0 or address.port in _NAME_SERVICE_PORTS:
            return None
        self._ledger.add(_TRIED, _key(protocol, address))
        if self._is_declared(address) or not self._sees_listeners:
            return None
        for listener in sockets.listeners(protocol, address.port):
            if _overlaps(listener, address.host) and self._owner(listener.inode) != "scenario":
                return Ruling(errno.EADDRINUSE, "note", spell(protocol, address), "taken")
        return None

    def judge_contact(self, protocol: str, address: Address) -> Ruling | None:
        if isinstance(address, Abstract):
            return self._judge_listeners(protocol, address, sockets.abstract_listeners(address))
        if address.port == 0 and protocol == "UDP":
            return None  # getaddrinfo only asks for a route in this way, to sort its answers
        is_own_machine = self._is_own_machine(address.host)
        if not is_own_machine and self._policy.rules.network == "none":
            return self._policy.refusal(errno.ENETUNREACH, spell(protocol, address), "remote")
        if address.port in _NAME_SERVICE_PORTS or not self._sees_listeners:
            return None
        is_for_all = address.host.is_multicast or address.host == _BROADCAST
        if not is_own_machine and not is_for_all:
            return None
        return self._judge_listeners(protocol, address, _receivers(protocol, address))

    def _judge_listeners(self, protocol: str, address: Address, inodes: list[int]) -> Ruling | None:
        owners = set(map(self._owner, inodes))
        if owners <= {"scenario"}:
            return None
        spelt = spell(protocol, address)
        if "neighbour" in owners:
            return self._policy.refusal(errno.ECONNREFUSED, spelt, "neighbour")
        if self._is_declared(address):
            return None
        if self._ledger.has(_TRIED, _key(protocol, address)):
            return self._policy.refusal(errno.ECONNREFUSED, spelt, "taken")
        return self._policy.refusal_or_doubt(errno.ECONNREFUSED, spelt, "server")

    def _is_declared(self, address: Address) -> bool:
        if isinstance(address, Abstract):
            return spell("", address) in self._policy.rules.connect
        return str(address.port) in self._policy.rules.connect

    def _owner(self, inode: int) -> Owner:
        """A socket is claimed before it listens, so the answer cannot change later."""
        if inode not in self._owners:
            self._owners[inode] = self._find_owner(inode)
        return self._owners[inode]

    def _find_owner(self, inode: int) -> Owner:
        if self._ledger.has(_SOCKET, inode) or _holds(self._worker, inode):
            return "scenario"
        if any(neighbour.has(_SOCKET, inode) for neighbour in self._ledger.neighbours()):
            return "neighbour"
        return "stranger"

    def _is_own_machine(self, host: Host) -> bool:
        return host.is_loopback or host.is_unspecified or host in self._own_addresses

    @functools.cached_property
    def _own_addresses(self) -> set[Host]:
        import psutil  # most runs never get here

        found = set()
        for addresses in psutil.net_if_addrs().values():
            for each in addresses:
                if each.family in (socket.AF_INET, socket.AF_INET6):
                    found.add(ip_address(each.address.partition("%")[0]))
        return found


def judge_port(policy: Policy, host: str, port: int) -> Ruling | None:
    """For the worker itself, which waits for a TCP port."""
    return Servers(policy, os.getpid()).judge_contact("TCP", Endpoint(ip_address(host), port))


def spell(protocol: str, address: Address) -> str:
    """As reports show it, and as `isolation.tolerate` matches it."""
    if isinstance(address, Abstract):
        return address.name.rstrip("@") or "@"  # C programs often pad the name with NULs
    host = str(address.host)
    if address.host.version == 6:
        host = f"[{host}]"
    if protocol in ("TCP", ""):
        return f"{host}:{address.port}"
    return f"{host}:{address.port}/{protocol.lower()}"


def _holds(pid: int, inode: int) -> bool:
    folder = f"/proc/{pid}/fd"
    with contextlib.suppress(OSError):
        for descriptor in os.listdir(folder):
            with contextlib.suppress(FileNotFoundError):
                if os.readlink(f"{folder}/{descriptor}") == f"socket:[{inode}]":
                    return True
    return False


def _key(protocol: str, address: Address) -> str:
    if isinstance(address, Abstract):
        return digest(address.name)
    return f"{protocol}-{address.port}"


def _receivers(protocol: str, endpoint: Endpoint) -> list[int]:
    """The sockets that the kernel would choose from: it prefers one bound to the very address."""
    host = endpoint.host
    if host.is_unspecified:
        host = _LOOPBACKS[host.version]
    listeners = sockets.listeners(protocol, endpoint.port)
    exact = [each.inode for each in listeners if each.host == host]
    return exact or [each.inode for each in listeners if _covers(each, host)]


def _covers(listener: Listener, host: Host) -> bool:
    if not listener.host.is_unspecified:
        return listener.host == host
    if host.version == 4:
        return listener.takes_ipv4
    return listener.host.version == 6


def _overlaps(listener: Listener, host: Host) -> bool:
    if host.is_unspecified and listener.host.version == host.version:
        return True
    return _covers(listener, host)
