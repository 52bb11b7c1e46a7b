"""A program on pipes, relayed to the worker's sockets."""

import contextlib
import ctypes
import msvcrt
import os
import socket
import subprocess
import sys
import time
from ctypes.wintypes import DWORD, HANDLE
from threading import Event, Thread

from mockrun import waits
from mockrun.model.scenario import Size
from mockrun.processes.messages import Launch
from mockrun.processes.windows import win32

assert sys.platform == "win32"

_PIPE_SIZE = 1 << 20  # a pipe can only be polled, so it must hold all that comes between two looks
_BLOCK = 1 << 16


class PipeRelay:
    def __init__(self, launch: Launch, streams: list[socket.socket]) -> None:
        their_input, our_input = _pipe()
        our_output, their_output = _pipe()
        our_errors, their_errors = _pipe()
        if launch.stdin_path is not None:
            os.close(their_input)
            their_input = os.open(launch.stdin_path, os.O_RDONLY)
        self._process = subprocess.Popen(
            launch.command_line,
            cwd=launch.cwd,
            env=launch.env,
            stdin=their_input,
            stdout=their_output,
            stderr=their_errors,
        )
        for descriptor in (their_input, their_output, their_errors):
            os.close(descriptor)
        self.pid = self._process.pid
        self._delivered = [Event(), Event()]
        Thread(target=_feed, args=(streams[0], our_input), daemon=True).start()
        for arguments in zip((our_output, our_errors), streams[1:], self._delivered, strict=True):
            Thread(target=self._drain, args=arguments, daemon=True).start()

    def exit_code(self) -> int | None:
        return self._process.poll()

    def is_drained(self, is_last: bool) -> bool:
        return all(each.is_set() for each in self._delivered)

    def resize(self, size: Size) -> None:
        """Pipes have no size."""

    def interrupt(self) -> None:
        """Only a terminal's program is ever interrupted."""

    def _drain(self, pipe: int, stream: socket.socket, delivered: Event) -> None:
        """The output ends with the program, though a daemon may hold the pipe for ever."""
        with contextlib.suppress(OSError):
            has_exited = False
            while not has_exited:
                has_exited = self.exit_code() is not None
                if waiting := _waiting(pipe):
                    stream.sendall(os.read(pipe, waiting))
                elif not has_exited:
                    time.sleep(waits.WINDOWS_OUTPUT_POLL)
            stream.shutdown(socket.SHUT_WR)
            stream.recv(1)  # the worker closes its end once it has read it all
        delivered.set()
        with contextlib.suppress(OSError):
            while os.read(pipe, _BLOCK):
                pass


def _pipe() -> tuple[int, int]:
    reader = HANDLE()
    writer = HANDLE()
    win32.CreatePipe(ctypes.byref(reader), ctypes.byref(writer), None, _PIPE_SIZE)
    return (
        msvcrt.open_osfhandle(reader.value or 0, os.O_RDONLY),
        msvcrt.open_osfhandle(writer.value or 0, os.O_WRONLY),
    )


def _waiting(pipe: int) -> int:
    count = DWORD()
    with contextlib.suppress(OSError):  # every writer has closed it
        win32.PeekNamedPipe(msvcrt.get_osfhandle(pipe), None, 0, None, ctypes.byref(count), None)
    return count.value


def _feed(stream: socket.socket, pipe: int) -> None:
    with contextlib.suppress(OSError), stream, open(pipe, "wb") as file:
        while data := stream.recv(_BLOCK):
            file.write(data)
            file.flush()
