import os
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.mark.linux
@pytest.mark.needs("node")
@pytest.mark.skipif(
    not (HERE / "node_modules").exists() and not os.environ.get("CI"),
    reason="needs: npm install --prefix tests/prompts",
)
def test_prompt_libraries_are_driven_with_no_waits(project):
    report = project.report(HERE / "prompts.yaml")
    assert [entry["failure"] for entry in report["scenarios"]] == [None] * 4
