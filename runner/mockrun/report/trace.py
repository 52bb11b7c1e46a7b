"""A scenario's events as a timeline that can be shown. It knows nothing of HTML.

1. The timeline is a list of stops: a step begins or ends, a screen changes, something happens.
2. Screens come from replaying a terminal's output through the emulator. Where there are too
   many, those that stood longest are kept.
3. A terminal is not replayed if the scenario has secrets, since only a whole screen can be
   masked and only the worker can do it; nor if its output is cut or too long. It then has the
   screens that the worker kept: one after each step.
4. With secrets, whatever could hold a piece or an encoding of one is left out too: typed keys,
   matched texts, and a request's query and body.
"""

import heapq
import signal
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from mockrun.model import events
from mockrun.model.frame import Frame
from mockrun.model.result import ScenarioResult
from mockrun.vt.display import Display

BEFORE_THE_STEPS = -1
_SHORTEST_STAY = 0.002  # A screen that stood for less was half of one drawing.
LONGEST_INPUT = 200


class Stop(NamedTuple):
    milliseconds: int
    step: int
    program: int  # The one to show, or 0.


class Screen(NamedTuple):
    """What a terminal shows from this stop until its next screen."""

    stop: int
    program: int
    frame: Frame


class Moment(NamedTuple):
    stop: int
    kind: str
    text: str
    is_bad: bool = False


@dataclass
class StepTrace:
    before: int  # Both are stops.
    after: int
    text: str = ""
    typed: bytes = b""
    matched: list[str] = field(default_factory=list)
    marks: set[tuple[int, int]] = field(default_factory=set)  # Rows and columns, after it.
    moments: list[Moment] = field(default_factory=list)


@dataclass
class ProgramTrace:
    started: events.ProgramStarted
    stop: int
    ending: str = ""
    dropped: int = 0
    streams: dict[str, bytearray] = field(default_factory=dict)  # Only on pipes.
    matched: list[str] = field(default_factory=list)  # In those.
    display: Display | None = None  # Only while it is replayed.
    frame: Frame | None = None


class Trace:
    def __init__(self, result: ScenarioResult, most_screens: int, most_bytes: int) -> None:
        """`most_screens` are kept between the steps, from at most `most_bytes` of output."""
        self.stops: list[Stop] = []
        self.screens: list[Screen] = []
        self.programs: dict[int, ProgramTrace] = {}
        self.steps = {BEFORE_THE_STEPS: StepTrace(0, 0)}
        self._result = result
        self._step = BEFORE_THE_STEPS
        self._shown = 0
        self._now = 0.0
        self._matches: list[events.Matched] = []  # Of the step in progress.
        log = result.events
        self._acted_on = {e.number: e.program for e in log if isinstance(e, events.StepEnded)}
        self._replayed = _replayable(result, most_bytes if most_screens else 0)
        stays = _stays(log, self._replayed)
        self.screens_left_out = max(len(stays) - most_screens, 0)
        worth_a_screen = set(heapq.nlargest(most_screens, stays, key=stays.__getitem__))
        began = min((event.at for event in log if event.at), default=0.0)
        for index, event in enumerate(log):
            self._now = max(self._now, event.at - began)
            self._take(event)
            if index in worth_a_screen and self._add_screens():
                self._add_stop()
        if self._add_screens() or not self.stops:
            self._add_stop()

    @property
    def is_replayed(self) -> bool:
        return all(each.display for each in self.programs.values() if each.started.size)

    def _take(self, event: events.Event) -> None:
        step = self.steps[self._step]
        match event:
            case events.StepBegan():
                self._begin(event)
            case events.StepEnded() if event.number == self._step:  # Its start may be cut off.
                self._end(step)
            case events.Matched():
                self._matches.append(event)
            case events.Input() if not self._result.has_secrets:
                step.typed += event.data[: LONGEST_INPUT + 1 - len(step.typed)]
            case events.ProgramStarted():
                self._start(event)
            case (
                events.Output() | events.OutputDropped() | events.Resized() | events.ProgramEnded()
            ):
                if event.program in self.programs:
                    self._update(self.programs[event.program], event)
            case _:
                self._add_moment(*_described(event, self._result.has_secrets))

    def _begin(self, event: events.StepBegan) -> None:
        self._step = event.number
        self._matches = []
        self._shown = self._acted_on.get(event.number) or self._shown
        self._add_screens()
        stop = self._add_stop()
        self.steps[event.number] = StepTrace(stop, stop, event.text)

    def _end(self, step: StepTrace) -> None:
        self._add_screens()
        matched = [match.text for match in self._matches]
        if not self._result.has_secrets:
            step.matched = matched
        program = self.programs.get(self._acted_on[self._step] or 0)
        if program and program.started.size:
            if not program.display:
                self._add_screen(program, self._result.steps[self._step].frame)
            for match in self._matches:
                step.marks.update(match.cells or _cells_of(match.text, program.frame))
        elif program:
            program.matched += matched
        step.after = self._add_stop()

    def _start(self, event: events.ProgramStarted) -> None:
        program = ProgramTrace(event, len(self.stops))
        self.programs[event.program] = program
        if event.size and event.program in self._replayed:
            program.display = Display(*event.size, modern=event.emulate == "modern")

    def _update(self, program: ProgramTrace, event: events.Event) -> None:
        match event:
            case events.Output(stream="terminal") if program.display:
                program.display.feed(event.data, self._now)
            case events.Output(stream="stdout" | "stderr"):
                program.streams.setdefault(event.stream, bytearray()).extend(event.data)
            case events.OutputDropped():
                program.dropped += event.size
            case events.Resized() if program.display:
                program.display.resize(*event.size)
            case events.ProgramEnded():
                program.ending = _ending(event)
                was_killed = event.signal == getattr(signal, "SIGKILL", None)
                if program.started.size and not was_killed:
                    text = f"{program.started.command} {program.ending}"
                    self._add_moment("exit", text, is_bad=False)

    def _add_moment(self, kind: str, text: str, is_bad: bool) -> None:
        if kind:
            self._add_screens()
            self.steps[self._step].moments.append(Moment(self._add_stop(), kind, text, is_bad))

    def _add_stop(self) -> int:
        self.stops.append(Stop(round(self._now * 1000), self._step, self._shown))
        return len(self.stops) - 1

    def _add_screens(self) -> bool:
        """For the stop that comes next. Returns whether any terminal has changed."""
        count = len(self.screens)
        for number in sorted(self._replayed):
            program = self.programs.get(number)
            if program and program.display:
                self._add_screen(program, program.display.frame(bool(program.ending), self._now))
        return len(self.screens) > count

    def _add_screen(self, program: ProgramTrace, frame: Frame | None) -> None:
        if frame and frame != program.frame:
            program.frame = frame
            self.screens.append(Screen(len(self.stops), program.started.program, frame))


def _replayable(result: ScenarioResult, most_bytes: int) -> set[int]:
    if result.has_secrets or not most_bytes:
        return set()
    sizes: Counter[int] = Counter()
    for event in result.events:
        match event:
            case events.ProgramStarted() if event.size:
                sizes[event.program] = 0
            case events.Output(stream="terminal"):
                sizes[event.program] += len(event.data)
            case events.OutputDropped() if event.program in sizes:
                sizes[event.program] += most_bytes + 1
    replayable = set()
    for program in sorted(sizes, key=sizes.__getitem__):
        most_bytes -= sizes[program]
        if most_bytes >= 0:
            replayable.add(program)
    return replayable


def _stays(log: Sequence[events.Event], programs: set[int]) -> dict[int, float]:
    """For each output that left a screen standing, by its place in the log: for how long."""
    stays = {}
    next_output: dict[int, float] = {}
    for index in reversed(range(len(log))):
        event = log[index]
        if isinstance(event, events.Output | events.Resized) and event.program in programs:
            stay = next_output.get(event.program, float("inf")) - event.at
            next_output[event.program] = event.at
            if stay >= _SHORTEST_STAY:
                stays[index] = stay
    return stays


def _described(event: events.Event, has_secrets: bool) -> tuple[str, str, bool]:
    """A moment's kind, its text, and whether it is bad news. No kind means no moment."""
    match event:
        case events.Denied():
            text = f"{event.process} tried to {event.action} {event.path}"
            return "denied", text, event.outcome == "violation"
        case events.StubCalled():
            text = f"{event.stub} {event.arguments}".strip()
            return "call", text + ("" if event.fits else " (no rule fits)"), not event.fits
        case events.Requested() if has_secrets:
            path = event.target.partition("?")[0]
            return "request", f"{event.method} {path} → {event.status}", False
        case events.Requested():
            body = event.body.decode(errors="replace")
            text = f"{event.method} {event.target} → {event.status}  {body}"
            return "request", text.strip(), False
        case events.Doubted():
            return "doubt", event.doubt.message, False
        case events.Failed() if event.status != "skipped" and event.cause != "violation":
            return event.status, event.failure.message, True
    return "", "", False


def _ending(event: events.ProgramEnded) -> str:
    if not event.signal:
        return f"exited with status {event.code}"
    names = {number.value: number.name for number in signal.Signals}
    return f"was ended by {names.get(event.signal, f'signal {event.signal}')}"


def _cells_of(text: str, frame: Frame | None) -> list[tuple[int, int]]:
    """Where a text that was matched in the stream stands on the screen, the last time.

    Blanks are left out on both sides, so that tabs and line breaks do not matter.
    """
    wanted = "".join(text.split())
    if not frame or not wanted:
        return []
    characters = []
    cells = []
    for row_index, row in enumerate(frame.rows):
        for column, cell in enumerate(row.cells):
            for character in cell.strip():
                characters.append(character)
                cells.append((row_index, column))
    start = "".join(characters).rfind(wanted)
    if start < 0:
        return []
    columns: dict[int, list[int]] = {}
    for row_index, column in cells[start : start + len(wanted)]:
        columns.setdefault(row_index, []).append(column)
    return [
        (row_index, column)
        for row_index, found in columns.items()
        for column in range(found[0], found[-1] + 1)
    ]
