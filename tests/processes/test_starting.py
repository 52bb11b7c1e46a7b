"""What a program finds when it starts is the same, whether a thread or a fork has started it."""

import pytest

from support import python, shell, steps

pytestmark = pytest.mark.linux
LEVELS = pytest.mark.parametrize("level", ["enforced", "checked"])


@LEVELS
@pytest.mark.parametrize("step", ["spawn", "run"])
def test_it_leads_a_session_and_has_only_its_three_streams(play, level, step):
    program = """
        import os
        opened = [fd for fd in range(256) if os.path.exists(f"/proc/self/fd/{fd}")]
        assert (opened, os.getsid(0)) == ([0, 1, 2], os.getpid())
    """
    play(steps(python(program, step), *["expect_exit: 0"] * (step == "spawn")), isolation=level)


@LEVELS
def test_its_terminal_is_its_own_and_has_the_size(play, level):
    program = shell("stty size </dev/tty; stty -a | grep -o ' -*iutf8'")
    play(steps(program, "expect: 7 33", 'expect: " iutf8"', size="33x7"), isolation=level)


@LEVELS
def test_one_that_asks_to_die_with_its_parent_lives_until_it_is_killed(play, level):
    program = """
        import ctypes, signal
        ctypes.CDLL(None).prctl(1, signal.SIGTERM)
        print("got", input(), flush=True)
        input()
    """
    then = ["write_line: a", "expect: got a", "kill", "expect_exit: {signal: KILL}"]
    play(steps(python(program), *then), isolation=level)


def test_no_thread_of_its_keeper_shows_the_callers_environment(project):
    look = "cat /proc/$PPID/task/*/environ; ls /proc/$PPID/task | wc -l"
    scenario = steps(
        shell(f"read go; {look}"), "write_line: go", "expect_exit: 0", "expect_screen: '2'", never="[hunter]"
    )
    project.passes(scenario, env={"A_TOKEN": "hunter"})
