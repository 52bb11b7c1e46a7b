"""The check on live processes: their moved variables, working folder and open files."""

import contextlib
import functools
import os
import sys
from collections.abc import Iterable, Iterator

from mockrun.isolation.actions import Action
from mockrun.isolation.sandbox import Breach, Sandbox

if sys.platform == "linux":
    from mockrun.isolation.linux.process_facts import ProcessFacts

    _ERRORS = (OSError,)
else:
    import psutil
    from psutil import Process as ProcessFacts

    _ERRORS = (OSError, psutil.Error)

_MOVE_HINT = "Make the program keep its files under $FLEET_ROOT or $HOME, as they are given to it."


def inspect(pids: Iterable[int], sandbox: Sandbox) -> None:
    for pid in pids:
        with contextlib.suppress(*_ERRORS):  # it may end while we look
            process = ProcessFacts(pid)
            suspected = set(_breaches(process, sandbox))
            if suspected:
                # A descriptor can be reused between reading its path and its mode, so look again.
                suspected &= set(_breaches(process, sandbox))
            for action, path, what in sorted(suspected):
                name = process.name()
                hint = _MOVE_HINT
                if action in (Action.READ, Action.WORK_IN):
                    hint = sandbox.advice.line_to_read(path)
                raise Breach(action, path, name, pid, f"{name} (PID {pid}) {what}.", hint)


def _breaches(process: ProcessFacts, sandbox: Sandbox) -> Iterator[tuple[Action, str, str]]:
    policy = sandbox.policy
    cwd = process.cwd()
    if policy.zone(cwd) == "home":
        yield Action.WORK_IN, cwd, f"works in {cwd}, in your real home"
    environment = process.environ()
    is_link = functools.cache(os.path.islink)  # the variables share most of their folders
    for name in sandbox.moved:
        value = environment.get(name)
        if value and not sandbox.holds(value, cwd, is_link):
            what = f"runs with {name}={value}, outside the scratch root"
            yield Action.POINT_VARIABLE, value, what
    for file in process.open_files():
        path = os.path.realpath(file.path)
        zone = policy.zone(path)
        is_written = getattr(file, "mode", "r") != "r" and not path.startswith("/proc/")
        if is_written and zone not in ("write", "device"):
            yield Action.WRITE, path, f"has {path} open for writing, outside the scratch root"
        elif zone == "home":
            yield Action.READ, path, f"has {path} open, in your real home"
