"""Words for why something that a step looked for was not there."""

import os
import re

from mockrun.runtime.run import ScenarioRun
from mockrun.terminal.piped import PipedProgram
from mockrun.terminal.terminal import Terminal
from mockrun.vt.matcher import Matcher, quoted

_LINES_SHOWN = 15
_CURLY_QUOTES = "“”‘’„«»"
_LOOKS_LIKE_REGEX = re.compile(r"\.[*+]|\\[dsw]|^\^|\(\?P<")
WAIT_LONGER = 'If the program only needs more time, give this step a longer "timeout".'


def closest(wanted: str, text: str) -> str | None:
    """The stretch of `text` that looks most like `wanted`."""
    from difflib import SequenceMatcher

    wanted = wanted.strip()[:200]
    height = wanted.count("\n") + 1
    lines = [line[:400] for line in text.splitlines()[-200:]]
    best, best_ratio = None, 0.55
    for candidate in dict.fromkeys(
        "\n".join(lines[index : index + height]) for index in range(len(lines))
    ):
        lower = candidate.lower() if len(candidate.lower()) == len(candidate) else candidate
        anchor = SequenceMatcher(None, wanted.lower(), lower, autojunk=False).find_longest_match()
        if not anchor.size:
            continue
        start = max(0, anchor.b - anchor.a)
        end = min(len(candidate), start + len(wanted))
        while start > 0 and candidate[start - 1 : start + 1].isalnum():
            start -= 1
        while end < len(candidate) and candidate[end - 1 : end + 1].isalnum():
            end += 1
        ratio = SequenceMatcher(None, wanted.lower(), lower[start:end]).ratio()
        if ratio > best_ratio:
            best, best_ratio = candidate[start:end].strip(), ratio
    return best


def closest_sentence(run: ScenarioRun, matcher: Matcher, text: str) -> str:
    """`text` is masked first, since a part of a secret would no longer be recognised."""
    if matcher.kind not in ("text", "equals") or not matcher.text:
        return ""
    near = closest(run.masker.text(matcher.text), run.masker.excerpt(text))
    return f"\nThe closest text was {quoted(near)}." if near else ""


def spelling_hint(matcher: Matcher, text: str) -> str:
    """A likely slip in the matcher itself."""
    wanted = matcher.text
    if matcher.kind == "hex" or not wanted:
        return ""
    if any(quote in wanted and quote not in text for quote in _CURLY_QUOTES):
        return 'The curly quotes count as part of the text. Use straight quotes (") around it, or none.'
    if matcher.kind == "regex" and re.search(r"\\(r|x1[bB]|033)(?![?*])", wanted):
        return 'A regex sees no escape sequence and no CR. Write \\n for a line ending, or use "bytes".'
    if matcher.kind == "regex":
        return (
            'The output holds these very characters. Use "text" in place of "regex".'
            if wanted in text
            else ""
        )
    if re.search(r"\\[nrte]", wanted):
        return f'A backslash escape only works inside double quotes. Write it as:  "{wanted}"'
    if "\xa0" in wanted or ("\xa0" in text and wanted in text.replace("\xa0", " ")):
        return "One of the spaces is a no-break space, which only looks like an ordinary one."
    if matcher.kind == "equals":
        return (
            'The whole must be equal, with its last newline ("\\n").'
            if wanted + "\n" == text
            else ""
        )
    if wanted not in text and wanted.lower() in text.lower():
        return "Capital and small letters must match."
    if wanted.strip() and wanted not in text and " ".join(wanted.split()) in " ".join(text.split()):
        return "The spaces and line breaks must match."
    if _LOOKS_LIKE_REGEX.search(wanted):
        return f"Plain text is taken literally. For a pattern, write:  {{regex: '{wanted}'}}"
    return ""


def argument_hint(run: ScenarioRun, output: str) -> str:
    """The program that was started last may have complained of a path that it was given."""
    if run.last_program is None:
        return ""
    launch = run.last_program.launch
    for word in launch.argv[1:]:
        if word not in output or os.path.lexists(os.path.join(launch.cwd, word)):
            continue
        if word.startswith("~/"):
            return f"Only a shell replaces ~ in a command. Write ${{home}}{word[1:]}."
        for name, folder in (("here", run.scenario.here), ("project", run.scenario.project)):
            if os.path.isfile(os.path.join(folder, word)):
                return f'Programs start in an empty folder. Write ${{{name}}}/{word}, or copy it in under "files".'
    return ""


def ending(terminal: Terminal) -> str:
    """Why no more output can come, as the start of a sentence."""
    if terminal.was_hung_up:
        return "The terminal was hung up"
    return f"The program {terminal.exit}" if terminal.exit else "The program closed its terminal"


def state(terminal: Terminal) -> str:
    return f"It {terminal.exit}." if terminal.exit else "It is still running."


def last_lines(run: ScenarioRun, text: str) -> str:
    lines = run.masker.excerpt(text).rstrip("\n").split("\n")
    return "\n".join(
        line if len(line) <= 300 else f"{line[:150]}…{line[-150:]}"
        for line in lines[-_LINES_SHOWN:]
    )


def printed(run: ScenarioRun, program: PipedProgram) -> str:
    streams = {"stdout": program.stdout.recent_text(), "stderr": program.stderr.recent_text()}
    shown = [f"[{name}]\n{last_lines(run, text)}" for name, text in streams.items() if text.strip()]
    return "\n".join(shown) or "(nothing was printed)"


def last_bytes(run: ScenarioRun, matcher: Matcher, data: bytes) -> str:
    """What came in place of exact bytes, spelt as the matcher is."""
    data = run.masker.raw(data)[-80:]
    shown = (
        data.hex(" ") if matcher.kind == "hex" else quoted(data.decode("ascii", "backslashreplace"))
    )
    return f"\nThe last bytes were {shown}." if data else ""
