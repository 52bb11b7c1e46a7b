"""Time, memory and descriptors as the work grows:  python tests/benchmarks/scale.py

Exits 1 when time grows faster than the work, a process passes 150 MB, or descriptors pile up.
"""

import contextlib
import subprocess
import sys
import time

import psutil

from measuring import MOCKRUN, workplace
from workloads import POUR, PROGRAMS, flood, greetings, round_trips, save_as_run, save_as_scenarios

MOST_MEMORY = 150e6
LINEAR_ENOUGH = 13  # for ten times the work


def output_then(*steps):
    def save(size, folder):
        script = "echo FIRST; " + POUR.format(size).removesuffix("; read n")
        lines = [f'spawn: {{shell: "{script}"}}', *steps]
        (folder / "a.yaml").write_text("timeout: 10 minutes\nsteps:\n" + "".join(f"  - {line}\n" for line in lines))

    return save


def running(script_of):
    return lambda size, folder: save_as_run(script_of(size), folder)


CASES = {
    "scenarios": (200, lambda count, folder: save_as_scenarios(greetings(count), folder)),
    "round trips": (1000, lambda count, folder: save_as_scenarios(round_trips(count), folder)),
    **{name: (size, running(script_of)) for name, (script_of, size) in PROGRAMS.items()},
    "bytes, searched as they come": (50_000_000, lambda size, folder: save_as_scenarios(flood(size), folder)),
    "bytes, by a regex over lines": (50_000_000, output_then(r"expect: {regex: '\s+THE-END$'}")),
    "bytes, searched afterwards": (50_000_000, output_then("expect_exit", "expect_not: ABSENT", "expect: FIRST")),
}


def peak_memory(process):
    """The kernel's own high-water mark, so that no peak falls between two looks."""
    with open(f"/proc/{process.pid}/status") as status:
        return next((int(line.split()[1]) * 1024 for line in status if line.startswith("VmHWM")), 0)


def measure(size, save):
    memory = descriptors = 0
    with workplace() as (folder, env):
        save(size, folder)
        began = time.perf_counter()
        main = psutil.Popen([MOCKRUN, folder], env=env, stdout=subprocess.DEVNULL)
        while main.poll() is None:
            with contextlib.suppress(psutil.Error, OSError):
                for process in [main, *main.children(recursive=True)]:
                    memory, descriptors = max(memory, peak_memory(process)), max(descriptors, process.num_fds())
            time.sleep(0.05)
        assert main.returncode == 0
        return time.perf_counter() - began, memory, descriptors


def holds(name):
    size, save = CASES[name]
    small, large = measure(size, save), measure(10 * size, save)
    for amount, (taken, memory, descriptors) in ((size, small), (10 * size, large)):
        print(f"{amount:>12,} {name:32}{taken:6.1f} s {memory / 1e6:5.0f} MB {descriptors:3} descriptors", flush=True)
    return large[0] <= LINEAR_ENOUGH * small[0] and large[1] <= MOST_MEMORY and large[2] <= small[2] + 10


if __name__ == "__main__":
    sys.exit(sum(not holds(name) for name in CASES) > 0)
