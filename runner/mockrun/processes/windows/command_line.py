"""Finding a program as Windows does, and writing the one string that holds its arguments."""

import os
import re
from collections.abc import Iterable, Sequence
from subprocess import list2cmdline

from mockrun.model.problem import StepFailed

_BATCH = (".bat", ".cmd")
# The other endings in PATHEXT need a file association, which only a shell follows.
_STARTABLE = (".com", ".exe", *_BATCH)
_PLAIN = re.compile(r"[\w.:/\\@+-]+")


def find(candidates: Iterable[str], pathext: str) -> str | None:
    """Unlike shutil.which, it never looks in mockrun's own current folder."""
    endings = [each for each in pathext.lower().split(";") if each in _STARTABLE] or _STARTABLE
    for path in candidates:
        spellings = [path]
        if not path.lower().endswith(_STARTABLE):
            spellings = [path + ending for ending in endings]
        for spelling in spellings:
            if os.path.isfile(spelling):
                return os.path.normpath(spelling)
    return None


def for_shell(cmd: str, script: str) -> str:
    """/s takes off just the outer quotes, and /d skips the person's AutoRun commands."""
    if re.search(r"[\r\n]", script.strip()):
        raise StepFailed(
            "On Windows, cmd runs only the first line of a shell command.",
            'Join the lines with "&&", or put them in a .cmd file under "files".',
        )
    return f'"{cmd}" /d /s /c "{script.strip()}"'


def for_program(cmd: str, executable: str, arguments: Sequence[str]) -> str:
    if not executable.lower().endswith(_BATCH):
        return f'"{executable}" {list2cmdline(arguments)}'.rstrip()
    for word in (executable, *arguments):
        if unsafe := re.search(r'["%\r\n]', word):
            raise StepFailed(
                f"A batch file cannot be given {unsafe.group()!r} as it is: cmd would act on it.",
                'Pass the value under "env", or start the program that the batch file starts.',
            )
    words = [f'"{executable}"']
    for word in arguments:
        words.append(word if _PLAIN.fullmatch(word) else f'"{word}"')
    return for_shell(cmd, " ".join(words))


def program_and_rest(line: str) -> tuple[str, str]:
    """Split one of the lines above after its quoted program."""
    end = line.index('"', 1) + 1
    return line[:end], line[end + 1 :]
