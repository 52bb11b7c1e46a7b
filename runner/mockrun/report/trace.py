"""A scenario's events as a timeline that can be shown. It knows nothing of HTML, and of no step.

1. The timeline is a list of stops: a step begins or ends, a screen changes, something happens.
2. Screens come from replaying a terminal's output through the emulator. Where there are too
   many, those that stood longest are kept.
3. A terminal is not replayed if the scenario has secrets, since only a whole screen can be
   masked and only the worker can do it; nor if its output is cut or too long. It then has the
   screens that the worker kept: one after each step, and one before each act.
4. With secrets, input and matched texts are left out too: they could hold a piece of one.
5. A match in the output has no place of its own. It is marked if the text was printed only once.
"""

import heapq
import signal
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from mockrun.model import events
from mockrun.model.frame import Frame
from mockrun.model.result import Failure, ScenarioResult
from mockrun.processes.messages import Exited
from mockrun.report.trace_marks import (
    Cell,
    cells_of,
    stands_once,
    still_stands,
    wrong_cells,
)
from mockrun.report.trace_order import Happening, KeptScreen, in_shown_order
from mockrun.text.text_view import as_text, squeezed
from mockrun.vt.display import Display

BEFORE_THE_STEPS = -1
MOST_MATCHES = 10  # of a step
_MOST_KEYS = 30  # of a step
_SHORTEST_STAY = 0.002  # A screen that stood for less was half of one drawing.


class TraceStop(NamedTuple):
    milliseconds: int
    step: int
    program: int  # The one to show, or 0.


class TraceScreen(NamedTuple):
    """What a terminal shows from this stop until its next screen."""

    stop: int
    program: int
    frame: Frame


class Moment(NamedTuple):
    stop: int
    kind: str
    text: str
    is_bad: bool = False
    parts: tuple[events.Part, ...] = ()
    is_failure: bool = False


@dataclass
class Key:
    """One input to a terminal."""

    data: bytes
    stop: int | None = None  # The one that shows its answer, if that screen is kept.


@dataclass
class StepTrace:
    before: int  # Both are stops.
    after: int
    text: str = ""
    keys: list[Key] = field(default_factory=list)
    more_keys: int = 0
    matched: list[str] = field(default_factory=list)
    moments: list[Moment] = field(default_factory=list)


@dataclass
class TracePassage:
    """What went through one pipe during one step."""

    stop: int
    data: bytearray = field(default_factory=bytearray)
    matched: list[str] = field(default_factory=list)


@dataclass
class ProgramTrace:
    started: events.ProgramStarted
    stop: int
    ending: str = ""
    ending_stop: int | None = None
    dropped: int = 0
    passages: dict[tuple[int, str], TracePassage] = field(default_factory=dict)  # By step and pipe.
    display: Display | None = None  # Only while it is replayed.
    frame: Frame | None = None
    printed: str = ""  # Squeezed, as far as a match has needed it.
    unread: bytearray = field(default_factory=bytearray)  # The rest of that.


class Trace:
    def __init__(self, result: ScenarioResult, most_screens: int, most_bytes: int) -> None:
        """`most_screens` are kept between the steps, from at most `most_bytes` of output."""
        self.stops: list[TraceStop] = []
        self.screens: list[TraceScreen] = []
        self.programs: dict[int, ProgramTrace] = {}
        self.steps = {BEFORE_THE_STEPS: StepTrace(0, 0)}
        # By stop, on the screen of that stop's program.
        self.matched_cells: dict[int, set[Cell]] = {}
        self.wrong_cells: dict[int, set[Cell]] = {}
        self._result = result
        self._step = BEFORE_THE_STEPS
        self._looks_at: events.LooksAt = ""
        self._shown = 0
        self._now = 0.0
        self._matches: list[events.Matched] = []  # Of the step in progress.
        self._wrong: set[Cell] = set()  # Likewise.
        self._replayed = _replayable(result, most_bytes if most_screens else 0)
        log = in_shown_order(result, self._replayed)
        self._acted_on = {e.number: e.program for e in log if isinstance(e, events.StepEnded)}
        stays = _stays(log, self._replayed)
        self.screens_left_out = max(len(stays) - most_screens, 0)
        worth_a_screen = set(heapq.nlargest(most_screens, stays, key=stays.__getitem__))
        began = min((event.at for event in log if event.at), default=0.0)
        for index, event in enumerate(log):
            self._now = max(self._now, event.at - began)
            self._take(event)
            if index in worth_a_screen and self._add_screens():
                self._add_stop()
        self._add_screens()
        if not self.stops or self._awaits_a_stop():
            self._add_stop()

    @property
    def is_replayed(self) -> bool:
        return all(each.display for each in self.programs.values() if each.started.size)

    def _awaits_a_stop(self) -> bool:
        passages = [each for one in self.programs.values() for each in one.passages.values()]
        stops = [screen.stop for screen in self.screens] + [each.stop for each in passages]
        return len(self.stops) in stops

    def _take(self, event: Happening) -> None:
        match event:
            case events.StepBegan():
                self._begin(event)
            case events.StepEnded() if event.number == self._step:  # Its start may be cut off.
                self._end()
            case events.Matched():
                self._matches.append(event)
            case events.ProgramStarted():
                self._start(event)
            case events.Exchange():
                check = [events.Part("To check it", event.check)] if event.check else []
                text = " → ".join(filter(None, (event.title, event.outcome)))
                self._add_moment(event.kind, text, event.is_bad, (*event.parts, *check))
            case events.Denied():
                text = f"{event.process} tried to {event.action} {event.path}"
                is_bad = event.outcome == "violation"
                self._add_moment("denied", text, is_bad, is_failure=is_bad)
            case events.Doubted() if event.doubt in self._result.doubts:
                self._add_moment("doubt", event.doubt.message, program=event.program)
            case events.Doubted():
                self._fail("failed", Failure(event.doubt.location, event.doubt.message), event)
            case events.Failed() if event.status != "skipped" and event.cause != "violation":
                self._fail(event.status, event.failure, event)
            case _ if program := self.programs.get(getattr(event, "program", 0)):
                self._update(program, event)

    def _begin(self, event: events.StepBegan) -> None:
        self._step = event.number
        self._looks_at = event.looks_at
        self._matches = []
        self._wrong = set()
        self._shown = self._acted_on.get(event.number) or self._shown
        self._add_screens()
        stop = self._add_stop()
        self.steps[event.number] = StepTrace(stop, stop, event.text)

    def _end(self) -> None:
        step = self.steps[self._step]
        self._add_screens()
        step.after = self._add_stop()
        if step.keys and not step.more_keys:
            step.keys[-1].stop = step.after
        if not self._result.has_secrets:
            step.matched = [match.text for match in self._matches[:MOST_MATCHES]]
        if self._wrong:
            self.wrong_cells[step.after] = self._wrong
        if self._looks_at and self._shown == self._acted_on[self._step] in self.programs:
            self._mark(self.programs[self._shown], step)
        self._looks_at = ""

    def _mark(self, program: ProgramTrace, step: StepTrace) -> None:
        cells: set[Cell] = set()
        for match in self._matches:
            if program.frame and still_stands(match.text, match.cells, program.frame):
                cells.update(match.cells)
        if self._looks_at == "output" and step.matched and not program.dropped:
            program.printed += squeezed(as_text(bytes(program.unread)))
            program.unread.clear()
            for text in step.matched:
                if not stands_once(squeezed(text), program.printed):
                    continue
                if program.frame:
                    cells.update(cells_of(text, program.frame))
                for (_, pipe), passage in program.passages.items():
                    if pipe != "stdin":
                        passage.matched.append(text)
        if cells:
            self.matched_cells[step.after] = cells

    def _fail(self, kind: str, failure: Failure, event: events.Failed | events.Doubted) -> None:
        self._shown = event.program or self._shown
        self._add_moment(kind, failure.message.partition("\n")[0], is_bad=True, is_failure=True)
        stop = len(self.stops) - 1
        program = self.programs.get(self._shown)
        if failure.compared and self._looks_at and program and program.frame:
            self._wrong = self.wrong_cells[stop] = set(wrong_cells(failure.compared, program.frame))

    def _start(self, event: events.ProgramStarted) -> None:
        program = ProgramTrace(event, len(self.stops))
        self.programs[event.program] = program
        if event.size and event.program in self._replayed:
            program.display = Display(*event.size, modern=event.emulate == "modern")

    def _update(self, program: ProgramTrace, event: Happening) -> None:
        match event:
            case KeptScreen():
                self._add_screen(program, event.frame)
            case events.Input() if self._result.has_secrets:
                pass
            case events.Input() if program.started.size:
                self._press(program, event.data)
            case events.Input():
                self._pass_through(program, "stdin", event.data)
            case events.OutputRead():
                program.unread += event.data
                if program.display:
                    program.display.feed(event.data, self._now)
                elif not program.started.size:
                    self._pass_through(program, event.stream, event.data)
            case events.OutputDropped():
                program.dropped += event.size
            case events.Resized() if program.display:
                program.display.resize(*event.size)
            case events.ProgramEnded():
                self._note_the_end(program, event)

    def _press(self, program: ProgramTrace, data: bytes) -> None:
        """Input waits until the program listens, so the screen is the answer to the key before."""
        step = self.steps[self._step]
        if step.keys and not step.more_keys and program.display:
            has_changed = self._add_screens()
            step.keys[-1].stop = self._add_stop() if has_changed else len(self.stops) - 1
        if len(step.keys) < _MOST_KEYS:
            step.keys.append(Key(data))
        else:
            step.more_keys += 1

    def _pass_through(self, program: ProgramTrace, pipe: str, data: bytes) -> None:
        program.passages.setdefault((self._step, pipe), TracePassage(len(self.stops))).data += data

    def _note_the_end(self, program: ProgramTrace, event: events.ProgramEnded) -> None:
        program.ending = str(Exited(event.code, event.signal))
        program.ending_stop = len(self.stops)
        was_killed = event.signal is not None and event.signal == getattr(signal, "SIGKILL", None)
        is_all_in_one_step = program.stop > self.steps[self._step].before
        if not was_killed and (program.started.size or not is_all_in_one_step):
            text = f"{program.started.command} {program.ending}"
            self._add_moment("exit", text, program=event.program)

    def _add_moment(
        self,
        kind: str,
        text: str,
        is_bad: bool = False,
        parts: tuple[events.Part, ...] = (),
        program: int | None = None,
        is_failure: bool = False,
    ) -> None:
        self._add_screens()
        moment = Moment(self._add_stop(program), kind, text, is_bad, parts, is_failure)
        self.steps[self._step].moments.append(moment)

    def _add_stop(self, program: int | None = None) -> int:
        self.stops.append(TraceStop(round(self._now * 1000), self._step, program or self._shown))
        return len(self.stops) - 1

    def _add_screens(self) -> bool:
        """For the stop that comes next. Returns whether any terminal has changed."""
        count = len(self.screens)
        for number in sorted(self._replayed):
            program = self.programs.get(number)
            if program and program.display:
                self._add_screen(program, program.display.frame(bool(program.ending), self._now))
        return len(self.screens) > count

    def _add_screen(self, program: ProgramTrace, frame: Frame) -> None:
        if frame != program.frame:
            program.frame = frame
            self.screens.append(TraceScreen(len(self.stops), program.started.program, frame))


def _replayable(result: ScenarioResult, most_bytes: int) -> set[int]:
    if result.has_secrets or not most_bytes:
        return set()
    sizes: Counter[int] = Counter()
    for event in result.events:
        match event:
            case events.ProgramStarted() if event.size:
                sizes[event.program] = 0
            case events.OutputRead(stream="terminal"):
                sizes[event.program] += len(event.data)
            case events.OutputDropped() if event.program in sizes:
                sizes[event.program] += most_bytes + 1
    replayable = set()
    for program in sorted(sizes, key=sizes.__getitem__):
        most_bytes -= sizes[program]
        if most_bytes >= 0:
            replayable.add(program)
    return replayable


def _stays(log: Sequence[Happening], programs: set[int]) -> dict[int, float]:
    """For each output that left a screen standing, by its place in the log: for how long."""
    stays = {}
    next_output: dict[int, float] = {}
    for index in reversed(range(len(log))):
        event = log[index]
        if isinstance(event, events.OutputRead | events.Resized) and event.program in programs:
            stay = next_output.get(event.program, float("inf")) - event.at
            next_output[event.program] = event.at
            if stay >= _SHORTEST_STAY:
                stays[index] = stay
    return stays
