"""The files that --json, --junit and --html name. A report never replaces anything but a report."""

import argparse
import os
import re
from collections import Counter

from mockrun.model.problem import BadValue

_FORMATS = ("json", "junit", "html")
_START_OF_A_REPORT = (
    r'\s*\{\s*"version":\s*1,\s*"(exit_code|scenarios)"'
    r"|\s*(<\?xml[^>]*>\s*)?<testsuites?\b"
    r"|<!doctype html>[\s\S]*· mockrun</title>"
    r"|TAP version \d"
)


def report_files(options: argparse.Namespace) -> dict[str, str]:
    """The path for each format that was asked for."""
    return {name: getattr(options, name) for name in _FORMATS if getattr(options, name)}


def check_report_files(options: argparse.Namespace) -> None:
    files = report_files(options)
    if not files:
        return
    named = Counter(os.path.realpath(path) for path in (*files.values(), *options.paths))
    for name, path in files.items():
        if path.startswith("/dev/"):
            continue
        if path == "-":
            raise BadValue(
                f"--{name} needs the name of a file.", 'For standard output, use "--format".'
            )
        if path.lower().endswith((".yaml", ".yml")):
            hint = f"Put the report's own name first, as in:  --{name} report.out"
            raise BadValue(f"{path} would be overwritten by the report.", hint)
        if named[os.path.realpath(path)] > 1:
            message = f"{path} is named twice, so a report would overwrite it."
            raise BadValue(message, "Give each report its own file.")
        if _holds_something_else(path):
            message = f"{path} exists and is not a report, so --{name} will not overwrite it."
            raise BadValue(message, "Choose another name for the report, or remove that file.")


def _holds_something_else(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        start = file.read(4096)
    return bool(start.strip()) and not re.match(_START_OF_A_REPORT, start)
