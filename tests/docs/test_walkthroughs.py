"""The commands in the pages about the faces, and the output that they show."""

import re
import shlex
import subprocess

import pytest

from support import REPOSITORY

pytestmark = pytest.mark.linux


def blocks(page):
    """Each with the prose before it, and its language."""
    text = (REPOSITORY / "docs" / page).read_text(encoding="utf-8")
    return re.findall(r"(?ms)(.*?)^```(\w+)\n(.*?)^```$", text)


def timeless(text):
    return re.sub(r"\b[\d.]+m?s\b|Isolation: .*", "", text).strip()


def follow(page, project, terminal):
    """Do as a reader would. Returns how many commands that took."""
    count = 0
    for prose, language, body in blocks(page):
        if saved := re.search(r"Save \w+ as `(.*?)`|<!-- file: (\S+) -->", prose):
            project.write(saved[1] or saved[2], body)
        if language == "sh":  # in one shell, since a line may use a variable that an earlier one set
            done = subprocess.run(
                ["sh", "-ec", body], cwd=project.path, env=project.env, input=b"", capture_output=True
            )
            assert done.returncode == 0, (body, done.stdout, done.stderr)
            count += len(body.splitlines())
        for command, shown in re.findall(r"(?ms)^\$ (.*?)\n(.*?)(?=^\$ |\Z)", body) if language == "console" else ():
            hand = terminal(*shlex.split(command), size=(120, 60))
            if typed := re.search(r"type `(\w+)` and press Enter", prose):
                hand.see("?").send(f"{typed[1]}\r")
            hand.status()
            assert timeless(hand.screen.replace(str(project.path.resolve()), "/home/you/app")) == timeless(shown)
            count += 1
    return count


def test_the_tutorial(project, terminal):
    assert follow("tutorial.md", project, terminal) == 8
    shown = next(body for _, language, body in blocks("tutorial.md") if language == "yaml")
    assert (project.path / "scenarios/bob.yaml").read_text() == shown


@pytest.mark.parametrize(
    ("page", "commands"), [("authoring.md", 9), ("pytest.md", 5), ("agents.md", 5), ("review.md", 1)]
)
def test_the_other_pages(project, terminal, page, commands):
    if page == "authoring.md":
        project.mockrun("init")
    assert follow(page, project, terminal) == commands
    if page == "authoring.md":
        shown = next(body for _, language, body in blocks(page) if language == "yaml")
        assert (project.path / "scenarios/hello.yaml").read_text().endswith(shown)
