"""Floods end on the right screen. As a script, this prints their cost for docs/measurements.md."""

import time
import timeit
from functools import partial

import pytest

from mockrun.vt.display import Display

# What is repeated, and to how many MiB when it is timed.
FLOODS = {
    "Plain lines": (b"x" * 70 + b"\r\n", 20),
    "One endless line": (b"x", 20),
    "Lines ended by a bare LF": (b"x" * 70 + b"\n", 20),
    "Lines with a coloured word": (b"\x1b[1;31mERROR\x1b[0m " + b"x" * 60 + b"\r\n", 20),
    "Cursor moves, where nothing can be skipped": (b"\x1b[5;10H\x1b[31mhello world\x1b[K", 1),
    "A full-screen program's frames": (
        b"".join(
            f"\x1b[{row};1H\x1b[38;5;{row}m│\x1b(B\x1b[m {row * 991} \x1b[1mpython\x1b[m\x1b[40G12.5 │\x1b[K".encode()
            for row in range(1, 25)
        ),
        1,
    ),
}


def frame_after(data, read_size=4096, look=False):
    display = Display(80, 24)
    for start in range(0, len(data), read_size):
        display.feed(data[start : start + read_size])
        if look:
            display.frame()
    return display.frame()


@pytest.mark.parametrize("name", FLOODS)
def test_a_flood_ends_as_if_all_of_it_were_drawn(name):
    unit, _ = FLOODS[name]
    data = unit * (20_011 // len(unit))
    assert frame_after(data) == frame_after(data, read_size=100, look=True)


if __name__ == "__main__":
    print("| Output | MiB | ms |\n|---|---|---|")
    for name, (unit, mebibytes) in FLOODS.items():
        run = partial(frame_after, unit * ((mebibytes << 20) // len(unit)))
        seconds = min(timeit.repeat(run, timer=time.process_time, number=1, repeat=5))
        print(f"| {name} | {mebibytes} | {seconds * 1000:.0f} |")
