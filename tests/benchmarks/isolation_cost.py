"""What enforcement adds to each spawn and each watched call:  python tests/benchmarks/isolation_cost.py"""

import sys

from measuring import MOCKRUN, medians, workplace

SPAWNS, CALLS = 1000, 50_000
OPENS = f"import os; [os.close(os.open('/etc/passwd', os.O_RDONLY)) for _ in range({CALLS})]"
CASES = {
    "start of /bin/true": (SPAWNS, "  - run: /bin/true\n" * SPAWNS),
    "watched open": (CALLS, f'  - run: [{sys.executable}, -IS, -c, "{OPENS}"]\n'),
}

if __name__ == "__main__":
    for name, (count, steps) in CASES.items():
        with workplace() as (folder, env):
            (folder / "a.yaml").write_text(f"timeout: 120s\nsteps:\n{steps}")
            times = medians(
                {level: [MOCKRUN, folder, "--isolation", level] for level in ("enforced", "checked")}, env, 3
            )
        print(f"each {name}: {(times['enforced'] - times['checked']) / count * 1e6:.0f} µs more")
