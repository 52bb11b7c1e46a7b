"""The files that --json, --junit and --html name.

1. A report replaces only an empty file, or a report that mockrun wrote.
2. A stream, such as /dev/stdout or a named pipe, is added to, whatever stands behind it.
"""

import argparse
import contextlib
import errno
import os
import re
import stat
from collections import Counter

from mockrun.model.problem import BadValue
from mockrun.whole_file import write_whole

_FORMATS = ("json", "junit", "html")
# How each format starts and ends, in every release.
_REPORTS = {
    r'\{\s*"version": 1,\s*"exit_code": \d+,\s*"interrupted": \w+,\s*"duration_ms": [\d.]+,'
    r'\s*"summary": \{\s*"passed"': "\n}",
    r'<\?xml[^>]*>\s*<testsuites name="mockrun" tests="\d+" failures=': "</testsuites>",
    r"<!doctype html>[\s\S]*<title>(Passed|Not passed|Interrupted) · mockrun</title>": "</html>",
}
_START_LENGTH = 1000
_DESCRIPTOR = r"(/dev|/proc/(?P<pid>\d+)(/task/\d+)?)/fd/(?P<number>\d+)"
_MOST_LINKS = 40
_NAME_IS_FIXED = (errno.EBUSY, errno.EACCES, errno.EPERM, errno.EROFS)


def report_files(options: argparse.Namespace) -> dict[str, str]:
    """The path for each format that was asked for."""
    return {name: getattr(options, name) for name in _FORMATS if getattr(options, name)}


def check_report_files(options: argparse.Namespace) -> None:
    """Call it before mockrun opens files of its own, which /dev/fd/N could name."""
    files = report_files(options)
    if not files:
        return
    named = Counter(os.path.realpath(path) for path in (*files.values(), *options.paths))
    for name, path in files.items():
        if path == "-":
            raise BadValue(
                f"--{name} needs the name of a file.", 'For standard output, use "--format".'
            )
        if is_stream(path):
            if not os.path.exists(path):
                raise BadValue(f"{path} is not open.", f"Give --{name} the name of a file.")
            continue
        if path.lower().endswith((".yaml", ".yml")):
            hint = f"Put the report's own name first, as in:  --{name} report.out"
            raise BadValue(f"{path} would be overwritten by the report.", hint)
        if named[os.path.realpath(path)] > 1 or gets_our_output(path):
            message = f"{path} is named twice, so a report would overwrite it."
            raise BadValue(message, "Give each report its own file.")
        if _holds_something_else(path):
            raise BadValue(
                f"{path} exists and is not a report by mockrun, so --{name} will not overwrite it.",
                "Choose another name for the report, or remove that file.",
            )


def is_stream(path: str) -> bool:
    if _descriptor(path):
        return True
    try:
        mode = os.stat(path).st_mode
    except OSError:
        return False
    return stat.S_ISCHR(mode) or stat.S_ISFIFO(mode)


def write_report(path: str, text: str) -> None:
    data = text.encode(errors="backslashreplace")
    if is_stream(path):
        _add_to_stream(path, data)
        return
    if _holds_something_else(path):  # It may have come while the scenarios ran.
        raise OSError(errno.EEXIST, "it now holds something other than a report by mockrun")
    try:
        write_whole(path, data)
    except OSError as error:
        if error.errno not in _NAME_IS_FIXED or not os.path.isfile(path):
            raise
        _write_in_place(path, data)


def _write_in_place(path: str, data: bytes) -> None:
    """For a file that is mounted into a container, or whose folder cannot be written."""
    size = os.path.getsize(path)
    try:
        with open(path, "ab") as file:  # It grows first, so a full disk leaves the old report.
            file.write(data[size:])
    except OSError:
        os.truncate(path, size)
        raise
    with open(path, "r+b") as file:
        file.write(data[:size])
        file.truncate(len(data))


def _add_to_stream(path: str, data: bytes) -> None:
    target: str | int = path
    found = _descriptor(path)
    if found and found["pid"] in (None, str(os.getpid())):
        # Opened anew, a log would get a second position, and later lines would overwrite these.
        target = os.dup(int(found["number"]))
    with open(target, "ab") as stream:
        stream.write(data)


def _descriptor(path: str) -> re.Match[str] | None:
    """The last link is not followed: /dev/stdout leads to /proc/PID/fd/1, and that to a log."""
    for _ in range(_MOST_LINKS):
        folder = os.path.realpath(os.path.dirname(path))
        found = re.fullmatch(_DESCRIPTOR, os.path.join(folder, os.path.basename(path)))
        if found or not os.path.islink(path):
            return found
        path = os.path.join(folder, os.readlink(path))
    return None


def gets_our_output(path: str) -> bool:
    with contextlib.suppress(OSError):
        return any(os.path.samestat(os.stat(path), os.fstat(stream)) for stream in (1, 2))
    return False


def _holds_something_else(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        start = file.read(_START_LENGTH)
        for pattern, ending in _REPORTS.items():
            if re.match(pattern, start):
                _, _, added = (start + file.read()).partition(ending)
                return bool(added.strip())
        return bool(start.strip() or file.read(1))
