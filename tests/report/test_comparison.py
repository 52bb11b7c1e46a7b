"""The one comparison that the console and the page draw."""

import random

import pytest

from mockrun.checks.closest import closest
from mockrun.checks.comparison import ComparedRow, rows
from mockrun.checks.diffs import text_difference
from mockrun.model.problem import Compared
from mockrun.report.comparison_lines import comparison_lines
from mockrun.report.lines import failure_lines, plain
from mockrun.text.masking import Masker
from support import said, shell, steps


def compared(expected, actual):
    return text_difference(expected, actual).failure(Masker(), "No.").compared


def changes(pair):
    return [row for row in rows(pair, 3) if isinstance(row, ComparedRow) and not row.is_equal]


def marked(side):
    return [piece.text for piece in side.pieces if piece.differs]


def console(lines):
    return [line.removeprefix("  │ ") for line in plain(lines).split("\n")]


def test_the_console_numbers_the_lines_and_points_at_the_character():
    pair = compared("Pen 2\nInk 1\n日本 12 EUR\n", "Pen 2\n日本 13 EUR\n")
    assert console(comparison_lines(pair)) == [
        "- expected   + actual",
        "1  Pen 2",
        "2 -Ink 1",
        "3 -日本 12 EUR",
        "2 +日本 13 EUR",
        "         ^",
    ]


@pytest.mark.parametrize(
    ("expected", "actual", "old", "new", "note"),
    [
        ("Deployed", "Deploied", "y", "i", ""),
        ("a - b", "a – b", "-", "–", '"–" (en dash, U+2013) in place of "-" (hyphen-minus, U+002D)'),
        ("paypal", "pаypal", "a", "а", "cyrillic small letter a, U+0430"),
        ("1 kB", "1\xa0kB", " ", "\xa0", r'"\xa0" (no-break space, U+00A0) in place of 1 space'),
        ("ab", "a\u200bb", "", "\u200b", "zero width space, U+200B) too many"),
        ("café", "cafe\u0301", "é", "e\u0301", r'"\u0301" (combining acute accent'),
        ("a ***", "a ∗∗∗", "***", "∗∗∗", 'It has 3 times "∗" (asterisk operator, U+2217) in place of 3 times'),
        ("ID 10", "ID 1O", "0", "O", '"O" (latin capital letter o, U+004F) in place of "0" (digit zero'),
        ("a\n", "a  \n", "", "  ", "2 spaces too many at the end"),
        ("a\n", "a\r\n", "", "\r", "carriage return"),
        ("a\n", "a", "\n", "", "newline, U+000A) too few at the end"),
    ],
)
def test_only_the_wrong_character_is_marked_and_a_look_alike_is_named(expected, actual, old, new, note):
    (row,) = changes(compared(expected, actual))
    assert (marked(row.expected), marked(row.actual)) == ([old], [new])
    assert note in row.note and bool(note) == bool(row.note)


@pytest.mark.parametrize("count", [100, 200_000])
@pytest.mark.parametrize("width", [1, 70])
def test_one_line_too_many_far_down_is_the_only_difference(count, width):
    lines = [f"{number:>{width}}\n" for number in range(1, 2 * count)]
    (row,) = changes(compared("".join(lines), "".join([*lines[:count], "surplus\n", *lines[count:]])))
    assert (row.expected, row.actual.number, row.actual.text) == (None, count + 1, "surplus")


def test_in_a_line_that_is_cut_off_the_cut_is_no_difference():
    items = ",".join(map(str, range(100_000)))
    pair = compared(items, items.replace(",50000,", ",50000,x,"))
    (row,) = changes(pair)
    assert (marked(row.expected), marked(row.actual)) == ([""], ["x,"])
    assert max(map(len, console(comparison_lines(pair)))) < 120


def test_rows_of_a_screen_are_compared_with_their_own_places():
    found = changes(compared("|  |\n|> |\n|  |\n|  |\n|ab|\n", "|  |\n|  |\n|  |\n|  |\n|ac|\n"))
    assert [(row.expected.number, row.actual.number) for row in found] == [(2, 2), (5, 5)]


def test_styles_are_compared_as_styles():
    screen = "[x] one\ntwo\n\n--- styles ---\n"
    pair = compared(f"{screen}1: [x] [bold red on 153]one[/]\n", f"{screen}2: [reverse]tw[/]o\n")
    assert console(comparison_lines(pair))[-4:] == [
        "5 - 1: [x] one",
        '   Its style is "plain" in place of "bold red on 153".',
        "5 + 2: two",
        '   Its style is "reverse" in place of "plain".',
    ]


def test_the_rows_spell_both_texts_with_their_true_numbers():
    generator = random.Random(1)
    for _ in range(300):
        texts = [generator.choices(["a", "ab", "abc 1", "abc 2", "", "x y"], k=generator.randrange(12)) for _ in "ab"]
        found = list(rows(Compared(*("".join(f"{line}\n" for line in text) for text in texts), (5, 9)), 99))
        assert bool(found) == (texts[0] != texts[1])
        for index, first in enumerate((5, 9) if found else ()):
            assert [(row[index].number, row[index].text) for row in found if row[index]] == list(
                enumerate(texts[index], first)
            )


@pytest.mark.parametrize(
    ("wanted", "text", "near"),
    [
        ("EROR", "an ERROR here", "ERROR"),
        ("Name: Ada.", "> Name:  Ada. Age: 36", "Name:  Ada."),
        ("2 of 2", "a\n│ Deployed 1 of 2   │\n2", "1 of 2"),
        ("Total 5\n", "Total 5 \nBye", "Total 5 "),
        ("日木語 ok", "a日本語 ok日本語", "日本語 ok"),
        ("Buttn", "[Button]", "Button"),
        ("Name: ", "Name:", "Name:"),
        ("one\ntwo 2\nthree", "zero\n> one\nextra\ntwo 3\nthree!\nfour", "one\nextra\ntwo 3\nthree"),
        ("Goodbye", "Hello\ne", None),
        (" ", "", None),
    ],
)
def test_the_closest_text(wanted, text, near):
    assert closest(wanted, text) == near


@pytest.mark.posix
def test_a_wrong_number_in_a_long_text_is_set_beside_the_right_one(play):
    wanted = "".join(f"item {number} costs {number}0\\n" for number in range(1, 31))
    result = play(steps(shell(f"printf '{wanted.replace('170', '171')}'"), f'expect: "{wanted}"'), "failed")
    shown = console(failure_lines(result.failure))
    start = shown.index("-item 17 costs 170")
    assert shown[start + 1 : start + 3] == ["+item 17 costs 171", "                 ^"]
    assert "171" not in said(result) and "+item 17 costs 171" in result.failure.diff


@pytest.mark.posix
@pytest.mark.parametrize(
    ("printed", "wanted", "words"),
    [(r"a 1 \nb 2\n", r"a 1\nb 2", "too many"), (r"Sum 1 \n", r"Sum 1\n", "too many"), ("Name:", "Name: ", "too few")],
)
def test_a_trailing_space_is_named(play, printed, wanted, words):
    result = play(steps(shell(f"printf '{printed}'"), f'expect: "{wanted}"'), "failed")
    assert f"It has 1 space {words} at the end." in plain(failure_lines(result.failure))
    assert "pieces" not in said(result)
