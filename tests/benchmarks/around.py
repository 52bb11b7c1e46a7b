"""What a stub call and a table of cases cost:  python tests/benchmarks/around.py

Exits 1 when a stub call takes more than twice a start of the mock, or when ten times the rows
take more than 13 times the time, or more than twice the memory.
"""

import sys

from measuring import MOCKRUN, medians, workplace
from scale import LINEAR_ENOUGH, measure

CALLS = 100
COMMANDS = {"nothing": "true", "mock": "mock exit 0", "stub": "git status"}
SCENARIO = """\
timeout: 10 minutes
stubs:
  git: [{args: push, exit: 1}, {args: status, stdout: clean}]
steps:
  - run: {shell: 'for n in $(seq %d); do %s || exit; done'}
"""


def a_stub_is_quick():
    with workplace() as (folder, env):
        for name, command in COMMANDS.items():
            (folder / f"{name}.yaml").write_text(SCENARIO % (CALLS, command))
        taken = medians({name: [MOCKRUN, folder / f"{name}.yaml"] for name in COMMANDS}, env)
    start = (taken["mock"] - taken["nothing"]) / CALLS
    call = (taken["stub"] - taken["nothing"]) / CALLS
    print(f"a start of the mock {start * 1000:.1f} ms, a stub call {call * 1000:.1f} ms: {call / start:.2f} times")
    return call <= 2 * start


def save_table(rows, folder):
    lines = [f"row {number},{number % 256}\n" for number in range(rows)]
    (folder / "rows.csv").write_text("case,status\n" + "".join(lines))
    (folder / "a.yaml").write_text(
        'cases: rows.csv\nsteps:\n  - run: {command: "mock exit ${status}", exit: "${status}"}\n'
    )


def rows_scale():
    few_seconds, few_memory, _ = measure(100, save_table)
    many_seconds, many_memory, _ = measure(1000, save_table)
    print(f"  100 rows {few_seconds:6.1f} s {few_memory / 1e6:4.0f} MB")
    print(f"1,000 rows {many_seconds:6.1f} s {many_memory / 1e6:4.0f} MB")
    return many_seconds <= LINEAR_ENOUGH * few_seconds and many_memory <= 2 * few_memory


if __name__ == "__main__":
    held = [a_stub_is_quick(), rows_scale()]
    sys.exit(not all(held))
