"""What the HTML report keeps of a scenario's events, and what it says that it cut."""

import random
import re

from mockrun.model import events
from mockrun.model.problem import Location
from mockrun.model.result import Failure, RunResult, ScenarioResult, StepResult
from mockrun.model.scenario import Size
from mockrun.report import page
from mockrun.report.html_comparison import comparison
from mockrun.report.trace import Trace


def traced(*inside, status="passed", size=Size(20, 4), **fields):
    """A scenario of one step, in which a program starts and these things happen."""
    log = [events.StepBegan(1, 0, "spawn: app"), events.ProgramStarted(1, 1, "app", size), *inside]
    log.append(events.StepEnded(log[-1].at, 0, True, 1))
    if status == "failed":
        fields["failure"] = Failure(Location("a.yaml", 2), "No.")
    steps = (StepResult("spawn", 2, status),)
    return ScenarioResult("a", "a.yaml", status, steps=steps, events=tuple(log), **fields)


def output(at, text, stream="terminal"):
    return events.Output(at, 1, stream, text.encode())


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


def test_a_match_is_marked_where_it_stands_last_even_across_a_wrap():
    result = traced(output(1, "to do\r\n" + "." * 17 + "to do"), events.Matched(2, "to do\n"))
    assert sorted(Trace(result, 10, 1000).steps[0].marks) == [(1, 17), (1, 18), (2, 0), (2, 1)]


def test_blue_is_lightened_only_on_the_dark_paper():
    assert "#0000ee" not in rendered(traced(output(1, "\x1b[34mfolder")))
    assert "#0000ee" in rendered(traced(output(1, "\x1b[34;47mfolder")))


def test_calls_and_requests_stand_at_their_moments():
    call = events.StubCalled(2, "git", "push <b>", fits=False)
    trace = Trace(traced(output(1, "a"), call, output(3, "b"), events.Requested(4, "GET", "/?q", 200, b"hi")), 9, 99)
    found = [(trace.stops[each.stop].milliseconds, each.text, each.is_bad) for each in trace.steps[0].moments]
    assert found == [(1000, "git push <b> (no rule fits)", True), (3000, "GET /?q → 200  hi", False)]


def test_with_secrets_nothing_is_shown_that_could_not_be_masked():
    pieces = [output(1, "part1"), events.Input(1, 1, b"part2"), events.Matched(1, "part3")]
    pieces.append(events.Requested(2, "GET", "/login?key=part4", 200, b"part5"))
    assert len(set(re.findall(r"part\d", rendered(traced(*pieces))))) == 5
    text = rendered(traced(*pieces, has_secrets=True))
    assert not re.findall(r"part\d", text) and "GET /login" in text and "could show a secret" in text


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


def test_a_comparison_finds_a_difference_far_down_and_far_right():
    same = "".join(f"{number}\n" for number in range(10_000))
    table = comparison(f"{same}{'a ' * 900}old\n", f"{same}{'a ' * 900}<new>\r\n", most_rows=50)
    assert "9988 equal lines" in table and "<del>old</del>" in table and r"<ins>&lt;new&gt;\r</ins>" in table
    assert "<ins>↵</ins>" in comparison("a", "a\n", most_rows=50)
