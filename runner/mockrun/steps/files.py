"""Steps that write and look at files. A path is checked, with its links resolved, at every use."""

import errno
import os
import stat
import time
from typing import BinaryIO

from mockrun.language.matchers import OptionalWanted
from mockrun.language.table import step
from mockrun.language.values import Flag, Path, Text, encoded
from mockrun.model.problem import StepFailed, did_you_mean
from mockrun.runtime import explaining
from mockrun.runtime.run import ScenarioRun
from mockrun.steps.output import out_of_reach
from mockrun.terminal.output import SETTLE
from mockrun.vt.matcher import Matcher
from mockrun.vt.search import Position, Search, StreamMatch
from mockrun.vt.text_view import as_text

# Never wait for the other end of a FIFO, and never follow a link that was put there after the check.
_CAREFULLY = (
    getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_BINARY", 0)
)
_BLOCK, _TAIL = 1 << 16, 1 << 14
_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EMFILE)  # not the scenario's fault


@step("write_file")
def write_file(run: ScenarioRun, path: Path, text: Text = "") -> None:
    with create(run, path) as file:
        file.write(encoded(text))


def create(run: ScenarioRun, path: str) -> BinaryIO:
    resolved = run.sandbox.writable(path)
    try:
        os.makedirs(os.path.dirname(resolved), exist_ok=True)
        return open(
            os.open(resolved, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | _CAREFULLY, 0o644), "wb"
        )
    except OSError as error:
        if error.errno in _FULL:
            raise
        raise StepFailed(
            f"{path} cannot be written: {error.strerror}.",
            "Check that it names a file, in a folder that can be written.",
        ) from error


def open_regular(run: ScenarioRun, path: str) -> BinaryIO | None:
    """None while it does not exist."""
    resolved = run.sandbox.readable(path)
    try:
        if not stat.S_ISREG(os.stat(resolved).st_mode):
            raise StepFailed(f"{path} is not an ordinary file, so it has no text.", "Name a file.")
        return open(os.open(resolved, os.O_RDONLY | _CAREFULLY), "rb")
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise StepFailed(
            f"{path} cannot be read: {error.strerror}.", "Check its permissions."
        ) from error


@step("expect_file", asserts=True)
def expect_file(
    run: ScenarioRun, path: Path, matcher: OptionalWanted = None, absent: Flag = False
) -> None:
    if matcher is None:
        run.wait_until(
            lambda: _exists(run, path) != absent,
            lambda: _wrong_presence(run, path, absent),
            poll=True,
        )
        return
    watch = _FileWatch(run, path, matcher)
    if absent:
        run.wait_until(
            lambda: watch.look() is None,
            lambda: StepFailed(
                f"{path} still holds {matcher}.", explaining.WAIT_LONGER, detail=watch.tail()
            ),
            poll=True,
        )
        return
    if not run.loop.wait_until(watch.has_settled, run.deadline, poll=True) and watch.found is None:
        raise watch.mismatch()
    assert watch.found
    run.capture(watch.found.captures)


def _exists(run: ScenarioRun, path: str) -> bool:
    return os.path.exists(run.sandbox.readable(path))


def _wrong_presence(run: ScenarioRun, path: str, absent: bool) -> StepFailed:
    if absent:
        return StepFailed(f"{path} was not removed {run.within}.", explaining.WAIT_LONGER)
    folder, name = os.path.split(run.sandbox.readable(path))
    neighbours = os.listdir(folder) if os.path.isdir(folder) and os.access(folder, os.R_OK) else []
    hint = did_you_mean(
        name, neighbours, "A path starts at ${work}, where programs start, and ~ is ${home}."
    )
    return StepFailed(f"The file {path} did not appear {run.within}.", hint)


class _FileWatch:
    def __init__(self, run: ScenarioRun, path: str, matcher: Matcher) -> None:
        self._run, self._path, self._matcher = run, path, matcher
        self.found: StreamMatch | None = None
        self._found_at = 0.0

    def look(self) -> StreamMatch | None:
        file = open_regular(self._run, self._path)
        if file is None:
            return None
        search = Search(self._matcher, Position())
        with file, self._run.bounded():
            unread = (
                os.fstat(file.fileno()).st_size or _TAIL
            )  # what is added while we read waits for the next look
            while unread > 0 and (block := file.read(_BLOCK)):
                unread -= len(block)
                search.feed(block)
                if (found := search.result(thorough=False)) and found.settled:
                    return found
            found = search.result(thorough=True, complete=True)
        if found is None and search.may_have_missed:
            raise out_of_reach()
        return found

    def has_settled(self) -> bool:
        """A program that still runs may be in the middle of writing what is captured."""
        may_be_written = bool(self._run.members())
        if (found := self.look()) != self.found:
            self.found, self._found_at = found, time.monotonic()
        if found is None:
            return False
        return (
            found.settled
            or not (found.captures and may_be_written)
            or time.monotonic() > self._found_at + SETTLE
        )

    def _last_text(self) -> str | None:
        file = open_regular(self._run, self._path)
        if file is None:
            return None
        with file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - _TAIL))
            return as_text(file.read(_TAIL))

    def tail(self) -> str:
        return explaining.last_lines(self._run, self._last_text() or "") or "(the file is empty)"

    def mismatch(self) -> StepFailed:
        run, matcher, text = self._run, self._matcher, self._last_text()
        if text is None:
            return _wrong_presence(run, self._path, absent=False)
        return StepFailed(
            f"The file {self._path} {matcher.mismatch}.{explaining.closest_sentence(run, matcher, text)}",
            explaining.spelling_hint(matcher, text)
            or "Compare it with the file, and correct the step or the program.",
            detail=self.tail(),
        )
