"""Denied reads that must not pass quietly, and those that may."""

import re

import pytest

from support import said, shell, steps

pytestmark = [pytest.mark.linux, pytest.mark.any_kernel]


@pytest.fixture
def outside(project):
    folder = project.base / "out side"
    folder.mkdir()
    (folder / "log").write_text("SECRET\n")
    (project.base / "link").symlink_to(folder)
    return folder


@pytest.mark.parametrize(
    "search",
    [
        "grep -q SECRET '{outside}/log'",
        "grep -q SECRET ${{folder}}/log",
        "grep -rq SECRET '{outside}'",
        "grep -q SECRET '{outside}'/*",
        "grep -q SECRET ${{project}}/../link/log",
        "cd ${{project}}; grep -q SECRET ../link/log",
        'folder=${{folder}}; grep -q SECRET "$folder/log"',
    ],
)
def test_a_denied_read_of_what_the_scenario_names_fails_it(play, outside, search):
    script = search.format(outside=outside) + " || echo clean"
    scenario = steps(shell(script, "run", stdout="clean"), vars=f"{{folder: {outside}}}")
    result = play(scenario, "failed")
    assert ("which this scenario names" in said(result), result.failure.line) == (True, 3)
    to_deny, to_read = re.findall("isolation:.*", result.failure.hint)
    play(scenario + to_deny)
    play(scenario.replace("|| echo clean", "&& echo clean") + to_read)


def test_a_denied_read_that_only_the_program_thought_of_is_a_note(play, project, outside):
    project.write("app.sh", f"cat '{outside}/log'; echo / /tmp {project.base}")
    result = play(steps(f"run: {{command: 'sh ${{project}}/app.sh', stdout: '/ /tmp {project.base}'}}"))
    assert any(f"{outside}/log" in each for each in result.isolation.denials)


def test_a_named_file_that_is_absent_was_not_denied(play, outside):
    play(steps(shell(f"cat '{outside}/absent' || echo absent", "run", stdout="absent")))


@pytest.mark.parametrize(
    ("name", "status"), [(".netrc", "unsafe"), ("code/.env", "unsafe"), ("package.json", "passed")]
)
def test_only_a_projects_files_are_looked_for_above_a_project_in_the_home(project, name, status):
    project.path = project.home / "code/app"
    project.write("app.sh", f"ls .. ../..; cat {project.home}/{name}; true")
    project.write("mockrun.yaml", "timeout: 10s")
    project.write("case.yaml", steps("run: {command: sh app.sh, cwd: '${project}', stdout: {not: PRIVATE}}"))
    (project.home / name).write_text("PRIVATE\n")
    (entry,) = project.report("case.yaml")["scenarios"]
    project.seal_home()  # only now, since mockrun notes a failure in the project
    assert entry["status"] == status, entry["failure"]
