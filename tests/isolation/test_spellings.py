"""A volume on which one folder has many spellings, as the default one of macOS has."""

import pytest

from mockrun.isolation.enforcement import Enforcement
from mockrun.isolation.installations import Installations
from mockrun.isolation.paths import identity
from mockrun.isolation.real_home import Caller
from mockrun.isolation.sandbox import Sandbox
from mockrun.isolation.scratch import Scratch, scratch_parent
from mockrun.model.problem import Unsafe
from mockrun.model.scenario import Grants

pytestmark = [pytest.mark.posix, pytest.mark.any_kernel]
DATA = "/System/Volumes/Data"


@pytest.fixture
def caller(project):
    def as_on_macos(path):
        """It ignores case, and shows all that is at the top on its data volume too."""
        path = path.lower()
        if DATA.lower().startswith(path) and path != "/":
            return path
        return identity(path.removeprefix(DATA.lower()).replace(str(project.base).lower(), str(project.base)))

    (project.home / "app").mkdir()
    project.seal_home()
    environ = {"PATH": f"{project.base}/H:{project.home}/.CONFIG", "TMPDIR": str(project.temp)}
    return Caller(environ, (str(project.home),), (), as_on_macos)


@pytest.fixture
def sandbox(project, caller):
    scratch = Scratch(str(project.temp), keep=False)
    app = str(project.home / "app")
    yield Sandbox(scratch, Installations(caller), Enforcement(), app, app, None)
    scratch.close()


@pytest.mark.parametrize(
    "spelling", ["{}/H", "{}/H/.Config/new", "{}/H/APP", DATA + "{}/h/new", DATA + "{}", DATA, "/System"]
)
def test_no_spelling_of_the_home_is_granted_for_writing(project, sandbox, spelling):
    with pytest.raises(Unsafe, match="your real home"):
        sandbox.grant(Grants(write=(spelling.format(project.base),)))


@pytest.mark.parametrize("spelling", ["{}/H", DATA + "{}/h"])
def test_no_spelling_opens_the_home_in_another_way(project, caller, sandbox, spelling):
    home = spelling.format(project.base)
    with pytest.raises(Unsafe):
        sandbox.grant(Grants(read=(home,)))
    with pytest.raises(Unsafe):
        sandbox.fixture(f"{home}/diary.txt", sandbox.project)
    with pytest.raises(Unsafe):
        scratch_parent(f"{home}/roots", caller)
    assert not [each for each in sandbox.tools if each.lower().endswith(("/h", "/.config"))]


def test_another_spelling_of_the_project_is_still_the_project(project, sandbox):
    assert sandbox.fixture(f"{project.base}/H/App/data", sandbox.project)
