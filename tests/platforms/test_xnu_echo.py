"""The echo on macOS. Each expected value is worked out from XNU's bsd/kern/tty.c, not seen on a Mac."""

import contextlib
import os
import select

import pytest

from mockrun import waits
from mockrun.vt.echo import LineModes, LineTooLong
from mockrun.vt.xnu_echo import PendingInput, XnuDiscipline

KEYS = {3: "signal", 4: "eof", 15: "discard", 18: "reprint", 20: "status", 21: "kill", 22: "next", 23: "word"}
# A new terminal, as sys/ttydefaults.h has it: ECHOKE without ECHOK.
LINE = LineModes(
    echo=True,
    canonical=True,
    newline_after_kill=False,
    cr_to_newline=True,
    processes_output=True,
    newline_as_crlf=True,
    special=KEYS | {127: "erase"},
    longest_line=1023,
)
RAW = LineModes()
RUB = "\b \b"


@pytest.mark.parametrize(
    ("typed", "changes", "echo"),
    [
        ("hello\r", {}, "hello\r\n"),
        ("\x04", {}, "^D\b\b"),
        ("ab\x04\x7f", {}, "ab^D\b\b"),
        ("\x04", {"processes_output": False}, "^D"),
        ("\x04", {"echo_controls": False}, "\x04"),
        ("secret\x04", {"echo": False}, ""),
        ("secret\r", {"echo": False, "echo_newline": True}, "\r\n"),
        ("aé\x15", {}, "aé" + RUB * 2),
        ("ab\x15", {"rubs_out_lines": False}, "ab^U"),
        ("ab\x15", {"rubs_out_lines": False, "newline_after_kill": True}, "ab^U\r\n"),
        ("ab\x15", {"prints_erased": True}, "ab^U\r\n"),
        ("cd a/b  \x17", {}, "cd a/b  " + RUB * 5),
        ("a\x01\x7f\x7f\x7f", {}, "a^A" + RUB * 3),
        ("é\x7f", {"rubs_out": False}, "é^?^?"),
        ("abc\x7f\x7fd", {"rubs_out": False, "prints_erased": True}, "abc\\cb/d"),
        ("\x16\x03\x16\t", {}, "^\b^C^\b^I"),
        ("\x16\x03", {"rubs_out": False}, "^V^C"),
        ("ab\x03\x7f", {}, "ab^C"),
        ("ab\x12", {}, "ab^R\r\nab"),
        ("ab\x0f", {}, "ab^O^R\r\nab"),
        ("ab\x14c", {}, "abc"),
        ("a\n", {"canonical": False, "special": {}}, "a\r\n"),
    ],
)
def test_the_echo_of_each_key(typed, changes, echo):
    assert XnuDiscipline().type(typed.encode(), LINE._replace(**changes)) == echo.encode()


@pytest.mark.parametrize(
    ("key", "printed", "echo"),
    [("\x7f", 0, RUB), ("\x7f", 1, "^R\r\nhell"), ("\x15", 0, RUB * 5), ("\x15", 1, "^U\r\n")],
)
def test_after_output_the_line_is_printed_again_instead_of_rubbed_out(key, printed, echo):
    discipline = XnuDiscipline()
    discipline.note_output(len(discipline.type(b"hello", LINE)) + printed)
    assert discipline.type(key.encode(), LINE) == echo.encode()


def test_printing_the_line_again_includes_the_unread_lines():
    discipline = XnuDiscipline(unread=lambda: 4)
    discipline.type(b"one\rtwo\rth", LINE)
    assert discipline.type(b"\x12", LINE) == b"^R\r\ntwo\r\nth"


def test_the_longest_line():
    XnuDiscipline().type(b"x" * 1023 + b"\r", LINE)
    with pytest.raises(LineTooLong):
        XnuDiscipline().type(b"x" * 1024, LINE)


RETYPED = {
    # What was typed in raw mode, how much of it was last seen unread, whether that is long ago,
    # how much is unread in line mode, the output, and the program's own part of it.
    "the line after a shell's command": ("cat\rhi\r", 7, False, 0, "cat\r\nhi\r\nhi\r\n", "cat\r\nhi\r\n"),
    "several lines": ("go\ra\rb\r", 7, False, 4, "a\r\nb\r\nok", "ok"),
    "a line that was left waiting": ("hello\r", 6, True, 0, "? hello\r\nok", "? ok"),
    "a line with no Enter": ("hello", 5, True, 0, "hello", ""),
    "what follows a single key": ("yhello\r", 7, False, 6, "y\r\nhello\r\n", "y\r\n"),
    "a line that was read at once": ("hello\r", 6, False, 0, "got hello\r\n", "got hello\r\n"),
    "a line that was seen to be read": ("hello\r", 0, True, 0, "got hello\r\n", "got hello\r\n"),
    "an Enter alone": ("\r", 1, True, 0, "a\r\nb", "a\r\nb"),
}


@pytest.mark.parametrize("name", RETYPED)
def test_input_that_is_typed_again_on_a_return_to_line_mode_is_no_output(name):
    typed, seen_unread, is_old, unread, output, own = RETYPED[name]
    pending = PendingInput()
    pending.note_typed(typed.encode(), RAW)
    pending.note_unread(seen_unread, RAW)
    assert pending.take_echo_out(output.encode(), LINE, unread, is_old) == own.encode()


def test_input_that_stays_in_line_mode_is_never_typed_again():
    pending = PendingInput()
    pending.note_typed(b"a\rb\r", LINE)
    pending.note_unread(4, LINE)
    assert not pending.awaits_line_mode
    pending.note_unread(2, RAW)
    assert pending.awaits_line_mode
    assert pending.take_echo_out(b"a\r\nb\r\n", LINE, 0, is_old=True) == b"a\r\n"


@pytest.mark.linux
@pytest.mark.parametrize("is_read_in_raw_mode", [False, True])
def test_the_terminal_draws_retyped_input_but_does_not_count_it(is_read_in_raw_mode, monkeypatch):
    """On a Linux terminal, with the test as the program, and in XNU's place for the retyping."""
    import termios
    import tty

    from mockrun.terminal import macos

    monkeypatch.setattr(waits, "DELIVERY", 0)
    master, slave = os.openpty()
    line_mode = termios.tcgetattr(slave)
    with contextlib.closing(macos.XnuTerminal(master, slave)) as terminal:
        tty.setraw(slave)
        terminal.write(b"hello\r")
        select.select([slave], [], [])  # unlike XNU, Linux takes input in a moment later
        assert terminal.holds_input()
        if is_read_in_raw_mode:
            os.read(slave, 6)
            assert not terminal.holds_input()
        termios.tcsetattr(slave, termios.TCSANOW, line_mode)
        os.write(slave, b"hello\n")
        assert terminal.views(terminal.read()) == (b"hello\r\n", [b"hello\r\n" * is_read_in_raw_mode])
