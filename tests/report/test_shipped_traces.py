"""What the viewer shows after a step is what a check at that place would see."""

import re
import shutil

import pytest

from mockrun import Settings, load_scenarios
from mockrun.model import events
from mockrun.report import trace_order
from mockrun.report.trace import Trace
from support import REPOSITORY

SHIPPED = REPOSITORY / "scenarios"
FILES = sorted(path.relative_to(SHIPPED).as_posix() for path in SHIPPED.rglob("[!_]*.yaml"))
CHANGING = r"mr-[\w-]+|\d+(?:[:.]\d+)+|(?<=\] 0:)\w+"  # the root, a time, a window's name in tmux
TRACED = Settings(step_screens=True, skip_missing=True)


def pattern_of(screen, in_another_run):
    """Of the whole screen, but for its blanks and for what may differ between two runs."""
    steady = set(re.findall(r"\w+", in_another_run))
    pieces = []
    for changing, word, other in re.findall(rf"({CHANGING})|(\w+)|(\S)", screen):
        is_steady = not changing and (not word or word in steady)
        pieces.append(r"\s*".join(map(re.escape, word or other)) if is_steady else r"\S+?")
    return r"\A\s*" + r"\s*".join(pieces) + r"\s*\Z"


def screens_after(result):
    """By step: its event, the name of its terminal, and the screen that the viewer shows."""
    trace = Trace(result, most_screens=400, most_bytes=1 << 22)
    for began in (event for event in result.events if isinstance(event, events.StepBegan)):
        stop = trace.steps[began.number].after
        program = trace.stops[stop].program
        frames = [each.frame for each in trace.screens if each.program == program and each.stop <= stop]
        if frames and not result.steps[began.number].cleanup:
            yield began, trace.programs[program].started.terminal, frames[-1]


@pytest.mark.linux
@pytest.mark.parametrize("file", FILES)
def test_a_check_sees_what_the_viewer_shows(inside, pools, monkeypatch, file):
    monkeypatch.setattr(trace_order, "_QUIET", 5)  # A busy machine can pause in the middle of a drawing.
    shutil.copytree(SHIPPED, inside.path, dirs_exist_ok=True)
    for scenario in load_scenarios(file):
        result, other = (pools["enforced"].run([scenario], TRACED).scenarios[0] for _ in range(2))
        if result.status == "skipped":
            pytest.skip(result.reason)
        assert result.ok, result.failure
        elsewhere = "\n".join(frame.text for _, _, frame in screens_after(other))
        for began, terminal, frame in screens_after(result):
            if began.looks_at == "terminal":
                seen = result.steps[began.number].frame
                assert [row[:2] for row in frame.rows] == [row[:2] for row in seen.rows], began
                continue
            pattern = pattern_of(frame.text, elsewhere)
            fields = {"regex": pattern.replace("${", "$${"), "timeout": "5s"} | (
                {"terminal": terminal} if terminal else {}
            )
            check = scenario.steps[began.number]._replace(kind="expect_screen", fields=fields)
            cut_short = scenario._replace(steps=(*scenario.steps[: began.number + 1], check))
            (again,) = pools["enforced"].run([cut_short], TRACED).scenarios
            seen = again.steps[began.number + 1].frame
            assert seen and re.search(pattern, seen.text), f"{began}\n{frame.text}\n--- but:\n{seen and seen.text}"
