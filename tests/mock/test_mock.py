import os
import subprocess
import sys

import psutil
import pytest

import mockrun
from support import is_running, wait_until


def mock(*arguments, **options):
    return subprocess.run([mockrun.get_mock_bin(), *arguments], capture_output=True, check=False, **options)


def test_echo_passes_every_byte_until_the_pipe_closes():
    done = mock("echo", input=bytes(range(256)))
    assert (done.returncode, done.stdout) == (0, bytes(range(256)))


@pytest.mark.parametrize("command", ["osc52", "osc52_alive"])
def test_osc52(command):
    assert mock(command, input=b"ignored").stdout == b"\x1b]52;c;dGVzdA==\x07"


@pytest.mark.parametrize(("arguments", "code"), [(["exit"], 0), (["exit", "42"], 42), (["sleep", "0"], 0)])
def test_exit_status(arguments, code):
    assert mock(*arguments).returncode == code


@pytest.mark.parametrize(
    "line",
    [
        "",
        "dance",
        "exit x",
        "exit 256",
        "sleep -1",
        "echo extra",
        "check_pid",
        "check_pid 0",
        "envvar A",
        "spawn_child ²",
    ],
)
def test_a_bad_command_line_prints_the_usage(line):
    done = mock(*line.split())
    assert (done.returncode, done.stdout) == (2, b"")
    assert b"usage:" in done.stderr


def test_spawn_child_starts_a_real_child_and_ends_it():
    with subprocess.Popen(
        [mockrun.get_mock_bin(), "spawn_child"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as parent:
        child = int(parent.stdout.readline().removeprefix(b"GRANDCHILD_PID:"))
        assert child in [each.pid for each in psutil.Process(parent.pid).children(recursive=True)]
        assert mock("check_pid", str(child)).returncode == 0
        assert parent.communicate(b"hello")[0] == b"hello"
    assert not is_running(child)


@pytest.mark.posix
def test_a_zombie_is_dead():
    with subprocess.Popen(["true"]) as zombie:
        wait_until(lambda: psutil.Process(zombie.pid).status() == psutil.STATUS_ZOMBIE, "a zombie")
        assert mock("check_pid", str(zombie.pid)).returncode == 1


def test_capture_ends_at_a_ping_that_is_split():
    with subprocess.Popen(
        [mockrun.get_mock_bin(), "capture"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as process:
        for chunk in (b"p", b"in", b"g"):
            process.stdin.write(chunk)
            assert process.stdout.read(100) == b"MOUSE_OK:" + chunk
        assert process.wait(60) == 0


def test_pwd_envvar_and_paths_report_what_is_real(project):
    options = {"cwd": project.path, "env": project.env | {"NAME": "a b", "XDG_CACHE_HOME": str(project.temp)}}
    mock("pwd", "pwd.txt", **options)
    mock("envvar", "NAME", "env.txt", **options)
    assert (project.path / "pwd.txt").read_text() == str(project.path)
    assert (project.path / "env.txt").read_text() == "NAME=a b"
    paths = dict(line.split("=") for line in mock("paths", text=True, **options).stdout.splitlines())
    assert (paths["config"], paths["cache"]) == (str(project.home / ".config"), str(project.temp))


def test_a_file_that_cannot_be_written_is_a_clear_error(project):
    done = mock("pwd", str(project.path / "no/such/folder"))
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1)


def test_the_override_wins_but_is_never_a_missing_path(monkeypatch, project):
    monkeypatch.setenv("MOCKRUN_MOCK_BIN", sys.executable)
    assert mockrun.get_mock_bin() == sys.executable
    monkeypatch.setenv("MOCKRUN_MOCK_BIN", str(project.path / "absent"))
    with pytest.raises(FileNotFoundError, match="MOCKRUN_MOCK_BIN"):
        mockrun.get_mock_bin()


def test_a_launcher_is_built_when_none_is_installed(project):
    source = """
import mockrun, subprocess, sysconfig
sysconfig.get_path = lambda name: "."
print(mockrun.get_mock_bin(), subprocess.call([mockrun.get_mock_bin(), "exit", "7"]))
"""
    path, code = subprocess.check_output(
        [sys.executable, "-c", source], cwd=project.path, env=project.env, text=True
    ).rsplit(maxsplit=1)
    assert (code, path.startswith(str(project.temp))) == ("7", True)
    assert not os.listdir(project.temp)
