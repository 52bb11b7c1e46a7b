"""Under the full watch, a crash of any process fails the scenario."""

import pytest

from support import python, said, shell, steps

pytestmark = pytest.mark.linux
CRASH = "sh -c 'kill -SEGV $$'"
THREAD = "import ctypes, threading; threading.Thread(target=ctypes.string_at, args=(0,)).start()"


@pytest.mark.parametrize(
    "lines",
    [
        [shell(f"{CRASH} | cat", "run")],
        [shell(f"{CRASH} || true", "run")],
        [shell(f"x=$({CRASH}); true", "run")],
        [shell(f"{CRASH}; exit 3", "run", exit=3)],
        [shell(f"test -e again && exit; touch again; {CRASH}", "run", retry=True)],
        [python(f"import subprocess, sys; subprocess.run([sys.executable, '-c', '{THREAD}'])", "run")],
        [shell(f"{CRASH}; echo done; read x"), "expect: done"],
        [shell(f"{CRASH}; true"), "expect_exit: 0"],
        [
            shell(
                "mkfifo go; setsid sh -c 'read x < go; kill -SEGV $$' >/dev/null 2>&1 & echo $!",
                "run",
                stdout={"save": "it"},
            ),
            shell("echo > go", "run"),
            "check_pid: {pid: '${it}', is: dead}",
        ],
    ],
)
def test_a_hidden_crash_fails_unless_it_is_allowed(play, lines):
    result = play(steps(*lines), "failed")
    assert said(result).count("crashed with SIGSEGV") == 1 and "allow: {crash: [SEGV]}" in said(result)
    assert result.failure.location.line == 2
    play(steps(*lines, allow="{crash: [SEGV]}"))


def test_allowing_one_signal_allows_no_other(play):
    script = f"for i in $(seq 30); do {CRASH}; done; sh -c 'kill -ABRT $$'; true"
    assert "SIGABRT" in said(play(steps(shell(script, "run"), allow="{crash: [SEGV]}"), "failed"))


def test_it_fails_with_strict_off_and_in_cleanup(play):
    play(steps(shell(f"{CRASH}; true", "run"), strict="false"), "failed")
    play(steps("run: 'true'", cleanup=f'[{{run: {{shell: "{CRASH}; true"}}}}]'), "failed")


@pytest.mark.parametrize(
    "lines",
    [
        [shell(f"{CRASH}; exit $?", "run", exit=139)],
        [shell(f"{CRASH}; true", "run", exit=[0, 139])],
        [shell(f"{CRASH}; s=$?; echo done; read x; exit $s"), "expect: done", "press: enter", "expect_exit: 139"],
        [shell(f"{CRASH}; kill -SEGV $$"), "expect_exit: {signal: SEGV}"],
        [
            shell("sleep 600 & echo pid=$!.; wait; echo done; read x"),
            r"expect: {regex: 'pid=(?P<it>\d+)\.'}",
            "signal: {name: ABRT, pid: '${it}'}",
            "expect: done",
        ],
        [shell("sh -c 'kill -TERM $$'; sh -c 'kill -KILL $$'; true", "run")],
        [shell("sh -c 'trap \"exit 0\" SEGV; kill -SEGV $$'", "run")],
    ],
)
def test_what_a_step_sends_or_expects_is_no_failure(play, lines):
    play(steps(*lines))


def test_another_steps_expectation_excuses_nothing(play):
    play(steps(shell(f"{CRASH}; exit $?", "run", exit=139), shell(f"{CRASH}; true", "run")), "failed")


def test_the_program_itself_may_be_allowed_to_crash(play):
    lines = [shell("echo done; kill -SEGV $$"), "expect: done"]
    play(steps(*lines), "failed")
    play(steps(*lines, allow="{crash: [SEGV]}"))


def test_a_step_that_fails_after_a_crash_names_it(play):
    result = play(steps(shell(f"{CRASH}; exit 1", "run")), "failed")
    assert "status 1" in said(result) and "crashed with SIGSEGV" in result.failure.detail
