"""Typing and matching on real terminals and pipes."""

import pytest

from mockrun.text.search import REGEX_REACH
from support import python, said, shell, steps

pytestmark = pytest.mark.posix


def test_text_is_matched_as_a_person_reads_it(play):
    script = r"printf 'Continue? (y/n)\nba\033[1mna\033[0mna\n007 1.10 no 12:30 null\na\033[3Cb\r\r\nend'"
    texts = ["Continue? (y/n)", r'"banana\n"', "007", "1.10", "no", "12:30", "null", r'"a   b\nend"']
    play(steps(shell(script), *(f"expect: {text}" for text in texts)))


def test_bytes_and_text_share_one_place_in_the_output(play):
    start = [
        shell(r"printf 'one\033[1mtwo\033[0mthree'"),
        "expect: one",
        r'expect: {bytes: "\e[1mtw"}',
        "expect: othree",
    ]
    play(steps(*start, r'expect_not: {bytes: "\e[0m", for: 50ms}', "expect_not: {text: three, for: 50ms}"))


def test_a_number_split_across_writes_is_captured_whole(project):
    # The answer to the query shows that the first part was read alone.
    program = shell(r"stty raw -echo; printf 'n=12\033[5n'; head -c 4 >/dev/null; printf '34 '; sleep 60")
    scenario = steps(program, r"expect: {regex: 'n=(?P<n>\d+)'}", "run: test ${n} = 1234")
    project.passes(scenario)


def test_a_value_is_literal_in_a_regex_and_one_word_in_a_command(play):
    value = "a.b (c) | $${d} 'e'"
    play(steps("run: {command: 'printf [%s] ${v}', stdout: {regex: '^.${v}.$'}}", vars=f'{{v: "{value}"}}'))
    play(steps("run: {command: echo aXb, stdout: {regex: '${v}'}}", vars="{v: a.b}"), "failed")


def test_the_last_output_of_a_fast_program_is_never_lost(play):
    play(steps(*["spawn: echo last words", "expect_exit", "expect: last words"] * 150))


@pytest.mark.parametrize(
    "typed",
    [
        "write_line: hello",
        "write: hello",
        r'write: "hel\tx\x7f\x7flo hello\r"',
        r'write: "junk\x15hello\n"',
        r'write: "one two\x17hello\r"',
        r'write: "é\x7f\e[Ahello\x16\x03\r"',
        r'write: "\x13hello\r\x11"',
        r'write: "hello\x12"',
        r'paste: "hello\nhello"',
        f"write_line: {'hello ' * 150}",
        pytest.param(f"write_line: {'hello ' * 600}", marks=pytest.mark.linux),  # XNU's line is shorter
    ],
)
def test_the_kernels_echo_is_not_output(play, typed):
    shows = "expect_screen: {not: {not: hello}}"  # a negative check sees an entered line too
    play(steps("spawn: sleep 60", typed, "expect_not: {regex: '[a-z]', for: 200ms}", shows))


def test_a_program_that_repeats_its_input_is_seen_once_for_each_line(play):
    lines = [f"line {number} of the input" for number in range(3000)]
    whole = "".join(rf"{line}\n" for line in lines)
    play(steps("spawn: cat", f'write: "{whole}"', "press: ctrl+d", f'expect: {{equals: "{whole}"}}'))


def test_lines_that_fit_are_typed_ahead_however_short_the_timeout(play):
    typed = r"hello\n" * 100
    play(
        steps("spawn: sleep 60", f'write: {{text: "{typed}", timeout: 50ms}}', "expect_not: {text: hello, for: 200ms}")
    )


def test_input_typed_far_ahead_waits_for_the_program(play):
    typed = r"hello\n" * 3000
    play(steps(shell("sleep 1.5; wc -l"), f'write: "{typed}"', "press: ctrl+d", "expect: {regex: '\\A *3000\\n'}"))


@pytest.mark.parametrize("mode", ["icanon", "-icanon"])
def test_no_echo_is_output_when_the_input_fills_up_in_the_middle_of_a_line(play, mode):
    slow_reader = f"""
        import fcntl, os, sys, termios, time
        os.system("stty {mode}; echo ready")
        while int.from_bytes(fcntl.ioctl(0, termios.FIONREAD, bytes(4)), sys.byteorder) < 900:
            time.sleep(0.01)
        for _ in range(5):
            time.sleep(0.1)
            print("." * 80)
        print(len(sys.stdin.read(12000)))
    """
    typed = ("x" * 59 + r"\n") * 200
    start = [python(slow_reader), "expect: ready", f'write: "{typed}"', "expect_exit"]
    play(steps(*start, "expect_not: x", "expect: '12000'"))


def test_ten_megabytes_go_both_ways(play):
    make = shell("head -c 10000000 /dev/zero | tr '\\0' x > big", "run")
    play(steps(make, "spawn: mock echo", "write: {file: big}", "write: THE-END", "expect: xTHE-END"))


def test_output_beyond_memory_is_still_judged(play):
    flood = shell("echo FIRST; yes 0123456789012345678901234567890 | head -c 12000000; echo LAST")
    play(steps(flood, "expect_exit", "expect_not: MISSING", "expect: FIRST", "expect: {regex: 'LAST$'}", timeout="60s"))
    play(steps(flood, "expect_exit", "expect_not: FIRST", timeout="60s"), "failed")


def test_a_regex_beyond_its_reach_is_an_error_and_never_a_pass(play):
    flood = shell(f"echo BEGIN; yes 0123456789 | head -c {3 * REGEX_REACH}; echo END")
    result = play(steps(flood, "expect_exit", "expect_not: {regex: '(?s)BEGIN.*END'}", timeout="60s"), "error")
    assert "cannot be judged" in said(result)


def test_every_terminal_is_read_and_answered_during_every_step(play):
    asker = """
        import os, tty
        tty.setraw(0); os.write(1, b"x" * 200000 + b"\\033[3;7H\\033[6n")
        open("answer", "wb").write(os.read(0, 20))
    """
    play(steps(python(asker), "spawn: sleep 60", r'expect_file: {path: answer, bytes: "\e[3;7R"}'))


def test_a_password_sent_too_early_gets_a_hint(play):
    late = "import getpass, select; select.select([0], [], []); print('got', getpass.getpass())"
    early = steps(python(late), "write_line: sesame", "wait_for: hidden", "expect: {text: got, timeout: 200ms}")
    assert "wait_for: {input: hidden}" in said(play(early, "failed"))


def test_run_feeds_and_checks_both_streams_without_stalling(play):
    both = shell("tee /dev/stderr", "run", stdin="x" * 300_000 + "END", stdout="xEND", stderr={"regex": "xEND$"})
    play(steps(both, "run: {command: cat, stdout: {empty: true}}"))


def test_run_returns_while_its_daemon_holds_the_pipes(play):
    daemon = shell(
        "(while :; do echo chatter; : > alive; sleep 0.01; done) & echo pid=$!",
        "run",
        stdout={"regex": r"pid=(?P<d>\d+)"},
    )
    result = play(steps(daemon, "expect_file: alive", "run: rm alive", "expect_file: alive", "check_pid: ${d}"))
    assert "outlived" in result.notes[0]


def test_run_retries_until_the_checks_hold(play):
    play(
        steps(
            shell("echo x >> tries; wc -l < tries", "run", stdout="3", retry=True),
            r'expect_file: {path: tries, equals: "x\nx\nx\n"}',
        )
    )


def test_a_relative_program_is_looked_for_in_work_then_in_the_project(play, project):
    for name in ("a", "b"):
        project.write(f"bin/{name}", "#!/bin/sh\necho project\n").chmod(0o755)
    files = r'{bin/a: {text: "#!/bin/sh\necho work\n", executable: true}}'
    play(steps("run: {command: bin/a, stdout: work}", "run: {command: bin/b, stdout: project}", files=files))


def test_fixtures_are_copied_and_never_linked(play, project):
    original = project.write("fixtures/deep/data.txt", "original")
    (project.path / "fixtures/link").symlink_to(original)
    original.chmod(0o444)
    change = shell("test ! -L copy/link && echo changed > copy/link && echo changed > copy/deep/data.txt", "run")
    play(
        steps(
            change,
            "expect_file: {path: ~/one, equals: original}",
            files="{copy: {from: fixtures}, ~/one: {from: fixtures/link}}",
        )
    )
    assert original.read_text() == "original"


def test_a_fixture_that_holds_itself_is_refused(play, project):
    project.write("loop/file", "x")
    (project.path / "loop/again").symlink_to(project.path / "loop")
    assert "holds itself" in said(play(steps("run: 'true'", files="{copy: {from: loop}}"), "failed"))


def test_waiting_for_a_socket_and_a_port(play):
    server = """
        import socket, time
        tcp = socket.socket(); tcp.bind(("127.0.0.1", 0)); print("port", tcp.getsockname()[1], flush=True)
        input(); tcp.listen()
        unix = socket.socket(socket.AF_UNIX); unix.bind("s"); unix.listen(); time.sleep(60)
    """
    start = [python(server), r"expect: {regex: 'port (?P<port>\d+)'}"]
    play(steps(*start, "write_line", "wait_for: {port: '${port}'}", "wait_for: {socket: s}", "wait_for: {quiet: 20ms}"))
    assert "Nothing listened on port" in said(
        play(steps(*start, "wait_for: {port: '${port}', timeout: 200ms}"), "failed")
    )


def test_wait_waits(play):
    assert play(steps("wait: 100ms")).steps[0].duration_ms >= 100


def test_a_path_that_ends_in_a_slash_is_a_folder(play):
    play(steps("run: test -d a/b", files="{a/b/: }"))


def test_input_typed_ahead_of_an_exit_never_fails_by_chance(play):
    play(steps(*[shell("read x"), r'write: "a\nb\nc\nd\ne\n"', "expect_exit"] * 30))


def test_a_line_editors_own_echo_is_output(play):
    turn = ['expect: "$ "', "write_line: echo $((6 * 7))", "expect: {regex: ^42$}"]
    play(steps("spawn: {command: bash --norc, env: {PS1: '$ ', TERM: dumb}}", *turn * 300))


@pytest.mark.parametrize("prompt", ["Name?", '"Name? "', "Na"])
def test_a_line_begins_where_the_echo_of_enter_ended_one(play, prompt):
    asked = [shell('printf "Name? "; read x; printf "\\033[1m"; echo "ERROR $x"; echo more'), f"expect: {prompt}"]
    asked += ["wait_for: {input: line}", "write_line: Al", "expect_exit"]
    play(
        steps(*asked, r"expect: {regex: '^ERROR (?P<x>\w+)$'}", r'expect: {equals: "\nmore\n"}', "run: test ${x} = Al")
    )
    play(steps(*asked, "expect_not: {regex: ^ERROR}"), "failed")
    play(steps(*asked, "expect_not: {regex: ^RROR}", 'expect_not: {text: "\\nERROR", for: 50ms}'))


def test_no_empty_line_follows_the_last_newline(play):
    play(steps(r"run: {command: echo hello, stdout: {regex: '^\d*$'}}"), "failed")
    play(steps("spawn: echo hello", "expect_exit", "expect_not: {regex: ^$, for: 50ms}"))
    play(steps("run: {command: 'true', stdout: {regex: ^$}}", shell("echo a; echo", "run", stdout={"regex": "^$"})))


def test_empty_counts_bytes_that_show_nothing(play):
    zeros = shell("head -c 9 /dev/zero > f", "run")
    play(steps(zeros, "expect_file: {path: f, empty: false}"))
    assert "is not empty" in said(play(steps(zeros, "expect_file: {path: f, empty: true, timeout: 50ms}"), "failed"))


def test_a_path_that_the_program_cannot_find_gets_a_hint(play, project):
    project.write("login.sh", "")
    assert "Write ${here}/login.sh" in said(play(steps("run: sh login.sh"), "failed"))
    assert "Write ${here}/login.sh" in said(play(steps("spawn: sh login.sh", "expect: Name"), "failed"))
    assert "Write ${home}/a" in said(play(steps("run: cat ~/a"), "failed"))
