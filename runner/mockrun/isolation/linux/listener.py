"""How the light watch gets a program's calls. See seccomp_unotify(2).

Before Linux 7.4, a signal can make a call that waits here fail with EINTR. So the filter sends only
rare calls, wherever Landlock can judge the others.
"""

import contextlib
import errno
import fcntl
import os
import struct
import sys

from mockrun.isolation.linux.seccomp import CallRequest
from mockrun.isolation.linux.stand_ins import StandIn
from mockrun.isolation.linux.watcher import Watcher

assert sys.platform == "linux"

_RECEIVE = 0xC0502100
_SEND = 0xC0182101
_ADD_DESCRIPTOR = 0x40182103
_SET_FLAGS = 0x40082104
_FLAG_CONTINUE = 1
_SYNC_WAKE_UP = 1

_NOTIFICATION = struct.Struct("=QI4xiI8x6Q")  # struct seccomp_notif
_RESPONSE = struct.Struct("=QqiI")  # struct seccomp_notif_resp
_ADDITION = struct.Struct("=QIIII")  # struct seccomp_notif_addfd


class Listener:
    """An answer to a caller that has died, or was interrupted, is no error."""

    def __init__(self, descriptor: int, watcher: Watcher) -> None:
        self._descriptor = descriptor
        self._watcher = watcher
        with contextlib.suppress(OSError):  # before Linux 6.6 the hand-over is only slower
            fcntl.ioctl(descriptor, _SET_FLAGS, _SYNC_WAKE_UP)

    def fileno(self) -> int:
        return self._descriptor

    def close(self) -> None:
        os.close(self._descriptor)

    def answer(self) -> None:
        """Answer one call."""
        buffer = bytearray(_NOTIFICATION.size)
        try:
            fcntl.ioctl(self._descriptor, _RECEIVE, buffer)
        except (FileNotFoundError, InterruptedError):
            return
        call, thread, number, arch, *arguments = _NOTIFICATION.unpack(buffer)
        answer = self._watcher.judge(CallRequest(thread, number, arch, tuple(arguments)))
        if isinstance(answer, StandIn):
            answer = self._hand_over(call, answer)
        if answer is None:
            self._request(_SEND, _RESPONSE.pack(call, 0, 0, _FLAG_CONTINUE))
        else:
            self._request(_SEND, _RESPONSE.pack(call, max(answer, 0), min(answer, 0), 0))

    def _hand_over(self, call: int, stand_in: StandIn) -> int:
        """The descriptor that the caller now has, or the negative errno."""
        try:
            descriptor = os.open(stand_in.path, stand_in.flags | os.O_NOCTTY, 0o600)
            try:
                addition = _ADDITION.pack(call, 0, descriptor, 0, stand_in.flags & os.O_CLOEXEC)
                return self._request(_ADD_DESCRIPTOR, addition)
            finally:
                os.close(descriptor)
        except OSError as error:
            return -(error.errno or errno.EMFILE)

    def _request(self, request: int, structure: bytes) -> int:
        while True:
            try:
                return int(fcntl.ioctl(self._descriptor, request, bytearray(structure)))
            except (FileNotFoundError, ProcessLookupError):
                return -1
            except InterruptedError:
                continue  # Python does not restart ioctl, and the caller would wait for ever
