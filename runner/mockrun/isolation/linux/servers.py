"""Which servers a scenario may reach.

1. A socket is the scenario's if one of its programs bound it, or if its worker holds it.
2. An address on this machine is free to reach if the scenario's own socket listens there, or if
   it is declared. Anyone else's server is refused, and another scenario's even if it is declared.
3. A port that nobody holds refuses here, and not in the kernel: a firewall might redirect it.
4. A stranger's port cannot be taken, even where the kernel would share it between the two.
5. Unless the network is open, other machines are refused, and so are name servers on this one.
"""

import errno
import functools
import os
import socket
import sys
from ipaddress import ip_address

from mockrun.isolation import dns
from mockrun.isolation.actions import Action
from mockrun.isolation.ledger import Ledger, digest
from mockrun.isolation.linux import sockets
from mockrun.isolation.linux.attempts import signed
from mockrun.isolation.linux.calling_thread import CallingThread
from mockrun.isolation.linux.sockets import (
    Abstract,
    Address,
    Endpoint,
    Host,
    ListeningSocket,
    Message,
)
from mockrun.isolation.policy import Foreign, Owner, Policy, Ruling

assert sys.platform == "linux"

_LOOPBACKS = {4: ip_address("127.0.0.1"), 6: ip_address("::1")}
_BROADCAST = ip_address("255.255.255.255")
_SOCKET = "socket"  # ledger entries: the inode of a socket of the scenario
_TRIED = "tried"  # ledger entries: an address that a program tried to bind


class ServerGuard:
    def __init__(self, policy: Policy, worker: int, sees_listeners: bool = True) -> None:
        self._policy = policy
        self._worker = worker
        self._sees_listeners = sees_listeners
        self._ledger = Ledger(policy.root)
        self._owners: dict[int, Owner] = {}
        self._peers: dict[int, Endpoint] = {}  # what a socket connected to, by its inode
        self._sends_to_a_peer = False  # a socket of datagrams has connected

    def judge_call(self, call: str, thread: int, arguments: tuple[int, ...]) -> Ruling | None:
        """For any call on a socket. An address that is a path is left to the rules for files."""
        if call == "sendto" and not arguments[4] and not self._sends_to_a_peer:
            return None
        link = f"/proc/{thread}/fd/{signed(arguments[0])}"
        if call == "listen":  # it takes a port by itself, if nothing was bound
            self.claim(link)
            return None
        protocol = sockets.protocol_of(link)
        is_send = call not in ("bind", "connect")
        if is_send and protocol == "TCP" and not sockets.connects_by_sending(call, arguments):
            return None
        for message in sockets.messages(call, thread, arguments):
            address = message.address
            if address is None and is_send and protocol == "UDP":
                address = self._peers.get(os.stat(link).st_ino)
            if address is None or isinstance(address, str):
                continue
            if CallingThread(thread).has_own_namespace("net"):
                return None
            if call == "bind" or protocol != "TCP":  # a sender of datagrams can be answered
                self.claim(link)
            if call == "bind":
                return self.judge_bind(protocol, address)
            if call == "connect":
                return self._judge_connect(link, protocol, address)
            if ruling := self._judge_send(call, thread, protocol, address, message):
                return ruling
        return None

    def claim(self, descriptor_path: str) -> None:
        """Call it before the socket can be reached. Finding it among processes later would race."""
        self._ledger.add(_SOCKET, os.stat(descriptor_path).st_ino)

    def judge_bind(self, protocol: str, address: Address) -> Ruling | None:
        if isinstance(address, Abstract):
            self._ledger.add(_TRIED, _key(protocol, address))
            return None
        if address.port == 0 or address.port in dns.PORTS:
            return None
        self._ledger.add(_TRIED, _key(protocol, address))
        if self._is_declared(address) or not self._sees_listeners:
            return None
        for listener in sockets.listeners(protocol, address.port):
            if _overlaps(listener, address.host) and self._owner(listener.inode) != "scenario":
                ruling = _note(errno.EADDRINUSE, protocol, address, "taken")
                return ruling._replace(action=Action.LISTEN)
        return None

    def _judge_connect(self, link: str, protocol: str, address: Address) -> Ruling | None:
        ruling = self.judge_contact(protocol, address)
        if isinstance(address, Abstract):
            return ruling
        inode = os.stat(link).st_ino
        if ruling and ruling.foreign == "unheld":
            # UDP sends nothing yet. On TCP, a second call only asks how the first one went.
            if protocol == "TCP" and self._peers.get(inode) != address:
                return ruling
            ruling = None
        elif ruling:
            is_query = ruling.foreign == "name_server" and ruling.outcome == "note"
            # glibc aborts if an IPv6 socket claims to have reached IPv4, and has no such address.
            if not (is_query and protocol == "UDP" and _is_same_version(link, address)):
                return ruling
            # The call is not made, so nothing can leave. But the query follows, and shows the name.
            ruling = ruling._replace(error=0, result=0)
        self._peers[inode] = address
        self._sends_to_a_peer |= protocol == "UDP"
        return ruling

    def _judge_send(
        self, call: str, thread: int, protocol: str, address: Address, message: Message
    ) -> Ruling | None:
        ruling = self.judge_contact(protocol, address)
        if ruling is None or protocol != "UDP":
            return ruling
        if ruling.foreign == "unheld" and message.address and call != "sendmmsg":
            return ruling._replace(error=0, result=message.size)  # it is lost, as it would be
        if ruling.foreign == "name_server":
            name = dns.asked_name(message.start(thread, dns.LONGEST_QUESTION))
            if name:
                return ruling._replace(path=name, foreign="name", action=Action.LOOK_UP)
        return ruling

    def judge_contact(self, protocol: str, address: Address) -> Ruling | None:
        if isinstance(address, Abstract):
            return self._judge_listeners(protocol, address, sockets.abstract_listeners(address))
        if address.port == 0 and protocol == "UDP":
            return None  # getaddrinfo only asks for a route in this way, to sort its answers
        network = self._policy.rules.network
        if network == "open" and address.port in dns.PORTS:
            return None
        is_own_machine = self._is_own_machine(address.host)
        if network != "open" and not is_own_machine:
            is_query = network == "offline" and address.port in dns.PORTS
            return self._cut_off(protocol, address, "name_server" if is_query else "remote")
        is_for_all = address.host.is_multicast or address.host == _BROADCAST
        if not (is_own_machine or is_for_all) or not self._sees_listeners:
            return None
        inodes = _receivers(protocol, address)
        ruling = self._judge_listeners(protocol, address, inodes)
        if ruling and ruling.foreign == "server" and address.port in dns.PORTS:
            return self._cut_off(protocol, address, "name_server")
        if inodes or is_for_all or self._is_declared(address):
            return ruling
        return self._judge_unheld(protocol, address)

    def _judge_unheld(self, protocol: str, address: Endpoint) -> Ruling | None:
        if protocol not in ("TCP", "UDP"):
            return None  # such as ping, which has no ports
        if protocol == "UDP" and _receivers(protocol, address, with_connected=True):
            return None  # an answer to a client
        # Docker's name server is such a redirected port. Go connects to localhost's for a route.
        if address.port == dns.PORT and address.host not in _LOOPBACKS.values():
            return self._cut_off(protocol, address, "name_server")
        return _note(errno.ECONNREFUSED, protocol, address, "unheld")

    def _cut_off(self, protocol: str, address: Endpoint, whose: Foreign) -> Ruling:
        if self._policy.rules.network == "none":
            return self._refusal(errno.ENETUNREACH, protocol, address, whose)
        return _note(errno.ENETUNREACH, protocol, address, whose)

    def _judge_listeners(self, protocol: str, address: Address, inodes: list[int]) -> Ruling | None:
        owners = set(map(self._owner, inodes))
        if owners <= {"scenario"}:
            return None
        if "neighbour" in owners:
            return self._refusal(errno.ECONNREFUSED, protocol, address, "neighbour")
        if self._is_declared(address):
            return None
        was_tried = self._ledger.has(_TRIED, _key(protocol, address))
        whose: Foreign = "taken" if was_tried else "server"
        return self._refusal(errno.ECONNREFUSED, protocol, address, whose)

    def _refusal(self, error: int, protocol: str, address: Address, whose: Foreign) -> Ruling:
        ruling = _note(error, protocol, address, whose)
        return ruling._replace(outcome=self._policy.refusal(error, ruling.path, whose).outcome)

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
    return ServerGuard(policy, os.getpid()).judge_contact("TCP", Endpoint(ip_address(host), port))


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


def _note(error: int, protocol: str, address: Address, whose: Foreign) -> Ruling:
    ruling = Ruling(error, "note", spell(protocol, address), whose)
    if isinstance(address, Abstract):
        return ruling
    return ruling._replace(protocol=protocol, port=address.port)


def _is_same_version(link: str, endpoint: Endpoint) -> bool:
    return sockets.ip_version_of(link) == endpoint.host.version


def _holds(pid: int, inode: int) -> bool:
    holder = CallingThread(pid)
    return f"socket:[{inode}]" in map(holder.file, holder.descriptors())


def _key(protocol: str, address: Address) -> str:
    if isinstance(address, Abstract):
        return digest(address.name)
    return f"{protocol}-{address.port}"


def _receivers(protocol: str, endpoint: Endpoint, with_connected: bool = False) -> list[int]:
    """The sockets that the kernel would choose from: it prefers one bound to the very address."""
    host = endpoint.host
    if host.is_unspecified:
        host = _LOOPBACKS[host.version]
    listeners = sockets.listeners(protocol, endpoint.port, with_connected)
    exact = [each.inode for each in listeners if each.host == host]
    return exact or [each.inode for each in listeners if _covers(each, host)]


def _covers(listener: ListeningSocket, host: Host) -> bool:
    if not listener.host.is_unspecified:
        return listener.host == host
    if host.version == 4:
        return listener.takes_ipv4
    return listener.host.version == 6


def _overlaps(listener: ListeningSocket, host: Host) -> bool:
    if host.is_unspecified and listener.host.version == host.version:
        return True
    return _covers(listener, host)
