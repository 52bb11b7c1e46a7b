"""Laziness, the skipping of floods and the way output is split never change the result."""

import random

import pytest

from mockrun.vt.display import LONGEST_QUEUE, Display

SEQUENCE_PARTS = [b"\x1b", b"\x1b[", b"\x1b[", b"\x1b[?", b"\x1b]", b"\x1bP", b"\x1b\\", b"\x1b(0", b"\x1b#8"]
SEQUENCE_PARTS += [b"1", b"2", b"4", b"6", b"7", b"1049", b"2026", b"99999999999", b";", b":", b"?", b"$p", b"52;c;"]
SEQUENCE_PARTS += [bytes([byte]) for byte in b"@ABCDHJKLMPSTXZ78bcghlmnrstu\r\n\b\t\x07\x0e\x18\xff\xe6"]
SEQUENCE_PARTS += [
    text.encode() for text in ("日本", "\u0301", "é", "some text", "\x9b", "👩", "\u200d", "❤", "\ufe0f")
]

SETUPS = [b"", b"\x1b[2;3r", b"\x1b[2;3r\x1b[2H", b"\x1b[1;2r\x1b[9H", b"\x1b[?7l", b"\x1b[4h", b"\x1b[20h", b"\x1b)0"]
SETUPS += [b"\x1b[44m", b"old\r\ntext", b"\x1b]8;;link\x07", b"\x1b[?1049h", b"\x1b[9Cx"]
FLOOD_PARTS = [
    b"\r\n",
    b"\r\n",
    b"\n",
    b"\r",
    b"\t",
    b"\x07",
    b"\b",
    b"\x0e",
    b"\x0f",
    b"\x1b[K",
    b"\x1b[A",
    "日\u0301".encode(),
]
FLOOD_PARTS += [b"\x1b[31m", b"\x1b[1;42m", b"\x1b[0m", b"\x1b[m", b"\x1b[22;38;5;9m", b"\x1b[49m"]


def outcome(display, reads, look=False):
    replies = b""
    for data in reads:
        replies += display.feed(data)
        if look:
            display.frame()
    frames = display.frame(scrollback=True), display.frame(unfinished=True, scrollback=True)
    return replies, frames, display.modes, display.title, display.clipboard, display.bells


def assert_same_as_eager(data, rng):
    settings = rng.randint(1, 9), rng.randint(1, 5), rng.random() < 0.5
    eager = outcome(Display(*settings), (bytes([byte]) for byte in data), look=True)
    assert outcome(Display(*settings), [data]) == eager, (settings, data)


@pytest.mark.parametrize("seed", range(4))
def test_splitting_broken_sequences_changes_nothing(seed):
    rng = random.Random(seed)
    for _ in range(60):
        assert_same_as_eager(b"".join(rng.choices(SEQUENCE_PARTS, k=200)), rng)


@pytest.mark.parametrize("seed", range(4))
def test_skipping_a_flood_changes_nothing(seed):
    rng = random.Random(seed)
    for _ in range(60):
        words = [b"lqk word of text"[: rng.randint(1, 16)] for _ in range(3)]
        flood = b""
        for _ in range(rng.randint(1, 2)):
            flood += b"".join(rng.choices(words + rng.sample(FLOOD_PARTS, rng.randint(0, 4)), k=130))
        data = b"".join(rng.sample(SETUPS, 2)) + b"\x1b[?25l" + flood + b"\x1b[2bq"
        assert_same_as_eager(data, rng)


def test_long_output_is_drawn_in_blocks_that_split_nothing():
    rng = random.Random(1)
    for _ in range(3):
        parts = rng.choices(SEQUENCE_PARTS, k=5000)
        assert_same_as_eager(b"".join([*parts, b"\x1b]2;", b"t" * 5000, b"\x1b\\", *parts[:9]]), rng)


def test_a_flood_longer_than_the_queue():
    count = LONGEST_QUEUE // 4
    data = b"".join(b"%d\r\n" % number for number in range(count))
    display = Display(10, 3)
    for start in range(0, len(data), 4096):
        display.feed(data[start : start + 4096])
    assert display.frame().text == f"{count - 2}\n{count - 1}"


@pytest.mark.parametrize("seed", range(4))
def test_random_bytes_and_resizes_leave_a_sound_frame(seed):
    rng = random.Random(seed)
    display = Display(5, 5)
    for _ in range(300):
        columns, rows = rng.randint(1, 12), rng.randint(1, 6)
        display.resize(columns, rows)
        display.feed(rng.randbytes(50) + b"".join(rng.choices(SEQUENCE_PARTS, k=100)))
        frame = display.frame(unfinished=True)
        assert frame.cursor[0] in range(rows) and frame.cursor[1] in range(columns)
        assert [(len(row.cells), len(row.styles)) for row in frame.rows] == [(columns, columns)] * rows
        assert all(row.cells[0] for row in frame.rows)
