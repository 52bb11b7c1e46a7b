import contextlib
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from mockrun import Settings, load_scenarios
from mockrun.pool.pool import Pool
from mockrun.report.lines import plain, scenario_lines
from support import Project, fingerprint

REACHED_ITS_END = pytest.StashKey[bool]()

pytest_plugins = ["browser", "hand"]


def pytest_configure(config):
    config.addinivalue_line("markers", "linux: runs only on Linux")
    config.addinivalue_line("markers", "posix: runs only on Linux and macOS")
    config.addinivalue_line("markers", "needs(*programs): skipped without them, but an error in CI")


def pytest_runtest_setup(item):
    if item.get_closest_marker("linux") and sys.platform != "linux":
        pytest.skip("needs Linux")
    if item.get_closest_marker("posix") and os.name != "posix":
        pytest.skip("needs Linux or macOS")
    missing = [name for marker in item.iter_markers("needs") for name in marker.args if not shutil.which(name)]
    if missing and os.environ.get("CI") and sys.platform == "linux":
        pytest.fail(f"CI must install {', '.join(missing)}", pytrace=False)
    if missing:
        pytest.skip(f"needs {', '.join(missing)}")


def pytest_runtest_makereport(item, call):
    if call.when == "call":
        item.stash[REACHED_ITS_END] = call.excinfo is None


@pytest.fixture
def project(request):
    # Not tmp_path, nor the temporary folder of macOS: socket paths below them would be too long.
    parent = "/tmp" if sys.platform == "darwin" else None
    with tempfile.TemporaryDirectory(prefix="t", dir=parent, ignore_cleanup_errors=True) as base:
        made = Project(Path(base).resolve())
        yield made
        # A test that skips or fails stops half way, perhaps before it seals the home it prepared.
        if request.node.stash.get(REACHED_ITS_END, False):
            assert fingerprint(made.home) == made.home_as_sealed, "the decoy home was changed"
            assert not made.roots(), "a scratch root was left"


@pytest.fixture(scope="session")
def pools():
    with Pool("enforced") as enforced, Pool("checked") as checked:
        yield {"enforced": enforced, "checked": checked}


@pytest.fixture
def inside(project, monkeypatch):
    """This process stands in the project, with the decoy as its home."""
    for name in os.environ.keys() - project.env.keys() - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    for name, value in project.env.items():
        monkeypatch.setenv(name, value)
    with contextlib.chdir(project.path):
        yield project


@pytest.fixture
def play(inside, pools):
    """Run one scenario on workers that the tests share, and check its status."""

    def run(scenario, status="passed", **settings):
        inside.write("case.yaml", scenario)
        chosen = Settings(**({"isolation": "checked"} if sys.platform == "win32" else {}) | settings)
        (result,) = pools[chosen.isolation].run(load_scenarios("case.yaml"), chosen).scenarios
        assert result.status == status, plain(scenario_lines(result, verbose=True))
        return result

    return run
