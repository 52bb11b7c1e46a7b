"""Where a scratch root lies, and how long its path is."""

import subprocess

import pytest

from mockrun.isolation.scratch import ROOT_LENGTH
from support import shell, steps

pytestmark = [pytest.mark.posix, pytest.mark.any_kernel]
MEASURING = steps(shell('printf %s "$MOCKRUN_ROOT" | wc -c', "run", stdout={"regex": rf"^\s*{ROOT_LENGTH}$"}))


@pytest.mark.parametrize("name", ["t", "t/abc", "t/abcdefg", "t/" + "long" * 20])
def test_a_root_is_equally_long_in_any_temporary_folder(project, name):
    (project.base / name).mkdir(exist_ok=True)
    project.passes(MEASURING, env={"TMPDIR": str(project.base / name)})


def test_a_root_is_as_long_in_a_chosen_folder(project):
    project.passes(MEASURING, "--root", project.base / "r")


def test_a_chosen_folder_that_is_too_long_is_still_used(project):
    chosen = project.base / ("long" * 10)
    project.passes(steps(shell("pwd", "run", stdout=f"{chosen}/mr-")), "--root", chosen)


@pytest.mark.needs("git")
def test_git_finds_no_repository_above_the_root(project):
    subprocess.run(["git", "init", "-q", project.path], check=True)
    (project.path / "sub").mkdir()
    scenario = steps(
        "run: {command: git rev-parse --show-toplevel, exit: 128, stderr: not a git repository}",
        "run: {command: git status, cwd: '${root}', exit: 128}",
        f"run: {{command: 'git -C ${{project}}/sub rev-parse --show-toplevel', stdout: {project.path}}}",
        "run: git init -q",
        "run: {command: git rev-parse --show-toplevel, stdout: '${work}'}",
    )
    project.passes(scenario, "--root", project.path / "roots")
