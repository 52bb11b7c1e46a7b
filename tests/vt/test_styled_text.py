import re

import pytest

from mockrun.vt.display import Display
from mockrun.vt.styled_text import styled_lines


def lines(output, *masks):
    display = Display(20, 4)
    display.feed(output.replace("<", "\x1b[").encode())
    return styled_lines(display.frame().rows, [(re.compile(mask, re.MULTILINE), "?") for mask in masks])


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("plain", []),
        ("a\r\n<1;31mno such<m file", ["2: [bold red]no such[/] file"]),
        ("<2;9;38;5;200;48;2;1;2;3m日", ["1: [dim strikethrough 200 on #010203]日[/]"]),
        ("<8msecret", ["1: [hidden]secret[/]"]),
        ("\x1b]8;;https://a\x07the docs", ["1: [link https://a]the docs[/]"]),
        ("bar <42m   <m", ["1: bar [on green]   [/]"]),
        ("<7ma<m <7mb", ["1: [reverse]a[/] [reverse]b[/]"]),
        ("<1m" + "x" * 22 + "\r\ny", ["1: [bold]" + "x" * 22 + "[/]", "2: [bold]y[/]"]),
    ],
)
def test_styles_are_spelt_out(output, expected):
    assert lines(output) == expected


def test_what_looks_the_same_reads_the_same():
    assert lines("<1;31m a b <m") == lines(" <31;1ma<m <1;31mb") == ["1:  [bold red]a b[/]"]


def test_a_mask_reaches_across_styles_lines_and_links():
    assert lines("in <1m12<m ms<44m <m", r"\d+ ms$") == ["1: in [bold]?[/][on blue] [/]"]
    assert lines("a\r\nb\r\n<1mc", r"a\nb") == ["2: [bold]c[/]"]
    assert lines("\x1b]8;;file:///123\x07a", r"\d*") == ["1: [link file:///?]a[/]"]
