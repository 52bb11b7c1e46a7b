import re
import subprocess
import sys

import pytest

from support import REPOSITORY, blocks

pytestmark = pytest.mark.posix


def run_pytest(project, *arguments):
    project.write("pytest.ini", "[pytest]\n")
    command = [sys.executable, "-m", "pytest", "-ra", "--strict-markers", *arguments]
    return subprocess.run(command, cwd=project.path, env=project.env, capture_output=True, encoding="utf-8").stdout


def test_the_guides_example_passes_under_xdist(project):
    for notes, _, text in blocks(REPOSITORY / "docs/pytest.md"):
        if "file" in notes:
            project.write(notes["file"], text)
    assert "4 passed in" in run_pytest(project, "--mockrun", "-n2")


def test_verdicts_options_snapshots_and_one_setup(project):
    project.write("mockrun.yaml", "setup: {steps: [run: 'mktemp ${work}/made-XXX']}")
    project.write(
        "suite/test_it.py",
        """
        import mockrun, pytest
        shared = set()

        @pytest.fixture
        def app(mockrun_session):
            shared.add(mockrun_session.variables["shared"])
            mockrun_session.spawn("mock echo")
            mockrun_session.write(mockrun_session.variables["word"])
            yield mockrun_session
            mockrun_session.write("still open")

        @pytest.mark.mockrun_session(size="2x4")
        def test_passes(app):
            app.expect("hey")
            app.snapshot("kept")

        def test_asserts(app):
            app.snapshot("dropped")
            assert "hey" not in app.screen()

        def test_waits(app):
            app.expect("never")

        def test_crashes_late(mockrun_session):
            mockrun_session.spawn(shell="echo up; kill -SEGV $$")
            mockrun_session.expect("up", timeout=30)

        def test_skips():
            mockrun.Session(requires="no-such-program")

        def test_one_setup():
            with mockrun.Session() as app:
                assert shared == {app.variables["shared"]}
        """,
    )
    options = ["var=word=hey", "timeout=2s", "update", "skip-missing", "artifacts=out"]
    output = run_pytest(project, *(f"--mockrun-{option}" for option in options))
    assert "3 failed, 2 passed, 1 skipped in" in output, output
    assert re.search("(within|did not wait) 2s", output) and "FAIL  test_waits  suite/test_it.py:22" in output
    assert "That is a crash" in output and "api/session.py" not in output
    (stored,) = (project.path / "suite/__snapshots__/test_it").iterdir()
    assert (stored.name, stored.read_text()) == ("kept.txt", "he\ny\n")
    kept = {path.name.rpartition("-")[2] for path in (project.path / "out").iterdir() if any(path.rglob("*.svg"))}
    assert kept == {"test_asserts", "test_waits", "test_crashes_late"}


def test_mypy_knows_the_methods(project):
    pytest.importorskip("mypy")
    source = """
        import mockrun
        with mockrun.Session(files={"a": "b"}, sise="9x9") as app:
            text: str = app.run(["cat", "a"], timeout=5).stdout + app.expect(regex="x")["id"]
            app.expect("x", timout=1)
            app.sendline("x")
    """
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", project.write("typed.py", source).name]
    env = project.env | {"MYPYPATH": str(REPOSITORY / "runner")}
    output = subprocess.run(command, cwd=project.path, env=env, capture_output=True, text=True).stdout
    assert [line.split(":")[1] for line in output.splitlines() if ": error:" in line] == ["2", "4", "5"], output
