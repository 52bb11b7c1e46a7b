"""Random output must leave the same characters, styles and cursor here as in Ghostty's emulator.

Run with `-s` to see the agreement.
"""

import random
import sys

import pytest

from mockrun.model.frame import Style
from mockrun.vt.display import Display

if sys.platform == "win32":
    pytest.importorskip("pyghostty", reason="pyghostty has no Windows wheel")

import pyghostty
from pyghostty._ffi import ffi, lib

COLUMNS, ROWS = 20, 6
SEQUENCES = 1000

# Each is the shortest output that shows it, with our behaviour first and Ghostty's second.
KNOWN_DIFFERENCES = {
    "CHA and HPA in origin mode keep the row; Ghostty adds the top margin to it again": "\x1b[3r\x1b[?6h\x1b[3`",
    "TBC without a parameter clears the tab stop, as with 0; Ghostty ignores it": "\t\x1b[g\r\t",
    "a wide character that wraps in insert mode is inserted; Ghostty overwrites": "\nabc\x1b[4h\x1b[1;20H日",
    "without autowrap a mark joins the last column; Ghostty can pick the one before": "\x1b[?7l\x1b[19Gab\u0301",
    "CBT cancels a pending wrap; Ghostty still wraps": "\x1b[20Ga\x1b[Zb",
    "the alternate screen starts blank; Ghostty fills it with the background last used there": (
        "\x1b[?1049h\x1b[44m\x1b[?1049l\x1b[?1049h"
    ),
    "the alternate screen starts with no pending wrap; Ghostty carries it over": "\x1b[20Ga\x1b[?1049hb",
    "REP after a line feed repeats nothing, as in xterm; Ghostty repeats the last character": "a\n\x1b[b",
}


def ghostty_cell(terminal, row, column):
    reference = terminal.ref(column, row)
    cell = ffi.new("GhosttyCell*")
    lib.ghostty_grid_ref_cell(reference, cell)

    def field(name, ctype="int"):
        value = ffi.new(f"{ctype}*")
        lib.ghostty_cell_get(cell[0], getattr(lib, f"GHOSTTY_CELL_DATA_{name}"), value)
        return value[0] if ctype != "GhosttyColorRgb" else (value.r, value.g, value.b)

    code_points, count = ffi.new("uint32_t[64]"), ffi.new("size_t*")
    lib.ghostty_grid_ref_graphemes(reference, code_points, len(code_points), count)
    text = "".join(map(chr, code_points[0 : count[0]])) or " "
    if field("WIDE") == lib.GHOSTTY_CELL_WIDE_SPACER_TAIL:
        text = ""

    style = terminal.style(column, row)
    background = style["bg"] and style["bg"][1]
    # An erased cell holds its background in place of a character.
    if field("CONTENT_TAG") == lib.GHOSTTY_CELL_CONTENT_BG_COLOR_PALETTE:
        background = field("COLOR_PALETTE", "uint8_t")
    elif field("CONTENT_TAG") == lib.GHOSTTY_CELL_CONTENT_BG_COLOR_RGB:
        background = field("COLOR_RGB", "GhosttyColorRgb")
    names = ("bold", "faint", "italic", "underline", "blink", "inverse", "invisible", "strikethrough")
    return text, Style(style["fg"] and style["fg"][1], background, *(bool(style[name]) for name in names))


def in_ghostty(output):
    with pyghostty.Terminal(COLUMNS, ROWS) as terminal:
        terminal.feed(output)
        cells = [[ghostty_cell(terminal, row, column) for column in range(COLUMNS)] for row in range(ROWS)]
        return cells, terminal.cursor[::-1]


def in_mockrun(output):
    display = Display(COLUMNS, ROWS)
    display.feed(output.encode())
    frame = display.frame()
    return [list(zip(row.cells, row.styles, strict=True)) for row in frame.rows], frame.cursor


def random_style(rng):
    layer = rng.choice([38, 48, 58])
    red, green, blue = rng.randbytes(3)
    simple = [*range(10), *range(21, 26), 27, 28, 29, *range(30, 38), 39, *range(40, 48), 49, 91, 97, 100, 104]
    return rng.choice(
        [
            *(str(code) for code in rng.sample(simple, 8)),
            "0",
            f"4:{rng.randrange(4)}",
            f"{layer};5;{red}",
            f"{layer}:5:{red}",
            f"{layer};2;{red};{green};{blue}",
            f"{layer}:2::{red}:{green}:{blue}",
        ]
    )


def random_piece(rng):
    def count():
        return rng.choice(["", "1", "2", "3", "5", "19", "99"])

    word = "".join(rng.choices("abcdefghijklmnopqrstuvwxyz XYZ0189#", k=rng.randint(1, 25)))
    return rng.choice(
        [
            word,
            word,
            word,
            "".join(rng.choices(["日", "本", "🚀", "é", "ö\u0301", "─", "X"], k=rng.randint(1, 8))),
            rng.choice(["\r", "\n", "\r\n", "\r\n", "\b", "\t", "\v", "\x07"]),
            rng.choice(["\r\n", "\x1bD", "\x1bE", "\x1bM", "\x1b7", "\x1b8", "\x1bH", "\x1b[s", "\x1b[u"]),
            f"\x1b[{rng.randint(0, ROWS + 1)};{rng.randint(0, COLUMNS + 1)}{rng.choice('Hf')}",
            f"\x1b[{count()}{rng.choice('ABCDEFGIZ`d')}",
            f"\x1b[{count()}{rng.choice('@LMPSTX')}",
            f"\x1b[{rng.choice(['', '0', '1', '2'])}{rng.choice('JKK')}",
            f"\x1b[{';'.join(random_style(rng) for _ in range(rng.randint(1, 3)))}m",
            rng.choice([f"\x1b[{rng.randint(0, ROWS)};{rng.randint(0, ROWS + 1)}r", "\x1b[r", f"X\x1b[{count()}b"]),
            f"\x1b[{rng.choice(['4', '20', '?6', '?7', '?25', '?47', '?1047', '?1048', '?1049'])}{rng.choice('hl')}",
            rng.choice(["\x1b(0lqk\x1b(B", "\x1b)0\x0exj\x0f", "\x1b[g", "\x1b[3g", "\x1b]2;title\x07", "\x1b[5 q"]),
        ]
    )


def random_pieces(seed):
    rng = random.Random(seed)
    return [random_piece(rng) for _ in range(rng.randint(10, 40))]


def test_random_sequences_agree():
    outputs = ["".join(random_pieces(seed)) for seed in range(SEQUENCES)]
    differing = [output for output in outputs if in_mockrun(output) != in_ghostty(output)]
    print(f"\n{SEQUENCES - len(differing)} of {SEQUENCES} random sequences agree")
    assert len(differing) <= SEQUENCES // 100, min(differing, key=len)


@pytest.mark.parametrize("output", KNOWN_DIFFERENCES.values(), ids=KNOWN_DIFFERENCES)
def test_known_difference_still_exists(output):
    assert in_mockrun(output) != in_ghostty(output)
