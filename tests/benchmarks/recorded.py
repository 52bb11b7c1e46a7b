"""Record ten real programs, replay each recording, and try it on wrong values and on added output.

python tests/benchmarks/recorded.py [--repeat 20] [--load 2] [--show] [NAME...]
"""

import argparse
import contextlib
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from hand import Hand
from recordings import CASES, record_case, wrongs_that_pass
from support import MOCKRUN, Project


@contextlib.contextmanager
def busy_processes(count):
    processes = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(count)]
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.wait()


def measure(name, project, options):
    hand = record_case(project, lambda _, *words: Hand(project, [*MOCKRUN, *words]), name)
    with busy_processes(options.load):
        report = project.report("r.yaml", "--repeat", options.repeat, "-j", 4)
    passed = report["summary"]["passed"]
    missed = wrongs_that_pass(project, CASES[name].wrongs, "--timeout", "3s")
    tried = len(CASES[name].wrongs)
    unnoticed = wrongs_that_pass(project, CASES[name].additions, "--timeout", "3s")
    added = len(CASES[name].additions)
    is_clean = "falsify: clean" in hand.screen
    print(
        f"{name:<10}{passed} of {options.repeat} replays, {report['doubt_count']} doubts, "
        f"{tried - len(missed)} of {tried} wrong values and {added - len(unnoticed)} of {added} additions caught, "
        f"falsify {'clean' if is_clean else 'WEAK'}",
        *missed,
        *unnoticed,
        *{str(each["failure"]) for each in report["scenarios"] if each["failure"]},
        flush=True,
    )
    holds = passed == options.repeat and not missed + unnoticed and not report["doubt_count"]
    if options.show or not holds:
        print(hand.screen[hand.screen.find("Wrote r.yaml") :], (project.path / "r.yaml").read_text(), sep="\n")
        for path in project.path.glob("__snapshots__/r/*.txt"):
            print(f"--- {path.name}\n{path.read_text()}")
    return holds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(CASES))
    parser.add_argument("--repeat", type=int, default=20)
    parser.add_argument("--show", action="store_true", help="print each recording")
    parser.add_argument("--load", type=int, default=2, help="how many processes keep the cores busy")
    options = parser.parse_args()
    held = []
    for name in options.names or CASES:
        with tempfile.TemporaryDirectory() as folder:
            held.append(measure(name, Project(Path(folder)), options))
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
