"""For texts that must not show: telling the echo of what was typed from the program's own doing."""

from mockrun.checks.screen import ScreenSubject
from mockrun.checks.subject import Match
from mockrun.engine.run import Run
from mockrun.model.frame import Frame
from mockrun.terminal.terminal import Terminal
from mockrun.text.matcher import Matcher


def count_in(matcher: Matcher, text: str) -> int:
    if matcher.data:
        return text.encode(errors="replace").count(matcher.data)
    return sum(1 for _ in matcher.spans(text))


def find_on_screen(run: Run, frame: Frame, matcher: Matcher) -> Match | None:
    if matcher.data:
        return None  # a screen holds no bytes
    with run.bounded():
        return ScreenSubject(frame).find(matcher)


def count_on_screen(run: Run, frame: Frame, matcher: Matcher) -> int:
    if matcher.data:
        return 0
    with run.bounded():
        return ScreenSubject(frame).count(matcher)


def is_in_echo(terminal: Terminal, matcher: Matcher, since: int) -> bool:
    """Whether it is part of something that showed as it was typed, from that input on."""
    entries = terminal.output.drawing.entries(since, unfinished_too=True)
    return any(count_in(matcher, text) for text in entries)


def showed_whole(terminal: Terminal, matcher: Matcher, since: int, unfinished_too: bool) -> bool:
    """Whether it is the whole of something that showed as it was typed, as a password would be."""
    entries = terminal.output.drawing.entries(since, unfinished_too)
    return any(_is_whole(matcher, text) for text in entries)


def _is_whole(matcher: Matcher, text: str) -> bool:
    if matcher.data:
        return matcher.data == text.encode(errors="replace")
    if matcher.pattern is None:
        return matcher.text == text
    # A pattern that would take any words around it, such as .*Error.*, is not about the whole.
    takes_anything = matcher.pattern.fullmatch(f"x {text}") or matcher.pattern.fullmatch(
        f"{text} x"
    )
    return bool(matcher.pattern.fullmatch(text)) and not takes_anything
