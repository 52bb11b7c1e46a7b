"""mockrun beside its peers, and programs beside a bare run:  python tests/benchmarks/compare.py [WORD...]

Needs `expect` on PATH and the `benchmark` extra. Exits 1 when a target is missed.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measuring import MOCKRUN, medians, workplace
from peers import PEERS
from workloads import PROGRAMS, WORKLOADS, save_as_run, save_as_scenarios

ROUNDS = 5
# The most that mockrun may take, as a multiple of the other's time.
TARGETS = {
    "One scenario": {"tui-test": 1.0},
    "200 short scenarios": {"tuned pexpect": 1.2, "Tcl expect": 0.7},
    "1,000 round trips": {"tuned pexpect": 4.0},
    "20 MiB of output": {"tuned pexpect": 1.3, "Tcl expect": 0.9},
    "git commits": {"bare": 1.9},
    "gcc": {"bare": 1.2},
    "Copy, search and remove a tree": {"bare": 2.5},
}


def beside_peers(workload):
    """The seconds of each whole command."""
    with workplace() as (folder, env):
        save_as_scenarios(WORKLOADS[workload](), folder)
        commands = {"mockrun": [MOCKRUN, folder], "mockrun -j 1": [MOCKRUN, "-j", "1", folder]}
        commands |= {peer: [sys.executable, Path(__file__).with_name("peers.py"), peer, workload] for peer in PEERS}
        return medians(commands, env, ROUNDS)


def beside_a_bare_run(workload):
    """The seconds of the `run` step, and of its script alone."""
    script_of, size = PROGRAMS[workload]
    isolated, bare = [], []
    with workplace() as (folder, env):
        save_as_run(script_of(size), folder)
        for _ in range(ROUNDS):
            report = json.loads(subprocess.check_output([MOCKRUN, folder, "--format", "json"], env=env))
            isolated.append(report["scenarios"][0]["steps"][0]["duration_ms"] / 1000)
            with tempfile.TemporaryDirectory(dir=env["TMPDIR"]) as work:
                began = time.perf_counter()
                subprocess.run(script_of(size), shell=True, check=True, cwd=work, env=env)
                bare.append(time.perf_counter() - began)
    return {"mockrun": statistics.median(isolated), "bare": statistics.median(bare)}


def misses(workload):
    times = beside_peers(workload) if workload in WORKLOADS else beside_a_bare_run(workload)
    print(workload)
    missed = 0
    for name, taken in times.items():
        ratio = times["mockrun"] / taken
        verdict = ""
        if target := TARGETS[workload].get(name):
            missed += ratio > target
            verdict = f"  target {target}x: {'MISSED' if ratio > target else 'met'}"
        print(f"  {name:16}{taken:6.2f} s   mockrun takes {ratio:5.2f}x{verdict}", flush=True)
    return missed


if __name__ == "__main__":
    chosen = [name for name in TARGETS if not sys.argv[1:] or any(word in name for word in sys.argv[1:])]
    sys.exit(sum(map(misses, chosen)) > 0)
