"""How the commands of `mockrun session` find a session, and talk to it.

A session listens on a socket in a folder of its own, which only its owner can enter. A call is
one connection: a JSON request, the end of that stream, and a JSON answer.
"""

import contextlib
import json
import os
import re
import shutil
import socket
import stat
import struct
import sys

from mockrun.isolation.real_home import current_caller
from mockrun.isolation.scratch import scratch_parent
from mockrun.live import Data
from mockrun.model.problem import BadValue, Trouble

assert sys.platform != "win32"

_PREFIX = "mockrun-session-"
_ID = re.compile("[0-9a-f]{8}")
_CREDENTIALS = struct.Struct("iII")  # struct ucred of unix(7): the PID, the user and the group


def new_id() -> str:
    return os.urandom(4).hex()


def listen(session: str) -> socket.socket:
    folder = _folder(session)
    os.mkdir(folder, 0o700)
    listener = socket.socket(socket.AF_UNIX)
    # A socket that refuses is taken for a dead session's, so it gets its name once it listens.
    early_name = os.path.join(folder, "new")
    listener.bind(early_name)
    os.chmod(early_name, 0o600)
    listener.listen()
    os.rename(early_name, _address(session))
    return listener


def remove(session: str) -> None:
    if _is_ours(session):
        shutil.rmtree(_folder(session), ignore_errors=True)


def is_from_the_owner(connection: socket.socket) -> bool:
    """The folder keeps other users out, but not the administrator."""
    if sys.platform == "linux":
        packed = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
        _, user, _ = _CREDENTIALS.unpack(packed)
        return bool(user == os.geteuid())
    return True


def open_sessions() -> list[str]:
    """This user's. On the way, the folders of sessions that were killed are removed."""
    sessions = []
    for name in sorted(os.listdir(_parent())):
        session = name.removeprefix(_PREFIX)
        if name.startswith(_PREFIX) and (connection := _connect(session)):
            connection.close()
            sessions.append(session)
    return sessions


def call(session: str, request: Data) -> Data:
    connection = _connect(session)
    if connection is None:
        raise BadValue(
            f'There is no session "{session}". It may have been closed, or been idle for too long.',
            f"Open now: {', '.join(open_sessions()) or 'none'}.",
        )
    with connection:
        send(connection, request)
        answer = receive(connection)
    if answer is None:
        raise Trouble("The session ended before it answered.", "Open a new one.")
    return answer


def send(connection: socket.socket, data: Data) -> None:
    """A peer that has gone is no error."""
    with contextlib.suppress(OSError):
        connection.sendall(json.dumps(data).encode())
        connection.shutdown(socket.SHUT_WR)


def receive(connection: socket.socket) -> Data | None:
    """None unless a whole message came."""
    with contextlib.suppress(OSError, ValueError), connection.makefile("rb") as stream:
        data = json.load(stream)
        if isinstance(data, dict):
            return data
    return None


def _connect(session: str) -> socket.socket | None:
    if not _is_ours(session):
        return None
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.connect(_address(session))
    except OSError as error:
        connection.close()
        if isinstance(error, ConnectionRefusedError):
            remove(session)
        return None
    return connection


def _is_ours(session: str) -> bool:
    """Anyone can make a folder of that name, or a link, in a shared temporary folder."""
    if not _ID.fullmatch(session):
        return False
    try:
        status = os.lstat(_folder(session))
    except OSError:
        return False
    return stat.S_ISDIR(status.st_mode) and status.st_uid == os.geteuid()


def _parent() -> str:
    return scratch_parent(None, current_caller())


def _folder(session: str) -> str:
    return os.path.join(_parent(), _PREFIX + session)


def _address(session: str) -> str:
    return os.path.join(_folder(session), "socket")
