"""One scenario's steps as an HTML list, each with what happened during it."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

from mockrun.model.quoting import quoted, visible
from mockrun.model.result import ScenarioResult, StepResult
from mockrun.report.html_text import escaped
from mockrun.report.lines import counted, seconds
from mockrun.report.trace import BEFORE_THE_STEPS, Key, Moment, StepTrace, Trace
from mockrun.vt.keys import decode_keys

_LONGEST_ROW = 200
_LONGEST_INPUT = 200  # bytes


class PageLimits(NamedTuple):
    steps: int
    moments: int  # For each step.
    detail: int  # Characters, for each part of a step or a moment.
    output: int  # Characters, for all programs on pipes together.


def step_list(result: ScenarioResult, anchor: str, trace: Trace | None, limits: PageLimits) -> str:
    """Of too many steps, those that lead up to the failure, or to the end."""
    statuses = [step.status for step in result.steps]
    end = len(statuses)
    if "failed" in statuses:
        end = min(max(statuses.index("failed") + 3, limits.steps), end)
    start = max(end - limits.steps, 0)
    traced = trace.steps if trace else {}
    items = []
    if BEFORE_THE_STEPS in traced:
        items += _moments(traced[BEFORE_THE_STEPS], limits)
    if start:
        items.append(_cut(f"{counted(start, 'earlier step')} left out."))
    for number in range(start, end):
        link = f"{anchor}-step-{number + 1}"
        items.append(_step(result.steps[number], link, result.file, traced.get(number), limits))
        if number in traced:
            items += _moments(traced[number], limits)
    if end < len(statuses):
        items.append(_cut(f"{counted(len(statuses) - end, 'later step')} left out."))
    return f'<ol class="steps" aria-label="Steps">{"".join(items)}</ol>'


def _cut(words: str) -> str:
    return f'<li class="cut">{words}</li>'


def _step(
    step: StepResult, link: str, file: str, traced: StepTrace | None, limits: PageLimits
) -> str:
    text = step.source
    if not text or text.startswith("name:"):  # The label is shown already.
        text = step.step
    attributes = f'id="{link}" class="step {step.status}"'
    if traced:
        text = traced.text or text
        attributes += f' data-before="{traced.before}" data-after="{traced.after}"'
    one_line = re.sub(r"\n\s*", " ", text[:_LONGEST_ROW].strip())
    words = f"<code>{escaped(one_line)}</code>"
    if step.name:
        words = f"<b>{escaped(step.name)}</b>{words}"
    aside = "not run" if step.status == "skipped" else seconds(step.duration_ms)
    if step.cleanup:
        aside = f"cleanup · {aside}"
    details = [_detail(*each, limits.detail) for each in _facts(step, text, file, traced)]
    if traced and traced.keys:
        more = f" and {traced.more_keys:,} more" if traced.more_keys else ""
        details.append(f'<dt>Sent<dd class="sent">{" ".join(map(_key, traced.keys))}{more}')
    return (
        f'<li {attributes}><a href="#{link}">'
        f"<small>{step.line}</small><span>{words}</span><time>{aside}</time></a>"
        f"{_details(details)}</li>"
    )


def _facts(
    step: StepResult, text: str, file: str, traced: StepTrace | None
) -> Iterator[tuple[str, str]]:
    """What the step's own row does not say."""
    if "\n" in text or len(text) > _LONGEST_ROW:
        yield "Step", text
    if "${" in step.source and text != step.source:
        yield "Written", step.source
    if step.file and step.file != file:
        yield "From", f"{step.file}:{step.line}"
    for matched in traced.matched if traced else ():
        if matched.strip() and matched not in text:
            yield "Matched", matched


def _key(key: Key) -> str:
    """A button that shows the screen after it, if that is kept."""
    words = []
    for kind, value in decode_keys(key.data[:_LONGEST_INPUT]):
        if value == " ":
            kind, value = "key", "space"
        elif kind == "hex":
            value = visible(bytes.fromhex(value).decode(errors="backslashreplace"))
        words.append(quoted(value) if kind == "text" else value)
    text = html.escape(" ".join(words)) + "…" * (len(key.data) > _LONGEST_INPUT)
    if key.stop is None:
        return f"<kbd>{text}</kbd>"
    return f'<button data-stop="{key.stop}">{text}</button>'


def _details(details: list[str]) -> str:
    return f"<dl>{''.join(details)}</dl>" if details else ""


def _detail(name: str, text: str, most: int) -> str:
    lines = [visible(line.expandtabs(4)) for line in text[:most].rstrip().splitlines()]
    shown = html.escape("\n".join(lines), quote=False)
    if len(text) > most:
        shown += f'<span class="cut">… {len(text) - most:,} more characters are left out.</span>'
    return f"<dt>{escaped(name)}<dd>{shown}"


def _moments(step: StepTrace, limits: PageLimits) -> list[str]:
    """Of too many, the failure and then the bad ones come first."""
    by_weight = sorted(step.moments, key=lambda moment: (not moment.is_failure, not moment.is_bad))
    kept = sorted(by_weight[: limits.moments])
    items = [_moment(moment, limits.detail) for moment in kept]
    if left_out := len(step.moments) - len(kept):
        items.append(_cut(f"{counted(left_out, 'more event')} left out."))
    return items


def _moment(moment: Moment, most: int) -> str:
    classes = "moment" + " bad" * moment.is_bad + " fault" * moment.is_failure
    details = [_detail(label, text, most) for label, text in moment.parts if text]
    if len(moment.text) > _LONGEST_ROW or "\n" in moment.text:
        details.insert(0, _detail("In full", moment.text, most))
    kind = escaped(moment.kind)
    text = escaped(moment.text.partition("\n")[0][:_LONGEST_ROW])
    return (
        f'<li class="{classes}" data-kind="{kind}" data-after="{moment.stop}">'
        f"<button><b>{kind}</b><span>{text}</span></button>{_details(details)}</li>"
    )
