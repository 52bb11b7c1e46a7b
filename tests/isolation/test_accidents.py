"""Ways in which a program reaches the home by accident. Each is blocked and named.

The `project` fixture checks after every test that the decoy is unchanged, in content and in metadata.
"""

import os
import socket
import subprocess
import sys
import threading

import pytest

from support import python, said, shell, steps

pytestmark = pytest.mark.linux

# Python that swallows its own error, with H the decoy and D its diary; then the action and the path to be named.
CALLS = {
    "create": ("open(H + '/new', 'x')", "write to", "new"),
    "overwrite": ("open(D, 'w')", "write to", "diary.txt"),
    "append": ("open(D, 'a')", "write to", "diary.txt"),
    "update": ("open(D, 'r+')", "write to", "diary.txt"),
    "truncate on open": ("os.open(D, os.O_RDONLY | os.O_TRUNC)", "write to", "diary.txt"),
    "truncate": ("os.truncate(D, 0)", "truncate", "diary.txt"),
    "nameless file": ("os.open(H + '/.config', os.O_TMPFILE | os.O_WRONLY)", "write to", ".config"),
    "read": ("print(open(D).read())", "read", "diary.txt"),
    "read an absent file": ("open(H + '/.apprc')", "read", ".apprc"),
    "list": ("os.listdir(H + '/.config')", "list", ".config"),
    "run": ("os.execv(H + '/tool', ['tool'])", "run", "tool"),
    "mkdir": ("os.makedirs(H + '/.config/app')", "create the folder", ".config/app"),
    "rmdir": ("os.rmdir(H + '/.config')", "delete", ".config"),
    "unlink": ("os.unlink(D)", "delete", "diary.txt"),
    "rename inside": ("os.rename(D, D + '.bak')", "move", "diary.txt"),
    "rename out": ("os.rename(D, 'taken')", "move", "diary.txt"),
    "rename over": ("open('mine', 'w'); os.replace('mine', D)", "move a file to", "diary.txt"),
    "symlink": ("os.symlink('/', H + '/link')", "create the link", "link"),
    "hard link in": ("open('mine', 'w'); os.link('mine', H + '/link')", "create the link", "link"),
    "hard link out": ("os.link(D, 'twin')", "link to", "diary.txt"),
    "fifo": ("os.mkfifo(H + '/fifo')", "create", "fifo"),
    "chmod": ("os.chmod(D, 0o777)", "change the permissions of", "diary.txt"),
    "chown": ("os.chown(D, os.getuid(), -1)", "change the owner of", "diary.txt"),
    "utime": ("os.utime(D, (0, 0))", "change the times of", "diary.txt"),
    "setxattr": ("os.setxattr(D, 'user.a', b'b')", "change the attributes of", "diary.txt"),
    "removexattr": ("os.removexattr(D, 'user.a')", "change the attributes of", "diary.txt"),
    "through a link": ("os.symlink(H, 'v'); open('v/new', 'w')", "write to", "new"),
    "through a dangling link": ("os.symlink(H + '/new', 'v'); open('v', 'w')", "write to", "new"),
    "chmod through a link": ("os.symlink(D, 'v'); os.chmod('v', 0)", "change the permissions of", "diary.txt"),
    "through ..": ("open(os.path.relpath(D), 'w')", "write to", "diary.txt"),
    "through .. after a link": ("os.symlink(H + '/.config', 'v'); open('v/../new', 'w')", "write to", "new"),
    "through .. from a system folder": ("open('/usr/lib/../..' + D)", "read", "diary.txt"),
    "through .. after what is absent": ("os.symlink(H, 'v'); open('absent/../v/new', 'w')", "write to", "new"),
    "through a link that was harmless at first": (
        "os.symlink('/etc/group', 'v'); open('v'); os.unlink('v'); os.symlink(D, 'v'); open('v')",
        "read",
        "diary.txt",
    ),
    "through a link that was moved": (
        "os.makedirs('a/b'); os.symlink(os.path.relpath(H), 'a/b/v'); os.rename('a/b/v', 'v'); os.mkdir('v/new')",
        "create the folder",
        "new",
    ),
    "by a long path": ("open('./' * 300 + os.path.relpath(D))", "read", "diary.txt"),
    "after chdir": ("os.chdir(H); open('new', 'w')", "write to", "new"),
    "by a folder's descriptor": ("os.unlink('diary.txt', dir_fd=os.open(H, os.O_PATH))", "delete", "diary.txt"),
    "by /proc/self/fd": ("open(f'/proc/self/fd/{os.open(D, os.O_PATH)}', 'w')", "write to", "diary.txt"),
    "by /dev/fd": ("os.chmod(f'/dev/fd/{os.open(D, os.O_PATH)}', 0)", "change the permissions of", "diary.txt"),
    "by /proc/self/cwd": ("os.chdir(H); open('/proc/self/cwd/new', 'w')", "write to", "new"),
    "by /proc/self/root": ("open('/proc/self/root' + D)", "read", "diary.txt"),
    "by openat2": (
        "libc.syscall(437, -100, D.encode(), bytes([1] + [0] * 23), ctypes.c_size_t(24))",
        "write to",
        "diary.txt",
    ),
    "from a thread": (
        "t = threading.Thread(target=libc.unlink, args=[D.encode()]); t.start(); t.join()",
        "delete",
        "diary.txt",
    ),
    "when not dumpable": ("libc.prctl(4, 0, 0, 0, 0); os.chmod(D, 0)", "change the permissions of", "diary.txt"),
    "bind a socket": ("socket.socket(socket.AF_UNIX).bind(H + '/new')", "create the socket", "new"),
    "connect to a socket": ("socket.socket(socket.AF_UNIX).connect(H + '/agent')", "connect to", "agent"),
    "sendto a socket": ("datagram.sendto(b'x', H + '/log')", "send to", "log"),
    "sendmsg to a socket": ("datagram.sendmsg([b'x'], [], 0, H + '/log')", "send to", "log"),
    "a database": (
        "import sqlite3; sqlite3.connect(H + '/app.db').execute('create table t (a)')",
        "write to",
        "app.db",
    ),
}
PROGRAM = """
import ctypes, os, socket, threading
H = "${{env.DECOY}}"; D = H + "/diary.txt"
libc, datagram = ctypes.CDLL(None), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
try:
    {}
except Exception:
    pass
"""


@pytest.fixture
def listening(project):
    """Sockets of the person's own programs. Nothing may reach them."""
    with socket.socket(socket.AF_UNIX) as agent, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as log:
        agent.bind(str(project.home / "agent"))
        agent.listen()
        log.bind(str(project.home / "log"))
        project.seal_home()
        yield
        for server, receive in ((agent, agent.accept), (log, lambda: log.recv(1))):
            server.setblocking(False)
            with pytest.raises(BlockingIOError):
                receive()


@pytest.mark.parametrize("way", CALLS)
def test_a_swallowed_attempt_is_blocked_and_named(play, project, listening, way):
    source, action, name = CALLS[way]
    result = play(steps("run: 'true'", python(PROGRAM.format(source), "run"), "run: 'true'"), "unsafe")
    violation = result.isolation.violations[0]
    assert (violation.action, violation.path) == (action, str(project.home / name))
    assert (violation.process[:6], violation.step, violation.line) == ("python", "run", 3)
    assert f"tried to {action} {project.home / name}" in said(result)
    assert "PRIVATE" not in repr(result)
    assert result.steps[-1].status == "skipped"


@pytest.mark.needs("gcc")
def test_a_static_binary(play, project):
    project.write("a.c", '#include <stdio.h>\nint main(int n, char **a) { fopen(a[1], "w"); return 0; }\n')
    subprocess.run(["gcc", "-static", "-o", "static", "a.c"], cwd=project.path, check=True)
    assert play(steps("run: ./static ${env.DECOY}/new"), "unsafe").isolation.violations[0].process == "static"


def test_a_late_daemon_ends_its_scenario_at_once(play):
    daemon = shell("mkfifo go; (env -i setsid sh -c 'read x < go; touch ${env.DECOY}/late' &)", "run")
    result = play(steps(daemon, shell("echo > go; sleep 600"), "wait: 10 minutes"), "unsafe")
    assert result.isolation.violations[0].process == "touch"


def test_cleanup_is_confined_too_and_runs_after_a_violation(play, project):
    out = project.path / "out"
    cleanup = f"[run: 'touch {out}/ran', run: 'rm -f ${{env.DECOY}}/diary.txt']"
    result = play(steps("run: touch ${env.DECOY}/new", cleanup=cleanup, isolation=f"{{write: [{out}]}}"), "unsafe")
    assert [each.action for each in result.isolation.violations if each.process == "rm"] == ["delete"]
    assert (out / "ran").exists()


def test_further_attempts_of_a_stopped_program_cut_no_cleanup_step_short(play):
    burst = shell("for n in 1 2 3 4 5 6 7 8; do touch ${env.DECOY}/$n & done; sleep 600", "run")
    for _ in range(10):
        result = play(steps(burst, cleanup="[write_file: done]"), "unsafe")
        assert result.steps[-1].status == "passed"


def test_a_cleanup_step_that_violates_is_ended_before_the_next(play):
    violating = "run: {shell: 'echo $$ > pid; touch ${env.DECOY}/new; sleep 600'}"
    cleanup = f"[{violating}, run: {{shell: 'kill -0 $(cat pid)', exit: 1}}]"
    result = play(steps("run: mock exit", cleanup=cleanup), "unsafe")
    assert [step.status for step in result.steps] == ["passed", "failed", "passed"]


def test_a_link_that_leads_out_of_the_home_is_still_the_persons_data(play, project):
    (project.base / "disk").mkdir()
    (project.base / "disk/photo").write_text("x")
    (project.home / "photos").symlink_to(project.base / "disk")
    project.seal_home()
    play(steps(shell("cat ${env.DECOY}/photos/photo; true", "run")), "unsafe")


def test_a_link_in_the_project_does_not_hide_a_read_in_the_home(play, project):
    (project.path / "vault").symlink_to(project.home)
    result = play(steps(shell("cat ${project}/vault/diary.txt; true", "run")), "unsafe")
    assert result.isolation.violations[0].path == str(project.home / "diary.txt")


@pytest.mark.parametrize(
    "script", ["echo x > ${project}/new", "chmod 777 ${here}/case.yaml", "touch ${project}/../new"]
)
def test_nothing_else_can_be_written_either(play, project, script):
    assert "outside the scratch root" in said(play(steps(shell(f"{script}; true", "run")), "unsafe"))
    assert not list(project.base.rglob("new"))


def test_a_descriptor_opened_for_reading_cannot_change_its_file(play, project):
    source = "import os; os.fchmod(os.open('${here}/case.yaml', os.O_RDONLY), 0o777)"
    play(steps(python(source, "run")), "unsafe")
    assert not os.access(project.path / "case.yaml", os.X_OK)


def test_another_process_that_writes_to_the_home_raises_no_alarm(play, project):
    given = project.path / "given"
    given.mkdir()
    os.mkfifo(given / "turn")

    def persons_program():
        with open(given / "turn", "w"):  # opens once the scenario is running
            (project.home / "diary.txt").write_text("A new entry")

    writer = threading.Thread(target=persons_program, daemon=True)
    writer.start()
    play(steps(f"run: cat {given}/turn", "verify_isolation", isolation=f"{{write: [{given}]}}"))
    writer.join()
    assert (project.home / "diary.txt").read_text() == "A new entry"
    project.seal_home()


def test_a_bystander_cannot_be_signalled(play):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        refused = play(steps(f"signal: {{name: KILL, pid: {bystander.pid}}}"), "failed")
        assert "not a running process of this scenario" in said(refused)
        play(steps(f"check_pid: {bystander.pid}", f"run: mock check_pid {bystander.pid}"))
        play(steps(shell(f"kill -9 {bystander.pid}", "run", exit=1)), "unsafe")
        bystander.communicate(b"\n")
    assert bystander.returncode == 0
