"""How long `falsify` takes on the shipped scenarios, against running them, and what it finds.

python tests/benchmarks/falsifying.py
"""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

SCENARIOS = Path(__file__).parents[2] / "scenarios"


def timed(*words):
    command = [sys.executable, "-m", "mockrun", *words, "--format", "json", str(SCENARIOS)]
    began = time.monotonic()
    done = subprocess.run(command, capture_output=True, check=False)
    return time.monotonic() - began, json.loads(done.stdout)


def main():
    running = []
    falsifying = []
    for _ in range(3):
        running.append(timed()[0])
        seconds, report = timed("falsify")
        falsifying.append(seconds)
    run = statistics.median(running)
    falsify = statistics.median(falsifying)
    print(f"run {run:.1f} s, falsify {falsify:.1f} s: {falsify / run:.1f} times. {report['summary']}")
    for scenario in report["scenarios"]:
        for fault in scenario["faults"]:
            if not fault["noticed"]:
                print(f"unnoticed: {fault['kind']} at {fault['file']}:{fault['line']}")


if __name__ == "__main__":
    main()
