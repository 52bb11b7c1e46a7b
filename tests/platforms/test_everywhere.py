"""Each feature once, passing and failing, with programs that every system has.

The features' own tests mostly need sh, and so never run on Windows.
"""

import json
import subprocess
import sys

import pytest

import mockrun
from support import is_running, python, said, steps, wait_until

CHECKED = ("--isolation", "checked")
ASK = python("print('Hello', input('Name? ').upper()); input()")
MENU = python("print('plum'); input(); print('pear'); input()")
WRITES = python(
    "import os; os.remove('old'); open('kept', 'w').write('y'); os.makedirs('d/e'); open('d/e/f', 'w')", "run"
)
SAVES = python("""
    import time
    try:
        print("up")
        time.sleep(600)
    except KeyboardInterrupt:
        open("state", "w").write("saved")
""")
# Windows starts a crash reporter for some real faults, so there the program gives only their status.
CRASH = "import os, sys; os._exit(0xC0000005 - 2**32) if sys.platform == 'win32' else os.abort()"


def test_input_waits_for_a_program_that_is_busy_starting(play):
    program = """
        import sys, time
        while time.process_time() < 0.3:
            pass
        if sys.platform == "win32":
            import ctypes, msvcrt
            ctypes.windll.kernel32.FlushConsoleInputBuffer(ctypes.c_void_p(msvcrt.get_osfhandle(0)))
        else:
            import termios
            termios.tcflush(0, termios.TCIFLUSH)
        print("got", len(input("? ")))
    """
    play(steps(python(program), "expect: '?'", "write_line: sesame", "expect: got 6"))


def test_what_held_before_the_input_is_no_answer(play):
    program = python("open('f', 'w').write('OK'); input('? '); open('f', 'w').write('WRONG'); input()")
    check = "expect_file: {path: f, text: OK, timeout: 3s}"
    assert play(steps(program, "expect: '?'", check, "press: enter", check), "failed").failure.line == 6


@pytest.mark.parametrize(
    ("kind", "lines"),
    [
        ("exit", ["spawn: mock exit 3", "expect_not: {text: x, for: 60s}"]),
        ("unwatched", [python("print('Error'); print('Done')"), "expect: Done", "expect_not: Error"]),
        ("terminal", ["spawn: mock echo", "run: mock exit 0", "expect_not: Error"]),
        ("missing", ["expect_file: {path: log, text: Error, absent: true}"]),
    ],
)
def test_a_weak_pass_fails_and_is_a_doubt_only_on_request(play, kind, lines):
    play(steps(*lines), "failed")
    assert [doubt.kind for doubt in play(steps(*lines, strict="false")).doubts] == [kind]


def test_output_that_a_screen_check_has_seen_is_no_answer(play):
    play(steps(MENU, "expect_screen: plum", "press: enter", "expect: {text: plum, timeout: 1s}"), "failed")


@pytest.mark.parametrize(
    "lines",
    [
        [python(CRASH, "run", exit="nonzero")],
        [python(CRASH), "expect_exit: any"],
        [python(CRASH), "expect_not: {text: x, for: 60s}"],
    ],
    ids=["run", "expect_exit", "unchecked"],
)
def test_a_crash_is_no_ordinary_exit(play, lines):
    assert ("3221225477" if sys.platform == "win32" else "SIGABRT") in said(play(steps(*lines), "failed"))


def test_never_sees_output_and_a_visible_password_but_no_other_echo(play):
    assert "forbids" in said(play(steps(ASK, "expect: Name?", "write_line: x", "expect: X", never="[Hello]"), "failed"))
    play(steps(ASK, "expect: Name?", "write_line: no error", "expect: NO ERROR", never="[error]"))
    play(steps(ASK, "expect: Name?", "write_line: sesame", "expect: SESAME", never="[sesame]"), "failed")


def test_a_programs_own_line_ends_pass_the_checks_without_a_doubt(play):
    checks = [{"equals": "a\n7\n"}, {"lines": 2}, {"line": -1, "number": 7}, {"regex": "^a$"}, {"snapshot": "out"}]
    scenario = steps(python("print('a'); print(7)", "run", stdout=checks), strict="true")
    play(scenario, update=True)
    play(scenario)
    play(scenario.replace("print(7)", "print(8)"), "failed")


@pytest.mark.parametrize(("stdin", "read"), [({"none": True}, "b''"), ({"hex": "0a 1a 00"}, r"b'\n\x1a\x00'")])
def test_standard_input_arrives_as_it_is(play, stdin, read):
    play(steps(python("import sys; print(sys.stdin.buffer.read())", "run", stdin=stdin, stdout=read)))


def test_folders_and_changes_are_named_with_slashes(play):
    files = "{old: x, kept: {text: x, modified: 2024-01-31}}"
    listed = "expect_changes: {created: d/e/f, modified: kept, deleted: old}"
    play(steps(WRITES, listed, "expect_folder: {path: d, only: e/f, count: 1}", files=files))
    assert "d/e/f" in said(play(steps(WRITES, listed.replace("created: d/e/f, ", ""), files=files), "failed"))


def test_unset_leaves_a_variable_out(play):
    play(steps(python("import os; print(os.environ.get('a'))", "run", unset="a", stdout="None"), env="{a: 1}"))


def test_what_scrolled_off_is_in_the_scrollback(play):
    lines = [python("print('Usage', *range(40), sep='\\n')"), "expect_exit"]
    play(steps(*lines, "expect_screen: {text: Usage, scrollback: true}"))
    assert "scrolled off" in said(play(steps(*lines, "expect_screen: Usage"), "failed"))


def test_the_bell_is_heard(play):
    play(steps(python("print('\\a')"), "expect_bell"))
    play(steps(python("print('a')"), "expect_bell"), "failed")


def test_the_key_ctrl_c_interrupts_a_program(play):
    play(steps(SAVES, "expect: up", "press: ctrl+c", "expect_file: {path: state, text: saved}"))


def test_stop_lets_a_program_save(play):
    lines = (SAVES, "expect: up", "stop: {grace: 30s}", "expect_file: {path: state, text: saved}")
    assert not play(steps(*lines, strict="true")).notes


def test_stop_kills_a_program_that_stays(play):
    program = python("import signal, time; signal.signal(2, signal.SIG_IGN); print('up'); time.sleep(600)")
    result = play(steps(program, "expect: up", "stop: {grace: 200ms}", "expect_exit: {signal: KILL}"))
    assert "so it was killed" in result.notes[0]


def test_a_programs_own_server_is_awaited_on_a_free_port(play):
    server = python("import socket; s = socket.create_server(('127.0.0.1', ${port.a})); input()")
    play(steps(server, "wait_for: {port: '${port.a}'}", strict="true"))
    play(steps(server, "wait_for: {port: '${port.b}', timeout: 200ms}"), "failed")


def test_a_program_calls_a_stub_whose_script_gets_the_arguments(play):
    script = "echo edited> %1" if sys.platform == "win32" else 'echo edited > "$1"'
    program = python("import subprocess; subprocess.run('edit \"my note\"', shell=True, check=True)", "run")
    checks = ("expect_call: {stub: edit, args: {equals: my note}}", "expect_file: {path: my note, text: edited}")
    play(steps(program, *checks, stubs=json.dumps({"edit": {"shell": script}})))


def test_a_setup_shares_its_commands_and_values(project):
    command = {"path": "bin/app", "text": "#!/bin/sh\necho built\n", "executable": True}
    if sys.platform == "win32":
        command = {"path": "bin/app.cmd", "text": "@echo built\r\n"}
    saves = {"command": "mock echo", "stdin": "3", "stdout": {"save": "status"}}
    project.write("mockrun.yaml", json.dumps({"setup": {"steps": [{"write_file": command}, {"run": saves}]}}))
    lines = ("run: {command: app, stdout: built}", "run: {command: 'mock exit ${status}', exit: 3}")
    project.passes(steps(*lines, "expect_folder: {path: '${shared}', has: 'bin/app*'}"), *CHECKED)
    assert project.run(steps("write_file: ${shared}/new"), *CHECKED)["status"] == "unsafe"


def test_scenarios_with_one_lock_take_turns(project):
    alone = python(
        "import os, time; os.mkdir(r'${project}/in/use'); time.sleep(0.5); os.rmdir(r'${project}/in/use')", "run"
    )
    top = {"lock": project.base.name, "isolation": "{write: ['${project}/in']}", "matrix": "{n: [1, 2]}"}
    project.write("a.yaml", steps(alone, **top))
    assert project.report("a.yaml", "-j", "2", *CHECKED)["summary"]["passed"] == 2


def test_falsify_finds_the_input_that_no_step_checks(project):
    project.write("a.yaml", steps("spawn: mock echo", "write: one", "write: two", "expect: two"))
    (entry,) = project.report("falsify", "a.yaml")["scenarios"]
    assert [(fault["kind"], fault["line"]) for fault in entry["faults"] if not fault["noticed"]] == [("input", 3)]


def test_watch_runs_again_for_a_change(project):
    project.write("a.yaml", steps("run: mock exit 1"))
    log = project.path / "log.txt"
    with log.open("w") as file, project.start("a.yaml", "--watch", stdout=file, stderr=subprocess.STDOUT) as process:
        try:
            wait_until(lambda: b"Watching" in log.read_bytes(), "the first run")
            project.write("a.yaml", steps("run: mock exit 0"))
            wait_until(lambda: log.read_bytes().count(b"Watching") == 2, "the second run")
        finally:
            process.terminate()
    first, second, _ = log.read_bytes().split(b"Watching")
    assert b"1 failed" in first and b"Changed: a.yaml" in second and b"1 passed" in second


def test_a_dialogue_over_pipes_ends_when_the_input_is_closed(play):
    program = python("import sys\nfor name in sys.stdin: print('Hello', name, flush=True)\nprint('Bye')", pipes=True)
    lines = (program, "write_line: Ada", "expect: Hello Ada")
    play(steps(*lines, "close_input", "expect: Bye", "expect_exit: 0"))
    play(steps(*lines, "expect: {text: Bye, timeout: 200ms}"), "failed")


def test_a_python_session_captures_raises_and_leaves_nothing(inside):
    with mockrun.Session(settings=mockrun.Settings(isolation="checked")) as app:
        assert app.run("mock echo", stdin="text").stdout == "text"
        app.spawn([sys.executable, "-c", "print('Hello', input('Name? ').upper()); input()"])
        app.expect("Name?")
        app.write_line("Ada")
        assert app.expect(regex=r"Hello (?P<name>\w+)") == {"name": "ADA"}
        with pytest.raises(mockrun.StepFailed, match="Goodbye"):
            app.expect("Goodbye", timeout=0.2)
        pid = int(app.variables["pid"])
    assert not is_running(pid) and not app.root.exists()


def test_review_takes_over_a_new_wording(project):
    program = python("print('Welcome to our store'); input()")
    path = project.write("a.yaml", steps(program, "expect: Welcome to the shop"))
    done = project.mockrun("review", "a.yaml", "--accept", *CHECKED)
    assert done.returncode == 0, done.stdout
    assert path.read_bytes() == steps(program, "expect: Welcome to our store").encode()
