"""mockrun beside its peers:  python tests/benchmarks/compare.py [WORD...]

Needs `expect` on PATH and the `benchmark` extra. Exits 1 when a target is missed.
"""

import sys
from pathlib import Path

from measuring import MOCKRUN, medians, workplace
from peers import PEERS
from workloads import WORKLOADS, save_as_scenarios

# The most that mockrun may take, as a multiple of the peer's time.
TARGETS = {
    "One scenario": {"tui-test": 1.0},
    "200 short scenarios": {"tuned pexpect": 1.3, "Tcl expect": 0.7},
    "1,000 round trips": {"tuned pexpect": 3.5},
    "20 MiB of output": {"tuned pexpect": 1.1, "Tcl expect": 1.0},
}


def compare(workload):
    targets = TARGETS[workload]
    with workplace() as (folder, env):
        save_as_scenarios(WORKLOADS[workload](), folder)
        commands = {"mockrun": [MOCKRUN, folder], "mockrun -j 1": [MOCKRUN, "-j", "1", folder]}
        commands |= {peer: [sys.executable, Path(__file__).with_name("peers.py"), peer, workload] for peer in PEERS}
        times = medians(commands, env)
    print(workload)
    missed = False
    for name, taken in times.items():
        ratio, target = times["mockrun"] / taken, targets.get(name)
        missed |= bool(target and ratio > target)
        verdict = f"  target {target}x: {'MISSED' if ratio > target else 'met'}" if target else ""
        print(f"  {name:16}{taken:6.2f} s   mockrun takes {ratio:5.2f}x{verdict}", flush=True)
    return missed


if __name__ == "__main__":
    chosen = [name for name in WORKLOADS if not sys.argv[1:] or any(word in name for word in sys.argv[1:])]
    sys.exit(sum(map(compare, chosen)) > 0)
