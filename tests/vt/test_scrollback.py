import tracemalloc

import pytest

from mockrun.vt import scrollback
from mockrun.vt.display import Display
from mockrun.vt.scrollback import MOST_LINES


def fed(data, read_size=1 << 16, look=False):
    display = Display(10, 3)
    for start in range(0, len(data), read_size):
        display.feed(data[start : start + read_size])
        if look:
            display.frame()
    return display


def scrolled_off(display):
    frame = display.frame(scrollback=True)
    return [row.text for row in frame.rows[: frame.scrollback]]


def numbered(count):
    return b"".join(b"%d\r\n" % number for number in range(count))


def test_scrollback_comes_before_the_screen_and_only_on_request():
    display = fed(numbered(4))
    frame = display.frame(scrollback=True)
    assert (frame.text, frame.scrollback, frame.cursor) == ("0\n1\n2\n3", 2, (4, 0))
    assert display.frame(scrollback=True) is frame
    assert (display.frame().text, display.frame().scrollback) == ("2\n3", 0)


@pytest.mark.parametrize(("read_size", "look"), [(1 << 20, False), (3000, True), (100, True)])
def test_the_last_ten_thousand_lines_are_kept(read_size, look):
    display = fed(numbered(25_002), read_size, look)
    assert scrolled_off(display) == [str(number) for number in range(25_000 - MOST_LINES, 25_000)]


def test_one_endless_line_is_kept_as_its_rows():
    display = fed(b"".join(b"%10d" % number for number in range(25_003)))
    assert list(map(int, scrolled_off(display))) == list(range(25_000 - MOST_LINES, 25_000))


@pytest.mark.parametrize(
    ("output", "lines"),
    [
        (b"\x1b[3J", []),
        (b"\x1bc", []),
        (b"\x1b[2J", ["0"]),
        (b"\x1b[?1049h" + numbered(200), []),
        (b"\x1b[?1049h" + numbered(200) + b"\x1b[3J\x1b[?1049l", ["0"]),
        (b"\x1b[2;3r" + numbered(200), ["0"]),
        (b"\x1b[1;2r\n\n", ["0", "1"]),
        (b"\x1b[S", ["0", "1"]),
    ],
    ids=range(8),
)
def test_only_the_top_of_the_main_screen_scrolls_off(output, lines):
    assert scrolled_off(fed(numbered(3) + output)) == lines


def test_rows_that_a_resize_pushes_out_scroll_off():
    display = fed(numbered(2))
    display.resize(10, 1)
    assert scrolled_off(display) == ["0", "1"]


def test_a_synchronized_update_holds_the_scrollback_too():
    display = fed(numbered(3) + b"\x1b[?2026h" + numbered(200) + b"\x1b[3J")
    assert display.frame(scrollback=True).text == "0\n1\n2"


def test_drawing_floods_early_to_save_memory_loses_no_line(monkeypatch):
    monkeypatch.setattr(scrollback, "_BYTES_BETWEEN_PRUNINGS", 5000)
    monkeypatch.setattr(scrollback, "_MOST_UNDRAWN_BYTES", 5000)
    assert scrolled_off(fed(numbered(5002), 3000, look=True)) == [str(number) for number in range(5000)]


@pytest.mark.parametrize("unit", [b"a line\r\n", b"endless "])
def test_a_flood_is_not_kept_whole(unit):
    display = fed(b"")
    mebibyte = unit * (1 << 17)
    tracemalloc.start()
    for _ in range(40):
        display.feed(mebibyte + unit)
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < 8 << 20
