"""Falls asleep in the way that its first argument names, and prints "woke" when that is over."""

import asyncio
import contextlib
import ctypes
import fcntl
import os
import select
import signal
import socket
import struct
import subprocess
import sys
import termios
import threading
import time
import tty

SOON = 0.3
SETTING = struct.pack("qqqq", 0, 0, 0, int(SOON * 1e9))  # struct itimerspec
PR_SET_NAME = 15
IN_MODIFY = 2
PTHREAD_PRIO_INHERIT = 1
IOCB_CMD_POLL = 5
IOCB_FLAG_RESFD = 1
libc = ctypes.CDLL(None)
libc.sem_open.restype = ctypes.c_void_p
target = sys.argv[-1].format(pid=os.getpid())


class Woken(Exception):
    pass


def wake(*_):
    raise Woken


def asleep(call, *arguments):
    libc.prctl(PR_SET_NAME, b"asleep")  # the outsider may act from now on
    with contextlib.suppress(Woken, BlockingIOError):
        call(*arguments)


def listen(*others):
    """As a program at its prompt does."""
    asleep(select.select, [0, *others], [], [])


def alarm():
    signal.alarm(1)
    listen()


def interval_timer():
    signal.setitimer(signal.ITIMER_REAL, SOON)
    listen()


def timer_of_a_thread_that_has_ended():
    thread = threading.Thread(target=signal.setitimer, args=(signal.ITIMER_REAL, SOON))
    thread.start()
    thread.join()
    listen()


def timer_from_before_exec():
    signal.alarm(2)
    os.execv(sys.executable, [sys.executable, __file__, "listen"])


def timer_beside_a_cancelled_one():
    posix_timer(then=lambda: (signal.alarm(9), signal.alarm(0), listen()))


def timer_that_a_child_does_not_cancel():
    signal.alarm(1)
    if not os.fork():
        signal.alarm(0)
        os._exit(0)
    os.wait()
    listen()


def posix_timer(then=listen):
    timer = ctypes.c_void_p()
    assert libc.timer_create(1, None, ctypes.byref(timer)) == 0
    assert libc.timer_settime(timer, 0, SETTING, None) == 0
    then()


def timerfd():
    timer = libc.timerfd_create(1, 0)
    assert libc.timerfd_settime(timer, 0, SETTING, None) == 0
    listen(timer)


def _read_with_vtime(terminal):
    tty.setcbreak(terminal)
    modes = termios.tcgetattr(terminal)
    modes[-1][termios.VMIN], modes[-1][termios.VTIME] = 0, int(SOON * 10)
    termios.tcsetattr(terminal, termios.TCSANOW, modes)
    asleep(os.read, terminal, 1)


def vtime():
    _read_with_vtime(0)


def vtime_on_an_inner_terminal():
    _read_with_vtime(os.openpty()[1])


def socket_timeout():
    ours, _theirs = socket.socketpair()
    ours.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("qq", 0, int(SOON * 1e6)))
    asleep(os.read, ours.fileno(), 1)


def timeout_of_a_lock_with_priorities():
    attributes, mutex = ctypes.create_string_buffer(8), ctypes.create_string_buffer(64)
    libc.pthread_mutexattr_setprotocol(attributes, PTHREAD_PRIO_INHERIT)
    libc.pthread_mutex_init(mutex, attributes)
    libc.pthread_mutex_lock(mutex)
    until = struct.pack("qq", *divmod(time.time_ns() + int(SOON * 1e9), 10**9))
    thread = threading.Thread(target=libc.pthread_mutex_timedlock, args=(mutex, until))
    thread.start()
    thread.join()


def request_to_the_kernel():
    """It waits for a timer of which it holds no descriptor any more."""
    setup, submit = {"x86_64": (206, 209), "aarch64": (0, 2)}[os.uname().machine]
    context, done, timer = ctypes.c_ulong(), os.eventfd(0), libc.timerfd_create(1, 0)
    assert libc.syscall(setup, 1, ctypes.byref(context)) == 0
    fields = (IOCB_CMD_POLL, timer, select.POLLIN, IOCB_FLAG_RESFD, done)
    request = ctypes.c_char_p(struct.pack("=16xH2xIQ24xII", *fields))  # struct iocb
    assert libc.timerfd_settime(timer, 0, SETTING, None) == 0
    assert libc.syscall(submit, context, 1, ctypes.byref(request)) == 1
    os.close(timer)
    listen(done)


def timeout_of_select():
    select.select([0], [], [], SOON)


def timer_in_another_thread():
    threading.Timer(SOON, signal.pthread_kill, (threading.get_ident(), signal.SIGUSR1)).start()
    listen()


def event_loop():
    asyncio.run(asyncio.sleep(SOON))


def daemon():
    subprocess.run(f"(sleep {SOON}; kill -USR1 {os.getpid()}) &", shell=True, check=True)
    listen()


def tcp():
    listen(socket.create_server(("127.0.0.1", int(target))))


def udp():
    receiver = socket.socket(type=socket.SOCK_DGRAM)
    receiver.bind(("127.0.0.1", int(target)))
    listen(receiver)


def signal_from_a_socket():
    server = socket.create_server(("127.0.0.1", int(target)))
    fcntl.fcntl(server, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(server, fcntl.F_SETFL, os.O_ASYNC)
    listen()


def unix_socket():
    server = socket.socket(socket.AF_UNIX)
    server.bind(target)
    server.listen()
    listen(server)


def named_pipe():
    os.mkfifo(target)
    listen(os.open(target, os.O_RDWR))


def opening_a_named_pipe():
    os.mkfifo(target)
    asleep(lambda: os.read(os.open(target, os.O_RDONLY), 9))


def inotify():
    watcher = libc.inotify_init()
    assert libc.inotify_add_watch(watcher, os.path.dirname(target).encode(), IN_MODIFY) > 0
    listen(watcher)


def dnotify():
    fcntl.fcntl(os.open(os.path.dirname(target), os.O_RDONLY), fcntl.F_NOTIFY, fcntl.DN_MODIFY)
    listen()


def lock():
    with open(target) as file:
        fcntl.flock(file, fcntl.LOCK_SH)


def semaphore():
    made = ctypes.c_void_p(libc.sem_open(f"/{target}".encode(), os.O_CREAT, 0o600, 0))
    asleep(libc.sem_wait, made)


def message_queue():
    listen(libc.mq_open(f"/{target}".encode(), os.O_CREAT | os.O_RDONLY, 0o600, None))


def pause():
    asleep(signal.pause)


for number in (signal.SIGALRM, signal.SIGUSR1, signal.SIGIO):
    signal.signal(number, wake)
globals()[sys.argv[1]]()
print("woke")
