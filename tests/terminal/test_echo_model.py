"""The predicted echo, beside the kernel's own."""

import contextlib
import os
import random
from itertools import pairwise, zip_longest

import pytest

from mockrun.vt.echo import LineDiscipline, without_echo, without_scattered_echo

pytestmark = pytest.mark.linux

KEYS = ["a", "word ", "é", "-", "\x01", "\r", "\x7f", "\x7f", "\x12", "\x15", "\x16\x02", "\x17"]


@pytest.mark.parametrize("seed", range(4))
def test_the_model_agrees_with_the_kernel_in_any_echo_mode(seed):
    import termios

    from mockrun.terminal.posix import PseudoTerminal

    chance = random.Random(seed)
    flags = [termios.ECHOE, termios.ECHOK, termios.ECHOKE, termios.ECHOPRT, termios.ECHOCTL, termios.IEXTEN]
    for _ in range(100):
        master, slave = os.openpty()
        attributes = termios.tcgetattr(slave)
        attributes[0] |= 0x4000  # IUTF8, as every program is started with
        for flag in flags:
            attributes[3] ^= flag * (chance.random() < 0.3)
        termios.tcsetattr(slave, termios.TCSANOW, attributes)
        typed = "".join(chance.choices(KEYS, k=12)).encode() + b"END"
        with contextlib.closing(PseudoTerminal(master, slave)) as terminal:
            predicted = LineDiscipline().type(typed, terminal.line_modes())
            os.set_blocking(master, True)
            os.write(master, typed)
            echoed = b""
            while not echoed.endswith(b"END"):
                echoed += os.read(master, 4096)
            assert predicted == echoed, (typed, terminal.line_modes())


@pytest.mark.parametrize("has_own_copy", [True, False])
@pytest.mark.parametrize("cuts", [1, 2, 3, 4])
def test_an_echo_is_found_between_lines_that_look_like_it(cuts, has_own_copy):
    """Each write of the program flushes as much of the echo as the kernel has made by then."""
    chance = random.Random(cuts)
    *lines, echo = (b"line %d of the input\r\n" % number for number in range(2530, 2540))
    for _ in range(300):
        edges = [0, *sorted(chance.sample(range(1, len(echo) - 1), cuts)), len(echo)]
        pieces = [b""] * chance.randrange(4) + [echo[start:end] for start, end in pairwise(edges)]
        mixed = b"".join(piece + line for piece, line in zip_longest(pieces, lines, fillvalue=b""))
        if has_own_copy:
            assert without_echo(mixed + echo, echo) == b"".join(lines) + echo, mixed
        else:
            assert without_scattered_echo(mixed, echo) == b"".join(lines), mixed
