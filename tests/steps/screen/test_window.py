"""Focus, hovering, a double tap, the theme and wrapping again; and hints about the terminal's state."""

import pytest

from support import python, said, shell, steps

pytestmark = pytest.mark.posix

SOON = {"timeout": "300ms"}


def asking_for(modes):
    return ["spawn: mock echo", rf'write: "\e[?{modes}hone two"', "expect: two"]


def test_focus_is_reported_to_a_program_that_asked(play):
    reports = ["focus: out", r'expect: {bytes: "\e[O"}', "focus: in", r'expect: {bytes: "\e[I"}']
    play(steps(*asking_for("1004"), *reports))


@pytest.mark.parametrize("modes", ["1000", "1004h\\e[?1004l\\e[?1000"])
def test_focus_fails_for_a_program_that_did_not_ask(play, modes):
    assert "focus reports" in said(play(steps(*asking_for(modes), "focus: in", **SOON), "failed"))


@pytest.mark.parametrize(
    ("place", "report"), [("{row: 2, column: 5}", "35;5;2"), ("two", "35;6;1"), ("{text: one, with: ctrl}", "51;2;1")]
)
def test_hovering_moves_with_no_button(play, place, report):
    play(steps(*asking_for("1003;1006"), f"hover: {place}", rf'expect: {{bytes: "\e[<{report}M"}}'))


@pytest.mark.parametrize(("modes", "words"), [("1002;1006", "no button"), ("1006", "mouse on")])
def test_hovering_fails_for_a_program_that_follows_no_moves(play, modes, words):
    assert words in said(play(steps(*asking_for(modes), "hover: two", **SOON), "failed"))


DOUBLE_TAP = python("""
    import os, select, tty
    tty.setraw(0)
    seen = os.read(0, 9)
    if len(seen) == 1 and select.select([0], [], [], 0.9)[0]:
        seen += os.read(0, 9)
    print("escapes:", len(seen))
""")


@pytest.mark.linux
@pytest.mark.parametrize(("press", "count"), [("{keys: [escape, escape], gap: 1ms}", 2), ("[escape, escape]", 1)])
def test_a_gap_replaces_the_wait_between_keys(play, press, count):
    play(steps(DOUBLE_TAP, f"press: {press}", f"expect: 'escapes: {count}'"))


def test_a_gap_is_waited_even_for_a_program_that_listens(play):
    result = play(steps("spawn: mock echo", "press: {keys: a, times: 3, gap: 100ms}", "expect: aaa"))
    assert result.steps[1].duration_ms >= 200


@pytest.mark.parametrize(("theme", "ink", "paper", "scheme"), [("dark", "e5", "00", 1), ("light", "00", "ff", 2)])
def test_the_terminal_says_its_theme(play, theme, ink, paper, scheme):
    lines = ["spawn: mock echo", r'write: "\e]11;#123456\a\e]111\a\e]10;?\a\e]11;?\a\e[?996n"']
    answers = [f"10;rgb:{ink * 2}/", f"11;rgb:{paper * 2}/", f"997;{scheme}n"]
    play(steps(*lines, *(f"expect: {{bytes: '{each}'}}" for each in answers), theme=theme, emulate="modern"))


@pytest.mark.parametrize(("emulate", "status"), [("modern", "passed"), ("xterm", "failed")])
def test_only_a_modern_terminal_wraps_again(play, emulate, status):
    start = [shell("echo abcdefghijklmnopqrstuvwxyz; read x"), "expect_screen: {text: uvwxyz, row: 2}"]
    check = "expect_screen: {text: abcdefghijklmnopqrstuvwxyz, row: 1, timeout: 300ms}"
    play(steps(*start, "resize: 40x5", check, size="20x5", emulate=emulate), status)


def test_the_main_screen_wraps_again_behind_the_alternate_one(play):
    script = r"echo abcdefghijklmnopqrstuvwxyz; printf '\033[?1049hmenu'; read x; printf '\033[?1049lback'; read x"
    lines = [shell(script), "expect_screen: menu", "resize: 40x5", "press: enter"]
    play(steps(*lines, r'expect_screen: {equals: "abcdefghijklmnopqrstuvwxyz\nback"}', size="20x5", emulate="modern"))


def test_an_entered_line_is_still_no_answer_after_wrapping_again(play):
    lines = [shell("read x; echo ok; read x"), "write_line: abcdefghijklmnopqrstuvwxyz", "expect: ok", "resize: 40x5"]
    check = "expect_screen: {text: uvw, timeout: 300ms}"
    play(steps(*lines, check, size="20x5", emulate="modern"), "failed")


@pytest.mark.linux
@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ([shell("read x; echo Saved"), "press: [ctrl+s, enter]", "expect: Saved"], "ctrl+q"),
        ([shell("read x; echo Saved"), "press: [ctrl+s, enter]", "expect_screen: Saved"], "ctrl+q"),
        ([shell("echo Balance: 119; read x"), "expect: 'Balance: 120'"], "something close"),
        ([shell("stty raw; echo one; echo two; read x"), r'expect_screen: "one\ntwo"'], "step to the right"),
        ([shell(r"printf '\033[6n{}'", "run", stdout={"json": "a"})], "asks the terminal"),
        ([shell(r"printf '\033]11;?\007{}'", "run", stdout={"json": "a"})], "asks the terminal"),
        ([shell(r"printf '\033[1m{}'", "run", stdout={"json": "a"})], "in colour"),
        (["run: {command: cat, stdin: {open: true}}"], "waiting for input"),
        ([shell("echo NaN", "run", stdout={"json": "a"})], ": JSON has no NaN"),
    ],
)
def test_a_hint_names_the_cause(play, lines, words):
    *start, last = lines
    settled = ["wait_for: {settled: true}"] * bool(start)
    assert words in said(play(steps(*start, *settled, last, timeout="500ms"), "failed"))


@pytest.mark.linux
def test_output_that_was_let_go_on_needs_no_such_hint(play):
    lines = [shell("read x; echo Saved; read x"), "press: [ctrl+s, enter, ctrl+q]", "expect: Saved"]
    hint = play(steps(*lines, "expect: {text: Never, timeout: 100ms}"), "failed").failure.hint
    assert "ctrl+q" not in hint
    assert "to the right" not in hint
