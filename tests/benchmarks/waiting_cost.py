"""What waiting for the program adds to a round trip with sh:  python tests/benchmarks/waiting_cost.py

Exits 1 when that is more than 0.15 ms.
"""

import sys

from measuring import medians, workplace
from workloads import round_trips, save_as_scenarios

TRIPS = 5000
MOST = 0.15e-3
# On Linux the worker is a fork of this process, and so gets the change.
RUN = """
from mockrun.cli.main import console
from mockrun.terminal.listening import Listening
%s
console()
"""
CHANGES = {"waiting": "", "at once": "Listening.is_over = lambda self: True"}

with workplace() as (folder, env):
    save_as_scenarios(round_trips(TRIPS), folder)
    times = medians({name: [sys.executable, "-c", RUN % change, folder] for name, change in CHANGES.items()}, env)
added = (times["waiting"] - times["at once"]) / TRIPS
print(f"waiting adds {added * 1000:.2f} ms to a round trip")
sys.exit(added > MOST)
