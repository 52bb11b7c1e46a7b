"""What the monitors say of real processes. A shell that waits for its child stands in for the keeper."""

import contextlib
import math
import os
import signal
import subprocess
import sys
import time

import pytest

from mockrun.processes.activity import Activity
from mockrun.processes.status_monitor import StatusMonitor
from mockrun.processes.tree import children, with_descendants
from support import wait_until

pytestmark = pytest.mark.linux


@pytest.fixture
def monitors():
    from mockrun.processes.proc_monitor import ProcMonitor

    with contextlib.ExitStack() as stack:

        def start(source):
            began = time.monotonic()
            master, slave = os.openpty()
            stack.callback(os.close, master)
            stack.callback(os.close, slave)
            program = f"import os, select, signal, socket, threading, time; print(flush=True); {source}"
            command = ["sh", "-c", '"$@"; :', "sh", sys.executable, "-S", "-c", program]
            keeper = subprocess.Popen(command, stdin=slave, stdout=slave, start_new_session=True)
            stack.callback(keeper.wait)
            stack.callback(os.killpg, keeper.pid, signal.SIGKILL)
            os.read(master, 10)
            fallback = StatusMonitor(lambda: with_descendants(children(keeper.pid)), has_terminal=True)
            exact = ProcMonitor(keeper.pid, master, began, fallback)
            stack.callback(exact.close)
            return exact, fallback

        yield start


def asleep(monitor):
    def look():
        seen = monitor.look()
        return seen.activity is not Activity.BUSY and seen

    return wait_until(look, "it fell asleep")


@pytest.mark.parametrize(
    ("source", "activity", "timer"),
    [
        ("input()", Activity.LISTENING, math.inf),
        ("select.select([0], [], [], 500)", Activity.LISTENING, 500),
        ("p = select.poll(); p.register(0, select.POLLIN); p.poll(500_000)", Activity.LISTENING, 500),
        ("p = select.epoll(); p.register(0, select.EPOLLIN); p.poll(500)", Activity.LISTENING, 500),
        ("time.sleep(500)", Activity.RESTING, 500),
        ("os.system('sleep 500')", Activity.RESTING, 500),
        ("threading.Event().wait(500)", Activity.RESTING, 500),
        ("threading.Event().wait()", Activity.RESTING, math.inf),
        ("os.read(os.pipe()[0], 1)", Activity.RESTING, math.inf),
        ("os.kill(os.getpid(), signal.SIGSTOP)", Activity.STOPPED, math.inf),
    ],
)
def test_the_state_and_the_next_timer(monitors, source, activity, timer):
    look = asleep(monitors(source)[0])
    assert (look.activity, look.is_exact) == (activity, True)
    assert timer - 100 <= look.timer_at - time.monotonic() <= timer


def test_a_socket_may_wake_a_program(monitors):
    assert asleep(monitors("pair = socket.socketpair(); select.select(pair, [], [])")[0]).awaits_network


@pytest.mark.parametrize(
    "source",
    [
        "threading.Thread(target=lambda: any(iter(int, 1))).start(); input()",
        # At any moment one of the two can run, though each is asleep half of the time.
        "a, b = os.pipe(); c, d = os.pipe(); os.write(b, b'x'); ends = (a, d) if os.fork() else (c, b)\n"
        "while True: os.write(ends[1], os.read(ends[0], 1))",
    ],
)
def test_work_anywhere_below_the_keeper_is_busy(monitors, source):
    exact, _ = monitors(source)
    assert {exact.look().activity for _ in range(2000)} == {Activity.BUSY}


def test_the_fallback_goes_by_processor_time(monitors):
    assert asleep(monitors("input()")[1])[::3] == (Activity.LISTENING, False)
    assert asleep(monitors("os.kill(os.getpid(), signal.SIGSTOP)")[1]).activity is Activity.STOPPED
    spinning = monitors("any(iter(int, 1))")[1]
    assert {spinning.look().activity for _ in range(300)} == {Activity.BUSY}


def test_the_fallback_answers_where_a_call_is_hidden(monitors, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr("mockrun.processes.blocked_calls.decode", refuse)
    assert not asleep(monitors("input()")[0]).is_exact
