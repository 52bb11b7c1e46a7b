"""A person's terminal, at which a test types."""

import sys
import time

import pytest

from mockrun.vt.display import Display
from support import MOCKRUN


class Hand:
    """A person at a real terminal, who looks at the screen and types."""

    def __init__(self, project, command, size=(80, 24), env=None):
        import pexpect

        self.display, self.raw = Display(*size), b""
        self.child = pexpect.spawn(
            command[0], list(command[1:]), cwd=project.path, env=project.env | (env or {}), dimensions=size[::-1]
        )
        self.child.delaybeforesend = None

    @property
    def screen(self):
        return self.display.frame().text

    def _read(self, seconds):
        import pexpect

        try:
            data = self.child.read_nonblocking(1 << 16, seconds)
        except pexpect.TIMEOUT:
            return True
        except pexpect.EOF:
            return False
        self.raw += data
        if replies := self.display.feed(data):
            self.child.send(replies)
        return True

    def until(self, condition):
        deadline = time.monotonic() + 30
        while not condition(self.screen):
            is_open = self._read(0.05)
            assert time.monotonic() < deadline and (is_open or condition(self.screen)), self.screen
        return self

    def see(self, text):
        return self.until(lambda screen: text in screen)

    def prompt(self, text):
        return self.until(lambda screen: screen.endswith(text))

    def send(self, keys):
        self.child.send(keys.encode())
        return self

    def type(self, text):
        """Key by key, each after the one before has been shown."""
        for key in text:
            seen = len(self.raw)
            self.send(key).until(lambda _, seen=seen: len(self.raw) > seen)
        return self

    def resize(self, columns, rows):
        self.display.resize(columns, rows)
        self.child.setwinsize(rows, columns)
        return self

    def status(self):
        deadline = time.monotonic() + 120
        while self._read(1):
            assert time.monotonic() < deadline, self.screen
        assert b"Traceback" not in self.raw
        return self.child.wait()


@pytest.fixture
def terminal(project):
    """Starts a command in a terminal. A first word "mockrun" is the one under test."""
    if sys.platform == "win32":
        pytest.skip("needs Linux or macOS")
    hands = []

    def start(*command, **options):
        hands.append(Hand(project, [*MOCKRUN, *command[1:]] if command[0] == "mockrun" else command, **options))
        return hands[-1]

    yield start
    for hand in hands:
        hand.child.close(force=True)
