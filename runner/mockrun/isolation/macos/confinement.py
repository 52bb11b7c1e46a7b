"""Confining one program with sandbox-exec(1), after proving each guard of its profile."""

import contextlib
import errno
import os
import re
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence

from mockrun import waits
from mockrun.isolation.enforcement import Confinement, Enforcement
from mockrun.isolation.guards import UNGUARDED_HINT
from mockrun.isolation.macos import ports
from mockrun.isolation.macos.profile import RESOLVER, profile, zone
from mockrun.isolation.policy import Policy
from mockrun.model.problem import Unsafe

SANDBOX_EXEC = "/usr/bin/sandbox-exec"
_LONGEST_SHEBANG = 512
# The loader drops these for Apple's own programs, and sandbox-exec is one.
_DROPPED = ("DYLD_", "LD_LIBRARY_PATH=")
# The decoy's port stays denied for the program, so it lies below those that macOS hands out.
_DECOY_PORTS = range(47_001, 49_152)
# With -t or without a template, Apple's mktemp asks confstr(3) for the account's temporary folder,
# which the profile closes. Only -p comes before that, so a script that adds it stands before mktemp
# on PATH. See mktemp.c in Apple's shell_cmds.
APPLES_MKTEMP = "/usr/bin/mktemp"
_MKTEMP = """#!/bin/sh
has_prefix= has_template=
for word do
    case $word in
        --*) ;;
        -*t*) has_prefix=1 ;;
        -*) ;;
        *) has_template=1 ;;
    esac
done
if [ "$has_prefix" ] || [ ! "$has_template" ]; then
    set -- -p "$TMPDIR" "$@"
fi
exec MKTEMP "$@"
"""


def probe() -> Enforcement:
    outcome = _run_under("(version 1) (allow default)", "/bin/echo", "works")
    if outcome == "works":
        return Enforcement(sandbox_exec=True)
    return Enforcement(gaps=(f"sandbox-exec is not available: {outcome}.",))


class MacConfinement(Confinement):
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._worker = os.getppid()
        self._profile = profile(policy)

    def enter(self) -> None:
        root = self._policy.root
        name = f"{os.path.basename(root)}-canary-{os.getpid()}"
        outside = os.path.join(self._closed_folder(), name)
        resolver = "" if self._policy.rules.network == "open" else RESOLVER
        # Its text is passed, since the profile may close the folder that mockrun lies in.
        with open(os.path.join(os.path.dirname(__file__), "proof.py"), encoding="utf-8") as file:
            proof = [os.path.realpath(sys.executable), "-IS", "-c", file.read()]
        # The decoy is found like any other server, so the proof covers the finding too.
        with _decoy_server(self._policy) as port:
            self._profile = profile(self._policy, ports.held_by_others(self._worker, root))
            targets = (outside, os.path.join(root, name), str(port), str(os.getpid()), resolver)
            outcome = _run_under(self._profile, *proof, *targets)
        with contextlib.suppress(OSError):
            os.rmdir(outside)
        if outcome != "held":
            raise _refusal(outcome)

    def _closed_folder(self) -> str:
        """One that only the profile keeps a program from listing and changing."""
        for name in (os.path.dirname(self._policy.root), "/tmp", "/var/tmp"):
            folder = os.path.realpath(name)
            is_closed = zone(self._policy, folder) in ("home", "outside")
            if is_closed and os.access(folder, os.R_OK | os.W_OK):
                return folder
        raise _refusal("every temporary folder is granted, so there is nowhere to try it")

    def command(
        self, executable: str, argv: Sequence[str], env: Mapping[str, str]
    ) -> tuple[str, Sequence[str], Mapping[str, str]]:
        _refuse_unstartable(executable)
        executable, env = _with_own_mktemp(executable, env, self._policy.root)
        program = [*_restoring_variables(executable, env), executable, *argv[1:]]
        return SANDBOX_EXEC, [SANDBOX_EXEC, "-p", self._profile, *program], env


def _refuse_unstartable(executable: str) -> None:
    """Raise what exec would. sandbox-exec gives an exit status, which could pass for the program's.

    It also hands a script without "#!" to sh, which Linux does not.
    """
    if not (os.path.isfile(executable) and os.access(executable, os.X_OK)):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    if not os.access(executable, os.R_OK):
        return
    with open(executable, "rb") as file:
        start = file.read(_LONGEST_SHEBANG)
    if shebang := re.match(rb"#![ \t]*([^ \t\n\0]+)", start):
        os.stat(shebang[1])
    elif b"\0" not in start:  # every compiled program has one in its header
        raise OSError(errno.ENOEXEC, os.strerror(errno.ENOEXEC))


def _restoring_variables(executable: str, env: Mapping[str, str]) -> list[str]:
    """The words to put before the program, so that it gets all of its environment."""
    assignments = [f"{name}={value}" for name, value in env.items()]
    dropped = [each for each in assignments if each.startswith(_DROPPED)]
    if not dropped:
        return []
    if "=" in executable:  # env would take the path for one more variable
        raise OSError(errno.EINVAL, 'DYLD_ variables cannot reach a program with "=" in its path')
    return ["/usr/bin/env", *dropped]


@contextlib.contextmanager
def _decoy_server(policy: Policy) -> Iterator[int]:
    """A port that this process holds, for TCP and for UDP."""
    for port in _DECOY_PORTS:
        with socket.socket() as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
            try:
                tcp.bind(("127.0.0.1", port))
                udp.bind(("127.0.0.1", port))
            except OSError:
                continue
            if str(port) not in policy.rules.connect:
                tcp.listen()
                yield port
                return
    raise _refusal("no port is free to try it on")


def _run_under(rules: str, *command: str) -> str:
    """The first line that the command prints, or why it did not run."""
    try:
        done = subprocess.run(
            [SANDBOX_EXEC, "-p", rules, *command],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env={"PATH": "/bin:/usr/bin"},
            cwd="/",
            timeout=waits.SYSTEM_TOOL,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return "it did not answer"
    except OSError as error:
        return str(error.strerror)
    said = (done.stdout or done.stderr).decode(errors="replace").strip()
    return said.partition("\n")[0] or f"it ended with status {done.returncode}"


def _refusal(reason: str) -> Unsafe:
    return Unsafe(
        f"A trial under the sandbox profile failed ({reason}), so the program was not started.",
        UNGUARDED_HINT,
    )


def _with_own_mktemp(
    executable: str, env: Mapping[str, str], root: str
) -> tuple[str, Mapping[str, str]]:
    """The program and its environment, with the script wherever Apple's mktemp would be found."""
    folder = os.path.join(root, ".mockrun-macos")
    script = os.path.join(folder, "mktemp")
    with contextlib.suppress(FileExistsError):  # an earlier program of the scenario has it
        os.mkdir(folder)
        with open(script, "x") as file:
            file.write(_MKTEMP.replace("MKTEMP", APPLES_MKTEMP))
        os.chmod(script, 0o755)
    path = env.get("PATH", "").split(os.pathsep)
    if (system := os.path.dirname(APPLES_MKTEMP)) in path:
        path.insert(path.index(system), folder)
        env = {**env, "PATH": os.pathsep.join(path)}
    if executable == APPLES_MKTEMP:
        executable = script
    return executable, env
