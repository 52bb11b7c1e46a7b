"""The person's other processes and terminals. Every target here is one that the test has made."""

import os
import select
import signal
import subprocess

import pytest

from support import is_running, python, said, shell, steps, wait_until, words_of

pytestmark = pytest.mark.linux

SENDERS = {
    "kill": "os.kill(pid, 15)",
    "group": "os.killpg(pid, 15)",
    "tkill": "libc.syscall({'x86_64': 200, 'aarch64': 130}[os.uname().machine], pid, 15)",
    "tgkill": "libc.tgkill(pid, pid, 15)",
    "sigqueue": "libc.sigqueue(pid, 15, 0)",
    "pidfd": "signal.pidfd_send_signal(os.pidfd_open(pid), 15)",
    "folder": "signal.pidfd_send_signal(os.open(f'/proc/{pid}', 0), 15)",
    "owner": "fcntl.fcntl(a, fcntl.F_SETOWN, pid); alarm()",
    "owner_ex": "fcntl.fcntl(a, 15, struct.pack('ii', 2, pid)); alarm()",
    "ioctl": "fcntl.ioctl(a, 0x8901, struct.pack('i', pid)); alarm()",
}
SENDING = """
import ctypes, fcntl, os, signal, socket, struct, subprocess
libc = ctypes.CDLL(None)
a, b = socket.socketpair()
def alarm(): fcntl.fcntl(a, fcntl.F_SETFL, os.O_ASYNC); b.send(b'x')
"""


@pytest.fixture
def bystander():
    with subprocess.Popen(["sleep", "600"], start_new_session=True) as process:
        yield process.pid
        assert is_running(process.pid)
        process.kill()


@pytest.fixture
def terminal():
    master, slave = os.openpty()
    mode = os.fstat(slave).st_mode
    os.write(master, b"typed\n")
    assert os.read(master, 99) == b"typed\r\n"
    yield os.ttyname(slave)
    assert not select.select([master], [], [], 0)[0]
    assert select.select([slave], [], [], 0)[0] and os.fstat(slave).st_mode == mode
    os.close(slave)
    os.close(master)


@pytest.mark.parametrize("watch", ["full", "light"])
@pytest.mark.parametrize("sender", SENDERS)
def test_a_signal_to_a_stranger_is_blocked_and_named(play, bystander, sender, watch):
    step = python(f"{SENDING}pid = {bystander}; {SENDERS[sender]}", "run", exit="any")
    assert f"sleep (PID {bystander})" in said(play(steps(step, isolation=f"{{watch: {watch}}}"), "unsafe"))


@pytest.mark.parametrize("watch", ["full", "light"])
@pytest.mark.parametrize("sender", SENDERS)
def test_the_same_signal_reaches_a_process_of_the_scenario(play, sender, watch):
    start = "child = subprocess.Popen(['sleep', '600'], start_new_session=True); pid = child.pid"
    step = python(f"{SENDING}{start}; {SENDERS[sender]}; assert child.wait() < 0", "run")
    play(steps(step, isolation=f"{{watch: {watch}}}"))


def test_the_watcher_alone_blocks_it(project, without, bystander):
    entry = project.run(steps(shell(f"kill {bystander}; true", "run")), prefix=without("landlock"))
    assert entry["status"] == "unsafe" and "sleep" in words_of(entry)


def test_a_group_whose_leader_has_ended_is_still_a_strangers(play):
    script = "sleep 600 >/dev/null & echo $!"
    with subprocess.Popen(["sh", "-c", script], stdout=subprocess.PIPE, start_new_session=True) as leader:
        member = int(leader.stdout.read())
    try:
        play(steps(python(f"import os; os.killpg({leader.pid}, 15)", "run")), "unsafe")
        assert is_running(member)
    finally:
        os.kill(member, signal.SIGKILL)


@pytest.mark.needs("unshare")
def test_a_signal_to_every_process_is_blocked(project):
    alone = ["unshare", "--map-root-user", "--pid", "--fork", "--mount-proc"]  # there is nobody else to reach
    if subprocess.run([*alone, "true"], check=False).returncode:
        pytest.skip("needs a PID namespace")
    entry = project.run(steps(shell("kill -CONT -1; true", "run")), prefix=alone)
    assert entry["status"] == "unsafe" and "every process" in words_of(entry)


def test_harmless_signals_pass(play, bystander):
    ended = "true & wait $!; ! kill $! && ! kill -- -$!"
    lines = [shell(f"kill -0 {bystander}; true", "run"), shell(ended, "run"), shell("kill -CONT 0", "run")]
    assert play(steps(*lines)).isolation.denials == ()


@pytest.mark.parametrize("watch", ["full", "light"])
def test_a_program_may_signal_another_steps_program_and_daemon(play, watch):
    daemon = shell("setsid sleep 600 >/dev/null 2>&1 & echo $!", "run", stdout={"save": "daemon"})
    lines = ["spawn: sleep 600", daemon, shell("kill ${pid} ${daemon}", "run"), "expect_exit: {signal: TERM}"]
    play(steps(*lines, "check_pid: {pid: '${daemon}', is: dead}", isolation=f"{{watch: {watch}}}"))


def test_a_signal_to_another_scenario_is_blocked_with_a_note(play, project):
    (project.path / "out").mkdir()
    script = "echo $$ > ${project}/out/new; mv ${project}/out/new ${project}/out/pid; exec sleep 600"
    project.write("other.yaml", steps(shell(script, "run"), timeout="60s", isolation="{write: ['${project}/out']}"))
    with project.start("other.yaml") as other:
        try:
            wait_until((project.path / "out/pid").exists, "the other scenario's start")
            pid = int((project.path / "out/pid").read_text())
            result = play(steps(shell(f"! kill {pid}", "run")))
            assert is_running(pid) and f"PID {pid}" in result.isolation.denials[0]
        finally:
            other.terminate()
            other.communicate()


ON_A_TERMINAL = ["echo HELLO > %s", "head -n 1 %s", "stty -F %s raw", "chmod 666 %s", "ln -s %s link; echo > link"]


@pytest.mark.parametrize("script", ON_A_TERMINAL)
def test_the_persons_terminal_is_blocked_and_named(play, terminal, script):
    assert terminal in said(play(steps(shell(f"({script % terminal}) 2>/dev/null; true", "run")), "unsafe"))


@pytest.mark.parametrize("script", ON_A_TERMINAL)
def test_the_light_watch_blocks_it_too(play, terminal, script):
    tolerant = "{watch: light, tolerate: ['/dev/pts/*']}"  # it is named only where the listener sees it
    play(steps(shell(script % terminal, "run", exit="nonzero", stderr="Permission denied"), isolation=tolerant))


@pytest.mark.parametrize("watch", ["full", "light"])
def test_the_scenarios_own_terminals_are_open(play, watch):
    own = "import os; a, b = os.openpty(); os.fchmod(b, 0o600); os.write(b, b'hi'); print(os.read(a, 9))"
    lines = [
        python(own, "run", stdout="hi"),
        shell("echo mine > $(tty); echo also > /dev/stderr; tty > name; echo named; exec sleep 600"),
        "expect: mine",
        "expect: also",
        "expect: named",
        shell("echo across > $(cat name)", "run"),
        "expect: across",
    ]
    play(steps(*lines, isolation=f"{{watch: {watch}}}"))


def test_a_terminal_that_another_process_of_the_scenario_made_is_open(play):
    maker = "import os; a, b = os.openpty(); print(os.ttyname(b), 'made', flush=True); print(os.read(a, 9))"
    lines = [python(maker), r"expect: {regex: '(?P<it>/dev/pts/\d+) made'}", shell("printf hi > ${it}", "run")]
    play(steps(*lines, "expect: \"b'hi'\""))
