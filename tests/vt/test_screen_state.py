import subprocess
import sys
from base64 import b64encode

import pytest

from mockrun.text.tokenizer import LONGEST_CONTROL, LONGEST_STRING
from mockrun.vt.display import Display
from mockrun.vt.line import LONGEST_CELL
from mockrun.vt.modes import InputModes


def shown(output, columns=10, rows=4, modern=False):
    display = Display(columns, rows, modern)
    display.feed(output.encode())
    return display


@pytest.mark.parametrize(
    ("output", "modes"),
    [
        ("plain", InputModes()),
        ("\x1b[?1;2004h", InputModes(application_cursor=True, bracketed_paste=True)),
        ("\x1b[?1000h\x1b[?1002;1006h", InputModes(mouse=1002, mouse_encoding=1006)),
        ("\x1b[?1003h\x1b[?1000l", InputModes()),
        ("\x1b[?1006h\x1b[?1015l", InputModes(mouse_encoding=1006)),
        ("\x1b[?1000h\x1b[?1000s\x1b[?1000l\x1b[?1000r", InputModes(mouse=1000)),
        ("\x1b[?1;9;2004h\x1bc", InputModes()),
        ("\x1b[?1h\x1b[!p", InputModes()),
        ("\x1b[>1u\x1b[>3u", InputModes(kitty_flags=3)),
        ("\x1b[>1u\x1b[>3u\x1b[<u", InputModes(kitty_flags=1)),
        ("\x1b[>1u\x1b[<9u", InputModes()),
        ("\x1b[=3u\x1b[=8;2u\x1b[=2;3u", InputModes(kitty_flags=9)),
        ("\x1b[?1049h\x1b[>1u\x1b[?1049l", InputModes()),
        ("\x1b[>4;2m\x1b[>1;0m", InputModes(modify_other_keys=2)),
        ("\x1b[>4;2m\x1b[>4;m", InputModes()),
        ("\x1b[>4;1m\x1b[>4n", InputModes()),
    ],
)
def test_input_modes(output, modes):
    assert shown(output).modes == modes


def test_title():
    assert shown("\x1b]1;icon\x07").title is None
    assert shown("\x1b]0;a;é\x1b\\").title == "a;é"
    assert shown("\x1b]2;shell\x07\x1b[22;0t\x1b]2;vim\x07\x1b[23;0t").title == "shell"
    assert shown("\x1b]2;aborted\x18").title is None


@pytest.mark.parametrize(("payload", "text"), [("w6k=", "é"), ("w6k", "é"), ("", ""), ("?", "hi"), ("n*t", "hi")])
def test_clipboard(payload, text):
    assert shown(f"\x1b]52;c;aGk=\x07\x1b]52;;{payload}\x07").clipboard == text


def test_only_soft_wraps_are_marked():
    assert [row.wraps for row in shown("x" * 20 + "\r\ny").frame().rows] == [True, False, False, False]
    assert not shown("x" * 11 + "\x1b[H\x1b[K").frame().rows[0].wraps


def test_a_wide_character_is_never_cut_in_half():
    assert shown("日x").frame().rows[0].cells[:3] == ("日", "", "x")
    assert shown("123456789日").frame().text == "123456789\n日"
    assert shown("日本\x1b[2Gx").frame().text == " x本"
    assert shown("12345678日\r\x1b[@").frame().text == " 12345678"
    assert shown("日x", columns=1).frame().text == "x"


def test_combining_marks_are_bounded():
    assert len(shown("e" + "\u0301" * 1000).frame().rows[0].cells[0]) == LONGEST_CELL


def test_a_clamped_repeat_ends_where_the_whole_one_would():
    assert shown("ab\x1b[1234b").frame() == shown("ab" + "b" * 1234).frame()
    assert shown("a日\x1b[1234b", columns=7).frame() == shown("a" + "日" * 1235, columns=7).frame()


def test_synchronized_output_shows_whole_frames():
    display = shown("old\x1b[?2026h\x1b[2J\x1b[Hne\x1b[?2026h")
    assert (display.frame().text, display.frame(unfinished=True).text) == ("old", "ne")
    display.feed(b"w\x1b[?2026l\x1b[?2026h!")
    assert display.frame().text == "new"
    display.resize(20, 4)
    assert display.frame().text == "new!"


def test_an_update_that_never_ends_ends_after_a_second():
    display = Display(10, 4)
    display.feed(b"old\x1b[?2026h new", now=5)
    display.feed(b"\x1b[?2026h", now=5.9)
    assert (display.frame(now=5.99).text, display.held_until) == ("old", 6)
    assert (display.frame(now=6).text, display.held_until) == ("old new", None)


def test_the_next_update_gets_its_own_second_even_if_nobody_looked():
    display = Display(10, 4)
    display.feed(b"\x1b[?2026ha", now=5)
    display.feed(b"\x1b[?2026hb", now=7)
    assert display.frame(now=7.5).text == "a"


def test_a_link_outlasts_a_reset_of_the_style_and_erased_cells_have_none():
    styles = shown("\x1b]8;id=1;https://a/;b\x07a\x1b[mb\x1b[K\x1b]8;;\x07c").frame().rows[0].styles
    assert [style.link for style in styles[:4]] == ["https://a/;b", "https://a/;b", None, None]


def test_only_a_bell_of_its_own_counts():
    assert shown("\x07\x07text\x1b]2;title\x07").bells == 2
    assert shown("plain").bells == 0


def test_only_a_modern_terminal_joins_clusters_and_says_so():
    scientist = "\U0001f469\u200d\U0001f52c"
    assert shown(scientist, modern=True).frame().rows[0].cells[:3] == (scientist, "", " ")
    assert shown("\x1b[?2027l" + scientist, modern=True).frame().cursor == (0, 4)
    assert shown("\x1b[?2027h" + scientist).frame().cursor == (0, 4)
    assert Display(10, 4, modern=True).feed(b"\x1b[?2027$p") == b"\x1b[?2027;1$y"
    assert Display(10, 4, modern=True).feed(b"\x1b[>5u\x1b[?u") == b"\x1b[?5u"


def test_the_frame_is_the_same_object_until_more_is_fed():
    display = shown("a")
    before = display.frame()
    assert display.frame() is before
    display.feed(b"b")
    assert (before.text, display.frame().text) == ("a", "ab")


def test_resize_cuts_text_and_keeps_the_cursor_in_view():
    display = shown("1\r\n2\r\nabc日\r\n4")
    display.resize(4, 2)
    assert (display.frame().text, display.frame().cursor) == ("abc\n4", (1, 1))
    display.resize(20, 3)
    display.feed(b"\r\n\t\tx")
    assert display.frame().text == "abc\n4\n" + " " * 16 + "x"


def test_resize_reaches_the_hidden_main_screen():
    display = shown("1\r\n2\r\n3\x1b[?1049h\x1b[H")
    display.resize(5, 2)
    display.feed(b"\x1b[?1049l!")
    assert [row.cells for row in display.frame().rows] == [tuple("2    "), tuple("3!   ")]


def test_resize_before_any_output():
    display = Display(10, 4)
    display.resize(3, 2)
    assert [len(row.cells) for row in display.frame().rows] == [3, 3]


@pytest.mark.parametrize("read_size", [1000, 4096, 1 << 30])
def test_overlong_sequences_are_skipped(read_size):
    text = "x" * (LONGEST_STRING // 2)
    data = b"a\x1b]52;c;" + b64encode(text.encode()) + b"\x1b\\"
    data += b"\x1b]2;" + b"t" * (LONGEST_STRING + 5000) + b"\x07"
    data += b"\x1b[" + b"1\n" * (2 * LONGEST_CONTROL) + b"Cb"
    display = Display(10, 4)
    for start in range(0, len(data), read_size):
        display.feed(data[start : start + read_size])
    assert (display.frame().text, display.title, display.clipboard == text) == ("ab", None, True)


def test_the_emulator_and_wcwidth_are_loaded_only_when_needed():
    script = r"""
import sys
from mockrun.vt.display import Display
display = Display(80, 24)
display.feed(b"plain\r\n")
display.modes
display.feed(b"\x1b[31mred")
assert "mockrun.vt.screen" not in sys.modules
display.frame()
assert "wcwidth" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
