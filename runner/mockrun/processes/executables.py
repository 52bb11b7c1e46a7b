"""What each platform takes for a program, and how it is handed its arguments."""

import os
import sys
from collections.abc import Iterable, Sequence

if sys.platform == "win32":
    from mockrun.mock_bin import mock_command
    from mockrun.processes.windows import command_line as windows

    # Not COMSPEC, which may name a shell with other rules for quoting.
    SHELL = (os.path.join(os.environ.get("SYSTEMROOT", r"C:\Windows"), "System32", "cmd.exe"), "/c")
    UNSTARTABLE = (
        "Windows starts only .exe, .com, .bat and .cmd files. Name the interpreter before a script."
    )

    def locate(candidates: Iterable[str]) -> str | None:
        return windows.find(candidates, os.environ.get("PATHEXT", ""))

    def command_line(executable: str, argv: Sequence[str], script: str | None, mock: str) -> str:
        if script is not None:
            return windows.for_shell(executable, script)
        # The mock's launcher is a batch file. Through it, ${pid} would be cmd's.
        program = [executable]
        if os.path.normcase(executable) == os.path.normcase(mock):
            program = mock_command()
        return windows.for_program(SHELL[0], program[0], [*program[1:], *argv[1:]])

else:
    SHELL = ("/bin/sh", "-c")
    UNSTARTABLE = (
        'A script needs a first line such as "#!/bin/sh". '
        "A compiled program must be for this machine."
    )

    def locate(candidates: Iterable[str]) -> str | None:
        for path in candidates:
            if os.access(path, os.X_OK) and not os.path.isdir(path):
                return path
        return None

    def command_line(executable: str, argv: Sequence[str], script: str | None, mock: str) -> str:
        """Only Windows needs one."""
        return ""
