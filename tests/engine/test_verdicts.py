"""Crashes, `never` and doubts: each where it must be raised, and where it must not."""

import subprocess
from pathlib import Path

import pytest

from support import python, said, shell, steps, words_of

pytestmark = pytest.mark.linux

BASH = "spawn: {command: bash --norc, env: {PS1: 'P> '}}"
SOON = "timeout: 300ms"
IN_PIECES = r"printf 'ror\r\033[3Cxx\rEr\033[1;3Hror\n'"
NO_ERROR = ["expect_screen: {not: Error}", "expect_not: Error"]
MENU = shell("echo plum; read x; echo pear; read x")
ASK = shell('printf "Password: "; read p; echo accepted; read x')
ASK_HIDDEN = shell('stty -echo; printf "Password: "; read p; echo accepted; read x')

# The kind, the number of the step that is blamed, and the steps.
DOUBTFUL = {
    "a status": ("exit", 1, [shell("echo up; sleep 0.02; exit 3"), "expect: up"]),
    "a signal from elsewhere": ("exit", 1, ["spawn: sleep 60", shell("kill ${pid}", "run")]),
    "a terminal that was replaced": ("exit", 1, [shell("exit 3"), "wait_for: {settled: true}", BASH, "write: a"]),
    "a status long after Ctrl-C": ("exit", 1, [BASH, "press: ctrl+c", "write_line: exit 3"]),
    "a crash below a script": ("exit", 1, ["run: {command: [sh, -c, 'exit 139', wrapper], exit: nonzero}"]),
    "taken up by a pattern": (
        "unwatched",
        3,
        [shell("echo status: Error"), r"expect: {regex: 'status: \w+'}", "expect_not: Error"],
    ),
    "gone past": ("unwatched", 3, [shell("echo Error; echo Done"), "expect: Done", "expect_not: Error"]),
    "more often than asked for": (
        "unwatched",
        4,
        [shell("echo Error; echo Error; echo Done"), "expect: Error", "expect: Done", "expect_not: Error"],
    ),
    "ruled out on the screen too": (
        "unwatched",
        4,
        [
            shell("echo Error; clear; echo Done; read x"),
            "expect: Done",
            "expect_screen: {not: Error}",
            "expect_not: Error",
        ],
    ),
    "later": (
        "unwatched",
        2,
        [shell("until [ -e go ]; do :; done; echo Error"), "expect_not: Error", "write_file: go"],
    ),
    "drawn in pieces": ("unwatched", 3, [shell(f"{IN_PIECES}; echo Done"), "expect: Done", "expect_not: Error"]),
    "one of several": ("unwatched", 3, [shell("echo b; echo c"), "expect: c", "expect_not: {any: [a, b]}"]),
    "a visible password": ("unwatched", 4, [ASK, "write_line: sesame", "expect: accepted", "expect_not: sesame"]),
    "after a run": ("terminal", 3, ["spawn: cat", "run: echo Error", "expect_not: Error"]),
    "after a run and a file": ("terminal", 4, ["spawn: cat", "run: touch a", "expect_file: a", "expect_not: Error"]),
}

# The last step asks for a text that is no answer to the last input.
NO_ANSWER = {
    "bash's drawing": [BASH, "write_line: false && echo DONE", "expect: DONE"],
    "with its newline": [BASH, "write_line: ': DONE'", r'expect: "DONE\n"'],
    "typed in two steps": [BASH, "write: ': DONE'", "press: enter", "expect: DONE"],
    "after a line that held the prompt": [BASH, "write_line: ': P>'", "write_line: ': DONE'", "expect: DONE"],
    "an old menu": [MENU, "expect_screen: plum", "press: enter", "expect: plum"],
}

RIGHT = {
    "a status that is expected": [shell("exit 3"), "expect_exit: 3"],
    "a crash that is expected": [shell("kill -SEGV $$"), "wait_for: {settled: true}", "expect_exit: {signal: SEGV}"],
    "a crash that is sent": ["spawn: sleep 60", "signal: ABRT"],
    "a crash that is sent below a shell": [
        shell("sleep 60 & echo $!.; wait $!"),
        r"expect: {regex: '(?P<child>\d+)\.'}",
        "signal: {name: SEGV, pid: '${child}'}",
    ],
    "killed": ["spawn: sleep 60", "kill"],
    "hung up": ["spawn: cat", "hang_up"],
    "signalled": [shell("trap 'exit 1' TERM; echo up; read x"), "expect: up", "signal: TERM"],
    "Ctrl-C as a key": [shell("stty raw; head -c 1; exit 1"), "press: ctrl+c"],
    "still running": ["spawn: sleep 60", "check_pid: ${pid}"],
    "bash answers": [BASH, "write_line: echo DONE", "expect: DONE"],
    "bash answers late": [BASH, "write_line: sleep 0.03; echo DONE", "expect: DONE", "write_line: exit"],
    "the prompt": [BASH, "expect: 'P> '", "write_line: ': P'", "expect: 'P> '"],
    "a copy with no prompt": ["spawn: mock echo", "write: a", "expect: a", "write_line: b", "expect: b"],
    "many copies": ["spawn: mock echo", *[f"{step}: {word}" for word in "abcd" for step in ("write_line", "expect")]],
    "asked for by a pattern": [shell("echo Error 7"), r"expect: {regex: '[Ee]rror \d'}", "expect_not: Error"],
    "a copy in line mode": [shell('printf "? "; cat'), "write_line: hello", "expect: hello"],
    "a menu that is drawn again": [
        shell("echo plum; read x; sleep 0.03; echo plum; read x"),
        *["expect_screen: plum", "press: enter", "expect: plum"],
    ],
    "no input since the screen check": [MENU, "expect_screen: plum", "expect: plum"],
    "no screen check": [MENU, "press: enter", "expect: plum"],
    "asked for": [shell("echo Error: no; echo Done"), "expect: 'Error: no'", "expect: Done", "expect_not: Error"],
    "asked for on the screen": [
        shell("echo Error; echo Done; read x"),
        *["expect_screen: Error", "expect: Done", "expect_not: Error"],
    ],
    "still on the screen from before": [MENU, "press: enter", "expect: pear", "expect_not: plum"],
    "after the next input": [MENU, "expect_not: pear", "press: enter", "expect: pear"],
    "with for": [shell("echo Error; echo Done"), "expect: Done", "expect_not: {text: Error, for: 10ms}"],
    "a word of a command": [BASH, "write_line: ': Error; echo $((6*7))'", "expect: '42'", "expect_not: Error"],
    "a word of a line": [ASK, "write_line: no Error", "expect: accepted", "expect_not: Error"],
    "a hidden password": [ASK_HIDDEN, "write_line: sesame", "expect: accepted", "expect_not: sesame"],
    "a named terminal": ["spawn: {command: cat, terminal: a}", "run: echo E", "expect_not: {text: E, terminal: a}"],
    "the terminal is in use again": ["spawn: cat", "run: echo Error", "write_line: a", "expect_not: Error"],
}


@pytest.mark.parametrize("name", DOUBTFUL)
def test_a_weak_pass_fails_and_is_a_doubt_only_on_request(play, name):
    kind, number, lines = DOUBTFUL[name]
    assert play(steps(*lines), "failed").failure.line == number + 1
    (doubt,) = play(steps(*lines, strict="false")).doubts
    assert (doubt.kind, doubt.line) == (kind, number + 2)
    assert doubt.hint


def test_the_option_and_the_scenario_win_over_a_project_that_is_not_strict(play, project):
    project.write("mockrun.yaml", "strict: false")
    weak = [shell("echo up; exit 3"), "expect: up"]
    play(steps(*weak))
    play(steps(*weak), "failed", strict=True)
    play(steps(*weak, strict="true"), "failed")


@pytest.mark.parametrize("name", NO_ANSWER)
def test_what_is_no_answer_never_matches(play, name):
    *start, last = NO_ANSWER[name]
    last = last.replace("expect: ", "expect: {text: ") + f", {SOON}}}"
    assert play(steps(*start, last, strict="false"), "failed").failure.line == len(start) + 3


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_scenario_passes(play, name):
    play(steps(*RIGHT[name]))


def test_a_drawing_is_echo(play):
    start = [BASH, "write_line: echo pid=$$"]
    play(steps(*start, "expect_not: echo", "expect: {regex: 'pid=(?P<p>.+)'}", "run: test ${p} = ${pid}"))


def test_an_exit_that_cleanup_looks_at_is_no_doubt(play):
    assert play(steps(shell("exit 3"), cleanup="[expect_exit: 3]")).doubts == ()


def test_a_missing_program_is_no_known_failure(play):
    for start in ("spawn: no-such-program", shell("no-such-program"), "run: no-such-program"):
        scenario = steps(start, "spawn: 'true'" if start.startswith("run") else "expect: x", known_failure="later")
        assert "only because" in said(play(scenario, "failed"))
        assert [doubt.kind for doubt in play(f"strict: false\n{scenario}", "known_failure").doubts] == ["excused"]
    assert play(steps("run: 'false'", known_failure="later"), "known_failure").doubts == ()


@pytest.mark.parametrize("signal", ["SEGV", "ABRT", "BUS", "FPE", "ILL", "TRAP", "SYS"])
def test_a_crash_after_the_last_step_fails(play, signal):
    assert f"SIG{signal}" in said(play(steps(shell(f"echo up; sleep 0.02; kill -{signal} $$"), "expect: up"), "failed"))


def late_keeper(project, news, delay):
    """An environment in which keepers hold back one kind of message, as on an overloaded machine."""
    source = f"""
        import time
        from mockrun.processes import channel, messages

        send = channel.Channel.send

        def send_late(self, message, *descriptors):
            time.sleep({delay} * isinstance(message, messages.{news}))
            send(self, message, *descriptors)

        channel.Channel.send = send_late
    """
    return {"PYTHONPATH": str(project.write("site/sitecustomize.py", source).parent)}


@pytest.mark.parametrize("has_proc", [True, False])
def test_a_crash_fails_though_its_keeper_is_late_to_tell(project, has_proc):
    env = late_keeper(project, "Exited", 0.4)
    if not has_proc:
        with open(project.path / "site/sitecustomize.py", "a") as site:
            site.write("from mockrun.processes import proc_monitor\nproc_monitor.is_available = lambda: False\n")
    entry = project.run(steps(shell("echo up; kill -SEGV $$"), "expect: up"), env=env)
    assert entry["status"] == "failed"
    assert "SIGSEGV" in entry["failure"]["message"]


def test_a_crash_fails_wherever_it_happens(play):
    below_a_shell = [shell("echo up; sh -c 'kill -SEGV $$'; exit $?"), "expect: up"]
    in_a_handler = [shell("trap 'kill -SEGV $$' INT; read x"), "press: ctrl+c"]
    for lines in (below_a_shell, in_a_handler):
        assert "SIGSEGV" in said(play(steps(*lines), "failed"))
    assert "SIGSEGV" in said(play(steps(shell("read x; kill -SEGV $$"), cleanup="[press: enter]"), "failed"))
    elsewhere = play(steps(shell("echo first; kill -SEGV $$"), "spawn: echo second", "expect_exit"), "failed")
    assert (elsewhere.failure.line, elsewhere.failure.screen.strip()) == (2, "first")


FORBIDDEN = {
    "consumed": [shell("echo Error; echo Done"), "expect: Done"],
    "after the last step": [shell("echo Done; sleep 0.02; echo Error; read x"), "expect: Done"],
    "while a step waits": [shell("echo Error; read x"), "expect: {text: Done, timeout: 10 minutes}"],
    "before an exit": [shell("echo Error; exit 1"), "expect: Done"],
    "in another terminal": [shell("echo Error; read x"), "spawn: echo Done", "expect: Done"],
    "on stdout": ["run: echo Error"],
    "on stderr": [shell("echo Error >&2; exit 1", "run")],
    "from a daemon": [
        shell("mkfifo go; (read x < go; echo Error >&2; sleep 60) &", "run"),
        shell("echo > go", "run"),
    ],
    "in colours": [shell(r"printf 'Er\033[31mror'", "run")],
    "split across writes": [shell("printf Er; read x; printf ror; clear; read x"), r'write: "\x04"'],
    "in a flood": [shell("seq 900000; echo Error; seq 900000; echo Done"), "expect: {text: Done, timeout: 60s}"],
    "on the screen only": [shell(f"{IN_PIECES}; echo Done; read x; clear"), "expect: Done", "press: enter"],
    "typed whole": [ASK, "write_line: Error", "expect: accepted"],
    "typed whole with no Enter": [ASK, "write: Error"],
    "drawn whole": [shell("bash -c 'read -e -p Password: p; echo accepted'"), "write_line: Error", "expect: accepted"],
    "the answer to a command": [BASH, "write_line: echo Error"],
}

ALLOWED = {
    "a word of a line": [ASK, "write_line: grep Error log", "expect: accepted"],
    "a word of a command": [BASH, "write_line: ': Error'", "write_line: exit", "expect_exit"],
    "a word of a long command": [BASH, f"write_line: ': {'x' * 72} Error Error'", "write_line: exit", "expect_exit"],
    "typed in parts": [BASH, "write: Error", "write: =1", "press: enter"],
    "typed ahead": [BASH, "write_line: sleep 0.6", "write_line: ': Error; exit'", "expect_exit"],
    "several lines at once": [BASH, r'write: ": a\n: Error\nexit\n"', "expect_exit"],
    "pasted": [BASH, r'paste: ": a\n: Error"', "press: enter", "write_line: exit", "expect_exit"],
    "hidden": [ASK_HIDDEN, "write_line: Error", "expect: accepted"],
    "in another case": ["run: echo error"],
}


@pytest.mark.parametrize("name", FORBIDDEN)
def test_never_fails(play, name):
    assert '"Error", which "never" forbids' in said(play(steps(*FORBIDDEN[name], never="[Error]"), "failed"))


@pytest.mark.parametrize("name", ALLOWED)
def test_never_lets_pass(play, name):
    play(steps(*ALLOWED[name], never="[Error, {like: '*Error*'}]"))


@pytest.mark.parametrize(
    "entry", [r"{regex: 'E\d+'}", "{like: 'E*2'}", "{text: e12, ignore_case: true}", "{any: [x, E1]}", "{hex: '45 31'}"]
)
def test_never_takes_every_check_on_a_stream(play, entry):
    play(steps(shell("printf E12; read x"), never=f"[{entry}]"), "failed")
    play(steps(shell("printf F12; read x"), never=f"[{entry}]"))


def test_a_scenario_lifts_one_entry_of_the_projects_never(play, project):
    project.write("mockrun.yaml", r"never: [Panic, Oops, {regex: 'E\d'}]")
    assert "allow: {never: [Panic]}" in said(play(steps("run: echo Panic"), "failed"))
    play(steps("run: echo Panic", allow="{never: [Panic]}"))
    assert "Oops" in said(play(steps("run: echo Panic Oops", allow="{never: Panic}"), "failed"))
    for entry in (r"{regex: 'E\d'}", r"'E\d'"):
        play(steps("run: echo E1", allow=f"{{never: [{entry}]}}"))
    assert "allow" not in said(play(steps("run: echo Panic", allow="{never: Panic}", never="[Panic]"), "failed"))


@pytest.mark.parametrize(
    ("allow", "words"), [("{never: [Pnaic]}", "[Panic]"), ("{crash: [SEGF]}", '"SEGV"'), ("{crash: [TERM]}", "crash")]
)
def test_an_allowance_that_names_nothing_is_invalid(project, allow, words):
    project.write("mockrun.yaml", "never: [Panic]")
    entry = project.run(steps("run: 'true'", allow=allow))
    assert entry["status"] == "invalid"
    assert words in words_of(entry)


def test_never_waits_for_the_end_of_a_line(play):
    play(steps(shell("printf Error; read x; echo s: 0"), "expect: Error", r'write: "\x04"', never="[{regex: ^Error$}]"))


def test_never_names_no_secret_and_lets_cleanup_run(play):
    top = {"vars": "{key: sesame}", "secrets": "[key]", "never": "['${key}']", "cleanup": "[run: 'true']"}
    result = play(steps(shell("echo sesame; read x"), "expect: x", **top), "failed")
    assert "sesame" not in said(result) + result.failure.screen
    assert result.steps[-1].status == "passed"


def test_a_timeout_on_expect_not_is_how_long_it_watches(play):
    late = shell("sleep 0.5; echo Error")
    play(steps(late, "expect_not: {text: Error, timeout: 60s}"), "failed")
    play(steps(shell("sleep 60; echo Error"), "expect_not: {text: Error, timeout: 10 minutes, for: 10ms}"))


def test_waiting_until_programs_have_settled(play):
    writer = shell("sleep 0.03; touch done; read x")
    play(steps(writer, "wait_for: {settled: true}", "run: test -e done"))


def test_a_check_waits_for_the_server_that_its_program_waits_for(play):
    server = shell("mkfifo ask answer; echo up; read x < ask; sleep 0.03; echo > answer", terminal="server")
    client = shell("stty -echo; echo OK; read x; echo > ask; read x < answer; clear; echo FAULT; read x")
    start = [server, "expect: up", client, "expect_screen: OK", "press: enter"]
    play(steps(*start, f"expect_screen: {{text: OK, {SOON}}}"), "failed")


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ([shell("read x")], "waiting for input"),
        ([shell("kill -STOP $$")], "stopped by a signal"),
        ([shell("echo Welcom; sleep 60")], "something close"),
        ([shell(r"printf '\033[1;4Hcome\rWel'; sleep 60")], "drawn in pieces"),
        (["spawn: cat", "press: ctrl+z"], "needs a shell above it"),
        (["spawn: sleep 60"], "longer"),
        ([shell("while :; do :; done")], "longer"),
    ],
)
def test_only_a_busy_or_resting_program_is_given_more_time(play, lines, words):
    check = "{regex: Welcome}" if "pieces" in words else "{text: Welcome}"
    hint = play(steps(*lines, "wait_for: {settled: true}", f"expect: {check}", timeout="100ms"), "failed").failure.hint
    assert words in hint
    assert ("longer" in hint) == (words == "longer")


def test_a_hint_says_why_typed_text_did_not_arrive(play):
    for check in ("expect: '42'", "expect_screen: '42'", "expect_exit"):
        for start in (BASH, "spawn: cat"):
            lines = [start, "write: echo $((6*7))", "wait_for: {settled: true}", check]
            assert "write_line" in play(steps(*lines, timeout="100ms"), "failed").failure.hint
    late = python("import os, tty; open('go').read(); tty.setraw(0); print('ready'); os.read(0, 1)")
    lines = ["run: mkfifo go", late, "press: a", shell("echo > go", "run"), "expect: ready"]
    failure = play(steps(*lines, "wait_for: {settled: true}", f"expect_exit: {{{SOON}}}"), "failed").failure
    assert "not reading yet when line 4 typed" in failure.hint


@pytest.mark.parametrize(
    ("script", "words"), [("exit 2", "ended badly"), ("read x", "waiting for input"), ("true", "Start the server")]
)
def test_a_server_that_cannot_come_is_not_given_more_time(play, script, words):
    lines = [shell(script), "wait_for: {settled: true}", f"wait_for: {{port: '${{port.a}}', {SOON}}}"]
    hint = play(steps(*lines), "failed").failure.hint
    assert words in hint
    assert "longer" not in hint


def test_ctrl_z_under_a_shell_needs_no_word(play):
    assert play(steps(BASH, "write_line: sleep 60", "press: ctrl+z", "expect: Stopped")).notes == ()


@pytest.mark.parametrize(("count", "gap"), [(200, "(181 lines left out)"), (20000, "bytes left out)")])
def test_a_long_error_shows_its_start_and_its_end(play, count, gap):
    detail = play(steps(shell(f"(echo cause; seq {count}) >&2; exit 1", "run")), "failed").failure.detail
    assert detail.startswith("[stderr]\ncause\n")
    assert gap in detail
    assert detail.endswith(f"\n{count}")


def test_the_start_of_an_error_that_scrolled_off_is_shown(play):
    assert "cause" in play(steps(shell("echo cause; seq 99; exit 1"), "expect_exit"), "failed").failure.detail


def test_a_failure_shows_the_run_before_it_and_a_program_that_ended_badly(play):
    server = [shell("echo port in use; exit 2"), "wait_for: {settled: true}", "spawn: cat"]
    failure = play(steps(*server, "run: echo wrote b", f"expect_file: {{path: a, {SOON}}}"), "failed").failure
    assert "wrote b" in failure.detail
    assert "line 2, exited with status 2. It printed:\nport in use" in failure.detail


def test_artifacts_keep_every_stream_whole(play, project):
    flood = python("print('FIRST sesame'); print('x' * 9_000_000); print('LAST')")
    lines = [shell("echo out; echo err >&2", "run"), flood, "expect_exit", "spawn: cat", "run: 'false'"]
    scenario = steps(*lines, vars="{key: sesame}", secrets="[key]", timeout="60s")
    result = play(scenario, "failed", artifacts=str(project.path / "kept"))
    kept = {Path(path).name: Path(path).read_bytes() for path in result.artifacts}
    assert (kept["run-1-line-5.stdout"], kept["run-1-line-5.stderr"]) == (b"out\n", b"err\n")
    # Without the flood, whose diff would bury the rest of a report.
    assert kept["terminal-2.raw"].replace(b"x", b"") == b"FIRST ******\r\n\r\nLAST\r\n"
    assert kept["terminal-2.raw"].count(b"x") == 9_000_000


@pytest.mark.parametrize("delay", [0, 0.5])
def test_the_names_of_artifacts_do_not_depend_on_the_keepers_speed(project, delay):
    ended = ["spawn: echo ended", "expect_exit"]
    running = [shell("echo running; exec cat"), "expect: running"]
    last = ["spawn: echo last", "expect_exit"]
    lines = ["run: 'true'", *ended, *running, *last, shell("echo out; exit 1", "run")]
    project.run(steps(*lines), "--artifacts", "out", env=late_keeper(project, "Emptied", delay))
    kept = {path.name: path.read_bytes() for path in (project.path / "out/001-case").iterdir()}
    for number, text in enumerate([b"running", b"last", b"ended"], 1):
        assert kept[f"terminal-{number}.raw"] == text + b"\r\n"
        assert text in kept[f"terminal-{number}.svg"]
    assert kept["run-2-line-9.stdout"] == b"out\n"


def test_collect_hides_a_secret_in_a_name_and_takes_a_deep_tree(play, project):
    deep = "import os\nfor _ in range(1100): os.mkdir('d'); os.chdir('d')\nopen('f', 'w')"
    top = {"vars": "{key: sesame}", "secrets": "[key]", "collect": "[d, '*.log']", "timeout": "60s"}
    result = play(steps("run: touch sesame.log", python(deep, "run"), **top), artifacts=str(project.base / "kept"))
    assert [Path(path).name for path in result.artifacts if Path(path).exists()] == ["f", "secret.log"]
    subprocess.run(["rm", "-r", project.base / "kept"], check=True)  # too deep for shutil
