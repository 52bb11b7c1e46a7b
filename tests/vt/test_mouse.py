import pytest

from mockrun.vt.modes import InputModes
from mockrun.vt.mouse import encode_click, encode_drag, encode_scroll


def tracking(encoding=0):
    return InputModes(mouse=1000, mouse_encoding=encoding)


@pytest.mark.parametrize(
    ("encoding", "sent"),
    [
        (0, b'\x1b[M"\x84#\x1b[M#\x84#'),
        (1005, b'\x1b[M"\xc2\x84#\x1b[M#\xc2\x84#'),
        (1006, b"\x1b[<2;100;3M\x1b[<2;100;3m"),
        (1015, b"\x1b[34;100;3M\x1b[35;100;3M"),
        (1016, b"\x1b[<2;796;40M\x1b[<2;796;40m"),
    ],
)
def test_a_click_is_a_press_and_a_release(encoding, sent):
    assert encode_click(3, 100, "right", tracking(encoding)) == sent


def test_x10_mode_gets_presses_only():
    assert encode_click(1, 1, "left", InputModes(mouse=9)) == b"\x1b[M !!"
    with pytest.raises(ValueError, match="clicks only"):
        encode_scroll(1, 1, "up", InputModes(mouse=9))


@pytest.mark.parametrize(("direction", "code"), [("up", 64), ("down", 65), ("left", 66), ("right", 67)])
def test_the_wheel_has_no_release(direction, code):
    assert encode_scroll(2, 5, direction, tracking(1006)) == b"\x1b[<%d;5;2M" % code


@pytest.mark.parametrize(("encoding", "farthest"), [(0, 223), (1005, 2015)])
def test_older_encodings_have_a_farthest_column(encoding, farthest):
    assert encode_click(1, farthest, "left", tracking(encoding))
    with pytest.raises(ValueError, match=f"ends at row and column {farthest}"):
        encode_click(1, farthest + 1, "left", tracking(encoding))


def test_impossible_requests_are_explained():
    with pytest.raises(ValueError, match="not turned the mouse on"):
        encode_click(1, 1, "left", InputModes())
    with pytest.raises(ValueError, match="count from 1"):
        encode_click(0, 1, "left", tracking())
    with pytest.raises(ValueError, match="not a mouse button"):
        encode_click(1, 1, "back", tracking())
    with pytest.raises(ValueError, match="not a direction"):
        encode_scroll(1, 1, "out", tracking())


def test_held_keys_are_in_the_press_and_in_the_release():
    assert encode_click(1, 2, "left", tracking(1006), ["ctrl", "shift"]) == b"\x1b[<20;2;1M\x1b[<20;2;1m"
    assert encode_click(1, 2, "right", tracking(1015), ["alt"]) == b"\x1b[42;2;1M\x1b[43;2;1M"
    with pytest.raises(ValueError, match="clicks only"):
        encode_click(1, 1, "left", InputModes(mouse=9), ["ctrl"])


def test_a_drag_reports_its_way_only_to_a_program_that_wants_moves():
    press, release = b"\x1b[<0;1;1M", b"\x1b[<0;4;2m"
    moves = [b"\x1b[<32;2;1M", b"\x1b[<32;3;2M", b"\x1b[<32;4;2M"]
    assert encode_drag((1, 1), (2, 4), "left", InputModes(mouse=1002, mouse_encoding=1006)) == [press, *moves, release]
    assert encode_drag((1, 1), (2, 4), "left", tracking(1006)) == [press, release]
    with pytest.raises(ValueError, match="clicks only"):
        encode_drag((1, 1), (2, 4), "left", InputModes(mouse=9))
