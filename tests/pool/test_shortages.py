"""A machine that runs out of something gives a clear error and a true exit code, and keeps the other results."""

import json

import pytest

from namespaces import in_namespace
from support import shell, steps, words_of

pytestmark = pytest.mark.linux
FINE = steps("run: mock exit")


def statuses(report):
    return [each["status"] for each in report["scenarios"]]


def test_a_full_disk(project):
    project.write("big.bin", bytes(3 << 20))
    project.write("a.yaml", steps("run: mock exit", files="{big: {from: big.bin}}"))
    project.write("b.yaml", steps(shell("yes | head -c 9000000"), "expect_exit", "expect_not: x", timeout="60s"))
    project.write("c.yaml", FINE)
    report = project.report(".", "-j", "1", prefix=in_namespace(f"mount -t tmpfs -o size=1m none {project.temp}"))
    assert (report["exit_code"], statuses(report)) == (4, ["error", "error", "passed"])
    assert all("No space left" in words_of(each) for each in report["scenarios"][:2])


def test_exhausted_terminals(project):
    project.write("a.yaml", steps(*["spawn: sleep 600"] * 3))
    project.write("b.yaml", steps("spawn: mock exit", "expect_exit"))
    two = "mount -t devpts -o newinstance,max=2,ptmxmode=666 none /dev/pts && mount --bind /dev/pts/ptmx /dev/ptmx"
    report = project.report(".", "-j", "1", prefix=in_namespace(two))
    assert (report["exit_code"], statuses(report)) == (4, ["error", "passed"])
    assert "out of terminals" in words_of(report["scenarios"][0])


@pytest.mark.parametrize("limit", [40, 41, 42])
@pytest.mark.parametrize("step", ["spawn: sleep 600", shell("sleep 600 &", "run")])
def test_exhausted_descriptors(project, limit, step):
    project.write("a.yaml", steps(*[step] * 30))
    project.write("b.yaml", FINE)
    report = project.report(".", "-j", "1", prefix=["sh", "-c", f'ulimit -n {limit}; exec "$@"', "-"])
    assert (report["exit_code"], statuses(report)) == (4, ["error", "passed"])
    assert "Too many open files" in words_of(report["scenarios"][0])


@pytest.mark.parametrize("path", ["a.yaml/report.xml", "/dev/full"])
def test_an_unwritable_report_costs_none_of_the_others(project, path):
    project.write("a.yaml", FINE)
    done = project.mockrun("a.yaml", "--json", "report.json", "--junit", path)
    assert done.returncode == 4
    assert "PASS" in done.stdout
    assert f"could not be written to {path}" in done.stdout
    assert statuses(json.loads((project.path / "report.json").read_text())) == ["passed", "error"]


def test_an_unwritable_artifacts_folder_keeps_the_failure_in_sight(project):
    entry = project.run(steps("spawn: mock exit", "expect: never"), "--artifacts", "case.yaml/x")
    assert entry["status"] == "error"
    assert "never" in entry["notes"][0]


@pytest.mark.parametrize("redirect", [">&-", ">/dev/full"])
@pytest.mark.parametrize("form", ["pretty", "json"])
def test_a_closed_standard_output(project, redirect, form):
    project.write("a.yaml", FINE + "---\n" + FINE)
    prefix = ["sh", "-c", f'exec "$@" {redirect}', "-"]
    done = project.mockrun("a.yaml", "--json", "report.json", "--format", form, prefix=prefix)
    assert (done.returncode, done.stderr.count("\n")) == (4, 1)
    assert "standard output" in done.stderr
    assert statuses(json.loads((project.path / "report.json").read_text())) == ["passed", "passed", "error"]
