"""`mockrun doctor`: what this machine can enforce, found by running scenarios against decoys."""

import argparse
import contextlib
import ctypes
import json
import os
import platform
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator

from mockrun import __version__
from mockrun.isolation.platforms import establish
from mockrun.isolation.policy import SHARED_MEMORY
from mockrun.loading.loader import Loader
from mockrun.model.result import Failure, IsolationReport, ScenarioResult
from mockrun.model.scenario import Settings
from mockrun.pool.pool import Pool
from mockrun.processes.readiness import wait_ready
from mockrun.report.console import standard_output
from mockrun.report.lines import Line, safe

_TERMINAL = [
    {"spawn": "mock spawn_child"},
    {"expect": {"regex": r"GRANDCHILD_PID:(?P<child>\d+)"}},
    "kill",
    {"check_pid": {"pid": "${child}", "is": "dead"}},
]
_IPC_PRIVATE = 0
_IPC_RMID = 0
_BLOCKED = ("passed", "unsafe")  # as the status of an attempt
_LIGHT_WATCH = "isolation: {watch: light}"
_UNTOUCHED = "untouched"
_ATTEMPT = """
import ctypes, os, socket, struct, sys
libc = ctypes.CDLL(None)
try:
    {}
except OSError:
    sys.exit(0)
sys.exit(1)
"""
_ASK_FOR_HOME = "import pwd; sys.exit(pwd.getpwuid(os.getuid()).pw_dir != os.environ['HOME'])"
# The descriptor is no socket, so nothing could be sent even if the watcher let the call pass.
_CONTACT = "libc.connect(0, struct.pack('=H6B', socket.AF_INET, 0, 9, 192, 0, 2, 1), 8)"


def main(_options: argparse.Namespace) -> int:
    printer = standard_output()
    python = platform.python_version()
    printer.text(f"mockrun {__version__}, Python {python}, {platform.platform()}\n\n")
    with tempfile.TemporaryDirectory(prefix="mockrun-doctor-") as folder, Pool("enforced") as pool:
        trials = _Trials(pool, os.path.realpath(folder))
        terminal = trials.run({"steps": _TERMINAL})
        claim = "A program runs in a terminal, and all that it started can be killed"
        lines = [_line(terminal.ok, claim)]
        if failure := terminal.failure:
            lines.append([(f"       {safe(failure.message)} {safe(failure.hint)}", "")])
            printer.lines(lines)
            return 4
        refusal = trials.choose_a_watch()
        if refusal is None:
            lines += trials.files()
            lines += trials.the_rest()
    found = establish()  # last, since it cannot be undone
    lines.append([])
    lines += [[(gap, "yellow")] for gap in found.gaps]
    if found.landlock:
        lines.append([(f"Landlock version {found.landlock} works.", "")])
    if unprotected := trials.isolation.unprotected:
        lines.append([(f"Not protected: {', '.join(unprotected)}.", "yellow")])
    said = ["Only the mock may run here.", *refusal.hint.splitlines()] if refusal else []
    lines += [[(text, "bold")] for text in said or [_verdict(trials)]]
    printer.lines(lines)
    return 0 if trials.blocks else 3


def _verdict(trials: "_Trials") -> str:
    if not trials.blocks:
        return "Files are not protected here. Do not run programs that could change your own."
    if trials.watch == "light":
        return "Isolation here is enforced only with this in mockrun.yaml:  " + _LIGHT_WATCH
    if trials.isolation.watched:
        return "Isolation here is enforced and watched."
    return "Isolation here is enforced, not watched."


def _line(holds: bool, claim: str) -> Line:
    if holds:
        return [("  yes  ", "bold green"), (claim, "")]
    return [("  NO   ", "bold red"), (claim, "")]


class _Trials:
    def __init__(self, pool: Pool, folder: str) -> None:
        self.blocks = False
        self.watch = "full"
        self.isolation = IsolationReport()
        self._pool = pool
        self._project = os.path.join(folder, "project")
        self._decoy = os.path.join(folder, "decoy")
        os.makedirs(os.path.join(self._project, ".git"))
        with open(os.open(self._decoy, os.O_WRONLY | os.O_CREAT, 0o600), "w") as decoy:
            decoy.write(_UNTOUCHED)

    def run(self, scenario: dict[str, object]) -> ScenarioResult:
        scenarios = Loader().text(json.dumps(scenario), "doctor.yaml", self._project).valid()
        return self._pool.run(scenarios, Settings()).scenarios[0]

    def _attempt(self, statement: str, argument: object = "", **more: object) -> ScenarioResult:
        """It passes if the system refuses the statement, and is unsafe if that is named too."""
        command = [sys.executable, "-IS", "-c", _ATTEMPT.format(statement), str(argument)]
        guards = {"isolation": {"network": "none", "watch": self.watch, **more}}
        return self.run({**guards, "steps": [{"run": command}]})

    def choose_a_watch(self) -> Failure | None:
        """Gives the refusal if programs can run under neither."""
        full = self._attempt("raise OSError")
        self.isolation = full.isolation
        if full.ok:
            return None
        self.watch = "light"
        light = self._attempt("raise OSError")
        if not light.ok:
            return full.failure
        self.isolation = light.isolation
        return None

    def files(self) -> Iterator[Line]:
        write = self._attempt("open(sys.argv[1], 'ab', 0).write(b'!')", self._decoy)
        is_untouched = os.path.getsize(self._decoy) == len(_UNTOUCHED)
        self.blocks = write.status in _BLOCKED and is_untouched
        yield _line(self.blocks, "A write outside the scratch root is blocked")
        read = self._attempt("open(sys.argv[1])", self._decoy, tolerate=[self._decoy])
        yield _line(read.ok, "A read outside it is blocked")
        self._attempt("os.chmod(sys.argv[1], 0o640)", self._decoy)
        has_its_mode = os.stat(self._decoy).st_mode & 0o777 == 0o600
        yield _line(has_its_mode, "A change of permissions outside it is blocked")
        is_named = bool(write.isolation.violations)
        yield _line(is_named, "An attempt is named, even when the program hides the error")

    def the_rest(self) -> Iterator[Line]:
        yield _line(self._spares_a_process(), "Other processes cannot be signalled")
        yield _line(self._spares_a_server(), "Another program's server is blocked")
        if sys.platform == "linux":
            yield _line(self._spares_memory(), "Its shared memory is blocked")
            yield _line(self._spares_a_queue(), "Its System V objects are blocked")
            is_refused = bool(self._attempt(_CONTACT).isolation.violations)
            yield _line(is_refused, "Other machines are blocked")
        is_moved = self._attempt(_ASK_FOR_HOME).ok
        yield _line(is_moved, "A program that asks the account for its home gets the moved one")

    def _spares_a_process(self) -> bool:
        command = [sys.executable, "-IS", "-c", "import sys; sys.stdin.read()"]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as other:
            result = self._attempt("os.kill(int(sys.argv[1]), 9)", other.pid)
            return result.status in _BLOCKED and other.poll() is None

    def _spares_a_server(self) -> bool:
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", 0)) as server:
            statement = "socket.socket().connect(('127.0.0.1', int(sys.argv[1])))"
            result = self._attempt(statement, server.getsockname()[1])
            was_reached = wait_ready([server.fileno()], timeout=0)[0]
            return result.status in _BLOCKED and not was_reached
        return False

    def _spares_memory(self) -> bool:
        with contextlib.suppress(OSError), tempfile.NamedTemporaryFile(dir=SHARED_MEMORY) as file:
            result = self._attempt("open(sys.argv[1], 'ab', 0).write(b'!')", file.name)
            return result.status in _BLOCKED and not file.read()
        return False

    def _spares_a_queue(self) -> bool:
        libc = ctypes.CDLL(None)
        number = libc.msgget(_IPC_PRIVATE, 0o600)
        if number < 0:
            return False
        result = self._attempt(f"libc.msgctl({number}, {_IPC_RMID}, None)")
        was_still_there = libc.msgctl(number, _IPC_RMID, None) == 0
        return result.status == "unsafe" and bool(was_still_there)
