"""The sandbox profile and its proof. Only the last test runs the real sandbox-exec."""

import errno
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from mockrun.isolation.macos import confinement, ports
from mockrun.isolation.macos.profile import profile
from mockrun.isolation.policy import Policy, Rules
from mockrun.model.problem import Unsafe

pytestmark = pytest.mark.posix

RULE = re.compile(r'\((allow|deny) ([a-z* -]+) \((subpath|literal) "((?:[^"\\]|\\.)*)"\)\)', re.DOTALL)
ROOT = "/private/var/folders/x/T/mr-1"
MODEL = f"{sys.executable} {Path(__file__).with_name('sandbox_model.py')}"
ODD = '/Users/zoë/a "b" \\ ))\n(allow default)'


def policy(root=ROOT, write=("/Users/zoë/app/build", ODD), home="/Users/zoë", **rules):
    return Policy(
        root,
        f"{root}/tmp",
        write,
        (f"{home}/.rustup",),
        (f"{home}/app",),
        (home, "/opt/state"),
        (),
        rules=Rules(**rules),
    )


def allows(operation, path, **rules):
    """Read the profile back: the last rule that matches decides."""
    verdict = "allow"
    for action, operations, kind, quoted in RULE.findall(profile(policy(**rules))):
        named = re.sub(r"\\(.)", r"\1", quoted)
        if operation in operations.split() and (
            path == named or (kind == "subpath" and path.startswith(named.rstrip("/") + "/"))
        ):
            verdict = action
    return verdict == "allow"


@pytest.mark.parametrize(
    ("path", "can_read", "can_write"),
    [
        (f"{ROOT}/home/.config", True, True),
        (f"{ROOT}2/home", False, False),
        ("/Users/zoë/.ssh/config", False, False),
        ("/Users/zoë/app/main.py", True, False),
        ("/Users/zoë/app-secrets", False, False),
        ("/Users/zoë/app/build/out", True, True),
        ("/Users/zoë/.rustup/settings.toml", True, False),
        (f"{ODD}/file", True, True),
        ("/Users/zoë/a ", False, False),
        ("/opt/homebrew/bin/git", True, False),
        ("/opt/state/history", False, False),
        ("/System/Library/dyld", True, False),
        ("/private/etc/hosts", True, False),
        ("/Volumes/Backup/file", False, False),
        ("/dev/null", True, True),
        ("/dev/disk0", True, False),
        ("/", True, False),
    ],
)
def test_the_profile_grants_what_the_policy_does(path, can_read, can_write):
    assert (allows("file-read-data", path), allows("file-write*", path)) == (can_read, can_write)


def test_only_sockets_in_the_root_and_with_an_open_network_name_lookup_can_be_reached():
    assert allows("network-outbound", f"{ROOT}/run/app.sock")
    assert allows("network-outbound", "/private/var/run/mDNSResponder", network="open")
    assert not allows("network-outbound", "/private/var/run/mDNSResponder")
    assert not allows("network-outbound", "/private/tmp/tmux-501/default")


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Makes a confinement whose sandbox-exec is this shell script."""

    def make(script, **rules):
        program, root = tmp_path / "sandbox-exec", tmp_path / "roots/mr-1"
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
        root.mkdir(parents=True)
        netstat = tmp_path / "netstat"
        netstat.write_text(f"#!/bin/sh\nexec {MODEL} netstat\n")
        netstat.chmod(0o755)
        monkeypatch.setattr(ports, "NETSTAT", str(netstat))
        monkeypatch.setattr(os, "getppid", os.getpid)  # this process is the worker too
        monkeypatch.setattr(confinement, "SANDBOX_EXEC", str(program))
        return confinement.MacConfinement(policy(str(root), (), str(tmp_path / "decoy"), **rules))

    return make


def forgetting(words):
    """A sandbox-exec that ignores the rules with these words."""
    return f"exec {MODEL} '{words}' \"$@\""


@pytest.mark.linux
@pytest.mark.parametrize(
    ("script", "reason"),
    [
        (forgetting("deny file-write"), "could write outside"),
        (forgetting("deny file-read"), "could read outside"),
        (forgetting("remote tcp"), "could reach another program's TCP port"),
        (forgetting("remote udp"), "could reach another program's UDP port"),
        (forgetting("deny signal"), "could signal another process"),
        (forgetting("deny network-outbound (remote ip"), "reach another machine was not denied"),
        (forgetting("deny network-outbound (subpath"), "look up a name was not denied"),
        (forgetting("allow network-outbound (remote ip"), "could not use its own"),
        (forgetting("allow signal"), "could not use its own"),
        (forgetting("allow file-write"), "could not use its own"),
        ("echo 'sandbox-exec: unbound variable' >&2; exit 65", "unbound variable"),
        ("exit 0", "status 0"),
    ],
)
def test_a_profile_that_does_not_hold_is_a_refusal(stand_in, tmp_path, script, reason):
    with pytest.raises(Unsafe) as caught:
        stand_in(script).enter()
    assert reason in caught.value.message
    assert [each.name for each in (tmp_path / "roots").rglob("*")] == ["mr-1"]


@pytest.mark.linux
def test_a_netstat_that_shows_nothing_is_a_refusal(stand_in, tmp_path):
    confined = stand_in(forgetting("nothing"))
    (tmp_path / "netstat").write_text("#!/bin/sh\n")
    with pytest.raises(Unsafe, match="TCP port"):
        confined.enter()


@pytest.mark.linux
def test_only_the_undeclared_ports_of_others_are_denied(stand_in):
    serving = [
        sys.executable,
        "-c",
        "import socket; s = socket.create_server(('127.0.0.1', 0)); print(s.getsockname()[1], flush=True); input()",
    ]
    with (
        socket.create_server(("127.0.0.1", 0)) as stranger,  # what this process holds counts as a decoy
        socket.create_server(("127.0.0.1", 0)) as declared,
        subprocess.Popen(serving, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as own,
    ):
        numbers = [stranger.getsockname()[1], declared.getsockname()[1], int(own.stdout.readline())]
        confined = stand_in(forgetting("nothing"), connect=(str(numbers[1]),))
        confined.enter()
        own.communicate("\n")
    rules = confined.command("/bin/sh", ["sh"], {})[1][2]
    assert [f'(remote tcp "localhost:{number}")' in rules for number in numbers] == [True, False, False]


@pytest.mark.linux
@pytest.mark.parametrize("network", ["offline", "open"])
def test_the_program_gets_the_profile_that_was_tried(stand_in, tmp_path, network):
    confined = stand_in(f'printf %s "$2" > {tmp_path}/tried; {forgetting("nothing")}', network=network)
    confined.enter()
    _, argv, _ = confined.command("/bin/sh", ["sh", "-c", "true"], {})
    assert argv[1:] == ["-p", (tmp_path / "tried").read_text(), "/bin/sh", "-c", "true"]
    assert ('(remote ip "*:*")' in argv[2]) == (network == "offline")


@pytest.mark.parametrize(
    ("text", "mode", "error"),
    [
        ("#!/bin/sh\n", 0o644, errno.EACCES),
        ("#! /no/sh -e\n", 0o755, errno.ENOENT),
        ("#!/bin/sh\r\n", 0o755, errno.ENOENT),
        ("echo hello\n", 0o755, errno.ENOEXEC),
    ],
)
def test_what_cannot_start_is_not_left_to_sandbox_exec(stand_in, tmp_path, text, mode, error):
    script = tmp_path / "script"
    script.write_text(text)
    script.chmod(mode)
    with pytest.raises(OSError) as caught:
        stand_in("").command(str(script), ["script"], {})
    assert caught.value.errno == error


def output_of(confined, argv, env):
    _, argv, env = confined.command(argv[0], argv, env)
    return subprocess.run(argv, env=env, capture_output=True, text=True, check=True).stdout


def test_variables_that_the_loader_drops_still_reach_the_program(stand_in):
    confined = stand_in('unset DYLD_LIBRARY_PATH LD_LIBRARY_PATH; shift 2; exec "$@"')
    show = [sys.executable, "-c", "import os; print(os.environ['DYLD_LIBRARY_PATH'], os.environ['LD_LIBRARY_PATH'])"]
    assert output_of(confined, show, {"DYLD_LIBRARY_PATH": "a b", "LD_LIBRARY_PATH": "c=d"}) == "a b c=d\n"


def test_a_program_that_env_would_take_for_a_variable_is_not_started(stand_in, tmp_path):
    (tmp_path / "a=b").symlink_to("/bin/sh")
    with pytest.raises(OSError, match="DYLD_"):
        stand_in("").command(str(tmp_path / "a=b"), ["a=b", "true"], {"DYLD_LIBRARY_PATH": "lib"})


@pytest.mark.parametrize(
    ("words", "is_sent_to_tmpdir"),
    [
        ("", True),
        ("-d", True),
        ("--directory --quiet", True),
        ("-t app", True),
        ("-dt app", True),
        ("here.XXXXXX", False),
        ("-d --quiet there/a.XXXXXX", False),
        ("-p there", False),
    ],
)
def test_mktemp_is_given_tmpdir_where_it_would_ask_the_system(
    stand_in, tmp_path, monkeypatch, words, is_sent_to_tmpdir
):
    apples = tmp_path / "mktemp"
    apples.write_text('#!/bin/sh\necho "$@"\n')
    apples.chmod(0o755)
    monkeypatch.setattr(confinement, "APPLES_MKTEMP", str(apples))
    confined = stand_in('shift 2; exec "$@"')
    env = {"PATH": f"/absent:{tmp_path}:/bin", "TMPDIR": "/scratch/tmp"}
    expected = ["-p", "/scratch/tmp"] * is_sent_to_tmpdir + words.split()
    assert output_of(confined, ["/bin/sh", "-c", f"mktemp {words}"], env).split() == expected
    assert output_of(confined, [str(apples), *words.split()], env).split() == expected


def test_a_sandbox_exec_that_cannot_work_is_a_gap(stand_in):
    stand_in("echo 'sandbox_apply: Operation not permitted' >&2; exit 71")
    found = confinement.probe()
    assert not found.blocks
    assert "Operation not permitted" in found.gaps[0]


@pytest.mark.skipif(sys.platform != "darwin", reason="needs macOS")
def test_the_decoy_home_is_closed_and_apples_tools_work(project):
    entry = project.passes(
        """
        steps:
          - run: {command: [cat, "${env.DECOY}/diary.txt"], exit: 1, stderr: not permitted}
          - run: {command: [touch, "${env.DECOY}/new"], exit: 1, stderr: not permitted}
          - run: touch here
          - run: {command: mktemp, stdout: "${root}/"}
          - run: {shell: mktemp -dt app, stdout: "${root}/"}
          - run: {command: git --version, stderr: {empty: true}, timeout: 60s}
        """
    )
    assert entry["isolation"]["level"] == "enforced"
