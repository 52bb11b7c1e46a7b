"""What users have from each release still works: unchanged, or after an upgrade step that is named here.

A release's folder is named for its commit. `shipped` holds its scenarios as they were. The snapshots, recording,
reports and .mockrun in `stored` were written by that release's own code, through store.py. Never edit or update them.
"""

import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

from mockrun import Settings, load_scenarios
from mockrun.report.lines import plain, scenario_lines
from support import fingerprint

pytestmark = pytest.mark.linux
HERE = Path(__file__).parent
RELEASES = ["7af49b76", "39749d11"]
COMMANDS = {"python": "python3", "redis": "redis-server"}  # of scenarios that are not named for theirs
# It races with fzf's own filtering, which a busy machine can put after the Enter.
UNSTEADY = "fzf takes a query and Enter as soon as it listens"


class Upgrade(NamedTuple):
    step: str  # what the user does
    hint: str  # words of the failure that say so
    old: str = ""  # with no text to replace, the step is a run with --update
    new: str = ""


UPGRADES = {
    "39749d11/stored/others.yaml": Upgrade(
        step="The snapshot of a pipe that has colours must say so.", hint="run again with --update"
    ),
    "7af49b76/shipped/real/tmux.yaml": Upgrade(
        step="A status other than 0 must be expected. The second client ends with 1 when its server is killed.",
        hint='add "expect_exit: 1"',
        old="  - run: tmux kill-server\n",
        new="  - run: tmux kill-server\n  - expect_exit: {code: 1, terminal: two}\n",
    ),
}


def files(*patterns):
    found = [path for release in RELEASES for pattern in patterns for path in sorted((HERE / release).glob(pattern))]
    return [path.relative_to(HERE) for path in found]


def case(path):
    programs = [COMMANDS.get(path.stem, path.stem)] if path.parent.name == "real" else []
    return pytest.param(path, id=path.as_posix(), marks=pytest.mark.needs(*programs))


def copy_folder_of(path, project):
    """Gives the path of the file in the copy."""
    shutil.copytree(HERE.joinpath(*path.parts[:2]), project.path, dirs_exist_ok=True)
    return project.path.joinpath(*path.parts[2:])


@pytest.fixture
def run(inside, pools, monkeypatch):
    monkeypatch.setenv("PASSWORD", "open-sesame")

    def results(path, update=False, **options):
        scenarios = [each for each in load_scenarios(path, **options) if each.name != UNSTEADY]
        return pools["enforced"].run(scenarios, Settings(update=update)).scenarios

    return results


def failures(results):
    return "\n".join(plain(scenario_lines(each)) for each in results if each.status != "passed")


SNAPSHOTS = files("stored/screens.yaml", "stored/others.yaml")
SCENARIOS = [*files("shipped/[!_]*.yaml", "shipped/real/*.yaml", "stored/recorded.yaml"), *SNAPSHOTS]


@pytest.mark.parametrize("path", [case(path) for path in SCENARIOS])
def test_a_scenario_passes(project, run, path):
    copy = copy_folder_of(path, project)
    if upgrade := UPGRADES.get(path.as_posix()):
        assert upgrade.hint in failures(run(copy)), f"the failure must say: {upgrade.step}"
        if upgrade.old:
            copy.write_text(copy.read_text().replace(upgrade.old, upgrade.new))
        else:
            failed = [each.name for each in run(copy) if each.status != "passed"]
            assert failed == ["A pipe with colours"] and failures(run(copy, update=True)) == ""
    before = fingerprint(project.path)
    assert failures(run(copy)) == ""
    assert fingerprint(project.path) == before


@pytest.mark.parametrize("path", [case(path) for path in SNAPSHOTS])
def test_a_snapshot_still_fails_a_wrong_program(project, run, path):
    for result in run(copy_folder_of(path, project), variables={"word": "omega"}):
        assert result.status == "failed" and "omega" in result.failure.diff, failures([result])


@pytest.mark.parametrize("release", RELEASES)
def test_a_report_is_known_as_ours_and_replaced(project, release):
    copy_folder_of(Path(release, "stored"), project)
    reports = {"--json": "report.json", "--junit": "report.xml", "--html": "report.html"}
    done = project.mockrun("failed.yaml", *(word for pair in reports.items() for word in pair))
    assert done.returncode == 1, done.stderr
    assert all("Fails" in (project.path / name).read_text() for name in reports.values())


@pytest.mark.parametrize("release", RELEASES[1:])  # The first kept no such record.
def test_the_record_of_failures_is_read(project, release):
    copy_folder_of(Path(release, "stored"), project)
    assert [each["name"] for each in project.report("--last-failed")["scenarios"]] == ["Fails"]
