import re
import subprocess
import sys

import pytest

SUITE = """
    name: Echoes
    tags: [quick]
    matrix: {word: [one, two]}
    steps: [spawn: mock echo, write: "${word}", expect: "${word}"]
    ---
    name: Twin
    skip: not today
    steps: [run: mock exit 0]
    ---
    name: Twin
    known_failure: not built
    steps: [run: mock exit 1]
    ---
    name: Breaks
    steps:
      - spawn: mock exit 3
      - expect_exit: 0
"""


def run_pytest(project, *arguments):
    project.write("pytest.ini", "[pytest]\n")
    command = [sys.executable, "-m", "pytest", "-ra", "--strict-markers", *arguments]
    return subprocess.run(command, cwd=project.path, env=project.env, capture_output=True, encoding="utf-8")


@pytest.mark.parametrize("spread", [[], ["-n", "2"], ["--dist", "load", "--tx", "popen"]], ids=["alone", "n2", "tx"])
def test_verdicts_become_pytests(project, spread):
    project.write("scenarios/suite.yaml", SUITE)
    for ignored in ("mockrun.yaml", "scenarios/_part.yaml", "scenarios/_data/x.yaml"):
        project.write(ignored, "vars: {}")
    done = run_pytest(project, "--mockrun", "scenarios", *spread)
    assert done.returncode == 1 and "1 failed, 2 passed, 1 skipped, 1 xfailed" in done.stdout, done.stdout
    assert "> 17     - expect_exit: 0" in done.stdout and "exited with status 3" in done.stdout
    assert "suite.yaml::Twin (2) - not built" in done.stdout and "not today" in done.stdout
    assert "items.py" not in done.stdout


def test_an_invalid_file_is_an_error(project):
    project.write("bad.yaml", "steps: [spwan: x]")
    done = run_pytest(project, "--mockrun", "bad.yaml")
    assert done.returncode == 2 and "1 error" in done.stdout and 'Did you mean "spawn"' in done.stdout


def test_tests_are_chosen_by_id_tag_and_marker(project):
    project.write("suite.yaml", SUITE)
    project.write("test_other.py", "def test_other(): assert False")
    assert "1 passed in" in run_pytest(project, "--mockrun", "suite.yaml::Echoes [word=two]").stdout
    assert "2 passed, 4 deselected" in run_pytest(project, "--mockrun", "-m", "mockrun", "-k", "quick").stdout


def test_options_reach_the_scenarios(project):
    project.write("a.yaml", "steps: [spawn: mock echo, expect: '${word}']\n---\nrequires: absent\nsteps: [run: absent]")
    options = ["var=word=never", "timeout=100ms", "skip-missing", "artifacts=out"]
    done = run_pytest(project, "--mockrun", *(f"--mockrun-{option}" for option in options))
    assert "1 failed, 1 skipped" in done.stdout and 'not print "never"' in done.stdout
    assert re.search("(within|did not wait) 100ms", done.stdout)
    assert any(path.is_file() for path in (project.path / "out").rglob("*"))
    refused = run_pytest(project, "--mockrun", "--mockrun-timeout=5")
    assert refused.returncode == 4 and "has no unit" in refused.stderr


def test_a_doubt_is_a_warning_and_strict_makes_it_a_failure(project):
    project.write("a.yaml", "steps:\n  - expect_file: {path: nothing, text: x, absent: true}\nstrict: false")
    output = run_pytest(project, "--mockrun").stdout
    assert "1 passed, 1 warning" in output and "a.yaml:2: DoubtWarning" in output
    output = run_pytest(project, "--mockrun", "--mockrun-strict").stdout
    assert "1 failed" in output and "--strict" in output


def test_one_worker_serves_all_scenarios(project):
    project.write("suite.yaml", SUITE)
    project.write(
        "conftest.py",
        """
        import psutil
        workers = set()
        def pytest_runtest_teardown(): workers.update(each.pid for each in psutil.Process().children())
        def pytest_unconfigure(): print("workers:", len(workers))
        """,
    )
    assert "workers: 1" in run_pytest(project, "--mockrun").stdout


def test_without_the_flag_nothing_is_collected_or_imported(project):
    project.write("suite.yaml", SUITE)
    project.write(
        "test_light.py",
        """
        import sys
        def test_light():
            ours = {name for name in sys.modules if name.startswith("mockrun")}
            assert ours == {"mockrun", "mockrun.api", "mockrun.pytest_plugin"}
        """,
    )
    done = run_pytest(project)
    assert done.returncode == 0 and "1 passed in" in done.stdout, done.stdout


@pytest.mark.linux
def test_a_breach_where_nothing_blocks_ends_the_run(project):
    breach = "spawn: {shell: 'cd ${env.DECOY}; echo up; read x'}"
    project.write("a.yaml", f"steps: [{breach}, expect: up, verify_isolation]\n---\nsteps: [run: mock exit]")
    output = run_pytest(project, "--mockrun", "--mockrun-isolation=checked").stdout
    assert "breached isolation" in output and "1 failed in" in output


@pytest.mark.linux
def test_what_was_not_protected_is_listed(project):
    project.write("a.yaml", "steps: [run: mock exit]")
    assert "Not protected" not in run_pytest(project, "--mockrun").stdout
    output = run_pytest(project, "--mockrun", "--mockrun-isolation=checked", "--junitxml=r.xml", "-n1").stdout
    assert "mockrun: Not protected: " in output
    assert "Not protected: " in (project.path / "r.xml").read_text()
