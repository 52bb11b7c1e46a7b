"""What `--artifacts` keeps: a failure's screens and output, and the files that `collect` names."""

import codecs
import contextlib
import io
import json
import os
import re
import shutil
import stat
from collections.abc import Iterator
from fnmatch import fnmatchcase

from mockrun.isolation.paths import is_within
from mockrun.model.frame import Frame
from mockrun.model.problem import Unsafe
from mockrun.model.quoting import FORBIDDEN_IN_XML
from mockrun.model.scenario import Size
from mockrun.model.variables import expand
from mockrun.play.job import Job
from mockrun.runtime.run import ScenarioRun
from mockrun.terminal.recording import Recording
from mockrun.terminal.terminal import Terminal
from mockrun.vt.masking import Masker
from mockrun.vt.painting import rich_style, runs

_BLOCK = 1 << 20
# rich's own template loads a font from the network.
_SVG = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}">
<style>
.{unique_id}-matrix {{ font-family: "DejaVu Sans Mono", Menlo, Consolas, monospace; font-size: {char_height}px; }}
.{unique_id}-title {{ font-family: sans-serif; font-size: 18px; font-weight: bold; }}
{styles}
</style>
<defs>
<clipPath id="{unique_id}-clip-terminal"><rect width="{terminal_width}" height="{terminal_height}"/></clipPath>
{lines}
</defs>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})" clip-path="url(#{unique_id}-clip-terminal)">
{backgrounds}
<g class="{unique_id}-matrix">{matrix}</g>
</g>
</svg>
"""


def folder_for(job: Job) -> str:
    assert job.settings.artifacts
    return os.path.join(job.settings.artifacts, f"{job.number:03}-{_slug(job.scenario.name)}")


def remove_old_failure(job: Job) -> None:
    """What an earlier run kept here would be taken for this one's."""
    folder = folder_for(job)
    with contextlib.suppress(OSError):
        for name in os.listdir(folder):
            if re.fullmatch(r"failure\.txt|terminal-\d+[\w-]*\.(svg|raw|cast)", name):
                os.unlink(os.path.join(folder, name))
        os.rmdir(folder)


def _slug(name: str) -> str:
    return re.sub(r"\W+", "-", name).strip("-").lower()[:50] or "scenario"


def keep_terminals(
    run: ScenarioRun, folder: str, frames: dict[Terminal, Frame], failure_text: str
) -> list[str]:
    names = {terminal: name for name, terminal in run.terminals.items()}
    files = {"failure.txt": run.masker.text(failure_text).encode(errors="replace")}
    for number, (terminal, frame) in enumerate(frames.items(), 1):
        stem = f"terminal-{number}" + (
            f"-{_slug(run.masker.text(names[terminal]))}" if terminal in names else ""
        )
        files[f"{stem}.svg"] = screen_as_svg(run.masker.frame(frame), run.scenario.name).encode()
        if terminal.recording:
            raw = run.masker.raw(
                b"".join(
                    event for _, event in terminal.recording.events if isinstance(event, bytes)
                )
            )
            files[f"{stem}.raw"] = raw
            files[f"{stem}.cast"] = "\n".join([*_asciicast(terminal.recording, raw), ""]).encode()
    os.makedirs(folder, exist_ok=True)
    for name, data in files.items():
        with open(os.path.join(folder, name), "wb") as file:
            file.write(data)
    return [os.path.join(folder, name) for name in files]


def screen_as_svg(frame: Frame, title: str) -> str:
    from rich.console import Console
    from rich.text import Text

    console = Console(
        record=True, file=io.StringIO(), width=len(frame.rows[0].cells), height=len(frame.rows)
    )
    for row in frame.rows:
        console.print(
            Text.assemble(*((text, rich_style(style)) for text, style in runs(row))), no_wrap=True
        )
    svg = console.export_svg(title=title, code_format=_SVG)
    return re.sub(FORBIDDEN_IN_XML, "\ufffd", svg)


def _asciicast(recording: Recording, masked: bytes) -> Iterator[str]:
    """Version 2 of the format: a header, then [seconds, "o", text] or [seconds, "r", size] on each line."""
    size = recording.size
    yield json.dumps(
        {
            "version": 2,
            "width": size.columns,
            "height": size.rows,
            "env": {"TERM": "xterm-256color"},
        }
    )
    decoder, offset = codecs.getincrementaldecoder("utf-8")("replace"), 0
    for moment, event in recording.events:
        if isinstance(event, Size):
            yield json.dumps([round(moment, 6), "r", f"{event.columns}x{event.rows}"])
        else:
            yield json.dumps(
                [round(moment, 6), "o", decoder.decode(masked[offset : offset + len(event)])]
            )
            offset += len(event)


def collect(run: ScenarioRun, folder: str) -> list[str]:
    """Ordinary files only: no link is followed."""
    scratch = run.sandbox.scratch
    patterns = [_patterns(run, expand(pattern, run.values)) for pattern in run.scenario.collect]
    unmatched = dict(enumerate(run.scenario.collect))
    copied = []
    for parent, _, names in os.walk(scratch.path):
        for path in (os.path.join(parent, name) for name in sorted(names)):
            parts = os.path.relpath(path, scratch.path).split(os.sep)
            hits = [
                index
                for index, choices in enumerate(patterns)
                if any(_matches(each, parts) for each in choices)
            ]
            if hits and stat.S_ISREG(os.lstat(path).st_mode):
                copied.append(
                    os.path.join(folder, "files", *(parts[1:] if parts[0] == "work" else parts))
                )
                _copy_masked(path, copied[-1], run.masker)
                unmatched = {
                    index: pattern for index, pattern in unmatched.items() if index not in hits
                }
    for pattern in unmatched.values():
        run.note(f"collect: no file matches {pattern}.")
    return copied


def _patterns(run: ScenarioRun, pattern: str) -> list[list[str]]:
    """A relative glob starts at ${work}, or at the root if it names one of the root's own folders."""
    scratch = run.sandbox.scratch
    pattern = scratch.home + pattern[1:] if pattern.startswith("~/") else pattern
    starts = (
        [scratch.work, scratch.path]
        if re.match(r"(work|home|tmp|run)/", pattern)
        else [scratch.work]
    )
    whole = [os.path.normpath(os.path.join(start, pattern)) for start in starts]
    if not is_within(whole[0], scratch.path):
        raise Unsafe(
            f"collect names {pattern}, outside the scratch root.",
            "Name files inside ${work} or ${home}.",
        )
    return [os.path.relpath(each, scratch.path).split(os.sep) for each in whole]


def _matches(pattern: list[str], parts: list[str]) -> bool:
    """A folder that matches brings all that is in it."""
    if not pattern or not parts:
        return not pattern
    if pattern[0] == "**":
        return any(_matches(pattern[1:], parts[skipped:]) for skipped in range(len(parts)))
    return fnmatchcase(parts[0], pattern[0]) and _matches(pattern[1:], parts[1:])


def _copy_masked(source: str, target: str, masker: Masker) -> None:
    os.makedirs(os.path.dirname(target), exist_ok=True)
    with open(source, "rb") as original, open(target, "wb") as copy:
        if not masker:
            return shutil.copyfileobj(original, copy)
        held = b""
        while block := original.read(_BLOCK):
            masked = masker.raw(held + block)
            copy.write(masked[: -_BLOCK // 16])
            held = masked[-_BLOCK // 16 :]  # a secret may lie across two blocks
        copy.write(held)
    return None
