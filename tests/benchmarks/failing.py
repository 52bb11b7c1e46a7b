"""How long a wrong check on an idle program takes:  python tests/benchmarks/failing.py

The time is the step's own, and includes the program's start. Exits 1 at a tenth of the timeout.
"""

import json
import statistics
import subprocess
import sys

from measuring import MOCKRUN, workplace

PROGRAMS = ("bash --norc", "sqlite3", "whiptail --yesno Sure? 8 30")
TIMEOUT_MS = 10_000
RUNS = 20


def milliseconds(program):
    with workplace() as (folder, env):
        (folder / "wrong.yaml").write_text(json.dumps({"steps": [{"spawn": program}, {"expect": "absent"}]}))
        command = [MOCKRUN, folder, "-j", "1", "--repeat", str(RUNS), "--format", "json"]
        report = json.loads(subprocess.run(command, env=env, stdout=subprocess.PIPE, check=False).stdout)
    assert {each["steps"][1]["status"] for each in report["scenarios"]} == {"failed"}
    return [each["steps"][1]["duration_ms"] for each in report["scenarios"]]


if __name__ == "__main__":
    slowest = 0
    for program in PROGRAMS:
        times = milliseconds(program)
        slowest = max(slowest, *times)
        print(f"{program:30}median {statistics.median(times):.0f} ms, at most {max(times):.0f} ms")
    sys.exit(slowest >= TIMEOUT_MS / 10)
