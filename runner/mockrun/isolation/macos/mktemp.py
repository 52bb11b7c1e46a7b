"""A mktemp that follows TMPDIR.

With -t or without a template, Apple's asks confstr(3) for the account's temporary folder, which the
profile closes. Only -p comes before that, so a script that adds it stands before mktemp on PATH.
See mktemp.c in Apple's shell_cmds.
"""

import contextlib
import os
from collections.abc import Mapping

APPLES_MKTEMP = "/usr/bin/mktemp"
_SCRIPT = """#!/bin/sh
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


def with_own_mktemp(
    executable: str, env: Mapping[str, str], root: str
) -> tuple[str, Mapping[str, str]]:
    """The program and its environment, with the script wherever Apple's mktemp would be found."""
    folder = os.path.join(root, ".mockrun-macos")
    script = os.path.join(folder, "mktemp")
    with contextlib.suppress(FileExistsError):  # an earlier program of the scenario has it
        os.mkdir(folder)
        with open(script, "x") as file:
            file.write(_SCRIPT.replace("MKTEMP", APPLES_MKTEMP))
        os.chmod(script, 0o755)
    path = env.get("PATH", "").split(os.pathsep)
    if (system := os.path.dirname(APPLES_MKTEMP)) in path:
        path.insert(path.index(system), folder)
        env = {**env, "PATH": os.pathsep.join(path)}
    if executable == APPLES_MKTEMP:
        executable = script
    return executable, env
