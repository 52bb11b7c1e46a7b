"""The loop at a desk: --last-failed and --watch."""

import signal
import subprocess

import pytest

from support import shell, steps, wait_until


def scenario(name, code):
    return steps(f"run: mock exit {code}", name=name)


def chosen(project, *arguments):
    listing = project.mockrun("--last-failed", "--list", *arguments).stdout
    return [line.split()[0] for line in listing.splitlines()]


def test_last_failed_follows_what_is_mended_renamed_and_not_run(project):
    project.write("mockrun.yaml", "")
    project.write("s/a.yaml", scenario("one", 0) + "---\n" + scenario("two", 1) + "---\n" + scenario("three", 1))
    project.write("s/b.yaml", scenario("four", 0) + "---\n" + scenario("later", 1) + "skip: later")
    assert project.mockrun("s/b.yaml").returncode == 0
    assert not (project.path / ".mockrun").exists()
    assert project.mockrun("s").returncode == 1
    assert (project.path / ".mockrun/.gitignore").read_text() == "*\n"
    assert chosen(project, project.path / "s") == chosen(project) == ["two", "three"]

    project.write("s/a.yaml", scenario("one", 0) + "---\n" + scenario("two", 0) + "---\n" + scenario("three", 1))
    assert project.mockrun("--last-failed", "-k", "two").returncode == 0
    assert chosen(project) == ["three"]

    project.write("s/a.yaml", scenario("one", 1) + "---\n" + scenario("3", 0))
    assert chosen(project) == ["one", "3"]
    project.mockrun("s/a.yaml", "-x", "-j1")
    assert chosen(project) == ["one", "3"]

    project.write("s/a.yaml", scenario("one", 0))
    assert project.mockrun("--last-failed").returncode == 0
    done = project.mockrun("s", "--last-failed")
    assert done.returncode == 2 and "no failure of these scenarios is on record" in done.stdout


def test_last_failed_holds_a_file_that_was_invalid(project):
    project.write("a.yaml", scenario("one", 0))
    project.write("b.yaml", "stpes:")
    assert project.mockrun(".").returncode == 2
    project.write("b.yaml", scenario("two", 0))
    assert chosen(project, ".") == ["two"]


@pytest.mark.parametrize(
    ("path", "text"), [(".mockrun", "a file"), (".mockrun/last-failed.json", "[1"), (".mockrun/last-failed.json", "[]")]
)
def test_a_record_that_cannot_be_written_or_read_changes_no_verdict(project, path, text):
    project.write(path, text)
    project.write("a.yaml", scenario("one", 1))
    done = project.mockrun("a.yaml")
    assert (done.returncode, done.stderr) == (1, "")


def test_nothing_is_recorded_in_the_home_itself(project):
    (project.home / "a.yaml").write_text(scenario("one", 1))
    project.seal_home()
    assert project.mockrun(project.home / "a.yaml").returncode == 1
    assert not (project.home / ".mockrun").exists()


@pytest.mark.posix
def test_watch_runs_again_for_a_change_but_not_for_its_own_output(project):
    project.write("mockrun.yaml", "isolation: {write: ['${project}/out']}")
    project.write("s/a.yaml", steps("write_file: ${project}/out/x", shell(". ${project}/app.sh", "run")))
    project.write("app.sh", "exit 1")
    log = project.path / "log.txt"

    def round_(number):
        wait_until(lambda: log.read_text().count("Watching") >= number, f"run {number}")
        return log.read_text().split("Watching")[number - 1]

    options = ["--watch", "--json", "r/report.json", "--artifacts", "kept", "--root", "roots"]
    with log.open("w") as file, project.start("s", *options, stdout=file, stderr=subprocess.STDOUT) as process:
        try:
            assert "1 failed" in round_(1)
            project.write("app.sh", "exit 0")
            assert "Changed: app.sh\n" in round_(2) and "1 passed" in round_(2)
            project.write("s/b.yaml", "stpes:")
            assert "Changed: s/b.yaml\n" in round_(3) and "1 invalid" in round_(3)
            (project.path / "s/b.yaml").unlink()
            assert "1 passed" in round_(4)
        finally:
            process.send_signal(signal.SIGINT)
    assert (process.returncode, log.read_text().count("Changed")) == (130, 3)


@pytest.mark.parametrize(("arguments", "words"), [(["-"], "standard input"), ([".", "--list"], "--list runs nothing")])
def test_what_watch_refuses(project, arguments, words):
    done = project.mockrun("--watch", *arguments)
    assert done.returncode == 2 and words in done.stderr
