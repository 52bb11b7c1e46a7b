"""A session's answers as lines for a terminal. What a program printed stands behind a bar."""

from collections.abc import Iterator

from mockrun.live import Data
from mockrun.report.lines import LABELS, Line, counted, safe


def answer_lines(answer: Data) -> Iterator[Line]:
    heading = [LABELS[answer["status"]]]
    if "steps_passed" in answer:
        heading.append((f"  {counted(answer['steps_passed'], 'step')} passed", ""))
    if answer["ended"]:
        heading.append(("  The session has ended.", ""))
    if answer.get("waiting_step"):
        heading = [("WAITING", "bold cyan"), (f"  {safe(answer['waiting_step'])}", "")]
    yield heading
    for line in "".join(answer.get("undone", ())).splitlines():
        yield [("Undone: ", "dim"), (safe(line), "")]
    yield from remark_lines(answer)
    for name, value in answer.get("variables", {}).items():
        yield [(safe(f"${{{name}}} is {value}"), "")]
    failure = answer["failure"] or {}
    if answer.get("output") and answer["output"] != failure.get("output"):
        yield from _behind_a_bar(answer["output"])
    if "cursor" in answer:
        yield from _screen_lines(answer)
    if "scenario" in answer:
        yield [("The steps that passed:", "")]
        yield from _behind_a_bar(answer["scenario"].rstrip("\n"))


def remark_lines(answer: Data) -> Iterator[Line]:
    """Its failure, doubts and notes."""
    if answer["failure"]:
        yield from failure_lines(answer["failure"])
    for doubt in answer["doubts"]:
        yield from problem_lines("DOUBT", doubt)
    if answer.get("reason"):
        yield [(safe(answer["reason"]), "")]
    for note in answer.get("notes", ()):
        yield [(f"Note: {safe(note)}", "dim")]


def warning_lines(export: Data) -> Iterator[Line]:
    for warning in export["warnings"]:
        yield from problem_lines("WARNING", warning)


def replay_lines(export: Data) -> Iterator[Line]:
    replay = export["replay"]
    if replay:
        yield [LABELS[replay["status"]], ("  the replay", "")]
    if replay and replay["failure"]:
        yield from failure_lines(replay["failure"])


def failure_lines(failure: Data) -> Iterator[Line]:
    yield from problem_lines("", failure)
    for key in ("diff", "output", "screen"):
        if failure.get(key):
            yield from _behind_a_bar(failure[key])


def problem_lines(label: str, problem: Data) -> Iterator[Line]:
    heading = [label]
    if problem["line"]:
        heading += [f"{problem['file']}:{problem['line']}", problem.get("source", "").strip()]
    elif label == "INVALID":
        heading.append(problem["file"])
    if any(heading):
        yield [(safe("  ".join(filter(None, heading))), "bold")]
    for line in problem["message"].split("\n"):
        yield [(f"  {safe(line)}", "")]
    for line in problem["hint"].splitlines():
        yield [(f"  {safe(line)}", "yellow")]


def _screen_lines(answer: Data) -> Iterator[Line]:
    if answer.get("screen_unchanged"):
        yield [("The screen is unchanged.", "dim")]
    elif answer["screen"]:
        yield from _behind_a_bar(answer["screen"])
    else:
        yield [("The screen is blank.", "dim")]
    for key in () if answer.get("screen_unchanged") else ("highlighted", "styles"):
        for line in answer.get(key, ()):
            yield [(f"{key.capitalize()}, row ", "dim"), (safe(line), "")]
    cursor = answer["cursor"]
    facts = [f"Cursor: row {cursor['row']}, column {cursor['column']}."]
    if not cursor["visible"]:
        facts = ["Cursor: hidden."]
    if "scrolled_off" in answer:
        facts.append(f"{counted(answer['scrolled_off'], 'line')} scrolled off.")
    if "working" in answer:
        facts.append("The program is not waiting for input.")
    ending = answer.get("exit", {})
    if "code" in ending:
        facts.append(f"The program exited with status {ending['code']}.")
    elif "signal" in ending:
        facts.append(f"The program was ended by SIG{ending['signal']}.")
    yield [(" ".join(facts), "dim")]


def _behind_a_bar(text: str) -> Iterator[Line]:
    for line in text.split("\n"):
        yield [("| ", "dim"), (safe(line), "")]
