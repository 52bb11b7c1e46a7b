"""The check that ends every test: it catches a changed home, and adds no error to a skip or a failure."""

import re
import shutil
import subprocess
import sys

from support import REPOSITORY

SUITE = """
    import pytest

    @pytest.fixture
    def prepared(project):
        (project.home / "new").touch()

    @pytest.fixture
    def unavailable(prepared):
        pytest.skip("in a fixture")

    def test_skips_early(unavailable): pass
    def test_skips(prepared): pytest.skip("in the test")
    def test_fails(prepared): assert False
    def test_changes_the_home(prepared): pass
    def test_leaves_a_root(project): (project.temp / "mr-left").mkdir()
"""


def test_only_a_test_that_reached_its_end_is_checked(project):
    project.write("test_suite.py", SUITE)
    for name in ("conftest.py", "support.py", "browser.py", "hand.py"):
        shutil.copy(REPOSITORY / "tests" / name, project.path)
    command = [sys.executable, "-m", "pytest", "-rE", "test_suite.py"]
    output = subprocess.run(command, cwd=project.path, env=project.env, capture_output=True, text=True).stdout
    assert "1 failed, 2 passed, 2 skipped, 2 errors" in output
    assert re.findall(r"(?m)^ERROR \S+::(\w+)", output) == ["test_changes_the_home", "test_leaves_a_root"]
