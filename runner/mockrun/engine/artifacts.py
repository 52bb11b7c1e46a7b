"""What `--artifacts` keeps: a failure's screens and output, and the files that `collect` names."""

import codecs
import io
import json
import os
import re
import stat
from collections.abc import Iterable, Iterator
from functools import partial

from mockrun import artifact_folders
from mockrun.checks.listing import Glob, Tree, list_folder
from mockrun.engine.job import Job
from mockrun.engine.run import Run
from mockrun.isolation.paths import is_within
from mockrun.language import wildcards
from mockrun.language.registry import Need, advice
from mockrun.model.frame import Frame
from mockrun.model.problem import Trouble, Unsafe
from mockrun.model.quoting import FORBIDDEN_IN_XML
from mockrun.model.result import Failure
from mockrun.model.scenario import Size
from mockrun.terminal.spool import Spool
from mockrun.terminal.terminal import Terminal
from mockrun.terminal.transcript import Cast
from mockrun.text.masking import MASK, Masker
from mockrun.vt.painting import rich_style, runs

_BLOCK = 1 << 20
# rich's own template loads a font from the network.
_SVG = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}">
<style>
.{unique_id}-matrix {{
  font-family: "DejaVu Sans Mono", Menlo, Consolas, monospace; font-size: {char_height}px;
}}
.{unique_id}-title {{ font-family: sans-serif; font-size: 18px; font-weight: bold; }}
{styles}
</style>
<defs>
<clipPath id="{unique_id}-clip-terminal">
<rect width="{terminal_width}" height="{terminal_height}"/>
</clipPath>
{lines}
</defs>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})" clip-path="url(#{unique_id}-clip-terminal)">
{backgrounds}
<g class="{unique_id}-matrix">{matrix}</g>
</g>
</svg>
"""


def keep(
    run: Run, job: Job, failure: Failure | None, frames: dict[Terminal, Frame], is_set_up: bool
) -> list[str]:
    """`frames` are the screens at the failure. Return the paths of what was kept."""
    settings = job.settings
    if not settings.artifacts:
        run.note("Nothing was collected, because --artifacts was not given.")
        return []
    if not (failure or run.scenario.collect):
        return []
    run.place = run.scenario.where("collect")
    folder = artifact_folders.make(settings.artifacts, job.scenario, job.number, settings.shard)
    kept = []
    if failure:
        words = (failure.message, failure.hint, failure.detail, failure.diff)
        text = "\n".join([str(failure.location), *words]).strip() + "\n"
        kept += _keep_terminals(run, folder, frames, text)
    if run.scenario.collect and is_set_up:
        kept += _collect(run, folder)
    return kept


def screens(run: Run) -> dict[Terminal, Frame]:
    """Of every terminal, in the order of their files: those that are done with come last."""

    def is_done_with(terminal: Terminal) -> bool:
        # Not `is_gone`: the keeper tells of that a moment after the exit that a step waits for.
        return (
            bool(terminal.exit)
            and not terminal.orphans()
            and not run.programs.is_within_reach(terminal)
        )

    terminals = [each for each in run.programs.every() if isinstance(each, Terminal) and each.pid]
    terminals = [each for each in terminals if not each.is_piped]
    return {each: each.frame() for each in sorted(terminals, key=is_done_with)}


def _keep_terminals(
    run: Run, folder: str, frames: dict[Terminal, Frame], failure_text: str
) -> list[str]:
    """The failure's words, every stream whole, and the screen and recording of each terminal."""
    masker = run.masker
    files: dict[str, Iterable[bytes]] = {
        artifact_folders.FAILURE: [masker.text(failure_text).encode(errors="replace")]
    }
    later = {each: frame for each, frame in screens(run).items() if each not in frames}
    names = {terminal: name for name, terminal in run.programs.named.items()}
    for number, (terminal, frame) in enumerate((frames | later).items(), 1):
        stem = f"terminal-{number}"
        if terminal in names:
            stem += f"-{artifact_folders.slug(masker.text(names[terminal]))}"
        svg = screen_as_svg(masker.frame(frame), masker.text(run.scenario.name))
        files[f"{stem}.svg"] = [svg.encode()]
        files[f"{stem}.raw"] = _whole(run, (terminal.transcript.whole or {}).get("terminal"))
        if terminal.transcript.cast:
            files[f"{stem}.cast"] = _asciicast(terminal.transcript.cast, masker)
    piped = [each for each in run.programs.every() if each.is_piped and not each.is_helper]
    for number, program in enumerate(piped, 1):
        line = f"-line-{program.location.line}" if program.location else ""
        for stream, spool in (program.transcript.whole or {}).items():
            files[f"run-{number}{line}.{stream}"] = _whole(run, spool)
    return artifact_folders.store(folder, files)


def _whole(run: Run, spool: Spool | None) -> Iterator[bytes]:
    if spool is None:
        return
    try:
        yield from run.masker.blocks(spool.blocks(_BLOCK))
    except Trouble:
        run.note(f"An output of {spool.end:,} bytes was too large to keep as an artifact.")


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


def _asciicast(recording: Cast, masker: Masker) -> Iterator[bytes]:
    """Version 2: a header, then [seconds, "o", text] or [seconds, "r", size] on each line."""
    size = recording.size
    header = {"version": 2, "width": size.columns, "height": size.rows}
    yield _json_line({**header, "env": {"TERM": "xterm-256color"}})
    output = b"".join(event for _, event in recording.events if isinstance(event, bytes))
    masked = io.BytesIO(masker.raw(output))
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    for moment, event in recording.events:
        if isinstance(event, Size):
            yield _json_line([round(moment, 6), "r", f"{event.columns}x{event.rows}"])
        else:
            yield _json_line([round(moment, 6), "o", decoder.decode(masked.read(len(event)))])


def _json_line(value: object) -> bytes:
    return json.dumps(value).encode() + b"\n"


def _collect(run: Run, folder: str) -> list[str]:
    """Ordinary files only: no link is followed."""
    root = run.sandbox.scratch.path
    globs = {each: _globs(run, wildcards.expand(each, run.values)) for each in run.scenario.collect}
    files = Tree(path for path, entry in list_folder(root).items() if stat.S_ISREG(entry.mode))
    chosen: set[str] = set()
    for pattern, choices in globs.items():
        matching = {path for glob in choices for path in _brought(glob, files)}
        if not matching:
            run.note(f"collect: no file matches {pattern}. {advice(Need.GENTLE_END)}")
        chosen |= matching
    copies: dict[str, Iterable[bytes]] = {}
    for path in sorted(chosen):
        name = run.masker.text(path.removeprefix("work/")).replace(MASK, "secret")
        target = os.path.join("files", *name.split("/"))
        while target in copies:  # two names may differ only in a secret
            target += "_"
        copies[target] = run.masker.blocks(_blocks_of(os.path.join(root, path)))
    return artifact_folders.store(folder, copies)


def _blocks_of(path: str) -> Iterator[bytes]:
    with open(path, "rb") as file:
        yield from iter(partial(file.read, _BLOCK), b"")


def _globs(run: Run, pattern: str) -> list[Glob]:
    """A relative glob starts at ${work}, or at the root if it names one of the root's folders."""
    scratch = run.sandbox.scratch
    pattern = pattern.replace(wildcards.protect(scratch.path), scratch.path)
    if pattern.startswith("~/"):
        pattern = scratch.home + pattern[1:]
    starts = [scratch.work]
    if re.match(r"(work|home|tmp|run)/", pattern):
        starts.append(scratch.path)
    whole = [os.path.normpath(os.path.join(start, pattern)) for start in starts]
    if not is_within(whole[0], scratch.path):
        raise Unsafe(
            f"collect names {wildcards.plain(pattern)}, outside the scratch root.",
            "Name files inside ${work} or ${home}.",
        )
    return [Glob.of(os.path.relpath(each, scratch.path).replace(os.sep, "/")) for each in whole]


def _brought(glob: Glob, files: Tree) -> list[str]:
    """A folder that matches brings all that is in it."""
    return files.matching(glob) + files.covered(glob._replace(is_folder=True))
