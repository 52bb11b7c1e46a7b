"""Time, memory and descriptors as the work grows, and at the limits:

    python tests/benchmarks/scale.py [WORD...]

Exits 1 when time grows faster than the work, a process passes 150 MB, or descriptors pile up.
"""

import contextlib
import json
import subprocess
import sys
import time

import psutil

from measuring import MOCKRUN, workplace
from workloads import ANSWER, POUR, PROGRAMS, flood, greetings, round_trips, save_as_run, save_as_scenarios

MOST_MEMORY = 150e6
LINEAR_ENOUGH = 13  # for ten times the work
KEPT_OPEN = 48  # the most files in /proc that the monitor of a program keeps open


def output_then(*steps):
    def save(size, folder):
        script = "echo FIRST; " + POUR.format(size).removesuffix("; read n")
        lines = [f'spawn: {{shell: "{script}"}}', *steps]
        (folder / "a.yaml").write_text("timeout: 10 minutes\nsteps:\n" + "".join(f"  - {line}\n" for line in lines))

    return save


def running(script_of):
    return lambda size, folder: save_as_run(script_of(size), folder)


CASES = {
    "scenarios": (200, lambda count, folder: save_as_scenarios(greetings(count), folder)),
    "round trips": (1000, lambda count, folder: save_as_scenarios(round_trips(count), folder)),
    **{name: (size, running(script_of)) for name, (script_of, size) in PROGRAMS.items()},
    "bytes, searched as they come": (50_000_000, lambda size, folder: save_as_scenarios(flood(size), folder)),
    "bytes, by a regex over lines": (50_000_000, output_then(r"expect: {regex: '\s+THE-END$'}")),
    "bytes, searched afterwards": (50_000_000, output_then("expect_exit", "expect_not: ABSENT", "expect: FIRST")),
}


def files(**texts):
    def save(_, folder):
        for name, text in texts.items():
            (folder / f"{name}.yaml").write_text(text)

    return save


def steps(*lines):
    return "steps:\n" + "".join(f"  - {line}\n" for line in lines)


def trips(count, padding=0):
    words = [f"m{number}" + "x" * padding for number in range(count)]
    return [step for word in words for step in (f"write_line: {word}", f"expect: got {word}.")]


ANSWERING = f"spawn: {json.dumps(['sh', '-c', ANSWER])}"
FILL = r"for n in $(seq 1000); do printf '\033[3%dm%0999d\n' $((n % 8)) $n; done; echo END; read n"
FILLING = f"spawn: {json.dumps(['sh', '-c', FILL])}"
MEBIBYTE = f"vars:\n  a: {'x' * (1 << 20)}\n"
# Each is close to one of the limits in docs/limits.md, and has the exit status that it must end with.
AT_A_LIMIT = {
    "98,000 steps": (0, files(a=steps(ANSWERING, *trips(49_000)))),
    "98,000 steps, by includes": (0, files(a=steps(ANSWERING, *["include: _b.yaml"] * 98), _b=steps(*trips(500)))),
    "294,000 steps, by a matrix": (
        0,
        files(a=f"matrix: {{n: {list(range(1000))}}}\n" + steps(ANSWERING, *trips(147))),
    ),
    "98,000 steps in 10 MiB": (0, files(a=steps(ANSWERING, *trips(49_000, padding=76)))),
    "3,400,000 lines": (0, files(a="##\n" * 3_400_000 + steps("run: 'true'"))),
    "3,400,000 lines, and a slip": (2, files(a="##\n" * 3_400_000 + steps("run: a: b"))),
    "10,000 cases": (0, files(a=f"cases: {[{'n': n} for n in range(10_000)]}\n" + steps("run: [echo, '${n}']"))),
    "298,000 values": (
        0,
        files(a="vars:\n" + "".join(f"  v{n}: value {n}\n" for n in range(149_000)) + steps("run: 'true'")),
    ),
    "10 MiB of text": (0, files(a=f"files:\n  big: |\n{f'    {0:075}{chr(10)}' * 130_000}" + steps("run: 'true'"))),
    "61 MiB of variables": (
        0,
        files(a=MEBIBYTE + "".join(f"  b{n}: {'${a}' * 15}\n" for n in range(4)) + steps("run: 'true'")),
    ),
    "the largest screen": (0, files(a="size: 1000x1000\ntimeout: 60s\n" + steps(FILLING, "expect_screen: END"))),
    "the largest screen, in a failure": (
        1,
        files(a="size: 1000x1000\n" + steps(FILLING, "expect: END", "expect_screen: ABSENT")),
    ),
}


def peak_memory(process):
    """The kernel's own high-water mark, so that no peak falls between two looks."""
    with open(f"/proc/{process.pid}/status") as status:
        return next((int(line.split()[1]) * 1024 for line in status if line.startswith("VmHWM")), 0)


def measure(size, save, status=0):
    memory = descriptors = 0
    with workplace() as (folder, env):
        save(size, folder)
        began = time.perf_counter()
        main = psutil.Popen([MOCKRUN, folder], env=env, stdout=subprocess.DEVNULL)
        while main.poll() is None:
            with contextlib.suppress(psutil.Error, OSError):
                for process in [main, *main.children(recursive=True)]:
                    memory, descriptors = max(memory, peak_memory(process)), max(descriptors, process.num_fds())
            time.sleep(0.05)
        assert main.returncode == status
        return time.perf_counter() - began, memory, descriptors


def holds(name):
    size, save = CASES[name]
    small, large = measure(size, save), measure(10 * size, save)
    for amount, (taken, memory, descriptors) in ((size, small), (10 * size, large)):
        print(f"{amount:>12,} {name:32}{taken:6.1f} s {memory / 1e6:5.0f} MB {descriptors:3} descriptors", flush=True)
    return large[0] <= LINEAR_ENOUGH * small[0] and large[1] <= MOST_MEMORY and large[2] <= small[2] + KEPT_OPEN


def fits(name):
    status, save = AT_A_LIMIT[name]
    taken, memory, descriptors = measure(None, save, status)
    print(f"{name:45}{taken:6.1f} s {memory / 1e6:5.0f} MB {descriptors:3} descriptors", flush=True)
    return memory <= MOST_MEMORY


if __name__ == "__main__":
    tests = dict.fromkeys(CASES, holds) | dict.fromkeys(AT_A_LIMIT, fits)
    chosen = [name for name in tests if not sys.argv[1:] or any(word in name for word in sys.argv[1:])]
    sys.exit(sum(not tests[name](name) for name in chosen) > 0)
