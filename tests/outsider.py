"""A party outside a scenario, which acts on its program only after that has fallen asleep.

A program asks for that by ending its command with "outsider", an act and a target. Only descendants
of this process are looked at.
"""

import contextlib
import ctypes
import os
import signal
import socket
import threading
import time
from pathlib import Path

import psutil

LATER = 0.3  # far longer than mockrun takes to find that programs stand still


def connect(_, port):
    with socket.socket() as client:
        client.connect_ex(("127.0.0.1", int(port)))  # the program may wake and exit before this returns


def send_a_datagram(_, port):
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        sender.sendto(b"x", ("127.0.0.1", int(port)))


def connect_by_path(process, name):
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(f"/proc/{process.pid}/cwd/{name}")


def write(process, path):
    with open(Path(process.cwd(), path), "a") as file:
        file.write("news\n")


def post(_, name):
    libc = ctypes.CDLL(None)
    libc.sem_open.restype = ctypes.c_void_p
    semaphore = ctypes.c_void_p(libc.sem_open(f"/{name}".encode(), 0))
    assert semaphore and libc.sem_post(semaphore) == 0
    libc.sem_close(semaphore)


def send_a_message(_, name):
    libc = ctypes.CDLL(None)
    queue = libc.mq_open(f"/{name}".encode(), os.O_WRONLY)
    assert libc.mq_send(queue, b"x", 1, 0) == 0
    os.close(queue)


def send_a_signal(process, _):
    process.send_signal(signal.SIGUSR1)


def _act_on_sleepers(asleep_since):
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            words = process.cmdline()[-3:]
            if words[:1] != ["outsider"] or process.name() != "asleep" or process.status() != psutil.STATUS_SLEEPING:
                continue
            if time.monotonic() > asleep_since.setdefault(process, time.monotonic()) + LATER:
                asleep_since[process] = float("inf")
                globals()[words[1]](process, words[2].format(pid=process.pid))


def _serve(folder, is_over):
    """It also holds the lock on a file, and lets go of it now and then."""
    import fcntl  # Windows lacks it, and must still be able to collect the tests.

    asleep_since = {}
    with open(folder / "lock", "w") as lock:
        while not is_over.is_set():
            fcntl.flock(lock, fcntl.LOCK_EX)
            for _ in range(6):
                _act_on_sleepers(asleep_since)
                is_over.wait(LATER / 6)
            fcntl.flock(lock, fcntl.LOCK_UN)
            is_over.wait(LATER / 6)


@contextlib.contextmanager
def outsider(folder):
    """Gives the environment that tells scenarios of its folder."""
    folder.mkdir()
    (folder / "lock").touch()
    is_over = threading.Event()
    thread = threading.Thread(target=_serve, args=(folder, is_over))
    thread.start()
    try:
        yield {"OUTSIDE": str(folder)}
    finally:
        is_over.set()
        thread.join()
