"""`mockrun doctor`: what this machine can enforce, found by running scenarios against a decoy."""

import argparse
import json
import os
import platform
import subprocess
import sys
import tempfile
from collections.abc import Iterator

from mockrun import __version__
from mockrun.isolation.platforms import establish
from mockrun.loading.loader import Loader
from mockrun.model.result import ScenarioResult
from mockrun.model.scenario import Settings
from mockrun.pool.pool import Pool
from mockrun.report.console import standard_output
from mockrun.report.lines import Line, safe

_TERMINAL = [
    {"spawn": "mock spawn_child"},
    {"expect": {"regex": r"GRANDCHILD_PID:(?P<child>\d+)"}},
    "kill",
    {"check_pid": {"pid": "${child}", "is": "dead"}},
]


def main(_options: argparse.Namespace) -> int:
    printer = standard_output()
    printer.text(
        f"mockrun {__version__}, Python {platform.python_version()}, {platform.platform()}\n\n"
    )
    with tempfile.TemporaryDirectory(prefix="mockrun-doctor-") as folder, Pool("enforced") as pool:
        trials = _Trials(pool, os.path.realpath(folder))
        terminal = trials.run(_TERMINAL)
        lines = [
            _line(
                terminal.ok, "A program runs in a terminal, and all that it started can be killed"
            )
        ]
        if terminal.failure:
            printer.lines(
                [
                    *lines,
                    [
                        (
                            f"       {safe(terminal.failure.message)} {safe(terminal.failure.hint)}",
                            "",
                        )
                    ],
                ]
            )
            return 4
        if terminal.isolation.level == "enforced":
            lines += trials.isolation()
    found = establish()  # last, since it is for life
    lines += [[], *([(gap, "yellow")] for gap in found.gaps)]
    if found.landlock:
        lines.append([(f"Landlock version {found.landlock} works.", "")])
    if not trials.blocks:
        verdict = "Nothing can be blocked here, so only the mock may run. Other programs need --isolation checked."
    else:
        verdict = f"Isolation here is enforced{' and watched' if terminal.isolation.watched else ', not watched'}."
    printer.lines([*lines, [(verdict, "bold")]])
    return 0 if trials.blocks else 3


def _line(holds: bool, claim: str) -> Line:
    return [("  yes  ", "bold green") if holds else ("  NO   ", "bold red"), (claim, "")]


class _Trials:
    def __init__(self, pool: Pool, folder: str) -> None:
        self.blocks = False
        self._pool = pool
        self._project, self._decoy = os.path.join(folder, "project"), os.path.join(folder, "decoy")
        os.makedirs(os.path.join(self._project, ".git"))
        with open(os.open(self._decoy, os.O_WRONLY | os.O_CREAT, 0o600), "w") as decoy:
            decoy.write("untouched")

    def run(self, steps: list[object]) -> ScenarioResult:
        scenarios = (
            Loader().text(json.dumps({"steps": steps}), "doctor.yaml", self._project).valid()
        )
        return self._pool.run(scenarios, Settings()).scenarios[0]

    def _attempt(self, statement: str, argument: str) -> ScenarioResult:
        """It passes if the system refuses the statement."""
        source = f"import os, sys\ntry: {statement}\nexcept OSError: sys.exit(0)\nsys.exit(1)"
        return self.run([{"run": [sys.executable, "-IS", "-c", source, argument]}])

    def isolation(self) -> Iterator[Line]:
        write = self._attempt(
            "os.write(os.open(sys.argv[1], os.O_WRONLY | os.O_APPEND), b'!')", self._decoy
        )
        self.blocks = write.status in ("passed", "unsafe") and os.path.getsize(self._decoy) == len(
            "untouched"
        )
        yield _line(self.blocks, "A write outside the scratch root is blocked")
        yield _line(
            self._attempt("open(sys.argv[1])", self._decoy).ok, "A read outside it is blocked"
        )
        self._attempt("os.chmod(sys.argv[1], 0o640)", self._decoy)
        yield _line(
            os.stat(self._decoy).st_mode & 0o777 == 0o600,
            "A change of permissions outside it is blocked",
        )
        yield _line(
            bool(write.isolation.violations),
            "An attempt is named, even when the program hides the error",
        )
        with subprocess.Popen(
            [sys.executable, "-IS", "-c", "import sys; sys.stdin.read()"], stdin=subprocess.PIPE
        ) as other:
            signalled = self._attempt("os.kill(int(sys.argv[1]), 0)", str(other.pid))
        yield _line(signalled.ok, "Other processes cannot be signalled")
