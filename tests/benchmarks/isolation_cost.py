"""What enforcement costs:  python tests/benchmarks/isolation_cost.py [calls] [programs]

`calls` is what it adds to each spawn and each watched call. `programs` is how much longer real work takes
than the same script run bare. Processor time is shown too, because a busy machine distorts it less.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time

from measuring import MOCKRUN, medians, workplace

SPAWNS, CALLS, ROUNDS = 1000, 50_000, 5
OPENS = f"import os; [os.close(os.open('/etc/group', os.O_RDONLY)) for _ in range({CALLS})]"
CASES = {
    "start of /bin/true": (SPAWNS, "  - run: /bin/true\n" * SPAWNS),
    "watched open": (CALLS, f'  - run: [{sys.executable}, -IS, -c, "{OPENS}"]\n'),
}
COMMIT = "git -c user.name=a -c user.email=a@b commit -q"
PROGRAMS = {
    "git commits": f"git init -q r; cd r; for i in $(seq 40); do echo $i >f$i; git add .; {COMMIT} -m $i; done",
    "gcc": r"printf '#include <stdio.h>\n#include <stdlib.h>\nint main(){}' >a.c; for i in $(seq 15); do gcc a.c; done",
    "copy, search and remove a tree": "cp -r /usr/include p; grep -rc include p >/dev/null; rm -r p",
}


def calls():
    for name, (count, steps) in CASES.items():
        with workplace() as (folder, env):
            (folder / "a.yaml").write_text(f"timeout: 120s\nsteps:\n{steps}")
            levels = {level: [MOCKRUN, folder, "--isolation", level] for level in ("enforced", "checked")}
            times = medians(levels, env, 3)
        print(f"each {name}: {(times['enforced'] - times['checked']) / count * 1e6:.0f} µs more")


def processor_time():
    times = os.times()
    return times.children_user + times.children_system


def bare(script, env):
    """Seconds on the clock, and of the processor."""
    with tempfile.TemporaryDirectory(dir=env["TMPDIR"]) as folder:
        began, used = time.perf_counter(), processor_time()
        subprocess.run(script, shell=True, check=True, cwd=folder, env=env)
        return time.perf_counter() - began, processor_time() - used


def isolated(script, folder, env):
    """Seconds of the step on the clock, and of the processor for the whole run."""
    scenario = json.dumps({"timeout": "120s", "steps": [{"run": {"shell": script}}]})
    used = processor_time()
    report = subprocess.check_output([MOCKRUN, "-", "--format", "json"], input=scenario, text=True, cwd=folder, env=env)
    return json.loads(report)["scenarios"][0]["steps"][0]["duration_ms"] / 1000, processor_time() - used


def programs():
    for name, script in PROGRAMS.items():
        with workplace() as (folder, env):
            rounds = [
                (*bare(script, env), *isolated(script, folder, env), isolated("true", folder, env)[1])
                for _ in range(ROUNDS)
            ]
        clock, processor, own_clock, own_processor, start_up = map(statistics.median, zip(*rounds, strict=True))
        ratios = f"{own_clock / clock:.2f} times as long, {(own_processor - start_up) / processor:.2f}"
        print(f"{name}: {ratios} times the processor time", flush=True)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("calls", "programs"):
        {"calls": calls, "programs": programs}[part]()
