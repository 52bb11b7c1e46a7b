"""Timing whole commands, with a decoy as their home."""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MOCKRUN = str(Path(sys.executable).with_name("mockrun"))


@contextlib.contextmanager
def workplace():
    """A folder for scenarios, and an environment whose home and temporary folder are new."""
    with tempfile.TemporaryDirectory() as base:
        folder, home, temp = (Path(base, name) for name in ("scenarios", "home", "tmp"))
        for each in (folder, home, temp):
            each.mkdir()
        env = os.environ | {"HOME": str(home), "TMPDIR": str(temp)}
        env.pop("PYTHONDONTWRITEBYTECODE", None)
        yield folder, env


def seconds(name, command, env):
    """None when a peer fails: that round of its is left out. A failure of mockrun ends the benchmark."""
    began = time.perf_counter()
    done = subprocess.run(
        command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=command[0] == MOCKRUN
    )
    if done.returncode:
        print(f"{name} failed a round: {done.stderr.decode().strip().splitlines()[-1:]}", flush=True)
        return None
    return time.perf_counter() - began


def medians(commands, env, rounds=5):
    """The commands take turns, so that a slow spell of the machine falls on all. The first round only warms up."""
    times = [{name: seconds(name, command, env) for name, command in commands.items()} for _ in range(rounds + 1)]
    return {name: statistics.median(each[name] for each in times[1:] if each[name]) for name in commands}
