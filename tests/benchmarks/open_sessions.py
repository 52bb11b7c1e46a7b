"""What a step of an open session costs, early and late: the medians of a hundred calls."""

import os
import statistics
import time

import mockrun
from measuring import workplace
from mockrun.live.exploration import Exploration
from mockrun.live.workspace import Workspace
from mockrun.loading.source import Source

CALLS = 1000


def report(name, call):
    times = []
    for number in range(CALLS):
        began = time.perf_counter()
        call(number)
        times.append((time.perf_counter() - began) * 1000)
    medians = (f"up to call {end}: {statistics.median(times[end - 100 : end]):.2f} ms" for end in (100, 500, CALLS))
    print(f"{name:8}", "   ".join(medians), flush=True)


def main():
    with workplace() as (folder, env):
        os.environ.update(env)
        os.chdir(folder)
        live = Exploration(Workspace(mockrun.Settings()), Source("<session>", "", str(folder)), None, {})
        live.open()
        live.step(["spawn: mock echo"])

        def step(number):
            text = f'write_line: "n{number // 2}."' if number % 2 == 0 else f'expect: "n{number // 2}."'
            assert live.step([text])["status"] == "passed"

        report("agent", step)
        live.close()
        with mockrun.Session() as app:
            app.spawn("mock echo")
            report("Python", lambda number: (app.expect if number % 2 else app.write_line)(f"n{number // 2}."))


if __name__ == "__main__":
    main()
