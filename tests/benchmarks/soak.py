"""Many runs at -j 8 while every core is busy:  python tests/benchmarks/soak.py [RUNS [PATH...]]

A scenario must get the status or the kind of doubt that its tag names, or else pass with no doubt.
Among them are programs that only seem to stand still, and an outsider that wakes some of those.
Exits 1 on a wrong verdict, or on anything left behind.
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
sys.path.append(str(HERE.parent))

from outsider import outsider  # noqa: E402


def verdict(entry):
    if entry["status"] == "passed" and entry["doubts"]:
        return " ".join(doubt["kind"] for doubt in entry["doubts"])
    return entry["status"]


def soak(runs, paths):
    adopt_orphans()  # whatever is left behind becomes our child, where it can be counted
    busy = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(os.cpu_count())]
    try:
        with workplace() as (folder, env), outsider(folder / "outside") as named:
            os.environ |= named
            env |= named
            repeat = -(-runs // len(load_scenarios(*paths)))
            command = [MOCKRUN, *paths, "-j", "8", "--repeat", str(repeat), "--format", "json"]
            report = json.loads(subprocess.run(command, env=env, stdout=subprocess.PIPE, check=False).stdout)
            litter = os.listdir(env["TMPDIR"]) + os.listdir(env["HOME"])
    finally:
        for process in busy:
            process.kill()
            process.wait()
    survivors = psutil.Process().children(recursive=True)
    wrong = [each for each in report["scenarios"] if verdict(each) != (each["tags"] or ["passed"])[0]]
    examples = {each["name"]: each["failure"] or each["doubts"] for each in wrong}
    for (name, given), count in Counter((each["name"], verdict(each)) for each in wrong).items():
        print(f"{count} times {given}: {name}\n  {examples[name]}")
    print(
        f"{len(report['scenarios'])} runs in {report['duration_ms'] / 1000:.0f} s: {len(wrong)} wrong verdicts, "
        f"{len(survivors)} processes and {len(litter)} files left"
    )
    return bool(wrong or survivors or litter)


if __name__ == "__main__":
    everything = [HERE.parent.parent / "scenarios", HERE / "verdicts.yaml", HERE.parent / "engine/late"]
    sys.exit(soak(int(sys.argv[1]) if sys.argv[1:] else 10_000, sys.argv[2:] or everything))
