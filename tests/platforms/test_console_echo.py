"""Telling a Windows console's echo from a program's output."""

import pytest

from mockrun.processes.windows.echo import EchoMarker, Unmarker, echoed_lines
from mockrun.processes.windows.typed import (
    ENABLE_ECHO_INPUT,
    ENABLE_LINE_INPUT,
    ENABLE_VIRTUAL_TERMINAL_INPUT,
    ConsoleInput,
    TypedLines,
)
from mockrun.text.text_view import as_text

CASES = {
    "plain": ("hello\r", "hello\r\nhello\r\n", "hello\n"),
    "with the cursor hidden": ("Zoë\r", "\x1b[?25lZoë\x1b[K\r\n\x1b[?25hHi Zoë\r\n", "Hi Zoë\n"),
    "spaces as moves": ("a  b\r", "> a\x1b[2Cb\r\nok", "> ok"),
    "wrapped": ("abcdef\r", "abc\r\ndef\r\nok", "ok"),
    "typed before the prompt": ("y\r", "Go on? (y/n) y\r\nyes\r\n", "Go on? (y/n) yes\n"),
    "two lines": ("one\rtwo\r", "1? one\r\n2? two\r\none two\r\n", "1? 2? one two\n"),
    "no Enter": ("abc", "abc!", "!"),
    "rubbed out": ("abx\x7fc\r", "abc\r\nok", "ok"),
    "never read": ("hello\r", "help, he", "help, he"),
}


@pytest.mark.parametrize("name", CASES)
def test_the_echo_is_drawn_but_not_printed_however_it_is_split(name):
    typed, drawn, printed = CASES[name]
    data = drawn.encode()
    for size in range(1, len(data) + 1):
        marker, unmarker = EchoMarker(), Unmarker()
        marker.expect(echoed_lines(typed))
        marked = b"".join(marker.mark(data[at : at + size]) for at in range(0, len(data), size)) + marker.release()
        views = [unmarker.views(marked[at : at + size]) for at in range(0, len(marked), size)]
        assert b"".join(shown for shown, _ in views) == data
        assert as_text(b"".join(part for _, own in views for part in own)) == printed


def test_a_line_that_is_never_echoed_does_not_let_the_next_echo_through():
    marker = EchoMarker()
    marker.expect(echoed_lines("secret\rshown\r"))
    assert Unmarker().views(marker.mark(b"shown\r\nok"))[1] == [b"", b"ok"]


def test_replies_and_keys_are_not_awaited():
    assert echoed_lines("\x1b[?62;22c\x1b[1;1R\x1b[A\x03\r") == []


@pytest.mark.parametrize(
    ("mode", "written"),
    [
        (ENABLE_LINE_INPUT | ENABLE_ECHO_INPUT, "a\rb\rc\r\r"),
        (0, "a\rb\rc\r\r"),
        (ENABLE_LINE_INPUT | ENABLE_VIRTUAL_TERMINAL_INPUT, "a\rb\rc\r\r"),
        (ENABLE_VIRTUAL_TERMINAL_INPUT, "a\nb\r\nc\r\n\n"),
    ],
)
def test_a_newline_is_enter_unless_the_program_can_get_it_as_it_is(mode, written):
    typed = TypedLines(EchoMarker(), lambda: ConsoleInput(mode))
    assert "".join(map(typed.add, ["a\nb\r\nc\r", "\n", "\n"])) == written
