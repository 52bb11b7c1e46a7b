"""Random output must leave the same screen and scrollback here as in Ghostty's emulator, and keys the same bytes.

Run with `-s` to see the agreement.
"""

import random
import re
import sys
from itertools import product

import pytest

from mockrun.model.frame import Style
from mockrun.vt.display import Display
from mockrun.vt.keys import encode_key
from mockrun.vt.modes import InputModes

if sys.platform == "win32":
    pytest.importorskip("pyghostty", reason="pyghostty has no Windows wheel")

import pyghostty
from pyghostty._ffi import ffi, lib

COLUMNS, ROWS = 20, 6
CLUSTERS = [
    "\U0001f469\u200d\U0001f52c",  # joined
    "\U0001f468\u200d\U0001f469\u200d\U0001f467",
    "\U0001f44d\U0001f3fd",  # a skin tone
    "\U0001f1e9\U0001f1ea",  # a flag
    "\u2764\ufe0f",  # made wide
    "1\ufe0f\u20e3",
    "\u231a\ufe0e",  # made narrow
    "\U0001f3f3\ufe0f\u200d\U0001f308",
    "e\u0301",
    "\u1112\u1161\u11ab",  # a Hangul syllable in parts
    "\u0915\u094d\u0937",  # a Devanagari conjunct
]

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
    """Rows count from the top of the scrollback."""
    reference = terminal.ref(column, row, "screen")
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

    style = terminal.style(column, row, "screen")
    background = style["bg"] and style["bg"][1]
    # An erased cell holds its background in place of a character.
    if field("CONTENT_TAG") == lib.GHOSTTY_CELL_CONTENT_BG_COLOR_PALETTE:
        background = field("COLOR_PALETTE", "uint8_t")
    elif field("CONTENT_TAG") == lib.GHOSTTY_CELL_CONTENT_BG_COLOR_RGB:
        background = field("COLOR_RGB", "GhosttyColorRgb")
    names = ("bold", "faint", "italic", "underline", "blink", "inverse", "invisible", "strikethrough")
    address = ffi.new("uint8_t[64]")
    lib.ghostty_grid_ref_hyperlink_uri(reference, address, len(address), count)
    link = bytes(address[0 : count[0]]).decode() or None
    return text, Style(style["fg"] and style["fg"][1], background, *(bool(style[name]) for name in names), link)


def in_ghostty(output, modern=False, sizes=()):
    with pyghostty.Terminal(COLUMNS, ROWS) as terminal:
        terminal.feed(f"\x1b[?2027{'h' if modern else 'l'}{output}")
        columns, height = COLUMNS, ROWS
        for columns, height in sizes:
            terminal.resize(columns, height)
        scrollback = terminal.get("scrollback_rows", "size_t")
        rows = range(scrollback + height)
        cells = [[ghostty_cell(terminal, row, column) for column in range(columns)] for row in rows]
        column, row = terminal.cursor
        return cells, (scrollback + row, column), terminal.mode(25)


def in_mockrun(output, modern=False, sizes=()):
    display = Display(COLUMNS, ROWS, modern)
    display.feed(output.encode())
    for size in sizes:
        display.resize(*size)
    frame = display.frame(scrollback=True)
    cells = [list(zip(row.cells, row.styles, strict=True)) for row in frame.rows]
    return cells, frame.cursor, frame.cursor_visible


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
            rng.choice(["\x1b]8;;https://a.example\x07a\x1b]8;;\x07", "\x1b]8;id=1;file:///b;c\x1b\\", "\x1b[3J"]),
        ]
    )


def random_sequences(rng):
    return [random_piece(rng) for _ in range(rng.randint(10, 40))]


def random_flood(rng):
    """Long enough to be skipped on the screen, and drawn later for the scrollback."""
    pieces = ["a line\r\n", "\r\n", "\n", "words that wrap ", "日本", "\x1b[31m", "\x1b[44m", "\x1b[m", "\x1b[K"]
    return [*rng.choices(pieces, k=130), "\x1b[2A", *rng.choices(pieces, k=10)]


def random_clusters(rng):
    pieces = [*CLUSTERS, *CLUSTERS, "text", "日", " ", "\r\n", "\x1b[1m", "\x1b[m", "\x1b[A\r", "\x1b[19G\x1b[K"]
    return rng.choices(pieces, k=rng.randint(10, 40))


@pytest.mark.parametrize(
    ("generate", "count", "modern"),
    [(random_sequences, 1000, False), (random_flood, 30, False), (random_clusters, 200, True)],
)
def test_random_output_agrees(generate, count, modern):
    outputs = ["".join(generate(random.Random(seed))) for seed in range(count)]
    differing = [output for output in outputs if in_mockrun(output, modern) != in_ghostty(output, modern)]
    print(f"\n{generate.__name__}: {count - len(differing)} of {count} agree")
    assert len(differing) <= count // 100, min(differing, key=len)


def random_resizing(rng):
    """Lines of any length, as a shell or a log prints them, and then one or two new sizes."""
    pieces = ["word ", "x", "a-long-word-without-blanks", "日本", "e\u0301", "\r\n", "\r\n", "\x1b[1;31m", "\x1b[m"]
    output = "".join(rng.choices(pieces, k=rng.randrange(1, 40)))
    return output, [(rng.randrange(5, 45), rng.randrange(2, 12)) for _ in range(rng.choice([1, 2]))]


def test_wrapping_again_agrees():
    cases = [random_resizing(random.Random(seed)) for seed in range(500)]
    differing = [case for case in cases if in_mockrun(case[0], True, case[1]) != in_ghostty(case[0], True, case[1])]
    print(f"\nresizing: {len(cases) - len(differing)} of {len(cases)} agree")
    assert len(differing) <= len(cases) // 100, min(differing, key=lambda case: len(case[0]))


@pytest.mark.parametrize("output", KNOWN_DIFFERENCES.values(), ids=KNOWN_DIFFERENCES)
def test_known_difference_still_exists(output):
    assert in_mockrun(output) != in_ghostty(output)


def ghostty_key(name, modifiers, flags):
    """A press and a release on a US keyboard."""
    encoder, event = ffi.new("GhosttyKeyEncoder*"), ffi.new("GhosttyKeyEvent*")
    lib.ghostty_key_encoder_new(ffi.NULL, encoder)
    lib.ghostty_key_event_new(ffi.NULL, event)
    lib.ghostty_key_encoder_setopt(encoder[0], lib.GHOSTTY_KEY_ENCODER_OPT_KITTY_FLAGS, ffi.new("uint8_t*", flags))
    lib.ghostty_key_event_set_key(event[0], getattr(lib, f"GHOSTTY_KEY_{name.upper()}"))
    lib.ghostty_key_event_set_mods(event[0], sum({"shift": 1, "ctrl": 2, "alt": 4}[each] for each in modifiers))
    character = {"a": b"a", "space": b" "}.get(name, b"")
    text = character.upper() if "shift" in modifiers else character
    if character:
        lib.ghostty_key_event_set_unshifted_codepoint(event[0], ord(character))
        lib.ghostty_key_event_set_utf8(event[0], text, len(text))
        lib.ghostty_key_event_set_consumed_mods(event[0], text != character)
    sent = b""
    for action in (lib.GHOSTTY_KEY_ACTION_PRESS, lib.GHOSTTY_KEY_ACTION_RELEASE):
        lib.ghostty_key_event_set_action(event[0], action)
        buffer, size = ffi.new("char[64]"), ffi.new("size_t*")
        lib.ghostty_key_encoder_encode(encoder[0], event[0], buffer, len(buffer), size)
        sent += ffi.buffer(buffer, size[0])[:]
    lib.ghostty_key_event_free(event[0])
    lib.ghostty_key_encoder_free(encoder[0])
    # Ghostty spells out "a press with no modifier", which is the default.
    return re.sub(rb"(?:(?<=\[)1;1|;1)?:1(?=[A-Z~])", b"", sent)


@pytest.mark.parametrize("flags", [1, 3, 5, 8, 11, 31])
def test_kitty_keys_agree(flags):
    names = ["a", "space", "enter", "tab", "backspace", "escape", "arrow_up", "home", "page_up", "f1", "f3", "f5"]
    for name, held in product(names, [[], ["shift"], ["ctrl"], ["alt"], ["ctrl", "shift"]]):
        ours = encode_key("+".join([*held, name]), InputModes(kitty_flags=flags))
        assert ours == ghostty_key(name, held, flags), (held, name)
