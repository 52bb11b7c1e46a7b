"""Many runs at -j 8 while every core is busy:  python tests/benchmarks/soak.py [RUNS [PATH...]]

A scenario must get the status that its tag names, or pass. Exits 1 on a wrong verdict, or on anything left behind.
"""

import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import psutil

from measuring import MOCKRUN, workplace
from mockrun import load_scenarios
from mockrun.processes.reaper import adopt_orphans

HERE = Path(__file__).parent


def soak(runs, paths):
    repeat = -(-runs // len(load_scenarios(*paths)))
    adopt_orphans()  # whatever is left behind becomes our child, where it can be counted
    busy = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(os.cpu_count())]
    try:
        with workplace() as (_, env):
            command = [MOCKRUN, *paths, "-j", "8", "--repeat", str(repeat), "--format", "json"]
            report = json.loads(subprocess.run(command, env=env, stdout=subprocess.PIPE, check=False).stdout)
            litter = os.listdir(env["TMPDIR"]) + os.listdir(env["HOME"])
    finally:
        for process in busy:
            process.kill()
            process.wait()
    survivors = psutil.Process().children(recursive=True)
    wrong = [each for each in report["scenarios"] if each["status"] != (each["tags"] or ["passed"])[0]]
    for (name, status), count in Counter((each["name"], each["status"]) for each in wrong).items():
        print(f"{count} times {status}: {name}\n  {next(each for each in wrong if each['name'] == name)['failure']}")
    print(
        f"{len(report['scenarios'])} runs in {report['duration_ms'] / 1000:.0f} s: {len(wrong)} wrong verdicts, ",
        end="",
    )
    print(f"{len(survivors)} processes and {len(litter)} files left")
    return bool(wrong or survivors or litter)


if __name__ == "__main__":
    everything = [HERE.parent.parent / "scenarios", HERE / "verdicts.yaml"]
    sys.exit(soak(int(sys.argv[1]) if sys.argv[1:] else 10_000, sys.argv[2:] or everything))
