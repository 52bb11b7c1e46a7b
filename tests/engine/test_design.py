"""Rules of the design that import-linter cannot hold."""

import ast
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import mockrun
from mockrun.language.registry import FAMILY_KEYS, STEPS, Need, advice

SOURCE = Path(mockrun.__file__).parent
REPOSITORY = Path(__file__).parents[2]


def texts_in(path):
    """Its string constants, but for docstrings."""
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    constants = [node for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
    return [node.value for node in constants if isinstance(node.value, str)]


def steps_named_in(path):
    """A name such as "run" is also a word, so it counts only as a scenario or a hint writes it."""
    names = [*STEPS, *FAMILY_KEYS]
    any_name = "|".join(names)
    no_word = "|".join(name for name in names if "_" in name)
    pattern = rf'"({any_name})[":]|(?:^|- |  )({any_name}): |\b({no_word})\b'
    words_of_reports = {"files", "write"}  # a folder of artifacts, and a kind of grant
    return [
        text for text in texts_in(path) if re.search(pattern, text) or (text in names and text not in words_of_reports)
    ]


def test_the_engine_and_the_reports_name_no_step():
    assert steps_named_in(SOURCE / "steps/shared/hints.py")
    paths = [*SOURCE.glob("engine/*.py"), *SOURCE.glob("report/*.py")]
    assert {path.name: named for path in paths if (named := steps_named_in(path))} == {}


def test_a_family_has_advice_for_each_need():
    assert [need for need in Need if not advice(need)] == []


@pytest.mark.linux
def test_the_stubs_can_be_deleted(project):
    copy = project.path / "mockrun"
    shutil.copytree(SOURCE, copy)
    for name in ("mock", "schema"):
        shutil.copytree(REPOSITORY / name, copy / name, dirs_exist_ok=True)
    shutil.rmtree(copy / "steps/stubs")
    registry = copy / "language/registry.py"
    registry.write_text(registry.read_text().replace('    "stubs",\n', ""))
    importers = [path for path in copy.rglob("*.py") if re.search(r"steps(\.| import .*)stubs", path.read_text())]
    assert importers == []

    def run(*words):
        command = [sys.executable, "-m", "mockrun", *words]
        environment = project.env | {"PYTHONPATH": os.fspath(project.path)}
        return subprocess.run(command, cwd=project.path, env=environment, capture_output=True, text=True, check=False)

    shutil.copytree(REPOSITORY / "scenarios", project.path / "scenarios")
    assert 'There is no step "expect_call"' in run("check", "scenarios/stubs.yaml").stdout
    (project.path / "scenarios/stubs.yaml").unlink()
    others = run("scenarios", "--skip-missing", "-q")
    assert others.returncode == 0, others.stdout + others.stderr
