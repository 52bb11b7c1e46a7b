"""The monitor of macOS and Windows, on real processes."""

import subprocess
import sys

import pytest

from mockrun.mock_bin import real_python
from mockrun.processes.activity import Activity
from mockrun.processes.status_monitor import StatusMonitor
from support import wait_until


@pytest.fixture
def program():
    """It reads a line, and then works for ever."""
    source = "print(flush=True); input(); print(flush=True); any(iter(int, 1))"
    with subprocess.Popen([real_python(), "-Sc", source], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield process
        process.kill()


def set_to_work(program):
    program.stdin.write(b"\n")
    program.stdin.flush()
    program.stdout.readline()


def test_it_tells_waiting_from_working(program):
    monitor = StatusMonitor(lambda: [program.pid], has_terminal=True)
    wait_until(lambda: monitor.look().activity is Activity.LISTENING, "it listened")
    set_to_work(program)
    wait_until(lambda: monitor.look().activity is Activity.BUSY, "it worked")


@pytest.mark.skipif(sys.platform != "darwin", reason="needs macOS")
def test_macos_counts_only_the_threads_that_can_run(program):
    from mockrun.processes.xnu_tasks import runnable_threads

    wait_until(lambda: runnable_threads(program.pid) == 0, "it slept")
    set_to_work(program)
    wait_until(lambda: runnable_threads(program.pid) == 1, "it ran")
