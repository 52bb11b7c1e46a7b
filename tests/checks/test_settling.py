"""A check judges the program's answer, and not a moment on the way to it."""

import pytest

from support import shell, steps

pytestmark = pytest.mark.posix

SOON = "timeout: 300ms"


@pytest.mark.parametrize(
    ("first", "then", "check"),
    [
        ("echo OK", "clear; echo WRONG", "expect_screen: {text: OK, SOON}"),
        (r"printf '\033]2;OK\a'", r"printf '\033]2;WRONG\a'", "expect_title: {text: OK, SOON}"),
        ("echo OK > f", "rm f", "expect_file: {path: f, SOON}"),
        ("echo OK > f", "echo WRONG > f", "expect_file: {path: f, text: OK, SOON}"),
        ("touch f", "rm f", "expect_folder: {path: ., has: f, SOON}"),
    ],
)
def test_what_held_before_the_key_is_no_answer(play, first, then, check):
    check = check.replace("SOON", SOON)
    before = [shell(f"{first}; echo up; read x; sleep 0.03; {then}; read y"), "expect: up", check, "press: enter"]
    assert play(steps(*before, check), "failed").failure.line == 6


@pytest.mark.parametrize(
    "check",
    [
        "{text: Panic, absent: true",
        "{not: Panic",
        "{equals: Menu",
        "{lines: 1",
        "{text: n, count: 1",
        "{line: -1, text: M",
    ],
)
def test_a_passing_frame_satisfies_nothing_that_more_output_could_undo(play, check):
    program = shell("echo Menu; sleep 0.03; echo Panic; read x")
    play(steps(program, "expect: Menu", f"expect_screen: {check}, {SOON}}}"), "failed")


def test_a_message_that_came_after_the_key_may_go_again(play):
    program = shell("read x; echo Saving; echo now; until test -e seen; do sleep 0.01; done; clear")
    lines = ["press: enter", "expect_screen: Saving", "expect_screen: now", "write_file: seen", "expect_exit"]
    play(steps(program, *lines))


def test_a_program_that_never_rests_does_not_stall_a_check(play):
    program = shell(r"echo Ready; while :; do printf '\r%s' $((i += 1)); done")
    play(steps(program, "expect_screen: Ready", "expect_screen: {not: Failed, timeout: 5m}"))
