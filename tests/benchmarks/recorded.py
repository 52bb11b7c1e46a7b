"""Record ten real programs, replay each recording, and try it on wrong values.

python tests/benchmarks/recorded.py [--repeat 20] [--show] [NAME...]
"""

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from hand import Hand
from recordings import CASES, record_case, wrongs_that_pass
from support import MOCKRUN, Project


def measure(name, project, options):
    hand = record_case(project, lambda _, *words: Hand(project, [*MOCKRUN, *words]), name)
    report = project.report("r.yaml", "--repeat", options.repeat, "-j", 4)
    passed = report["summary"]["passed"]
    missed = wrongs_that_pass(project, CASES[name].wrongs, "--timeout", "3s")
    tried = len(CASES[name].wrongs)
    is_clean = "falsify: clean" in hand.screen
    print(
        f"{name:<10}{passed} of {options.repeat} replays, {report['doubt_count']} doubts, "
        f"{tried - len(missed)} of {tried} wrong values caught, falsify {'clean' if is_clean else 'WEAK'}",
        *missed,
        *{str(each["failure"]) for each in report["scenarios"] if each["failure"]},
        flush=True,
    )
    holds = passed == options.repeat and not missed and not report["doubt_count"]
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
    options = parser.parse_args()
    held = []
    for name in options.names or CASES:
        with tempfile.TemporaryDirectory() as folder:
            held.append(measure(name, Project(Path(folder)), options))
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
