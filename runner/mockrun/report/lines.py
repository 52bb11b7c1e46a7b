"""A report's text as lines of styled pieces. The console colours them; every other format takes them plain.

Whatever comes from a program or a file is only ever a piece's text, never markup, and has its control
characters spelt out.
"""

import os
import shlex
from collections.abc import Iterable, Iterator

from mockrun.model.frame import Frame
from mockrun.model.problem import Location, Problem
from mockrun.model.result import Failure, RunResult, ScenarioResult, Status
from mockrun.vt.matcher import visible
from mockrun.vt.painting import inked_width, rich_style, runs

Piece = tuple[str, str]  # its text, and a style in rich's words
Line = list[Piece]

LABELS: dict[Status, Piece] = {
    "passed": ("PASS", "bold green"),
    "failed": ("FAIL", "bold red"),
    "flaky": ("FLAKY", "bold yellow"),
    "known_failure": ("KNOWN", "bold yellow"),
    "skipped": ("SKIP", "bold cyan"),
    "invalid": ("INVALID", "bold red"),
    "unsafe": ("UNSAFE", "bold magenta"),
    "error": ("ERROR", "bold red"),
}
_LONGEST_LINE = 1000
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def plain(lines: Iterable[Line]) -> str:
    return "\n".join("".join(text for text, _ in line).rstrip(" ") for line in lines)


def safe(text: str) -> str:
    """One line that cannot steer a terminal."""
    text = visible(text.expandtabs(4).replace("\xa0", " ")) if not text.isprintable() else text
    return text if len(text) <= _LONGEST_LINE else f"{text[: _LONGEST_LINE - 200]} … {text[-190:]}"


def seconds(milliseconds: float) -> str:
    return f"{milliseconds:.0f}ms" if milliseconds < 1000 else f"{milliseconds / 1000:.1f}s"


def title(result: ScenarioResult) -> str:
    return result.name + (f" (run {result.repetition})" if result.repetition > 1 else "")


def place(result: ScenarioResult) -> str:
    if result.failure is None:
        return result.file
    location = result.failure.location
    return (
        f"{location}:{location.column}"
        if result.status == "invalid" and location.column
        else str(location)
    )


def heading(result: ScenarioResult) -> Line:
    line = [LABELS[result.status]]
    if result.name != result.file:
        line.append((f"  {safe(title(result))}", "bold" if result.failure else ""))
    line.append((f"  {safe(place(result))}", "dim"))
    if result.reason:
        line.append((f"  ({safe(result.reason)})", "italic"))
    elif result.status == "passed":
        line.append((f"  {seconds(result.duration_ms)}", "dim"))
    elif result.attempts > 1:
        line.append(
            (
                f"  ({'passed on try' if result.status == 'flaky' else 'tries:'} {result.attempts})",
                "italic",
            )
        )
    return line


def scenario_lines(
    result: ScenarioResult, verbose: bool = False, rerun_options: str = ""
) -> Iterator[Line]:
    yield heading(result)
    failure = result.failure if result.status != "known_failure" or verbose else None
    if verbose:
        for step in result.steps:
            mark = {
                "passed": ("ok", "green"),
                "failed": ("FAILED", "red"),
                "skipped": ("not run", "dim"),
            }[step.status]
            took = "" if step.status == "skipped" else f"  {seconds(step.duration_ms)}"
            yield [
                (f"  {step.line:>4}  ", "dim"),
                (f"{mark[0]:<8}", mark[1]),
                (safe(step.source), ""),
                (took, "dim"),
            ]
    if failure:
        yield from failure_lines(failure, points=result.status == "invalid")
    for note in notes(result, verbose):
        yield [(f"  {safe(note)}", "dim")]
    if failure and result.steps and not result.ok and not result.file.startswith("<"):
        name = result.name.partition("***")[0] or result.name
        command = f"mockrun {shlex.quote(result.file)} {_keyword_option(name)}{rerun_options}"
        yield [("  Run it again: ", "dim"), (safe(command), "")]
    if failure:
        yield []


def problems_text(problems: Iterable[Problem]) -> str:
    return "\n".join(
        plain(scenario_lines(ScenarioResult.of_problem(problem))) for problem in problems
    )


def rerun_options(variables: Iterable[str], isolation: str) -> str:
    """Without the values of --var: any of them may be a secret."""
    words = [f"--var {shlex.quote(name)}=..." for name in variables]
    words += ["--isolation checked"] if isolation == "checked" else []
    return "".join(f" {word}" for word in words)


def _keyword_option(name: str) -> str:
    word = shlex.quote(name) if set(name) & set('"$`\\!') else f'"{name}"'
    return f"-k={word}" if name.startswith("-") else f"-k {word}"


def notes(result: ScenarioResult, verbose: bool) -> Iterator[str]:
    isolation = result.isolation
    yield from (f"Note: {note}" for note in result.notes)
    for grant, paths in (("read", isolation.read), ("write", isolation.write)):
        yield from (f"Given to {grant}: {path}" for path in paths)
    if verbose:
        yield from (f"Note: {denial}" for denial in isolation.denials if denial not in result.notes)
        if isolation.tools:
            yield f"Readable as the project and its tools: {', '.join(isolation.tools)}"
    if result.kept_root:
        yield f"The scratch root is kept: {result.kept_root}"
    if result.artifacts:
        yield f"Artifacts: {os.path.commonpath(result.artifacts)}"


def failure_lines(failure: Failure, points: bool = False) -> Iterator[Line]:
    if failure.location.excerpt:
        yield []
        yield from _excerpt(failure.location, points)
    yield []
    yield from ([(f"  {safe(line)}", "")] for line in failure.message.split("\n"))
    yield from ([(f"  {safe(line)}", "yellow")] for line in failure.hint.split("\n") if line)
    if failure.diff:
        yield []
        yield from (
            [("  │ ", "dim"), (safe(line), _DIFF_STYLES.get(line[:1], ""))]
            for line in failure.diff.split("\n")
        )
    if failure.detail:
        yield []
        yield [("  ╭─ output", "dim")]
        yield from ([("  │ ", "dim"), (safe(line), "")] for line in failure.detail.split("\n"))
        yield [("  ╰─", "dim")]
    if failure.frame:
        yield []
        yield from screen_lines(failure.frame)


def _excerpt(location: Location, points: bool) -> Iterator[Line]:
    width = len(str(location.excerpt[-1][0]))
    for number, text in location.excerpt:
        is_it = number == location.line
        yield [
            (f"  {'>' if is_it else ' '} {number:>{width}}   ", "red" if is_it else "dim"),
            (safe(text), "bold" if is_it else "dim"),
        ]
        if is_it and points and 0 < location.column < 200:
            yield [(" " * (width + 7 + len(safe(text[: location.column - 1]))) + "^", "red")]


def screen_lines(frame: Frame) -> Iterator[Line]:
    widths = [inked_width(row) for row in frame.rows]
    height = max((index + 1 for index, width in enumerate(widths) if width), default=0)
    label = "─ screen " if height else "─ screen (blank) "
    width = max(16, *widths)
    yield [(f"  ╭{label.ljust(width + 2, '─')}╮", "dim")]
    for row in frame.rows[:height]:
        painted = [(text, rich_style(style)) for text, style in runs(row, width)]
        yield [("  │ ", "dim"), *painted, (" " * (width - len(row.cells)) + " │", "dim")]
    yield [(f"  ╰{'─' * (width + 2)}╯", "dim")]


def summary_line(run: RunResult) -> Line:
    line: Line = []
    for status, count in run.summary.items():
        if count:
            word = status.replace("_", " ") + (
                "s" if count > 1 and status in ("known_failure", "error") else ""
            )
            line += [(", " if line else "", ""), (f"{count} {word}", LABELS[status][1])]
    if run.summary["invalid"]:
        return [*line, (". Nothing was run.", "")]
    line.append((f" in {seconds(run.duration_ms)}." if line else "Nothing was run.", ""))
    if levels := {
        (each.isolation.level, each.isolation.watched)
        for each in run.scenarios
        if each.isolation.level != "none"
    }:
        level, watched = min(levels)
        words = (
            "enforced and watched"
            if watched
            else "enforced, not watched"
            if level == "enforced"
            else "checked, not enforced"
        )
        line.append((f" Isolation: {words}.", "dim" if watched else "yellow"))
    if run.interrupted_by:
        line.append((" Interrupted: this report is partial.", "bold red"))
    return line
