"""The HTML report: one page that needs nothing else. Every text passes through `_text`, so none becomes markup."""

import base64
import dataclasses
import hashlib
import html
import unicodedata
from collections.abc import Iterator
from importlib.resources import files

from mockrun.model.frame import Frame, Style
from mockrun.model.result import RunResult, ScenarioResult, Status, StepResult
from mockrun.report.lines import (
    LABELS,
    failure_lines,
    notes,
    place,
    plain,
    safe,
    seconds,
    title,
)
from mockrun.report.summary import summary_line
from mockrun.vt.colors import rgb
from mockrun.vt.painting import inked_width, runs

_ORDER: list[Status] = [
    "unsafe",
    "error",
    "invalid",
    "failed",
    "flaky",
    "known_failure",
    "skipped",
    "passed",
]
_INK, _PAPER = (229, 229, 229), (0, 0, 0)
_STEP_WORDS = {"passed": "ok", "failed": "failed", "skipped": "not run"}


def render(run: RunResult) -> str:
    style, script = (
        files("mockrun.report").joinpath(f"page.{kind}").read_text("utf-8")
        for kind in ("css", "js")
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    entries = sorted(run.entries, key=lambda entry: _ORDER.index(entry.status))
    verdict = "Passed" if run.ok else "Interrupted" if run.interrupted_by else "Not passed"
    counts = {status: sum(entry.status == status for entry in entries) for status in _ORDER}
    boxes = "".join(
        f'<label class="{status}"><input type="checkbox" value="{status}" checked> '
        f"{count} {status.replace('_', ' ')}</label>"
        for status, count in counts.items()
        if count
    )
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{verdict} · mockrun</title>
<style>{style}</style>
</head>
<body>
<header>
<h1 id="verdict" class="{"passed" if run.ok else "failed"}" data-exit-code="{run.exit_code}">{verdict}</h1>
<p>{_text(plain([summary_line(run)]))} Exit code {run.exit_code}.</p>
<div id="filters"><input id="search" type="search" aria-label="Filter"
 placeholder="Filter by name, file, tag or message">{boxes}</div>
</header>
<main>
{"".join(part for entry in entries for part in _scenario(entry))}<p id="nothing" hidden>No scenario matches.</p>
</main>
<script>{script}</script>
</body>
</html>
"""


def _text(text: str) -> str:
    return html.escape(safe(text))


def _scenario(result: ScenarioResult) -> Iterator[str]:
    failure = result.failure
    words = " ".join(
        [
            title(result),
            result.file,
            *result.tags,
            result.reason,
            failure.message if failure else "",
        ]
    )
    is_open = not result.ok or result.status == "flaky"
    yield f'<details class="scenario" data-status="{result.status}" data-words="{_text(words.lower())}"'
    yield f'{" open" * is_open}><summary><b class="label {result.status}">{LABELS[result.status][0]}</b>'
    yield f'<span class="name">{_text(title(result))}</span>'
    yield from (f'<span class="tag">{_text(tag)}</span>' for tag in result.tags)
    asides = [
        place(result),
        result.reason,
        f"{result.attempts} tries" if result.attempts > 1 else "",
    ]
    yield f'<span class="aside">{_text(" · ".join(filter(None, asides)))}</span>'
    yield f'<span class="time">{seconds(result.duration_ms) if result.steps else ""}</span></summary>\n'
    if failure:
        words_only = dataclasses.replace(failure, frame=None)
        lines = [
            "".join(f'<span class="{look}">{html.escape(text)}</span>' for text, look in line)
            for line in failure_lines(words_only, points=result.status == "invalid")
        ]
        yield '<pre class="failure">' + "\n".join(lines).strip("\n") + "</pre>\n"
        yield _screen(failure.frame) if failure.frame else ""
    yield from map(_step, result.steps)
    yield from (f'<p class="aside">{_text(note)}</p>' for note in notes(result, verbose=True))
    if result.isolation.level != "none":
        yield f'<p class="aside">Isolation: {result.isolation.level}{" and watched" * result.isolation.watched}</p>'
    yield "</details>\n"


def _step(step: StepResult) -> str:
    row = (
        f'<span class="line">{step.line}</span><b class="label {step.status}">{_STEP_WORDS[step.status]}</b>'
        f"<code>{_text(step.source or step.step)}</code>{'<span class=tag>cleanup</span>' * step.cleanup}"
        f'<span class="time">{"" if step.status == "skipped" else seconds(step.duration_ms)}</span>'
    )
    if step.frame is None:
        return f'<div class="step">{row}</div>\n'
    return f'<details class="step"><summary>{row}</summary>{_screen(step.frame)}</details>\n'


def _screen(frame: Frame) -> str:
    widths = [inked_width(row) for row in frame.rows]
    height = max((index + 1 for index, width in enumerate(widths) if width), default=1)
    rows = (
        "".join(_painted(text, style) for text, style in runs(row, width))
        for row, width in zip(frame.rows[:height], widths, strict=False)
    )
    # A browser drops the first newline after <pre>, which must not be that of a blank first row.
    return (
        f'<pre class="screen" style="width:{len(frame.rows[0].cells)}ch">\n'
        + "\n".join(rows)
        + "\n</pre>"
    )


def _painted(text: str, style: Style) -> str:
    shown = (
        html.escape(text)
        if text.isascii() and text.isprintable()
        else "".join(map(_character, text))
    )
    if style == Style():
        return shown
    ink, paper = rgb(style.color, _INK), rgb(style.background, _PAPER)
    ink, paper = (paper, ink) if style.reverse else (ink, paper)
    lines = " ".join(
        word for word, on in (("underline", style.underline), ("line-through", style.strike)) if on
    )
    rules = {
        f"color:#{bytes(paper if style.hidden else ink).hex()}{'a0' * style.dim}": True,
        f"background:#{bytes(paper).hex()}": paper != _PAPER,
        "font-weight:bold": style.bold,
        "font-style:italic": style.italic,
        f"text-decoration:{lines}": lines,
    }
    return f'<span style="{";".join(rule for rule, applies in rules.items() if applies)}">{shown}</span>'


def _character(character: str) -> str:
    if unicodedata.category(character) in ("Cc", "Cs"):
        return "\ufffd"
    is_wide = unicodedata.east_asian_width(character) in "WF"
    return f'<span class="wide">{character}</span>' if is_wide else html.escape(character)
