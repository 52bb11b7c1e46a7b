"""Stopping a program that random input has made flood, fork, or fill the memory or its root."""

import contextlib
import os
import time

import psutil

from mockrun import waits
from mockrun.engine.hooks import Hooks
from mockrun.engine.run import Run
from mockrun.model.problem import StepFailed
from mockrun.terminal.loop import Handlers

_MIB = 1 << 20
MOST_OUTPUT = 64 * _MIB
MOST_PROCESSES = 64
MOST_MEMORY = 1024 * _MIB
MOST_ON_DISK = 256 * _MIB  # this and the next are beyond what the scenario's own `files` take
MOST_FILES = 10_000


class Limits(Hooks):
    """A source of the wait loop, so that it also looks while a step waits."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.passed = ""  # the limit, in words that follow "The program"
        self._files, self._bytes = _usage(run.sandbox.scratch.path)
        self._look_at = time.monotonic() + waits.LIMITS_POLL
        run.loop.sources.append(self)

    def attend(self, readers: Handlers, writers: Handlers) -> None:
        if self.passed or self.run.loop.is_undisturbed:
            return
        if time.monotonic() >= self._look_at:
            self.look()
        self.run.loop.wake_at(self._look_at)

    def look(self) -> None:
        self.passed = self.passed or self._passed()  # once stopped, it is within its limits again
        self._look_at = time.monotonic() + waits.LIMITS_POLL
        if self.passed:
            for program in self.run.programs:
                program.kill()
            raise StepFailed(f"The program {self.passed}, and was stopped.")

    def _passed(self) -> str:
        programs = self.run.programs
        if sum(output.spool.end for each in programs for output in each.outputs) > MOST_OUTPUT:
            return f"printed more than the limit of {MOST_OUTPUT // _MIB} MiB"
        members = programs.members()
        if len(members) > MOST_PROCESSES:
            return f"had more than the limit of {MOST_PROCESSES} processes"
        if sum(map(_memory, members)) > MOST_MEMORY:
            return f"took more than the limit of {MOST_MEMORY // _MIB:,} MiB of memory"
        files, size = _usage(self.run.sandbox.scratch.path)
        if files - self._files > MOST_FILES:
            return f"made more than the limit of {MOST_FILES:,} files"
        if size - self._bytes > MOST_ON_DISK:
            return f"wrote more than the limit of {MOST_ON_DISK // _MIB} MiB to its files"
        return ""


def _memory(pid: int) -> int:
    try:
        return int(psutil.Process(pid).memory_info().rss)
    except psutil.Error:
        return 0


def _usage(root: str) -> tuple[int, int]:
    """How many files and folders, and their bytes. The program may be changing them."""
    count = size = 0
    folders = [root]
    while folders:
        with contextlib.suppress(OSError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                count += 1
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
                else:
                    size += entry.stat(follow_symlinks=False).st_size
    return count, size
