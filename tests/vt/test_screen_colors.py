import pytest

from mockrun.model.frame import Style
from mockrun.vt.colors import color_name, parse_color, rgb
from mockrun.vt.display import Display


def first_row(output):
    display = Display(10, 2)
    display.feed(output.encode())
    return display.frame().rows[0]


@pytest.mark.parametrize(
    ("parameters", "style"),
    [
        ("1;31", Style(color=1, bold=True)),
        ("97;100", Style(color=15, background=8)),
        ("38;5;200;48;2;1;2;3;4", Style(color=200, background=(1, 2, 3), underline=True)),
        ("38:2::1:2:3;48:2:4:5:6", Style(color=(1, 2, 3), background=(4, 5, 6))),
        ("38;5;0", Style(color=0)),
        ("2;3;5;7;8;9", Style(dim=True, italic=True, blink=True, reverse=True, hidden=True, strike=True)),
        ("1;2;3;4;5;7;8;9;31;41;22;23;24;25;27;28;29;39;49", Style()),
        ("1;;4:3", Style(underline=True)),
        ("4;4:0", Style()),
        ("58;2;1;3;4", Style()),
        ("31;38;5;256", Style(color=1)),
        ("1;38;2;1", Style(bold=True)),
        (">4;2", Style()),
        ("1;" * 100 + "32", Style(color=2, bold=True)),
    ],
)
def test_styles(parameters, style):
    assert first_row(f"\x1b[{parameters}mx").styles[0] == style


@pytest.mark.parametrize("erase", ["K", "2J", "10X", "10P", "10@", "L", "2M", "2S", "T"])
def test_erasing_keeps_only_the_background(erase):
    assert set(first_row(f"\x1b[1;4;31;44m\x1b[{erase}").styles) == {Style(background=4)}


@pytest.mark.parametrize(
    ("color", "texts"),
    [
        (1, ["red", "RED", "1"]),
        (9, ["bright red", "bright_red", "Bright-Red"]),
        (8, ["gray", "grey", "bright black"]),
        (None, ["default"]),
        ((255, 128, 0), ["#ff8000", "#FF8000"]),
    ],
)
def test_colours_are_read(color, texts):
    assert {parse_color(text) for text in texts} == {color}


@pytest.mark.parametrize("text", ["", "256", "-1", "#fff", "orange"])
def test_other_text_is_no_colour(text):
    with pytest.raises(ValueError, match="is not a colour"):
        parse_color(text)


def test_a_misspelt_colour_gets_the_likely_name():
    with pytest.raises(ValueError, match='Did you mean "yellow"'):
        parse_color("yelow")


def test_every_name_is_read_back():
    for color in [None, (1, 2, 3), *range(256)]:
        assert parse_color(color_name(color)) == color


def test_the_palette_is_xterms():
    expected = {None: (9, 9, 9), 1: (205, 0, 0), 12: (92, 92, 255), 67: (95, 135, 175), 255: (238, 238, 238)}
    assert {color: rgb(color, (9, 9, 9)) for color in expected} == expected
