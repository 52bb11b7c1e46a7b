"""The `unwatched` doubt: the text of an `expect_not` came, but not while that step was looking.

1. A turn is all that a terminal does between two inputs. It is judged when it ends.
2. The text came if it is in the turn's output more often than `expect` steps asked for it. A
   pattern that would take other letters in its place has not asked for it.
3. Or it is the whole of something that showed as it was typed.
4. Or it is in neither, but the screen has it more often than when the turn began.
5. A screen check that names the text, or a snapshot that holds it, has asked for it.
"""

from string import ascii_lowercase, ascii_uppercase, digits
from typing import NamedTuple

from mockrun.engine.hooks import Hooks
from mockrun.engine.run import Run
from mockrun.model.frame import Frame
from mockrun.model.problem import Location, Trouble
from mockrun.steps.shared import typed_text
from mockrun.terminal.output import StreamSearch
from mockrun.terminal.program import Program
from mockrun.terminal.terminal import Terminal
from mockrun.text.matcher import Matcher
from mockrun.text.search import Position, StreamMatch

# Another letter of the same case for each letter, and another digit for each digit.
_DISGUISE = str.maketrans(
    ascii_lowercase + ascii_uppercase + digits,
    ascii_lowercase[::-1] + ascii_uppercase[::-1] + digits[::-1],
)
_CAME = (
    'The program printed {} before or after the time in which "expect_not" was looking.',
    'If it must not come at all, list it under "never". If it may come here, "expect" it. '
    'To look only at this moment, add "for: 200ms".',
)
_SHOWED = (
    '{} showed on the screen as it was typed, and "expect_not" does not look at that echo.',
    'A password must be read with the echo off. If it may show, add "for: 200ms" to this step.',
)
_TOO_MUCH = (
    "There was too much output to keep, so {} may have come unseen.",
    'List it under "never", which looks at the output as it comes.',
)


class _Ban(NamedTuple):
    matcher: Matcher
    location: Location
    frame: Frame  # when its step ended


class Turn:
    def __init__(self, terminal: Terminal, start: Position, frame: Frame | None) -> None:
        self.start = start
        self.frame = frame
        self.first_input = terminal.typing.count + 1 if frame else 0
        self.bans: list[_Ban] = []
        self.expected: list[tuple[Matcher, str]] = []  # and what it matched
        self.seen_on_screen: list[str] = []
        terminal.output.holds[Turn] = start.offset


class Turns(Hooks):
    """A scenario without `expect_not` is spared keeping the output and drawing the screen."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._turns: dict[Terminal, Turn] = {}

    def program_started(self, program: Program) -> None:
        if isinstance(program, Terminal):
            self._turns[program] = Turn(program, Position(), None)

    def before_typing(self, terminal: Terminal) -> None:
        if terminal in self._turns:
            self._judge(terminal)
            self._turns[terminal] = Turn(terminal, terminal.output.end(), terminal.frame())

    def ban(self, terminal: Terminal, matcher: Matcher) -> None:
        if (turn := self._turns.get(terminal)) and self.run.step:
            turn.bans.append(_Ban(matcher, self.run.step.location, terminal.frame()))

    def output_checked(self, terminal: Terminal, matcher: Matcher, match: StreamMatch) -> None:
        turn = self._turns.get(terminal)
        if turn and match.end.offset > turn.start.offset:
            turn.expected.append((matcher, match.text))

    def screen_checked(self, terminal: Terminal, asked_for: str) -> None:
        if turn := self._turns.get(terminal):
            turn.seen_on_screen.append(asked_for)

    def before_release(self, program: Program) -> None:
        if isinstance(program, Terminal) and program in self._turns:
            self._judge(program)

    def after_last_step(self) -> None:
        for terminal in list(self._turns):
            self._judge(terminal)

    def _judge(self, terminal: Terminal) -> None:
        turn = self._turns.pop(terminal)
        for each in turn.bans:
            try:
                words = _how_it_came(self.run, terminal, turn, each)
            except Trouble:
                words = _TOO_MUCH
            if words:
                message = words[0].format(each.matcher)
                message = message[:1].upper() + message[1:]
                self.run.doubt("unwatched", message, words[1], each.location, terminal)
        del terminal.output.holds[Turn]


def _how_it_came(run: Run, terminal: Terminal, turn: Turn, banned: _Ban) -> tuple[str, str] | None:
    matcher = banned.matcher
    with run.bounded():
        if any(typed_text.count_in(matcher, text) for text in turn.seen_on_screen):
            return None
        expected = sum(_times_asked_for(matcher, *each) for each in turn.expected)
    printed = _count_in_output(run, terminal, matcher, turn.start, most=expected + 1)
    if printed > expected:
        return _CAME
    if expected:
        return None
    if typed_text.showed_whole(terminal, matcher, turn.first_input, unfinished_too=True):
        return _SHOWED
    if typed_text.is_in_echo(terminal, matcher, turn.first_input):
        return None
    if typed_text.count_in(matcher, ""):  # the screen's unused rows are not the program's doing
        return None
    before = typed_text.count_on_screen(run, turn.frame, matcher) if turn.frame else 0
    for frame in (banned.frame, terminal.frame()):
        if typed_text.count_on_screen(run, frame, matcher) > before:
            return _CAME
    return None


def _times_asked_for(banned: Matcher, expected: Matcher, text: str) -> int:
    if banned.data or expected.pattern is None:
        return typed_text.count_in(banned, text)
    count = 0
    for start, end, _ in banned.spans(text):
        disguised = text[:start] + text[start:end].translate(_DISGUISE) + text[end:]
        if disguised == text or not expected.pattern.fullmatch(disguised):
            count += 1
    return count


def _count_in_output(
    run: Run, terminal: Terminal, matcher: Matcher, start: Position, most: int
) -> int:
    for count in range(most):
        search = StreamSearch(terminal.output, matcher, run.loop, start)
        found = search.look(thorough=True)
        if found is None:
            return count
        start = found.end
    return most
