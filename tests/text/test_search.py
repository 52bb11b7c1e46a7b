"""Verdicts and captures do not depend on how the output is split into reads."""

import random
import re

import pytest

from mockrun.checks.reading import CHECK
from mockrun.text.search import Position, Search
from mockrun.text.text_view import TextView, as_text
from mockrun.text.tokenizer import LONGEST_STRING, split_complete
from mockrun.vt.echo import without_echo, without_scattered_echo

PIECES = [
    *(b"ab", b"a", b" ", b"n=", b"12", b"7", b".5", b"\r", b"\n", b"\r\n", b"\x07", b"\0", b"\xff", b"\xe4", b"\x1b"),
    *(
        "é".encode(),
        "世".encode(),
        "🚀".encode(),
        b"\x1b[1;31m",
        b"\x1b[2C",
        b"\x1b]0;t\x07",
        b"\x1bPq\x1b\\",
        b"\x1b(B",
    ),
    *(b"\x1b[", b"\x1b]", b"\x18", b"\x1b\\", b"\b", b"_", b"a\ba", b"_\bb"),
]
PLAIN_PIECES = [b"a", b"b", b"n", b"=1", b"2", b"\r", b"\n", b"........", b"........"]
MATCHERS = [
    *(("text", text) for text in ("ab", "é", "世\n", "a  ", "\n\n", "n=12", "🚀")),
    *(
        ("regex", regex)
        for regex in (r"n=(?P<n>\d+(\.\d+)?)", r"^(?P<line>a.*)$", r"b\s+(?P<next>\S)", r"a(?!b)", r"\d\d")
    ),
    *(("hex", digits) for digits in ("1b 5b", "0d 0a", "e4", "ff 61")),
]


def split(data, chance):
    cuts = sorted(chance.sample(range(len(data) + 1), min(len(data), chance.choice([1, 4, 30]))))
    return [data[start:end] for start, end in zip([0, *cuts], [*cuts, len(data)], strict=True) if start < end]


def expect_each(matchers, reads):
    """As `expect` does: stop at the first read after which a match is settled, and go on from its end."""
    position, outcomes = Position(), []
    for matcher in matchers:
        search, found, offset = Search(matcher, position), None, 0
        for read in reads:
            offset += len(read)
            if offset > search.end.offset:
                search.feed(read[search.end.offset - offset :])
                if (found := search.result(thorough=False)) and found.settled:
                    break
        else:
            found = search.result(thorough=True, complete=True)
        outcomes.append(found and (found.end.offset, found.captures))
        position = found.end if found else position
    return outcomes


@pytest.mark.parametrize("seed", range(8))
def test_any_split_gives_the_same_verdicts_and_captures(seed):
    chance, matched = random.Random(seed), 0
    for _ in range(300):
        pieces = chance.choice([PIECES, PIECES, PLAIN_PIECES])
        data = b"".join(chance.choices(pieces, k=chance.randint(1, 60)))
        matchers = [CHECK.read(dict([chance.choice(MATCHERS)]), {}).matcher for _ in range(4)]
        whole = expect_each(matchers, [data])
        matched += sum(map(bool, whole))
        for reads in (split(data, chance), [data[index : index + 1] for index in range(len(data))]):
            assert expect_each(matchers, reads) == whole, (data, matchers)
        first = matchers[0]
        plainly = first.data in data if first.data else re.search(first.pattern or re.escape(first.text), as_text(data))
        assert bool(whole[0]) == bool(plainly), (data, first)
    assert matched > 200


@pytest.mark.parametrize("seed", range(4))
def test_any_split_of_random_bytes_gives_the_same_text(seed):
    chance = random.Random(seed)
    for _ in range(500):
        data = b"".join(chance.choice([chance.randbytes(1), chance.choice(PIECES)]) for _ in range(40))
        view, text = TextView(), ""
        for read in split(data, chance):
            more, view = view.read(read)
            text = text[: len(text) - view.taken_back] + more
        assert text + view.rest == as_text(data), data


@pytest.mark.parametrize("opening", [b"\x1b]52;c;", b"\x1bP", b"\x1b["])
def test_an_endless_sequence_holds_bounded_memory_and_shows_nothing(opening):
    view = TextView(opening)
    for _ in range(40):
        text, view = view.read(b"1" * 65536)
        assert not text
        assert len(view.unfinished) <= LONGEST_STRING + 2
    assert view.read(b"\x1b\\after")[0] == "after"


def test_an_unfinished_character_is_held_back():
    assert split_complete(b"a\xe4\xb8") == (b"a", b"\xe4\xb8")


@pytest.mark.parametrize(
    ("output", "rest"),
    [
        (b"hello\r\n", b""),
        (b"$ hello\r\nhello\r\n", b"$ hello\r\n"),
        (b"hel", None),
        (b"heold line\r\nllo\r\nhello\r\n", b"old line\r\nhello\r\n"),
    ],
)
def test_the_echo_is_taken_out_once(output, rest):
    assert without_echo(output, b"hello\r\n") == rest


def test_an_echo_between_other_output_is_taken_out_in_pieces():
    assert without_scattered_echo(b"he..llo\r\n.", b"hello\r\n") == b"..."
    assert without_scattered_echo(b"he..", b"hello\r\n") is None
