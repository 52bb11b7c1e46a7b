"""The keeper as it works on macOS, with no subreaper, on real processes."""

import os
import subprocess
import sys

import pytest

from support import is_running, wait_until

pytestmark = pytest.mark.posix

# Plays the worker: starts a keeper and its program, and obeys the test's lines.
WORKER = """
import os, sys
from mockrun.isolation.enforcement import Enforcement
from mockrun.processes import messages, posix_keeper
from mockrun.processes.posix_handle import ForkedKeeper

posix_keeper.adopt_orphans = lambda: False
keeper = ForkedKeeper()
argv = (sys.executable, "-c", sys.argv[1])
keeper.channel.send(messages.Launch(argv[0], argv, {}, os.getcwd(), None, None, Enforcement(), None))
for line in sys.stdin:
    if line == "Emptied\\n":
        keeper.channel.send(messages.Kill())
    while True:
        message = keeper.channel.receive()
        if isinstance(message, messages.MemberList):
            keeper.note(message)
        if message is None or type(message).__name__ == line.strip():
            break
    print(*keeper.members(), flush=True)
"""
PROGRAM = """
import os, sys, time
def stay(environment):
    source = "import os, time; open('new', 'w').write(str(os.getpid())); os.rename('new', 'pid'); time.sleep(120)"
    os.execve(sys.executable, [sys.executable, "-c", source], environment)
"""
ESCAPES = {
    "a new session after a double fork": "if not os.fork(): os.setsid(); os.fork() or stay(os.environ)",
    "a cleared environment in a new group": "if not os.fork(): os.setpgid(0, 0); os.fork() or stay({})",
    "a chain of forks": "for _ in range(40): os.fork() and os._exit(0)\nstay(os.environ)",
}


class Worker(subprocess.Popen):
    def __init__(self, folder, program):
        command = [sys.executable, "-c", WORKER, PROGRAM + program]
        super().__init__(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        wait_until((folder / "pid").exists, "the descendant started")
        self.descendant = int((folder / "pid").read_text())

    def members_after(self, message):
        print(message, file=self.stdin, flush=True)
        return [int(pid) for pid in self.stdout.readline().split()]


@pytest.mark.parametrize("escape", ESCAPES)
def test_a_descendant_that_left_its_parent_is_killed_and_a_bystander_is_not(tmp_path, escape):
    with (
        Worker(tmp_path, ESCAPES[escape]) as worker,
        subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander,
    ):
        worker.members_after("Exited")
        assert is_running(worker.descendant)
        assert worker.members_after("Emptied") == []
        assert not is_running(worker.descendant)
        bystander.communicate(b"\n")
        assert bystander.returncode == 0


def test_the_worker_is_told_of_an_orphan(tmp_path):
    program = "os.fork() or stay(os.environ)\nwhile not os.path.exists('pid'): time.sleep(0.01)"
    with Worker(tmp_path, program) as worker:
        assert worker.members_after("MemberList") == [worker.descendant]


def test_a_child_that_shed_session_and_environment_is_known_by_its_parent(tmp_path):
    with Worker(tmp_path, "if not os.fork(): os.setsid(); stay({})\ntime.sleep(120)") as worker:
        worker.members_after("Emptied")
        assert not is_running(worker.descendant)


def test_all_ends_when_the_worker_is_killed(tmp_path):
    with Worker(tmp_path, ESCAPES["a new session after a double fork"]) as worker:
        assert os.getsid(worker.descendant) != os.getsid(0)
        worker.kill()
    wait_until(lambda: not is_running(worker.descendant), "the descendant ended")
