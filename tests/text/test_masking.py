"""Every ordinary form of a secret is masked, and no more than that."""

import base64
import html
import json
import random
import re
import shlex
import textwrap
from urllib.parse import quote, quote_plus

import pytest

from mockrun.model.frame import Frame, Row, Style
from mockrun.text.masking import Masker

SECRET = "Qz7'p@s/w\"0 r&d<ä>\\Kx9?~+%41😀Vy"
SPELLINGS = {
    "plain": str,
    "URL": lambda text: quote(text, safe=""),
    "URL in lower case": lambda text: re.sub("%..", lambda found: found[0].lower(), quote(text)),
    "URL, every byte": lambda text: "".join(f"%{byte:02X}" for byte in text.encode()),
    "URL twice": lambda text: quote(quote(text)),
    "form": quote_plus,
    "HTML": html.escape,
    "HTML by number": lambda text: "".join(f"&#{ord(each)};" for each in text),
    "JSON": lambda text: json.dumps(text)[1:-1],
    "JSON in HTML": lambda text: html.escape(json.dumps(text)[1:-1]),
    "JSON in a URL": lambda text: quote(json.dumps(text)[1:-1]),
    "shell": lambda text: shlex.quote(text)[1:-1],
    "set -x": lambda text: text.replace("'", "'\\''"),
    "printf %q": lambda text: re.sub(r"[ -/:-@\\]", r"\\\g<0>", text),
    "octal": lambda text: "".join(f"\\{byte:03o}" for byte in text.encode()),
    "bytes": lambda text: repr(text.encode())[2:-1],
    "ascii": lambda text: ascii(text)[1:-1],
    "SQL": lambda text: text.replace("'", "''"),
    "CSV": lambda text: text.replace('"', '""'),
    "hex": lambda text: text.encode().hex(),
}


def screen(*lines):
    rows = (Row(tuple(line.ljust(200)), (Style(),) * 200) for line in lines)
    return Frame(tuple(rows), (0, 0))


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("masker", [Masker([SECRET]), Masker([SECRET]).of_wholes()], ids=["report", "stored"])
def test_a_spelling_is_masked_in_text_in_bytes_and_on_a_screen(masker, spelling):
    spelt = SPELLINGS[spelling](SECRET)
    assert masker.text(f"(key={spelt})") == "(key=***)"
    assert masker.raw(f"ü(key={spelt})".encode()) == f"ü(key={'*' * len(spelt.encode())})".encode()
    assert re.fullmatch(r"\(key=[* ]+\)", masker.frame(screen(f"(key={spelt})")).text)
    other = SPELLINGS[spelling]("an other & 'text'")
    assert masker.text(other) == other


@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode])
def test_base64_shows_no_bit_of_a_secret_at_any_offset(encode):
    chance = random.Random(1)
    for _ in range(200):
        size = chance.randrange(4, 20)
        before, after = (chance.randbytes(chance.randrange(7)) for _ in range(2))
        secrets = ["".join(chance.choices("ab?>~9Z", k=size)) for _ in range(2)]
        first, second = (Masker([each]).text(encode(before + each.encode() + after).decode()) for each in secrets)
        assert "***" in first and first == second


@pytest.mark.parametrize("fold", ["\n", "\r\n", "\n    ", " \\\n  ", "  │\n│ ", "\n> ", "\\n"])
@pytest.mark.parametrize("spell", [str, quote, lambda text: base64.b64encode(text.encode()).decode()])
def test_a_folded_secret_is_masked(spell, fold):
    masker = Masker(["Hunter2/Secret9!!x"])
    spelt = spell("Hunter2/Secret9!!x")
    folded = fold.join(textwrap.wrap(spelt, 5))
    assert masker.of_wholes().text(f"({folded})") == "(***)"
    assert not re.search(rb"[A-Za-mo-z\d]", masker.raw(folded.encode()))


def test_words_on_one_line_are_not_taken_for_a_folded_secret():
    assert Masker(["notable"]).text("no table\nhere") == "no table\nhere"


def test_a_report_masks_a_beginning_or_an_end_of_eight_and_a_snapshot_none():
    masker = Masker(["Hunter2Secret9-and-more"])
    for part in ("Hunter2S", "Hunter2Secret9-and-mor", "and-more", "t9-and-more", "Hunter2Secret9%2Dand"):
        assert masker.text(f"({part}…)") == "(***…)"
        assert masker.raw(f"({part})".encode()) == f"({'*' * len(part)})".encode()
        assert masker.of_wholes().excerpt(f"({part}") == f"({part}"
        assert masker.of_wholes().frame(screen(f"({part}")).text == f"({part}"
    assert masker.text("(Hunter2) (nd-more)") == "(Hunter2) (nd-more)"


def test_a_window_that_lies_inside_a_long_secret_is_masked():
    secret = random.Random(1).randbytes(100).hex()
    assert Masker([secret]).excerpt(secret[50:130]) == "***"


def test_a_secret_inside_an_escape_sequence_or_split_by_one_is_masked():
    masker = Masker(["p@ss/w0rd"])
    assert masker.raw(b"\x1b]8;;x?k=p%40ss%2Fw0rd\x07a") == b"\x1b]8;;x?k=" + b"*" * 13 + b"\x07a"
    assert masker.raw(b"p%40\x1b[1mss%2Fw0rd.") == b"****\x1b[1m*********."
    assert masker.raw(b"\x1bp@ss/w0rd") == b"\x1b*********"


def test_a_secret_across_two_blocks_is_masked_whole():
    masker = Masker(["Hunter2Secret9"])
    data = (b"." * 986 + b"Hunter2Secret9") * 500
    for size in (65_537, 199_997, 250_995):
        blocks = (data[start : start + size] for start in range(0, len(data), size))
        assert b"".join(masker.blocks(blocks)) == data.replace(b"Hunter2Secret9", b"*" * 14)


def test_odd_escapes_are_left_as_they_are():
    chance = random.Random(1)
    pieces = [*"\\%&#;'\"xuU{}0379adfF \n\udcff", "\\ud83d", "\\u", "\\x", "\\U00ffffff", "&#99999999999;"]
    masker = Masker(["Hunter2/Secret9", " ", "|", "\udc80"])
    for _ in range(500):
        before, after = ("".join(chance.choices(pieces, k=12)) for _ in range(2))
        assert masker.text(f"{before}(Hunter2%2FSecret9){after}") == f"{before}(***){after}"
