"""Recognising what a language's runtime prints for an error that nothing has caught."""

import re
from collections.abc import Callable
from typing import NamedTuple


class Uncaught(NamedTuple):
    error: str  # its type, which is the same whatever the input was
    file: str  # without its folder, which may be a scratch root
    line: str


class _Runtime(NamedTuple):
    language: str
    report: str  # a regex; its group `error` is the type, if there is one
    frame: str  # a regex with the groups `file` and `line`, searched from the report's start
    library: str = r"(?!)"  # a regex for the files that are not the program's
    is_last: bool = False  # the newest frame is printed last
    default: str = "an error"


_PYTHON_FRAME = r'File "(?P<file>[^"\n]+)", line (?P<line>\d+)'
_PYTHON_LIBRARY = r"<frozen |[Ll]ib/python[\d.]+/(?!site-|dist-)"
_PYTHON_REPORT = (
    r"Traceback \(most recent call last\):\n(?:[ \t].*\n|\n)++(?P<error>[A-Za-z_][\w.]*)(?::|$)"
)

# These are uncaught even if the program goes on, since only a thread has died.
_AT_ANY_TIME = (
    _Runtime(
        "Python",
        r"Exception in thread .*:\n" + _PYTHON_REPORT,
        _PYTHON_FRAME,
        _PYTHON_LIBRARY,
        is_last=True,
    ),
    _Runtime(
        "Rust",
        r"thread '.{0,99}' (?:\(\d+\) )?panicked at|The application panicked \(crashed\)",
        r"(?P<file>[\w-]{1,99}\.rs):(?P<line>\d+)",
        default="a panic",
    ),
    _Runtime(
        "Java",
        r'Exception in thread ".{0,99}" (?P<error>[\w.$]+)',
        r"at (?!java\.|jdk\.)\S+\((?P<file>[\w$]+\.\w+):(?P<line>\d+)\)",
    ),
    _Runtime(
        "a sanitizer",
        r"(?:ERROR|WARNING): \w+Sanitizer: (?P<error>detected memory leaks|data race|[\w-]+)",
        r"#\d+ .{0,300}? (?P<file>[^\s:]+):(?P<line>\d+)",
        r"sanitizer|compiler-rt|sysdeps|csu/",
    ),
    _Runtime(
        "a sanitizer",
        r"[\w.+-]{1,99}:\d+:\d+: runtime error: ",
        r"(?P<file>[\w.+-]{1,99}):(?P<line>\d+)",
        default="undefined behaviour",
    ),
)
# A program that goes on after one of these has caught the error, as an interpreter's prompt does.
_AT_THE_END = (
    _Runtime("Python", _PYTHON_REPORT, _PYTHON_FRAME, _PYTHON_LIBRARY, is_last=True),
    _Runtime(
        "Python",  # as rich and Textual draw it
        r"─ Traceback \(most recent call last\) ─.*\n(?:[│╰].*\n)++(?P<error>[A-Za-z_][\w.]*)",
        r"(?P<file>[\w/.-]{1,200}\.py):(?P<line>\d+) in",
        _PYTHON_LIBRARY,
        is_last=True,
    ),
    _Runtime(
        "Node",
        r"^.{1,300}:\d+\n.*\n[ \t]*\^+\n\n?(?:(?P<error>\w*Error)\b)?(?s:.*?)\nNode\.js v\d",
        r"(?P<file>[^\s():]{1,300}\.[cm]?[jt]sx?):(?P<line>\d+)",
    ),
    _Runtime("Node", r"\nNode\.js v\d[\d.]+\s*\Z", r"(?!)"),
    _Runtime(
        "Go",
        r"(?P<error>panic|fatal error): .*\n(?:.*\n){0,12}?goroutine \d+ ",
        r"(?P<file>[^\s:]{1,300}\.go):(?P<line>\d+)",
        r"(^|/)runtime/",
    ),
    _Runtime(
        "Ruby",
        r"[\w.-]{1,99}:\d+:in [`'].{0,200}?': .* \((?P<error>[A-Z][\w:]*)\)$",
        r"(?P<file>[\w.-]{1,99}):(?P<line>\d+):in ",
    ),
)
_IN_EVERY_PACKAGE = ("__init__.py", "__main__.py", "index.js")
_ASKED_FOR = ("KeyboardInterrupt", "Interrupt")  # by Ctrl-C
# The regexes are slow on a long output, and most outputs have none of these words.
_may_hold_one: Callable[[str], object] = re.compile(
    r"Traceback|panic|Exception in|Sanitizer|runtime error|Node\.js v|goroutine|:in [`']"
).search


def find_uncaught(text: str, has_ended: bool) -> Uncaught | None:
    """`text` is a program's answer to one input."""
    if not _may_hold_one(text):
        return None
    for runtime in _AT_ANY_TIME + (_AT_THE_END if has_ended else ()):
        reports = list(re.finditer(runtime.report, text, re.MULTILINE))
        if not reports:
            continue
        report = reports[-1] if runtime.is_last else reports[0]
        error = report.groupdict().get("error") or runtime.default
        if error in _ASKED_FOR:
            return None
        stack = report.group() if runtime.is_last else text[report.start() :]
        return Uncaught(error, *_own_frame(runtime, stack))
    return None


def _own_frame(runtime: _Runtime, stack: str) -> tuple[str, str]:
    frames = list(re.finditer(runtime.frame, stack))
    if runtime.is_last:
        frames.reverse()
    own = [each for each in frames if not re.search(runtime.library, each["file"])] or frames
    if not own:
        return "", ""
    names = re.split(r"[/\\]", own[0]["file"])
    return "/".join(names[-2:] if names[-1] in _IN_EVERY_PACKAGE else names[-1:]), own[0]["line"]
