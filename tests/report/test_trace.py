"""What the HTML report keeps of a scenario's events, and what it says that it cut."""

import random
import re

import pytest

from mockrun.model import events
from mockrun.model.problem import Location
from mockrun.model.result import Failure, RunResult, ScenarioResult, StepResult
from mockrun.model.scenario import Size
from mockrun.report import page
from mockrun.report.trace import Trace
from support import shell, steps


def traced(*inside, status="passed", size=Size(20, 4), **fields):
    """A scenario of one step, in which a program starts and these things happen."""
    log = [events.StepBegan(1, 0, "spawn: app", "output"), events.ProgramStarted(1, 1, "app", size), *inside]
    log.append(events.StepEnded(log[-1].at, 0, True, 1))
    if status == "failed":
        fields["failure"] = Failure(Location("a.yaml", 2), "No.")
    steps = (StepResult("spawn", 2, status),)
    return ScenarioResult("a", "a.yaml", status, steps=steps, events=tuple(log), **fields)


def output(at, text, stream="terminal"):
    return events.OutputRead(at, 1, stream, text.encode())


def texts(trace):
    return [screen.frame.text for screen in trace.screens]


def rendered(*results):
    return page.render(RunResult(results))


def test_the_screens_that_stood_longest_are_kept():
    result = traced(output(1, "\ra"), output(1.01, "\rb"), output(2, "\rc"), output(2.0001, "\rd"), output(2.1, "\re"))
    assert texts(Trace(result, 10, 1000)) == ["a", "b", "d", "e"]
    thinned = Trace(result, 2, 1000)
    assert (texts(thinned), thinned.screens_left_out) == (["b", "e"], 2)


def test_a_resize_and_a_synchronized_update_are_replayed():
    held = [output(2, "\x1b[?2026h\rhalf"), output(2.1, "\rwhole\x1b[?2026l")]
    trace = Trace(traced(output(1, "a"), events.Resized(1.5, 1, Size(30, 2)), *held), 10, 1000)
    assert [(each.frame.text, len(each.frame.rows)) for each in trace.screens] == [("a", 4), ("a", 2), ("whole", 2)]


def after(trace, number):
    """The program that the viewer shows after a step, and its screen."""
    stop = trace.steps[number].after
    program = trace.stops[stop].program
    frames = [each.frame for each in trace.screens if each.program == program and each.stop <= stop]
    return program, frames[-1].text if frames else ""


def played(play, *lines, status="passed", **top):
    return Trace(play(steps(*lines, **top), status, step_screens=True), 400, 1 << 20)


def test_a_match_is_marked_even_across_a_wrap():
    trace = Trace(traced(output(1, "." * 17 + "to do"), events.Matched(2, "to do\n")), 10, 1000)
    assert trace.matched_cells == {trace.steps[0].after: {(0, 17), (0, 18), (1, 0), (1, 1)}}


@pytest.mark.posix
@pytest.mark.parametrize(
    ("script", "check", "cells"),
    [
        ("echo a word", "expect: word", {(0, 2), (0, 3), (0, 4), (0, 5)}),
        ("echo word 1; echo word 2", "expect: word", None),
        (r"printf 'word\r\033[Kswords'", "expect: word", None),
        ("echo word; echo word > f", "expect_file: {path: f, text: word}", None),
        (r"printf 'word\033]0;word\007'", "expect_title: word", None),
    ],
)
def test_only_what_a_check_matched_is_marked(play, script, check, cells):
    trace = played(play, shell(f"{script}; read x"), check)
    assert trace.matched_cells.get(trace.steps[1].after) == cells


def test_a_match_that_the_screen_has_moved_on_from_is_not_marked():
    match = events.Matched(2, "ab", ((0, 0), (0, 1)))
    assert Trace(traced(output(1, "ab ab"), match), 10, 1000).matched_cells
    assert not Trace(traced(output(1, "ab ab"), match, output(2, "\rcd")), 10, 1000).matched_cells


@pytest.mark.posix
def test_a_match_in_one_pipe_is_not_marked_in_the_other(play):
    result = play(steps(shell("echo a word; echo sword >&2", "run", stdout=["word", "a "])), step_screens=True)
    assert re.findall("<mark>(.*?)</mark>", rendered(result)) == ["a "]


# Only on Linux can mockrun tell its short sleep from a wait for input.
MENU = r"""stty -icanon -echo; printf 0; for n in 1 2 3 4; do head -c1 >/dev/null; sleep 0.05; printf '\r%s' $n; done"""


@pytest.mark.linux
@pytest.mark.parametrize("top", [{}, {"secrets": "[key]", "vars": "{key: sesame42}"}], ids=["replayed", "kept"])
def test_after_a_step_comes_its_answer(play, top):
    lines = [
        "press: a",
        "write_file: {path: f, text: x}",
        "press: [b, c]",
        "expect_screen: '3'",
        "press: d",
        "expect_exit",
    ]
    trace = played(play, shell(MENU), *lines, **top)
    assert [after(trace, number)[1] for number in range(7)] == list("0113344")


@pytest.mark.linux
def test_each_key_leads_to_its_own_answer(play):
    trace = played(play, shell(MENU), "press: [a, b, c, d]", "expect_exit")
    shown = [[each for each in trace.screens if each.stop <= key.stop][-1] for key in trace.steps[1].keys]
    assert [each.frame.text for each in shown] == list("1234")


def test_what_another_step_causes_is_not_part_of_an_answer():
    log = [events.StepBegan(1, 0, "spawn: watch"), events.ProgramStarted(1, 1, "watch", Size(20, 4))]
    log += [events.StepEnded(1, 0, True, 1), events.StepBegan(1, 1, "write_file: f"), output(1.2, "ready")]
    log += [events.StepEnded(1.25, 1, True, 1), events.StepBegan(1.25, 2, "expect: new", "output")]
    log += [output(2, " new"), events.StepEnded(2, 2, True, 1), output(2.01, " file"), output(3, " later")]
    result = ScenarioResult("a", "a.yaml", "passed", steps=(StepResult("x", 2, "passed"),) * 3, events=tuple(log))
    trace = Trace(result, 10, 1000)
    assert [after(trace, number)[1] for number in range(3)] == ["ready", "ready new file", "ready new file"]


@pytest.mark.posix
@pytest.mark.parametrize("fault", ["echo Panic; read x", "echo Panic", "echo gone; exit 3", "echo gone; kill -SEGV $$"])
def test_a_failure_shows_the_terminal_at_fault(play, fault):
    first = shell(f"echo $$; until [ -e go ]; do sleep 0.01; done; {fault}", terminal="first")
    lines = [first, "expect: {regex: '(?P<first>\\d+)\\n'}", shell("echo second; touch go; read x"), "expect: second"]
    lines.append("check_pid: {pid: '${first}', is: dead}")
    trace = played(play, *lines, status="failed", never="[Panic]")
    (moment,) = [each for step in trace.steps.values() for each in step.moments if each.is_failure]
    assert trace.stops[moment.stop].program == 1


def test_blue_is_lightened_only_on_the_dark_paper():
    assert "#0000ee" not in rendered(traced(output(1, "\x1b[34mfolder")))
    assert "#0000ee" in rendered(traced(output(1, "\x1b[34;47mfolder")))


def test_exchanges_stand_at_their_moments():
    call = events.Exchange(2, "call", "git push <b>", "no rule fits", is_bad=True)
    trace = Trace(traced(output(1, "a"), call, output(3, "b"), events.Exchange(4, "request", "GET /?q", "200")), 9, 99)
    found = [(trace.stops[each.stop].milliseconds, each.text, each.is_bad) for each in trace.steps[0].moments]
    assert found == [(1000, "git push <b> → no rule fits", True), (3000, "GET /?q → 200", False)]


def test_with_secrets_nothing_is_shown_that_could_not_be_masked():
    pieces = [output(1, "part1"), events.Input(1, 1, b"part2"), events.Matched(1, "part3")]
    assert len(set(re.findall(r"part\d", rendered(traced(*pieces))))) == 3
    text = rendered(traced(*pieces, has_secrets=True))
    assert not re.findall(r"part\d", text) and "could show a secret" in text


def test_output_whose_start_was_dropped_is_not_replayed():
    text = rendered(traced(events.OutputDropped(1, 1, 5), output(1, "garbled")))
    assert "garbled" not in text and "Screens between the steps are left out" in text


def test_a_long_output_keeps_its_start_and_its_end():
    text = rendered(traced(output(1, "FIRST" + "x" * 5_000_000 + "LAST", "stdout"), size=None))
    assert "FIRST" in text and "LAST" in text and "bytes left out" in text and len(text) < 2_100_000


def test_a_thousand_passes_and_ten_failures_stay_under_10_mb():
    generator = random.Random(1)

    def noise(frames):
        for number in range(frames):
            cells = [f"\x1b[38;5;{generator.randrange(256)}m{generator.randrange(10)}" for _ in range(80)]
            yield output(1 + number, "\r" + "".join(cells))

    passes = [traced(*noise(3), size=Size(80, 2)) for _ in range(1000)]
    failures = [traced(*noise(200), size=Size(80, 2), status="failed") for _ in range(10)]
    text = rendered(*passes, *failures)
    sections = text.split('<details class="scenario"')[1:]
    assert len(text.encode()) < 10_000_000 and len(sections) == 1010
    assert all("data-trace" in section and "brief screens left out" in section for section in sections[:10])
    assert "to keep this page small" in sections[10]


def test_past_its_room_the_page_counts_what_it_does_not_list(monkeypatch):
    monkeypatch.setattr(page, "ROOM", 5000)
    text = rendered(*[traced()] * 100, traced(status="failed"))
    listed = text.count('<details class="scenario"')
    assert f"{101 - listed} more scenarios left out" in text and 'data-status="failed"' in text
