"""What enforcement adds to each watched call:  python tests/benchmarks/isolation_cost.py"""

import sys

from measuring import MOCKRUN, medians, workplace

CALLS = 50_000
PATHS = {"in a system folder": "/etc/group", "in the scratch root": "a", "through a link": "link"}
SCENARIO = """\
timeout: 120s
files: {a: text, link: {link_to: a}}
steps:
  - run: [%s, -IS, -c, "import os; [os.close(os.open('%s', os.O_RDONLY)) for _ in range(%d)]"]
"""

for name, path in PATHS.items():
    with workplace() as (folder, env):
        (folder / "a.yaml").write_text(SCENARIO % (sys.executable, path, CALLS))
        levels = {level: [MOCKRUN, folder, "--isolation", level] for level in ("enforced", "checked")}
        times = medians(levels, env, 3)
    print(f"an open {name}: {(times['enforced'] - times['checked']) / CALLS * 1e6:.0f} µs more", flush=True)
