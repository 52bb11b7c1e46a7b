"""On the screen, a text that stands only in a line that was entered is no answer."""

import shutil
import sys

import pytest

from support import python, said, shell, steps

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the programs are shell scripts")

ASKS = 'printf "Name? "; read name; %s; read x'
SILENT = shell(ASKS % "echo Done")
GREETS = shell(ASKS % 'echo "Hello $name"')
REASON = "only in a line that the scenario entered"


def fails(play, *lines, **top):
    *first, check = lines
    return said(play(steps(*first, f"expect_screen: {{{check}, timeout: 200ms}}", **top), "failed"))


@pytest.mark.parametrize(
    "check",
    [
        "text: Ada",
        "text: ada, ignore_case: true",
        "text: Ada, count: 1",
        "text: Ada, rows: 1-2",
        "regex: 'A\\w+ L'",
        "regex: '^.*Ada.*$'",
        "regex: '(?s).*Ada.*'",
        "like: '*Ada*'",
        "all: [Ada]",
        "any: [Ada, Bob]",
        "in_order: [Name, Ada]",
    ],
)
def test_every_kind_of_check_wants_the_programs_own_text(play, check):
    assert REASON in fails(play, SILENT, "write_line: Ada L", check)
    play(steps(GREETS, "write_line: Ada L", f"expect_screen: {{{check}}}"))


@pytest.mark.parametrize(
    "typing",
    [
        ["write: Ada", "expect_screen: Ada", "press: enter"],
        ["write: A", "write_line: da"],
        ["write: Adx", "press: backspace", "write_line: a"],
        ["write_line: 世界 é Ada"],
        ['write_line: "one\\tAda"'],
        [f"write_line: {'x' * 72}Ada"],
        ['write: "Ada\\nAda again\\nmore"'],
    ],
)
def test_it_does_not_matter_how_the_line_was_typed(play, typing):
    assert REASON in fails(play, shell('printf "Name? "; cat >/dev/null'), *typing, "text: Ada")
    play(steps(shell('printf "Name? "; cat'), *typing, "expect_screen: Ada"))


def test_output_between_the_typing_and_enter_changes_nothing(play):
    ticks = shell('printf "Name? "; until [ -e go ]; do sleep 0.01; done; echo; echo tick; read x; read y')
    lines = ["write: Ada", "run: touch go", "expect: tick", "press: enter"]
    assert REASON in fails(play, ticks, *lines, "text: Ada")


@pytest.mark.parametrize("lines", [3, 5000])
def test_the_line_stays_no_answer_as_it_scrolls(play, lines):
    program = shell(ASKS % f"seq {lines}; echo Done")
    before = [program, "write_line: Ada", "expect: Done"]
    assert REASON in fails(play, *before, "text: Ada, scrollback: true", size="20x4")


@pytest.mark.parametrize("erase", [r"\033[H\033[2J", r"\033[A"])
def test_the_same_text_in_the_same_place_counts_once_the_program_has_printed_it(play, erase):
    program = shell(f'read name; printf "{erase}%s" "$name"; read x')
    play(steps(program, "write_line: Ada", "expect_screen: {text: Ada, row: 1}"))


@pytest.mark.parametrize("check", ["Name? Ada", "{regex: 'Name\\? \\w+'}", '{equals: "Name? Ada\\nDone"}'])
def test_a_check_that_names_the_prompt_too_holds(play, check):
    play(steps(SILENT, "write_line: Ada", f"expect_screen: {check}"))


def test_a_count_leaves_the_entered_line_out_and_says_so(play):
    assert 'leave it out of "count"' in fails(play, GREETS, "write_line: Ada", "expect: Hello", "text: Ada, count: 2")


def test_a_capture_takes_the_answer(play):
    check = r"expect_screen: {regex: '(?P<n>\d+)'}"
    play(steps(shell("read n; echo $((n + 1)); read x"), "write_line: 41", check, "run: test ${n} = 42"))


@pytest.mark.parametrize(
    "check", ["text: Ada, absent: true", "not: Ada", "text: Ada, count: 0", "all: [Done, {not: Ada}]"]
)
def test_what_must_not_show_must_not_show_as_an_echo_either(play, check):
    fails(play, SILENT, "write_line: Ada", check)
    hides = shell("stty -echo; " + ASKS % "echo Done")
    play(steps(hides, "write_line: Ada", f"expect_screen: {{{check}}}"))


def test_a_snapshot_holds_the_entered_line(play):
    play(steps(SILENT, "write_line: Ada", "snapshot: form"), update=True)
    play(steps(SILENT, "write_line: Bob", "snapshot: {name: form, timeout: 200ms}"), "failed")


def test_a_click_goes_to_the_programs_text(play):
    program = shell(r'read name; printf "\033[?1000;1006h$name\n"; stty raw -echo; cat -v')
    play(steps(program, "write_line: OK", "click: OK", 'expect: "[<0;1;2M"'))


READS_KEYS = """
    import os, tty
    tty.setraw(0)
    os.write(1, {start!r})
    line = b""
    while (keys := os.read(0, 100)) != b"\\r":
        line += keys
        os.write(1, {draw})
    os.write(1, {end})
    os.read(0, 1)
"""


@pytest.mark.parametrize(
    ("start", "draw", "end", "shown"),
    [
        (b"", "keys", r"b'\r\n'", "Ada"),  # no prompt, so a copy
        (b"\x1b[?1049hName: ", "keys", r"b'\r\n'", "Ada"),
        (b"\x1b[5;1H<OK>\x1b[3;1HName: ", "keys", r"b'\r\n'", "Ada"),
        (b"Name: ", "b'*' * len(keys)", r"b'\r\n'", "'***'"),
        (b"Name: ", "keys", r"b'\r\x1b[KHello %s\r\n' % line", "Ada"),
    ],
)
def test_a_programs_own_drawing_counts(play, start, draw, end, shown):
    program = python(READS_KEYS.format(start=start, draw=draw, end=end))
    play(steps(program, "write_line: Ada", "wait_for: {settled: true}", f"expect_screen: {shown}"))


@pytest.mark.parametrize(
    ("command", "typing"),
    [
        ("vim -u NONE", ["write_line: iAda"]),
        ("nano", ["write_line: Ada"]),
        ("sh -c 'dialog --inputbox Name 8 40 2>answer'", ["write_line: Ada", "expect_exit"]),
    ],
)
def test_a_real_full_screen_programs_drawing_counts(play, command, typing):
    if not shutil.which("dialog" if "dialog" in command else command.split()[0]):
        pytest.skip("it is not installed")
    play(steps(f"spawn: {command}", *typing, "wait_for: {settled: true}", "expect_screen: Ada"))
