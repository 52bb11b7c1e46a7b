"""How many planted faults `mockrun fuzz` finds, and that it finds none in their mended twins.

python tests/benchmarks/planted_faults.py [SECONDS [SECONDS_FOR_A_TWIN [NAME...]]]
python tests/benchmarks/planted_faults.py bombadil [SECONDS]

A program is stopped at its first finding. That scenario must fail, and must pass on the twin.
"""

import json
import os
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PLANTED = Path(__file__).parents[1] / "fuzz" / "planted"
MOCKRUN = [sys.executable, "-m", "mockrun"]
RUNNERS = {".py": [sys.executable], ".js": ["node"], ".sh": ["sh"]}
COMPILERS = {".c": "cc", ".rs": "rustc"}


def command_for(source, folder):
    if source.suffix in RUNNERS:
        return [*RUNNERS[source.suffix], shutil.copy(source, folder)]
    subprocess.run([COMPILERS[source.suffix], "-o", folder / source.stem, source], check=True)
    return [str(folder / source.stem)]


def fuzz(folder, command, seconds):
    options = ["--for", f"{seconds}s", "--seed", "1", "--format", "json"]
    words = [*MOCKRUN, "fuzz", *options, "--", *command]
    with subprocess.Popen(words, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as search:
        while search.poll() is None and not list(folder.glob("found/*.yaml")):
            time.sleep(0.1)
        search.send_signal(signal.SIGINT)
        return json.loads(search.communicate()[0])


def passes(folder, text):
    (folder / "found/again.yaml").write_text(text)
    return subprocess.run([*MOCKRUN, "found/again.yaml"], cwd=folder, capture_output=True, check=False).returncode == 0


def measure(source, base, seconds, twin_seconds):
    folder = base / source.stem
    folder.mkdir()
    # Folders below the temporary one are not the scenario's, so this one stands for real data.
    (folder / "mockrun.yaml").write_text(f"never: [DEBUG]\nenv: {{OUTSIDE: {base / 'outside'}}}\n")
    command = command_for(source, folder)
    twin = fuzz(folder, [*command, "mended"], twin_seconds)
    rate = twin["inputs"] / twin["seconds"]
    row = f"{source.name:12} twin: {len(twin['findings'])} found, {rate:4.0f} inputs/s"
    report = fuzz(folder, command, seconds)
    if not report["findings"]:
        print(row, " MISSED", report["notes"], flush=True)
        return None
    found = report["findings"][0]
    mended = found["scenario"].replace(f"{Path(command[-1]).name}']", f"{Path(command[-1]).name}', mended]")
    is_true = not passes(folder, found["scenario"]) and passes(folder, mended)
    print(row, f" {found['kind']} in {report['seconds']}s, true: {is_true}", found["steps"], flush=True)
    return len(found["steps"]) + 1  # and the one that starts it


def main(seconds=60, twin_seconds=60, *names):
    sources = [each for each in sorted(PLANTED.glob("*.*")) if not names or each.stem in names]
    with tempfile.TemporaryDirectory() as base:
        os.mkdir(Path(base, "outside"))
        steps = [measure(source, Path(base), seconds, twin_seconds) for source in sources]
    found = [each for each in steps if each]
    print(f"{len(found)} of {len(steps)} found, median {statistics.median(found or [0])} steps")
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")


def bombadil(seconds=60):
    """The peer, from npm, with its default rules. It isolates nothing, so its home is a temporary one."""
    for source in sorted(PLANTED.glob("*.*")):
        with tempfile.TemporaryDirectory() as base:
            command = command_for(source, Path(base))
            words = ["bombadil", "terminal", "test", "--exit-on-violation", "--time-limit", f"{seconds}s", "--"]
            env = os.environ | dict.fromkeys(("HOME", "OUTSIDE", "TMPDIR"), base)
            began = time.monotonic()
            done = subprocess.run(
                [*words, *command], cwd=base, env=env, stdin=subprocess.DEVNULL, capture_output=True, check=False
            )
            said = [line.strip() for line in done.stdout.decode(errors="replace").splitlines() if line.strip()]
            print(f"{source.name:12} status {done.returncode} in {time.monotonic() - began:.0f}s", said[-7:-2])


if __name__ == "__main__":
    if sys.argv[1:2] == ["bombadil"]:
        bombadil(*sys.argv[2:])
    else:
        main(*sys.argv[1:])
