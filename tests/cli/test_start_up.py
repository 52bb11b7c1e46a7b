"""A plain run loads little, and a module that is loaded late behaves as any other."""

import subprocess
import sys

import pytest

from support import steps


@pytest.mark.linux
def test_a_plain_run_loads_no_slow_library(project):
    project.write("a.yaml", steps("spawn: mock echo", "write_line: a", "expect: a"))
    done = project.mockrun("a.yaml", env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "yaml" in loaded
    assert not loaded & {"jsonschema", "jsonpath", "pexpect", "psutil", "rich", "wcwidth"}
    assert not loaded & {"dataclasses", "threading", "mockrun.checks.diffs", "mockrun.loading.tables"}


def test_a_module_is_loaded_at_its_first_use():
    program = """if True:
        import sys
        import mockrun.steps.shared
        from mockrun.steps.shared import files, link
        assert not {"mockrun.steps.shared.link", "mockrun.steps.shared.files"} & set(sys.modules)
        assert files.create is sys.modules["mockrun.steps.shared.files"].create
        link.mark = 1
        assert sys.modules["mockrun.steps.shared.link"].mark == link.mark == 1
        assert not hasattr(mockrun.steps.shared, "flies")
    """
    subprocess.run([sys.executable, "-c", program], check=True)
