import pytest

from support import python, shell, steps

pytestmark = pytest.mark.posix

SAVES = """
    import signal, time
    def save(*_):
        time.sleep(0.2)
        open("state", "w").write("saved")
        raise SystemExit(1)
    signal.signal(signal.SIG%s, save)
    signal.pause()
"""
SAVED = "expect_file: {path: state, text: saved, timeout: 1ms}"


def test_a_program_saves_before_the_step_ends_and_any_status_is_right(play):
    result = play(steps(python(SAVES % "TERM"), "stop: {signal: TERM, grace: 1 minute}", SAVED, strict="true"))
    assert not result.notes


def test_the_signal_reaches_a_program_below_a_shell(play):
    inner = """sh -c 'trap "echo saved > state; exit" INT; read x'; true"""
    play(steps(shell(inner), "stop: {grace: 1 minute}", SAVED))


def test_one_that_ignores_the_signal_is_killed_with_a_note(play):
    lines = (shell("trap '' INT; read x"), "stop: {grace: 50ms}", "expect_exit: {signal: KILL}")
    assert "still running 50ms after SIGINT" in play(steps(*lines)).notes[0]


def test_only_the_chosen_terminal_is_stopped(play):
    starts = ("spawn: {command: mock echo, terminal: one}", "spawn: mock echo")
    play(steps(*starts, "stop: {terminal: one}", "expect_exit: {terminal: one, signal: INT}", "check_pid: ${pid}"))


def test_it_does_not_excuse_an_earlier_bad_exit(play):
    result = play(steps("spawn: mock exit 3", "stop", strict="false"))
    assert [doubt.kind for doubt in result.doubts] == ["exit"]


def test_the_project_cleans_up_last_and_collect_hints_at_stop(project):
    project.write("mockrun.yaml", "cleanup: [stop, expect_file: own]\ncollect: state\nrequires: sh")
    own = "[write_file: {path: own, text: x}]"
    entry = project.passes(steps("run: mock exit 0", cleanup=own), "--artifacts", "out")
    assert '"stop"' in entry["notes"][0]


REPL = """
while True:
    try:
        input("> ")
    except KeyboardInterrupt:
        continue
    except EOFError:
        break
open("saved", "w").close()
"""


@pytest.mark.linux
@pytest.mark.parametrize("pipes", [False, True])
def test_a_repl_that_goes_on_gets_the_end_of_its_input(play, pipes):
    start = [python(REPL, pipes=pipes), "expect: '>'"]
    play(steps(*start, "stop", "expect_file: saved", "expect_exit: 0"))
    play(steps(*start, "stop: {signal: INT, grace: 100ms}", "expect_exit: {signal: KILL}"))
