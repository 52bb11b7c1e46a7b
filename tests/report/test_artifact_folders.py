"""Runs that share one --artifacts folder: no failure is lost, and none is mixed with another."""

import json
import subprocess
import sys

import pytest

from support import shell, steps, wait_until

pytestmark = pytest.mark.posix


def failing(word, **top):
    return steps(shell(f"echo {word}; exit 1", "run"), name="login", **top)


def collecting(name="login"):
    return steps(shell("mkdir d; touch d/cover.${n}", "run"), name=name, collect="d", vars="{n: 1}")


def run(project, *arguments):
    return project.mockrun(*arguments, "--artifacts", "out")


def kept(project, pattern="*"):
    out = project.path / "out"
    files = [path for path in out.rglob(pattern) if path.is_file() and path.name != ".mockrun.json"]
    return sorted(str(path.relative_to(out)) for path in files)


def failures(project):
    return sorted(path.read_text().strip() for path in project.path.glob("out/*/*.stdout"))


def test_two_runs_keep_both_failures_and_each_replaces_its_own(project):
    project.write("a.yaml", failing("one"))
    project.write("b.yaml", failing("two"))
    for name in ("a.yaml", "b.yaml", "./b.yaml"):
        run(project, name)
    assert failures(project) == ["one", "two"]
    project.write("b.yaml", "# Mended.\n" + steps("run: mock exit", name="login"))
    run(project, "b.yaml")
    assert failures(project) == ["one"]
    assert [path.name for path in (project.path / "out").iterdir()] == ["001-login"]


@pytest.mark.parametrize(
    "text",
    [
        failing("one") + "---\n" + failing("two"),
        failing("${word}", cases="[{case: x, word: one}, {case: x, word: two}]"),
    ],
)
def test_shards_keep_the_failures_of_namesakes_apart(project, text):
    project.write("a.yaml", text)
    for shard in ("1/2", "2/2", "1/2"):
        run(project, "a.yaml", "--shard", shard)
    assert failures(project) == ["one", "two"]
    assert sorted(path.name[-7:] for path in project.path.glob("out/*")) == ["shard-1", "shard-2"]
    run(project, "a.yaml")
    assert failures(project) == ["one", "two"]


def test_a_run_that_goes_on_keeps_its_failure(project):
    project.write("a.yaml", failing("${word}") + "---\n" + steps("wait: 60s", name="slow", timeout="90s"))
    with project.start("a.yaml", "-j", "1", "--var", "word=one", "--artifacts", "out") as first:
        try:
            wait_until(lambda: failures(project), "the first run's failure")
            run(project, "a.yaml", "-k", "login", "--var", "word=two")
        finally:
            first.terminate()
            first.communicate()
    assert failures(project) == ["one", "two"]


def test_what_was_collected_before_is_removed_whatever_its_number(project):
    project.write("a.yaml", steps("run: mock exit"))
    project.write("b.yaml", collecting())
    run(project, ".", "--repeat", "2")
    assert len(kept(project)) == 2
    run(project, "b.yaml", "--var", "n=2")
    assert kept(project) == ["001-login/files/d/cover.2"]
    run(project, "a.yaml")
    assert kept(project) == ["001-login/files/d/cover.2"]


def test_a_renamed_or_deleted_scenario_leaves_only_its_failure(project):
    project.write("a.yaml", collecting("old"))
    gone = [project.write("b.yaml", collecting()), project.write("c.yaml", failing("one"))]
    run(project, ".")
    project.write("a.yaml", collecting("new"))
    for path in gone:
        path.unlink()
    run(project, ".")
    assert (kept(project, "cover.*"), failures(project)) == (["001-new/files/d/cover.1"], ["one"])


def test_each_try_has_a_folder_of_its_own(project):
    project.write("a.yaml", failing("one"))
    run(project, "a.yaml", "--retries", "1")
    assert failures(project) == ["one", "one"]


def test_the_persons_files_are_neither_replaced_nor_removed(project):
    project.write("a.yaml", collecting())
    mine = [project.write(f"out/001-login/{name}", "mine") for name in ("failure.txt", "files/d/cover.1")]
    run(project, "a.yaml")
    mine.append(project.write("out/001-login-2/files/d/notes", "mine"))
    mine.append(project.write("elsewhere/notes", "mine"))
    (project.path / "out/001-login-2/link").symlink_to(mine[-1].parent)
    label = project.path / "out/001-login-2/.mockrun.json"
    data = json.loads(label.read_text())
    data["files"] += ["../001-login/failure.txt", "link/notes", str(mine[-1])]
    label.write_text(json.dumps(data))
    run(project, "a.yaml", "--var", "n=2")
    assert [path.read_text() for path in mine] == ["mine"] * 4
    assert kept(project, "cover.*") == ["001-login-3/files/d/cover.2", "001-login/files/d/cover.1"]


def test_under_pytest_nothing_stale_is_left_either(project):
    command = [sys.executable, "-m", "pytest", "--mockrun", "--mockrun-artifacts=out", "a.yaml"]
    for number, name in enumerate(("old", "new", "new")):
        project.write("a.yaml", collecting(name))
        subprocess.run([*command, f"--mockrun-var=n={number}"], cwd=project.path, env=project.env, check=True)
        assert kept(project) == [f"a-yaml-{name}/001-{name}/files/d/cover.{number}"]
