"""A scenario's events in the order in which they are shown: each answer inside its own step.

A step that types ends at once, and the program answers while the next one waits. So what a step's
program does next is moved into that step, until:

1. the scenario acts on the program again, or something fails;
2. a check of its terminal ends, which saw exactly that screen;
3. it has answered and falls quiet, once a check of its output has ended (which may match half a
   drawing) or the scenario has turned to something else.

A terminal that is not replayed has the screens that the worker kept in place of its output.
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from mockrun.model import events
from mockrun.model.frame import Frame
from mockrun.model.result import ScenarioResult

_QUIET = 0.1  # seconds without output, after which a drawing counts as finished


class KeptScreen(NamedTuple):
    at: float
    program: int
    frame: Frame


Happening = events.Event | KeptScreen
_Answer = events.OutputRead | KeptScreen | events.ProgramEnded
_Act = events.Acting | events.Input | events.Resized
_Ruling = events.Failed | events.Doubted
_OfTheStep = events.StepBegan | events.StepEnded | events.Matched | _Act | _Ruling


def in_shown_order(result: ScenarioResult, replayed: Collection[int]) -> list[Happening]:
    log = list(_with_kept_screens(result, replayed))
    concerns = _concerns(log)
    moved: set[int] = set()
    reached: dict[int, int] = {}  # how far each program's answers have been taken
    ordered: list[Happening] = []
    looks_at = ""
    for index, event in enumerate(log):
        if isinstance(event, events.StepBegan):
            looks_at = event.looks_at
        elif isinstance(event, events.StepEnded) and event.program and event.passed:
            program = event.program
            if looks_at != "terminal" and reached.get(program, 0) < index:
                answer, reached[program] = _answer(log, index, program, looks_at, concerns)
                ordered += [log[each] for each in answer if each not in moved]
                moved.update(answer)
        if index not in moved:
            ordered.append(event)
    return ordered


def _with_kept_screens(result: ScenarioResult, replayed: Collection[int]) -> Iterator[Happening]:
    kept: dict[int, Frame | None] = {}
    for event in result.events:
        program, frame = None, None
        match event:
            case events.ProgramStarted() if event.size and event.program not in replayed:
                kept[event.program] = None
            case events.OutputRead() if event.program in kept:
                continue
            case events.Acting() | events.Doubted():
                program, frame = event.program, event.frame
            case events.Failed():
                program, frame = event.program, event.failure.frame
            case events.StepEnded():
                program, frame = event.program, result.steps[event.number].frame
        if program in kept and frame and frame != kept[program]:
            kept[program] = frame
            yield KeptScreen(event.at, program, frame)
        yield event


def _concerns(log: list[Happening]) -> set[tuple[int, int | None]]:
    """Each step's number with the programs that it looks at or acts on."""
    concerns: set[tuple[int, int | None]] = set()
    step = None
    for event in log:
        if isinstance(event, events.StepBegan):
            step = event
        elif step and isinstance(event, _Act):
            concerns.add((step.number, event.program))
        elif step and isinstance(event, events.StepEnded):
            if step.looks_at:
                concerns.add((step.number, event.program))
            step = None
    return concerns


def _answer(
    log: list[Happening],
    start: int,
    program: int,
    looks_at: str,
    concerns: set[tuple[int, int | None]],
) -> tuple[list[int], int]:
    """The places in the log of the answer to the step that ends at `start`, and where that stops.

    What else happened meanwhile, such as a call, goes with it, unless another step may cause it.
    """
    answer: list[int] = []
    meanwhile: list[int] = []
    has_turned_away = False
    has_answered = ends_when_quiet = bool(looks_at)
    heard_at = log[start].at
    for index in range(start + 1, len(log)):
        event = log[index]
        if isinstance(event, _Ruling) or (isinstance(event, _Act) and event.program == program):
            return answer, index
        if isinstance(event, _Answer) and event.program == program:
            if has_answered and ends_when_quiet and event.at - heard_at > _QUIET:
                return answer, max(answer, default=start)
            answer += [*meanwhile, index]
            meanwhile = []
            has_answered, heard_at = True, event.at
        elif isinstance(event, events.StepBegan):
            looks_at = event.looks_at
            if (event.number, program) not in concerns:
                has_turned_away = ends_when_quiet = True
        elif isinstance(event, events.StepEnded) and looks_at and event.program == program:
            if looks_at == "terminal":
                return answer, index
            has_answered = ends_when_quiet = True
            heard_at = event.at
        elif not has_turned_away and not isinstance(event, _OfTheStep):
            meanwhile.append(index)
    return answer, len(log)
