"""The addresses in socket calls, and who listens on them. See sock_diag(7), ip(7) and unix(7)."""

import contextlib
import errno
import os
import socket
import struct
import sys
from collections.abc import Iterator
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import NamedTuple

from mockrun.isolation.linux import memory

assert sys.platform == "linux"

_NETLINK_SOCK_DIAG = 4
_SOCK_DIAG_BY_FAMILY = 20
_REQUEST_A_DUMP = 0x301  # NLM_F_REQUEST | NLM_F_DUMP
_INET_DIAG_SKV6ONLY = 11
_TCP_CLOSE = 7  # also the state of a UDP socket that takes datagrams from anyone
_TCP_LISTEN = 10
_ACCEPTS_CONNECTIONS = 0x10000  # in the flags of /proc/net/unix

_HEADER = struct.Struct("=IHHII")  # struct nlmsghdr
_REQUEST = struct.Struct("=BB2xI2s46x")  # struct inet_diag_req_v2, with only a port to match
_ANSWER = struct.Struct("=B3x2s2x16s44xI")  # struct inet_diag_msg: family, port, host, inode
_ATTRIBUTE = struct.Struct("=HH")  # struct nlattr
_MESSAGE = struct.Struct("=QI4xQQ")  # the start of struct msghdr: the address and the data
_SPAN = struct.Struct("=QQ")  # struct iovec
_MESSAGE_SIZE = 64  # struct mmsghdr
_MOST_MESSAGES = 1024
_MOST_SPANS = 256  # as many as one read of memory holds
_LONGEST_ADDRESS = 110  # struct sockaddr_un
_ANY_STATE = 0xFFFFFFFF
_FLAGS_ARGUMENT = {"sendto": 3, "sendmsg": 2, "sendmmsg": 3}
_QUERIES = {"TCP": (socket.IPPROTO_TCP, _TCP_LISTEN), "UDP": (socket.IPPROTO_UDP, _TCP_CLOSE)}

Host = IPv4Address | IPv6Address


class Endpoint(NamedTuple):
    host: Host
    port: int


class Abstract(NamedTuple):
    """The name of an abstract socket. It begins with @, which stands for every NUL in it."""

    name: str


Address = Endpoint | Abstract


class ListeningSocket(NamedTuple):
    host: Host
    inode: int
    takes_ipv4: bool


class Message(NamedTuple):
    """What one call names, or one of the messages of sendmmsg."""

    address: Address | str | None  # as from `_read_address`
    spans: tuple[tuple[int, int], ...] = ()  # where its data lies in memory, and how much

    @property
    def size(self) -> int:
        return sum(size for _, size in self.spans)

    def start(self, thread: int, most: int) -> bytes:
        data = b""
        for place, size in self.spans:
            if size and len(data) < most:
                data += memory.read(thread, place, min(size, most))
        return data


def messages(
    call: str, thread: int, arguments: tuple[int, ...], with_data: bool = True
) -> Iterator[Message]:
    """Of bind, connect, sendto, sendmsg or sendmmsg. Without the data, each costs a read less."""
    if call in ("bind", "connect"):
        yield Message(_read_address(thread, arguments[1], arguments[2]))
    elif call == "sendto":
        address = _read_address(thread, arguments[4], arguments[5])
        yield Message(address, ((arguments[1], arguments[2]),))
    else:
        count = min(arguments[2] & 0xFFFFFFFF, _MOST_MESSAGES) if call == "sendmmsg" else 1
        for index in range(count):
            yield _read_message(thread, arguments[1] + index * _MESSAGE_SIZE, with_data)


def connects_by_sending(call: str, arguments: tuple[int, ...]) -> bool:
    """Otherwise TCP ignores the address of a send."""
    return bool(arguments[_FLAGS_ARGUMENT[call]] & socket.MSG_FASTOPEN)


def _read_message(thread: int, place: int, with_data: bool) -> Message:
    header = memory.read(thread, place, _MESSAGE.size).ljust(_MESSAGE.size, b"\0")
    address, length, spans, count = _MESSAGE.unpack(header)
    size = min(count, _MOST_SPANS) * _SPAN.size if with_data else 0
    table = memory.read(thread, spans, size).ljust(size, b"\0") if size else b""
    return Message(_read_address(thread, address, length), tuple(_SPAN.iter_unpack(table)))


def _read_address(thread: int, place: int, length: int) -> Address | str | None:
    """A struct sockaddr. A string is a path, and None is any other kind of address."""
    length &= 0xFFFFFFFF
    if not place or not length:
        return None
    address = memory.read(thread, place, min(length, _LONGEST_ADDRESS))
    family = int.from_bytes(address[:2], sys.byteorder)
    port = int.from_bytes(address[2:4], "big")
    if family == socket.AF_INET and len(address) >= 8:
        return Endpoint(_host(address[4:8]), port)
    if family == socket.AF_INET6 and len(address) >= 24:
        return Endpoint(_host(address[8:24]), port)
    if family != socket.AF_UNIX:
        return None
    name = address[2:]
    if name[:1] in (b"", b"\0"):  # with no name at all, bind chooses an abstract one
        return Abstract(os.fsdecode(name.replace(b"\0", b"@")))
    return os.fsdecode(name.partition(b"\0")[0])


def _host(packed: bytes) -> Host:
    host = ip_address(packed)
    if isinstance(host, IPv6Address) and host.ipv4_mapped is not None:
        return host.ipv4_mapped
    return host


def protocol_of(descriptor_path: str) -> str:
    """TCP, UDP, or the kernel's name for any other. The path is a socket's link in /proc."""
    name = _protocol_name(descriptor_path)
    return name.removesuffix("v6").removeprefix("MP")  # multipath TCP shares its ports with TCP


def ip_version_of(descriptor_path: str) -> int:
    return 6 if _protocol_name(descriptor_path).endswith("v6") else 4


def _protocol_name(descriptor_path: str) -> str:
    try:
        return os.getxattr(descriptor_path, "system.sockprotoname").rstrip(b"\0").decode()
    except OSError as error:
        if error.errno not in (errno.ENODATA, errno.EOPNOTSUPP):
            raise
        return ""  # it is no socket, as the call itself will find


def listeners(protocol: str, port: int, with_connected: bool = False) -> list[ListeningSocket]:
    """Every socket that takes new contacts on this port, on any address."""
    if protocol not in _QUERIES:
        return []
    try:
        return _ask_sock_diag(protocol, port, with_connected)
    except OSError:  # the kernel lacks it, or a container forbids it
        return _read_tables(protocol, port, with_connected)


def _read_tables(protocol: str, port: int, with_connected: bool) -> list[ListeningSocket]:
    """From /proc/net, which is slower and does not tell whether an IPv6 socket takes IPv4."""
    found = []
    for table in (protocol.lower(), protocol.lower() + "6"):
        with contextlib.suppress(FileNotFoundError), open(f"/proc/net/{table}") as lines:
            for _, local, _, state, _, _, _, _, _, inode, *_ in map(str.split, lines):
                digits, _, its_port = local.partition(":")
                if its_port != f"{port:04X}":
                    continue
                if with_connected or int(state, 16) == _QUERIES[protocol][1]:
                    words = struct.iter_unpack("!I", bytes.fromhex(digits))
                    packed = b"".join(struct.pack("=I", *word) for word in words)
                    found.append(ListeningSocket(_host(packed), int(inode), takes_ipv4=True))
    return found


def _ask_sock_diag(protocol: str, port: int, with_connected: bool) -> list[ListeningSocket]:
    number, state = _QUERIES[protocol]
    states = _ANY_STATE if with_connected else 1 << state
    wanted = port.to_bytes(2, "big")
    found = []
    with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel:
        for family in (socket.AF_INET, socket.AF_INET6):
            for answer in _dump(kernel, _REQUEST.pack(family, number, states, wanted)):
                _, its_port, packed, inode = _ANSWER.unpack_from(answer)
                if family == socket.AF_INET:
                    packed = packed[:4]
                if its_port == wanted:
                    found.append(ListeningSocket(_host(packed), inode, not _is_ipv6_only(answer)))
    return found


def _dump(kernel: socket.socket, request: bytes) -> Iterator[bytes]:
    size = _HEADER.size + len(request)
    kernel.send(_HEADER.pack(size, _SOCK_DIAG_BY_FAMILY, _REQUEST_A_DUMP, 0, 0) + request)
    while True:
        data = kernel.recv(1 << 16)
        while data:
            size, kind, *_ = _HEADER.unpack_from(data)
            if kind != _SOCK_DIAG_BY_FAMILY:
                (status,) = struct.unpack_from("=i", data, _HEADER.size)  # the end, or an error
                if status < 0:
                    raise OSError(-status, os.strerror(-status))
                return
            yield data[_HEADER.size : size]
            data = data[_aligned(size) :]


def _is_ipv6_only(answer: bytes) -> bool:
    attributes = answer[_ANSWER.size :]
    while attributes:
        size, kind = _ATTRIBUTE.unpack_from(attributes)
        if kind == _INET_DIAG_SKV6ONLY:
            return attributes[_ATTRIBUTE.size] != 0
        attributes = attributes[_aligned(size) :]
    return False


def _aligned(size: int) -> int:
    return (size + 3) & ~3


def abstract_listeners(address: Abstract) -> list[int]:
    """The inodes of the sockets that take new contacts under this name."""
    ending = b" " + os.fsencode(address.name) + b"\n"
    found = []
    with open("/proc/net/unix", "rb") as table:
        for line in table:
            if line.endswith(ending):
                _, _, _, flags, kind, _, inode, *_ = line.split()
                if int(flags, 16) & _ACCEPTS_CONNECTIONS or int(kind, 16) == socket.SOCK_DGRAM:
                    found.append(int(inode))
    return found
