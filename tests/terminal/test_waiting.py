"""Input and checks wait for the program by themselves."""

import pytest

from support import python, shell, steps

pytestmark = pytest.mark.linux

READS = """
    import os, select, termios, time, tty
    time.sleep(0.02)
    tty.setraw(0)  # discards unread input
    {prepare}
    reads = []
    while reads[-1:] != [b"\\r"]:
        {wait}
        reads.append(os.read(0, 100))
    print(*(each.decode().strip() for each in reads), sep="|")
"""


@pytest.mark.parametrize(
    ("prepare", "wait"),
    [
        ("", "pass"),
        ("", "select.select([0], [], [])"),
        ("", "select.select([0], [], [], 60)"),
        ("p = select.poll(); p.register(0, select.POLLIN)", "p.poll()"),
        ("p = select.epoll(); p.register(0, select.EPOLLIN)", "p.poll()"),
        ("p = select.epoll(); p.register(0, select.EPOLLIN)", "select.select([p], [], [])"),
        ("t = open('/dev/tty')", "select.select([t], [], [])"),
        ("import threading; threading.Thread(target=time.sleep, args=[60], daemon=True).start()", "pass"),
    ],
)
def test_each_key_and_the_enter_of_a_line_get_a_read_of_their_own(play, prepare, wait):
    program = python(READS.format(prepare=prepare, wait=wait))
    play(steps(program, "press: [a, b]", "write_line: cd", "expect: a|b|cd|"))


@pytest.mark.parametrize(
    "wait",
    [
        "select.select([os.pipe()[0]], [], [], 0.05)",
        "p = select.poll(); p.register(0, select.POLLPRI); p.poll(50)",
        "p = select.epoll(); p.register(os.pipe()[0]); p.poll(0.05)",
        "select.select([os.openpty()[1]], [], [], 0.05)",
        "[open(os.devnull).close() for _ in range(300)]",  # each call waits for the watcher
        "os.system('sleep 0.05')",
    ],
)
def test_a_wait_for_something_else_is_not_listening(play, wait):
    program = python(f"import getpass, os, select; {wait}; print('got', len(getpass.getpass()))")
    play(steps(program, "write_line: sesame", "expect: got 6"))


def test_a_key_is_encoded_for_the_modes_in_which_it_is_read(play):
    program = shell(r"sleep 0.02; stty raw -echo; printf '\033[?1h'; head -c 3 > got")
    play(steps(program, "press: up", r'expect_file: {path: got, bytes: "\eOA"}'))


def test_a_program_that_polls_the_keyboard_gets_each_key_on_its_own(play):
    poller = READS.format(prepare="", wait="while not select.select([0], [], [], 0)[0]: time.sleep(0.01)")
    poller = poller.replace("    reads = []", "    print('ready'); reads = []")
    play(steps(python(poller), "expect: ready", "press: [a, b, c, d, e, f, g, enter]", "expect: a|b|c|d|e|f|g|"))


def test_escape_stands_alone_for_a_program_that_waits_long_for_the_rest(play):
    program = """
        import os, select, tty
        tty.setraw(0)
        os.read(0, 1)
        print("alt" if select.select([0], [], [], 0.4)[0] else "escape", os.read(0, 1))
    """
    play(steps(python(program), "press: [escape, x]", "expect: escape b'x'"))


def test_ctrl_c_reaches_the_command_that_a_shell_is_about_to_start(play):
    typed = ["write_line: sleep 60", "press: ctrl+c", "write_line: echo status=$?"]
    play(steps("spawn: bash --norc", *typed, "expect: status=130"))


@pytest.mark.parametrize("script", ["sleep 60", "while :; do sleep 0.05; done", "while :; do :; done"])
def test_a_program_that_never_listens_does_not_cost_the_bound_each_time(play, script):
    # With the whole bound for each, these would outlast the program.
    program = shell(f"timeout --foreground 45 sh -c '{script}'")
    play(steps(program, *["write_line: x"] * 300, "check_pid: ${pid}"))


WORK = "sum(range(3_000_000))"


@pytest.mark.parametrize(("act", "name"), [("signal: USR1", "USR1"), ("resize: 60x20", "WINCH"), ("hang_up", "HUP")])
def test_an_act_from_outside_waits_until_the_program_has_started(play, act, name):
    handler = "lambda *_: open('got', 'w')"
    program = python(f"import signal; {WORK}; signal.signal(signal.SIG{name}, {handler}); signal.pause()")
    play(steps(program, act, "expect_file: got"))


@pytest.mark.parametrize("act", ["signal: TERM", "hang_up", "kill"])
def test_an_act_from_outside_does_not_hide_a_crash_on_the_last_input(play, act):
    failure = play(steps(python(f"import os; input(); {WORK}; os.abort()"), "press: enter", act), "failed").failure
    assert "SIGABRT" in failure.message


def test_a_run_comes_after_the_work_that_input_began(play):
    play(steps(python(f"input(); {WORK}; open('saved', 'w'); input()"), "press: enter", "run: test -e saved"))


def test_a_signal_after_a_check_interrupts_the_work(play):
    program = python("import time; print('up')\nwhile time.process_time() < 1.5: pass")
    play(steps(program, "expect: up", "signal: TERM", "expect_exit: {signal: TERM}"))


@pytest.mark.parametrize("act", ["press: ctrl+c", "signal: INT"])
@pytest.mark.parametrize(("check", "answer"), [("check_pid: ${pid}", "exit"), ("expect_screen: up", "clear")])
def test_a_check_after_a_signal_judges_the_answer(play, act, check, answer):
    def scenario(handler):
        program = shell(f"trap 'sleep 0.03; {handler}' INT; echo up; while :; do read x; done")
        return steps(program, "expect_screen: {text: up, timeout: 10s}", act, check, timeout="300ms")

    play(scenario("true"))
    assert play(scenario(answer), "failed").failure.line == 6


def test_a_kill_does_not_cut_short_the_answer_that_expect_not_is_about(play):
    program = python("import time; input()\nwhile time.process_time() < 0.4: pass\nprint('Error'); input()")
    failure = play(steps(program, "press: enter", "expect_not: Error", "kill"), "failed").failure
    assert failure.line == 4


@pytest.mark.parametrize("act", [[shell("echo > go", "run")], [shell("read x; echo > go; read x"), "press: enter"]])
def test_a_screen_is_judged_after_what_was_done_elsewhere(play, act):
    def scenario(answer):
        server = shell(f"mkfifo go; echo Online; read x < go; sleep 0.03; {answer}; read x", terminal="server")
        check = "expect_screen: {text: Online, terminal: server, timeout: 300ms}"
        return steps(server, "expect_screen: Online", *act, check)

    play(scenario("true"))
    play(scenario("clear"), "failed")


COMPUTES = """
    import signal, time
    input()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    open("began", "w").close()
    print("Working", flush=True)
    end = time.time() + 1.9  # just under the time for which input waits for a busy program
    while time.time() < end: pass
"""


@pytest.mark.parametrize("check", ["expect: Working", "expect_screen: Working", "expect_file: began"])
def test_ctrl_c_reaches_a_program_that_was_seen_to_compute(play, check):
    play(steps(python(COMPUTES), "press: enter", check, "press: ctrl+c", "expect_exit: {signal: INT}"))


def test_ctrl_c_still_waits_if_the_check_saw_only_earlier_output(play):
    source = """
        import signal, time
        input("Ready")
        end = time.time() + 0.5
        while time.time() < end: pass
        signal.signal(signal.SIGINT, lambda *_: exit(7))
        time.sleep(60)
    """
    play(steps(python(source), "press: enter", "expect: Ready", "press: ctrl+c", "expect_exit: 7"))
