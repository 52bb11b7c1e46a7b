"""The HTML report: one page that needs nothing else.

The page is bounded. Scenarios share its room, failures first and most. One that does not fit
its share loses screens between its steps, then its trace, and says so.
"""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterator
from importlib.resources import files
from string import Template

from mockrun.model.result import Failure, RunResult, ScenarioResult, Status
from mockrun.report.html_comparison import comparison
from mockrun.report.html_steps import PageLimits, step_list
from mockrun.report.html_text import escaped, escaped_lines, screen_html, styled_lines
from mockrun.report.html_viewer import RowTable, viewer
from mockrun.report.lines import (
    LABELS,
    counted,
    excerpt_lines,
    isolation_line,
    needs_a_look,
    not_protected,
    place,
    plain,
    remarks,
    seconds,
    summary_line,
    title,
)
from mockrun.report.trace import Trace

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
ROOM = 8_500_000  # Bytes, for all scenarios.
_MOST_FOR_ONE = 2_000_000
_FAILURES_WEIGHT = 100  # Beside 1 for a pass.
_MOST_SCREENS = 400
_MOST_OPEN = 20
_MOST_LISTED = 10  # In the list of failures at the top.
_USUAL_SCREEN = 10_000
_SMALLEST_TRACE = 800


def render(run: RunResult) -> str:
    script = _resource("page.js") + _resource("viewer.js")
    verdict = "Not passed"
    if run.ok:
        verdict = "Passed"
    elif run.interrupted_by:
        verdict = "Interrupted"
    counts = Counter(entry.status for entry in run.entries)
    rows = RowTable()
    scenarios = "".join(_scenarios(run.entries, rows))
    return Template(_resource("page.html")).substitute(
        style=_resource("page.css") + _resource("viewer.css"),
        script=script,
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        verdict=verdict,
        verdict_class="passed" if run.ok else "failed",
        exit_code=run.exit_code,
        summary=escaped(plain([summary_line(run)])),
        filters="".join(_filter(status, counts[status]) for status in _ORDER if counts[status]),
        warnings="".join(_warnings(run)),
        failures=_failure_list(run.entries),
        scenarios=scenarios,
        rows="".join(rows.numbers),
    )


def _resource(name: str) -> str:
    return files("mockrun.report").joinpath(name).read_text("utf-8")


def _filter(status: Status, count: int) -> str:
    words = f"{count} {status.replace('_', ' ')}"
    return f'<button class="{status}" value="{status}" aria-pressed="false">{words}</button>'


def _warnings(run: RunResult) -> Iterator[str]:
    if gaps := not_protected(result.isolation for result in run.scenarios):
        hint = '"mockrun doctor" says why, and what to change.'
        yield _callout("warning", "isolation", gaps, hint)
    for each in run.warnings:
        yield _callout("warning", str(each.location), each.message, each.hint)


def _by_urgency(results: tuple[ScenarioResult, ...]) -> list[tuple[str, ScenarioResult]]:
    """Each with its anchor, which has its number in the run."""
    anchored = [(f"scenario-{number}", result) for number, result in enumerate(results, 1)]
    return sorted(
        anchored, key=lambda each: (not needs_a_look(each[1]), _ORDER.index(each[1].status))
    )


def _failure_list(results: tuple[ScenarioResult, ...]) -> str:
    """One failure needs no list: it stands at the top itself."""
    failed = [(anchor, result) for anchor, result in _by_urgency(results) if not result.ok]
    if len(failed) < 2:
        return ""
    items = []
    for anchor, result in failed[:_MOST_LISTED]:
        cause = result.failure.message.partition("\n")[0] if result.failure else ""
        items.append(
            f'<li><a href="#{anchor}">{_label(result)}<b>{escaped(title(result))}</b>'
            f'<span class="aside">{escaped(cause[:200])}</span></a></li>'
        )
    if more := len(failed) - len(items):
        items.append(f'<li class="cut">And {more:,} more, below.</li>')
    return f'<nav id="failures" aria-label="Failures"><ol>{"".join(items)}</ol></nav>'


def _label(result: ScenarioResult) -> str:
    return f'<b class="label {result.status}">{LABELS[result.status][0]}</b>'


def _weight(result: ScenarioResult) -> int:
    if result.ok and result.status != "flaky":
        return 1
    return _FAILURES_WEIGHT


def _scenarios(results: tuple[ScenarioResult, ...], rows: RowTable) -> Iterator[str]:
    room = ROOM
    weights = sum(map(_weight, results))
    for done, (anchor, result) in enumerate(_by_urgency(results)):
        if room <= rows.size:
            yield _cut(f"{counted(len(results) - done, 'more scenario')} left out")
            return
        share = min((room - rows.size) * _weight(result) // weights, _MOST_FOR_ONE)
        is_open = needs_a_look(result) and done < _MOST_OPEN
        text = _scenario(result, anchor, is_open, rows, share)
        room -= _size(text)
        weights -= _weight(result)
        yield text


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _scenario(result: ScenarioResult, anchor: str, is_open: bool, rows: RowTable, room: int) -> str:
    words = [result.status, title(result), result.file, *result.tags, result.reason]
    parts = []
    if result.failure:
        words.append(result.failure.message)
        parts.append(_failure(result.failure, result.status, room))
    for doubt in result.doubts:
        words.append(f"doubt {doubt.kind}")
        where = f"{doubt.location}  {doubt.location.step_source}"
        parts.append(_callout("doubt", where, doubt.message, doubt.hint))
    head = (
        f'<details class="scenario" id="{anchor}" data-status="{result.status}" '
        f'data-theme="{result.theme}" '
        f'data-words="{escaped(" ".join(words).lower())}"{" open" * is_open}>'
        f"<summary>{''.join(_heading(result))}</summary>{''.join(parts)}"
    )
    # The tools are the same for a whole project, and long: only a failure lists them.
    asides = [*remarks(result, verbose=not result.ok), plain([isolation_line([result.isolation])])]
    foot = "".join(f'<p class="aside">{escaped(aside)}</p>' for aside in asides if aside)
    body = _body(result, anchor, rows, room - _size(head + foot))
    return f"{head}{body}{foot}</details>\n"


def _heading(result: ScenarioResult) -> Iterator[str]:
    yield _label(result)
    yield f'<span class="name">{escaped(title(result))}</span>'
    if result.doubts:
        yield f'<span class="tag doubt">{counted(len(result.doubts), "doubt")}</span>'
    for tag in result.tags:
        yield f'<span class="tag">{escaped(tag)}</span>'
    asides = []
    if place(result) != title(result):
        asides.append(place(result))
    if result.reason:
        asides.append(result.reason)
    if result.attempts > 1:
        asides.append(f"{result.attempts} tries")
    yield f'<span class="aside">{escaped(" · ".join(asides))}</span>'
    if result.steps:
        yield f"<time>{seconds(result.duration_ms)}</time>"


def _callout(kind: str, where: str, message: str, hint: str) -> str:
    heading = f"<b>{kind.capitalize()}</b> <code>{escaped(where)}</code>"
    return f'<div class="callout {kind}"><p>{heading}</p>{_cause(message, hint)}</div>'


def _cause(message: str, hint: str) -> str:
    text = f'<p class="message">{escaped_lines(message)}</p>'
    if hint:
        text += f'<p class="hint">{escaped_lines(hint)}</p>'
    return text


def _failure(failure: Failure, status: Status, room: int) -> str:
    parts = []
    if failure.step_name:
        parts.append(f"<p>In the step <b>{escaped(failure.step_name)}</b></p>")
    parts.append(_cause(failure.message, failure.hint))
    if failure.compared:
        parts.append(comparison(failure.compared, max(room // 8, _USUAL_SCREEN)))
    if failure.location.excerpt:
        excerpt = excerpt_lines(failure.location, points=status == "invalid")
        parts.append(f'<pre tabindex="0">{styled_lines(excerpt)}</pre>')
    if failure.detail:
        parts.append(f'<pre class="detail" tabindex="0">\n{escaped_lines(failure.detail)}</pre>')
    if failure.frame:
        screen = screen_html(failure.frame)  # A viewer that shows it too hides this one.
        if len(screen) > max(room // 2, _USUAL_SCREEN):
            screen = f"<pre>\n{escaped_lines(failure.screen[-_USUAL_SCREEN:])}</pre>"
            screen += _cut("That is only the last text of the screen")
        parts.append(screen)
    return f'<div class="callout failure">{"".join(parts)}</div>'


def _body(result: ScenarioResult, anchor: str, rows: RowTable, room: int) -> str:
    """As much of the trace as fits."""
    if not result.steps:
        return ""
    if not result.events:
        return step_list(result, anchor, None, _limits(room))
    size_before = rows.size
    for screens, limits in _attempts(room):
        trace = Trace(result, screens, most_bytes=room * 4)
        text = viewer(result, anchor, trace, rows, limits) + "".join(_omissions(result, trace))
        if _size(text) + rows.size - size_before <= room:
            return text
        rows.shrink_to(size_before)
    notice = _cut("The trace is left out", "Run the scenario alone to get it.")
    return step_list(result, anchor, None, _limits(room)) + notice


def _attempts(room: int) -> Iterator[tuple[int, PageLimits]]:
    """How many screens to keep between the steps, and how much of the rest: less each time."""
    if room >= _SMALLEST_TRACE:
        screens = min(room // 400, _MOST_SCREENS)
        yield screens, _limits(room)
        yield screens // 4, _limits(room // 4)
        yield 0, _limits(room // 16)


def _limits(room: int) -> PageLimits:
    return PageLimits(
        steps=max(room // 250, 5),
        moments=max(room // 10_000, 3),
        detail=min(max(room // 40, 200), 5000),
        output=max(room // 2, 200),
    )


def _omissions(result: ScenarioResult, trace: Trace) -> Iterator[str]:
    if result.attempts > 1:
        yield '<p class="cut">This is the trace of the last try.</p>'
    if not trace.is_replayed and result.has_secrets:
        yield '<p class="cut">Screens between the steps are left out: they could show a secret.</p>'
    elif not trace.is_replayed:
        yield _cut("Screens between the steps are left out")
    elif trace.screens_left_out:
        yield _cut(f"{counted(trace.screens_left_out, 'brief screen')} left out")


def _cut(what: str, remedy: str = "") -> str:
    return f'<p class="cut">{what}, to keep this page small. {remedy}</p>'
