"""The predicted echo, beside the kernel's own."""

import contextlib
import os
import random

import pytest

from mockrun.vt.echo import LineDiscipline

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
