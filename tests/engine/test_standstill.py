"""A step fails at once when nothing can change, and in no other case."""

import os
import signal
import socket
import subprocess
import threading
from pathlib import Path

import pytest

import mockrun
from outsider import LATER, outsider
from support import python, said, shell, steps

pytestmark = pytest.mark.linux

LATE = Path(__file__).parent / "late"
LISTENING = "mockrun did not wait 60s, because nothing can change until the program gets input"
BASH = "spawn: bash --norc"
SERVER = 'serve: {port: "${port.api}", routes: {GET /*: ok}}'
GET = "run: curl -s http://127.0.0.1:${port.api}/a"
AWAITS_A_SIGNAL = "trap 'echo woke' USR1; echo ready; read line; cat"


def needs(*programs, steps):
    return pytest.param(steps, marks=pytest.mark.needs(*programs), id=programs[0])


@pytest.mark.parametrize(
    "starting",
    [
        needs("bash", steps=[BASH, "write_line: echo hello"]),
        needs("sqlite3", steps=["spawn: sqlite3", "write_line: select 1;"]),
        needs("whiptail", steps=["spawn: whiptail --yesno Sure? 8 30"]),
        needs("less", steps=[shell("seq 500 | less")]),
        needs("zsh", steps=["spawn: zsh -f"]),
        needs("nano", steps=["spawn: nano notes.txt"]),
        needs("vim", steps=['spawn: vim --clean -c "set updatetime=10"']),
        needs("cat", steps=["spawn: {command: cat, pipes: true}"]),
        needs("curl", steps=[SERVER, GET, BASH]),
        [python("import asyncio; loop = asyncio.new_event_loop(); loop.add_reader(0, input); loop.run_forever()")],
        [python("import threading; thread = threading.Thread(target=input); thread.start(); thread.join()")],
        [python("import signal; signal.alarm(9); signal.alarm(0); input()")],
        [python("import signal; signal.setitimer(0, 9); signal.alarm(0); input()")],
        [shell("python3 -c 'import signal; signal.alarm(9)'; cat")],
        [shell("cat </dev/tty & wait")],
        ["spawn: [bash, -c, read -t 600]"],
    ],
    ids=str,
)
def test_a_wrong_check_on_an_idle_program_fails_at_once(play, starting):
    result = play(steps(*starting, "expect: absent", timeout="60s"), "failed")
    assert result.failure.message.startswith('The program did not print "absent". It is still running.')
    assert LISTENING in result.failure.message
    assert "timeout" not in result.failure.hint


@pytest.mark.parametrize(
    "check",
    [
        "expect_next: {regex: 'bash.*absent'}",
        "expect_screen: absent",
        "expect_screen: {text: absent, for: 1s}",
        "expect_title: absent",
        "expect_bell",
        "expect_exit",
        "expect_file: absent",
        "expect_changes: {created: [absent]}",
        "expect_call: git",
        "expect_request: GET /absent",
        "check_pid: {pid: '${pid}', is: dead}",
        "wait_for: {input: hidden}",
        "wait_for: {port: '${port.absent}'}",
        "wait_for: {socket: absent}",
        "click: {row: 1, column: 1}",
        "focus: in",
        "run: {command: cat, stdin: {open: true}}",
    ],
)
def test_every_kind_of_wait_ends_at_once(play, check):
    result = play(steps(SERVER, BASH, check, timeout="60s", stubs="{git: {stdout: ok}}"), "failed")
    assert result.failure.location.line == 6
    assert LISTENING in result.failure.message
    assert "within" not in result.failure.message
    assert "mockrun waited" not in result.failure.message


@pytest.mark.parametrize(
    ("starting", "reason", "hint"),
    [
        ("spawn: sleep 600", "the program sleeps for longer than that", 'a longer "timeout"'),
        (python("import os; os.read(os.pipe()[0], 1)"), "the program is stuck", "correct the step or the program"),
        ("run: 'true'", "no program is running any more", ""),
    ],
)
def test_the_failure_says_why_it_did_not_wait(play, starting, reason, hint):
    result = play(steps(starting, "wait_for: {port: '${port.app}'}", timeout="60s"), "failed")
    assert f"mockrun did not wait 60s, because {reason}" in result.failure.message
    if hint:
        assert hint in said(play(steps(starting, "expect_exit", timeout="60s"), "failed"))


@pytest.mark.parametrize(
    ("keys", "starting"),
    [
        ({"isolation": "{watch: light}"}, BASH),
        ({"isolation": "{connect: [1]}"}, BASH),
        ({}, shell("while sleep 0.1; do :; done")),
        ({}, python("import select\nwhile True: select.select([0], [], [], 0.3)")),
        ({}, shell("while :; do :; done")),
    ],
)
def test_in_doubt_it_waits(play, keys, starting):
    result = play(steps(starting, "expect: {text: absent, timeout: 500ms}", **keys), "failed")
    assert "within 500ms" in result.failure.message
    assert "did not wait" not in result.failure.message


def test_without_a_tracer_it_waits(play):
    result = play(steps(BASH, "expect: {text: absent, timeout: 500ms}"), "failed", isolation="checked")
    assert "within 500ms" in result.failure.message


@pytest.mark.needs("curl")
def test_no_hidden_timer_fails_a_right_scenario(project):
    report = project.report(LATE / "timers.yaml", "-j", "4")
    assert {each["name"]: each["failure"] for each in report["scenarios"] if each["status"] != "passed"} == {}
    assert report["exit_code"] == 0


def test_no_outside_cause_fails_a_right_scenario(project):
    with outsider(project.base / "outside") as env:
        report = project.report(LATE / "outsiders.yaml", "-j", "4", env=env)
    assert {each["name"]: each["failure"] for each in report["scenarios"] if each["status"] != "passed"} == {}
    assert report["exit_code"] == 0


def test_a_stranger_may_yet_end(play):
    with subprocess.Popen(["sleep", "1.5"]) as stranger:
        play(steps(BASH, f"check_pid: {{pid: {stranger.pid}, is: dead}}"))


def test_anyone_may_call_a_server_on_a_port_that_is_given_as_a_number(play):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = f"serve: {{port: {port}, routes: {{GET /: ok}}}}"
    result = play(steps(server, BASH, "expect: {text: absent, timeout: 500ms}"), "failed")
    assert "within 500ms" in result.failure.message


def test_a_python_tests_thread_may_act(inside):
    with mockrun.Session() as app:
        app.spawn(shell=AWAITS_A_SIGNAL)
        app.expect("ready")
        threading.Timer(LATER, os.kill, (int(app.variables["pid"]), signal.SIGUSR1)).start()
        assert app.expect("woke") == {}


def test_a_python_tests_process_may_act(inside):
    with mockrun.Session() as app:
        app.spawn("cat")
        with subprocess.Popen(["sh", "-c", f"sleep {LATER}; touch news"], cwd=app.work):
            assert app.expect_file("news") == {}


def test_a_python_test_that_is_alone_fails_at_once(project):
    project.write(
        "test_it.py",
        """
        def test_it(mockrun_session):
            mockrun_session.spawn("cat")
            mockrun_session.expect("absent", timeout="60s")
        """,
    )
    done = subprocess.run(["pytest"], cwd=project.path, env=project.env, capture_output=True, text=True, check=False)
    assert "mockrun did not wait 60s" in done.stdout


def test_review_does_not_sit_out_a_timeout(project):
    path = project.write("a.yaml", steps(shell("echo Welcome home; cat"), "expect: Welcome back", timeout="1h"))
    assert project.mockrun("review", "a.yaml", "--accept").returncode == 0
    assert "Welcome home" in path.read_text().splitlines()[-1]


def test_a_live_session_does_not_either_and_goes_on(project):
    session = project.mockrun("session", "open").stdout.strip()
    try:
        wrong = project.mockrun("session", "step", session, "spawn: cat", "expect: {text: hello, timeout: 60s}")
        assert LISTENING in wrong.stdout
        assert project.mockrun("session", "step", session, "write_line: hello", "expect: hello").returncode == 0
    finally:
        project.mockrun("session", "close", session)
