"""A report replaces only mockrun's own, whole or not at all, and never cuts a stream."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from mockrun.cli.report_files import write_report
from mockrun.model.result import RunResult, ScenarioResult
from mockrun.report import as_json, junit, page
from namespaces import in_namespace
from support import shell, steps

PASSING = steps("run: mock exit")
RUN = RunResult((ScenarioResult("a\n}</html></testsuites>", "a.yaml", "passed"),))
OURS = {"json": as_json.render(RUN), "junit": junit.render(RUN), "html": page.render(RUN)}
OTHERS = {
    "a program": "print(1)",
    "a package": '{"version": 1, "name": "a"}',
    "another tool's JSON": '{"version": 1, "scenarios": []}',
    "with an exit code": '{"version": 1, "exit_code": 0, "scenarios": []}',
    "pytest's JUnit": '<?xml version="1.0"?><testsuites name="pytest tests"><testsuite name="mockrun"/></testsuites>',
    "one suite": '<testsuite name="mockrun" tests="1" failures="0"/>',
    "TAP": "TAP version 13\n1..1\nok 1\n",
    "a page about mockrun": "<!doctype html><title>Notes · mockrun</title>",
    "text after blank lines": "\n" * 5000 + "mine",
    **{f"a log that starts with {name}": text + "mine\n" for name, text in OURS.items()},
}


def in_shell(line):
    return {"prefix": ["sh", "-c", line, "-"]}


@pytest.mark.parametrize("name", OTHERS)
def test_what_is_not_our_report_is_kept(tmp_path, name):
    path = tmp_path / "report"
    path.write_bytes(OTHERS[name].encode())
    with pytest.raises(FileExistsError):
        write_report(str(path), "new")
    assert path.read_bytes() == OTHERS[name].encode()


@pytest.mark.parametrize("name", OURS)
def test_our_report_is_replaced_even_if_cut_short_or_with_crlf(tmp_path, name):
    path = tmp_path / "report"
    for text in (OURS[name], OURS[name][:400], OURS[name].replace("\n", "\r\n"), "", "\n"):
        path.write_bytes(text.encode())
        write_report(str(path), "new")
        assert path.read_text() == "new"


@pytest.mark.linux
@pytest.mark.parametrize("option", ["--json", "--junit", "--html"])
def test_a_file_under_dev_is_guarded_before_anything_runs(project, option):
    project.write("a.yaml", PASSING)
    with tempfile.NamedTemporaryFile(dir="/dev/shm") as file:
        Path(file.name).write_text("mine")
        done = project.mockrun("a.yaml", option, file.name)
        assert (done.returncode, done.stdout, file.read()) == (2, "", b"mine")


@pytest.mark.linux
def test_a_file_that_appears_during_the_run_is_kept(project):
    (project.path / "out").mkdir()
    project.write(
        "a.yaml", steps(shell("echo mine > ${project}/out/r", "run"), isolation="{write: ['${project}/out']}")
    )
    assert project.mockrun("a.yaml", "--json", "out/r").returncode == 4
    assert (project.path / "out/r").read_text() == "mine\n"


@pytest.mark.linux
@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("/dev/stdout", 'echo before > log; "$@" >> log; echo after >> log'),
        ("/dev/stdout", '{ echo before; "$@"; echo after; } > log'),
        ("link", 'ln -s /dev/stderr link; { echo before >&2; "$@"; echo after >&2; } 2> log'),
        ("/dev/fd/7", '{ echo before >&7; "$@"; echo after >&7; } 7> log'),
        ("pipe", 'mkfifo pipe; echo before > log; cat pipe >> log & "$@"; wait; echo after >> log'),
    ],
)
def test_a_stream_is_added_to(project, path, line):
    project.write("a.yaml", PASSING)
    project.mockrun("a.yaml", "--json", path, **in_shell(line))
    log = (project.path / "log").read_text()
    assert log.startswith("before\n") and log.endswith("after\n")
    assert json.loads(log[log.index("{") : log.rindex("}") + 1])["summary"]["passed"] == 1


@pytest.mark.linux
def test_a_stream_gets_one_report_with_the_last_verdict(project):
    project.write("a.yaml", PASSING)
    done = project.mockrun("a.yaml", "--json", "/dev/fd/7", "--junit", "a.yaml/x", **in_shell('exec "$@" 7> log'))
    assert json.loads((project.path / "log").read_text())["exit_code"] == done.returncode == 4


@pytest.mark.linux
@pytest.mark.parametrize(("path", "words"), [("log", "named twice"), ("/dev/fd/7", "is not open")])
def test_our_own_log_and_a_closed_descriptor_are_refused(project, path, words):
    project.write("a.yaml", PASSING)
    done = project.mockrun("a.yaml", "--json", path, **in_shell('exec "$@" >> log'))
    assert done.returncode == 2 and words in done.stderr


@pytest.mark.posix
@pytest.mark.parametrize(
    ("arguments", "env", "code"),
    [
        (["a.yaml"], {}, 0),
        (["a.yaml"], {"FORCE_COLOR": "1"}, 0),
        (["b.yaml", "--format", "tap", "--junit", "/dev/stdout"], {}, 1),
        (["a.yaml", "--list"], {"FORCE_COLOR": "1"}, 0),
        (["check", "a.yaml"], {}, 0),
        (["schema"], {}, 0),
        (["--help"], {}, 0),
    ],
)
def test_a_reader_that_has_left_is_no_error(project, arguments, env, code):
    project.write("a.yaml", PASSING)
    project.write("b.yaml", steps("run: mock exit 1"))
    reader, writer = os.pipe()
    os.close(reader)
    done = project.mockrun(*arguments, env=env, stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (code, "")


def on_a_small_disk(project, script):
    """The script runs with a folder "disk" of 16 KB. Gives its output, and what the folder held."""
    (project.path / "disk").mkdir()
    prefix = in_namespace(f"mount -t tmpfs -o size=16k none {project.path}/disk")
    command = [*prefix, "sh", "-c", f"{script}; cp -a disk copy"]
    done = subprocess.run(command, cwd=project.path, env=project.env, capture_output=True, text=True)
    copy = project.path / "copy"
    files = {str(path.relative_to(copy)): path.read_text() for path in copy.rglob("*") if path.is_file()}
    return done.stdout + done.stderr, files


@pytest.mark.linux
@pytest.mark.parametrize("path", ["disk/r", "mounted"])
def test_a_full_disk_leaves_the_earlier_report(project, path):
    project.write("a.yaml", PASSING)
    project.write("mounted", "")
    mount = "touch disk/r; mount --bind disk/r mounted"
    if path == "mounted":  # Its draft is made on the big disk, and cannot take the mount's place.
        mount += "; mockrun a.yaml --junit mounted"
    runs = f"mockrun a.yaml --json {path}; cp disk/r first; mockrun a.yaml --html {path}; echo code $?"
    output, files = on_a_small_disk(project, f"{mount}; {runs}")
    assert "No space left" in output and "code 4" in output
    assert files == {"r": (project.path / "first").read_text()}
    assert json.loads(files["r"])["exit_code"] == 0


@pytest.mark.linux
def test_a_full_disk_leaves_no_half_of_what_init_writes(project):
    output, files = on_a_small_disk(project, "mockrun init disk")
    assert "No space left on device (disk/scenarios/scenario.schema.json)" in output
    assert list(files) == ["scenarios/example.yaml"]


@pytest.mark.linux
def test_a_full_disk_leaves_no_half_of_an_artifact(project):
    project.write("a.yaml", steps(shell("seq 20000 > big", "run"), collect="big"))
    output, files = on_a_small_disk(project, "mockrun a.yaml --artifacts disk; echo code $?")
    assert "No space left" in output and "code 4" in output
    assert list(files) == ["001-a/.mockrun.json"]


@pytest.mark.posix
def test_the_record_of_failures_is_not_written_through_a_link(project):
    mine = project.write("mine.json", "{}")
    project.write("a.yaml", steps("run: mock exit 1"))
    (project.path / ".mockrun").mkdir()
    (project.path / ".mockrun/last-failed.json").symlink_to(mine)
    assert (project.mockrun("a.yaml").returncode, mine.read_text()) == (1, "{}")
