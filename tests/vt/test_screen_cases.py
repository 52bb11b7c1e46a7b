"""Each case holds terminal input and the screen that tmux and a second emulator both show for it."""

import json
from pathlib import Path

import pytest

from mockrun.vt.display import Display

CASES = json.loads(Path(__file__).with_name("screen-cases.json").read_text(encoding="utf-8"))
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])


@each_case
def test_fed_whole(case):
    display = Display(case["cols"], case["rows"])
    display.feed(case["input"].encode())
    assert [row.text for row in display.frame().rows] == case["screen"]


@each_case
def test_fed_and_looked_at_byte_by_byte(case):
    display = Display(case["cols"], case["rows"])
    for byte in case["input"].encode():
        display.feed(bytes([byte]))
        display.frame()
    assert [row.text for row in display.frame().rows] == case["screen"]
