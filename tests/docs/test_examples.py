"""Follows each page of the manual as a reader would, in an empty folder.

1. A block after "Save ... as `NAME`" or `<!-- file: NAME -->` is saved under that name.
2. A YAML block with `steps:` is a scenario, and must pass. A comment on the line before it can say
   otherwise: `<!-- expect: failed -->`, or `<!-- options: --update -->`.
3. An `sh`, `tcl` or `python` block must succeed.
4. Each command in a `console` block is typed at a terminal, and must show what the page shows.
5. A block marked `<!-- shows: NAME -->` is the end of a file that an earlier command wrote.
6. A block marked `<!-- run: no -->` is left out.

The step `try_examples` cannot do this: it has no terminal, and mockrun does not run in a scenario.
"""

import re
import shlex
import subprocess
import sys

import pytest
import yaml

from support import REPOSITORY

pytestmark = pytest.mark.linux

# The prose before a block, its fence, its language and its text.
BLOCK = re.compile(r"(?ms)(.*?)^(````?)(\w+)\n(.*?)^\2$")
# Times, the isolation that this machine has, and how far a search got.
VARIES = re.compile(r"\b[\d.]+m?s\b|Isolation: .*|\d+ inputs?, .*|\^C")
NEEDS = {
    "api-clients.md": ["curl"],
    "around.md": ["cc", "curl"],
    "cookbook.md": ["faketime", "fzf", "git"],
    "migrating.md": ["expect"],
}
# The generated page, and those whose commands are benchmarks or runs on other platforms.
NOT_FOLLOWED = {"reference.md", "performance.md", "platforms.md"}


class Reader:
    def __init__(self, project, terminal):
        self.project, self.terminal = project, terminal

    def follow(self, page):
        for prose, _, language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
            notes = dict(re.findall(r"<!-- (\w+): (.*?) -->", prose))
            self.edit_files(prose)
            asked = re.search(r"[Ss]ave (?:it|this) [^.]*?as `(\S+)`", prose)
            name = asked[1] if asked else notes.get("file", "example.yaml")
            self.project.write(name, text.encode())
            if notes.get("run") == "no":
                continue
            if "shows" in notes:
                assert (self.project.path / notes["shows"]).read_text().endswith(text)
            elif language == "yaml" and re.search("(?m)^steps:", text):
                self.run_scenario(name, notes)
            elif language == "console":
                self.type_commands(prose, text)
            elif language == "sh":
                self.run("sh", "-ec", text)
            elif language == "tcl":
                self.run("expect", "-c", text)
            elif language == "python":
                self.run(sys.executable, "-c", text)

    def edit_files(self, prose):
        for name, old, new in re.findall(r"In `(\S+)`, change `(.*?)` to `(.*?)`", prose):
            path = self.project.path / name
            assert old in path.read_text()
            path.write_text(path.read_text().replace(old, new))

    def run(self, *command):
        done = subprocess.run(command, cwd=self.project.path, env=self.project.env, input=b"", capture_output=True)
        assert done.returncode == 0, (command, done.stdout, done.stderr)

    def run_scenario(self, name, notes):
        if name.startswith("_"):  # a later scenario includes it
            return
        options = notes.get("options", "").split()
        report = self.project.report(name, *options, env={"API_TOKEN": "example-token"})
        statuses = {entry["status"] for entry in report["scenarios"]}
        assert statuses == {notes.get("expect", "passed")}, str(report["scenarios"][0]["failure"])

    def type_commands(self, prose, text):
        for command, shown in re.findall(r"(?ms)^\$ (.*?)\n(.*?)(?=^\$ |\Z)", text):
            hand = self.terminal(*shlex.split(command), size=(120, 60))
            if typed := re.search(r"type `(\w+)` and press Enter", prose):
                hand.see("?").send(f"{typed[1]}\r")
            if "press Ctrl-C:" in prose:
                hand.see("Written to").send("\x03")
            hand.status()
            screen = hand.screen.replace(str(self.project.path), "/home/you/app")
            assert VARIES.sub("", screen).strip() == VARIES.sub("", shown).strip(), screen


def pages():
    for page in [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]:
        if page.name not in NOT_FOLLOWED and "```" in page.read_text(encoding="utf-8"):
            needs = pytest.mark.needs(*NEEDS.get(page.name, []))
            yield pytest.param(page, id=page.name, marks=needs)


@pytest.mark.parametrize("page", list(pages()))
def test_the_page_does_what_it_says(project, terminal, page):
    Reader(project, terminal).follow(page)


def test_the_workflow_runs_a_new_project_and_keeps_its_reports(project, terminal):
    page = (REPOSITORY / "docs/ci.md").read_text(encoding="utf-8")
    steps = yaml.safe_load(BLOCK.search(page)[4])["jobs"]["scenarios"]["steps"]
    project.mockrun("init")
    for step in steps:
        if step.get("run", "").startswith("mockrun "):
            Reader(project, terminal).run("sh", "-ec", step["run"])
    uploaded = project.path / steps[-1]["with"]["path"]
    assert (uploaded / "junit.xml").exists() and (uploaded / "report.html").exists()
