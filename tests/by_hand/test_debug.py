"""--debug, with a person at a real terminal."""

import pytest

from support import shell, steps

pytestmark = pytest.mark.posix
FAILS = "expect: {text: never, timeout: 1ms}"
LEAVE = "\x1d" * 3


def test_without_a_terminal_it_is_refused(project):
    project.write("a.yaml", steps("run: mock exit"))
    done = project.mockrun("a.yaml", "--debug")
    assert done.returncode == 2 and "--debug needs a terminal" in done.stderr


def test_the_person_goes_on_where_the_scenario_failed(project, terminal):
    failing = steps(
        shell("while sleep 0.05; do echo OTHER; done", terminal="other"),
        "spawn: {command: sh, env: {PS1: 'app> '}}",
        "write_line: kept=41",
        FAILS,
    )
    project.write("a.yaml", failing + "---\n" + steps("run: mock exit", name="Next"))
    hand = terminal("mockrun", "a.yaml", "--debug", size=(100, 60))
    hand.see("live terminal").prompt("app> kept=41\napp>")
    assert "a.yaml:5" in hand.screen
    hand.send("echo $((kept + 1))\r").see("\n42\n")
    hand.resize(90, 50).send("until stty size | grep '50 90'; do sleep 0.05; done\r").see("\n50 90\n")
    hand.send("exit 7\r")
    assert hand.status() == 1
    assert "1 passed, 1 failed in" in hand.screen and b"OTHER\r\n" not in hand.raw and "doubt" not in hand.screen


def test_with_no_live_program_there_is_a_shell_in_the_root(project, terminal):
    scenario = steps("write_file: {path: clue, text: found}", "run: mock exit 3", cleanup="[expect_file: clue]")
    project.write("a.yaml", scenario)
    hand = terminal("mockrun", "a.yaml", "--debug", "--json", "r.json", size=(100, 60))
    hand.see("a shell").send('echo "<$(cat clue)>"\r').see("<found>").send("exit\r")
    assert hand.status() == 1 and "failed too" not in hand.screen


@pytest.mark.linux
def test_isolation_holds_while_the_person_looks_around(project, terminal):
    project.write("a.yaml", steps("run: mock exit 3"))
    hand = terminal("mockrun", "a.yaml", "--debug", size=(100, 60))
    hand.see("a shell").send(f"mkdir {project.home}/x\r").see("denied")
    hand.send("echo $((6 * 7))\r").see("\n42\n").send("exit\r")
    assert hand.status() == 3


@pytest.mark.needs("less")
def test_a_full_screen_program_is_drawn_again_and_the_terminal_put_back(project, terminal):
    project.write("a.yaml", steps(shell("seq 100 | less"), "expect_screen: '23'", FAILS))
    hand = terminal("mockrun", "a.yaml", "--debug", size=(100, 30))
    hand.see("mockrun --debug:")
    assert hand.screen.startswith("1\n2\n") and hand.display.frame().cursor == (23, 1)
    assert hand.display.modes.application_cursor
    hand.send("\x1bOB").see("24").send(LEAVE)
    assert hand.status() == 1
    assert not hand.display.on_alternate_screen and not hand.display.modes.application_cursor
