"""Has a release write the files in its `stored` folder: python store.py PATH/TO/ITS/mockrun COMMIT/stored

Run it once for each release. The files are then never written again.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pexpect


def record(mockrun):
    child = pexpect.spawn(mockrun, ["record", "-o", "recorded.yaml", "--", "sh", "greet.sh"], timeout=120)
    for prompt, answer in (("Name? ", "Ada"), ("Password: ", "open-sesame")):
        child.expect_exact(prompt)
        child.delaybeforesend = 1  # A person's pace: the prompt comes before the echo is turned off.
        child.send(f"{answer}\r")
    child.expect(pexpect.EOF)
    assert child.wait() == 0, child.before


def main(mockrun, folder):
    os.chdir(folder)
    subprocess.run([mockrun, "--update", "."], check=True)
    record(mockrun)
    Path("failed.yaml").write_text("name: Fails\nsteps: [run: mock exit 1]\n---\nsteps: [run: mock exit 0]\n")
    assert subprocess.run([mockrun, "failed.yaml"]).returncode == 1
    # A scenario that is skipped leaves no path of this machine in the reports.
    reports = ["--json", "report.json", "--junit", "report.xml", "--html", "report.html"]
    subprocess.run([mockrun, "-", *reports], input=b"skip: later\nsteps: [run: mock exit]", check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["HOME"]:
        main(os.path.abspath(sys.argv[1]), sys.argv[2])
