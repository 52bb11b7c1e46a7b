"""`expect_next`, `expect_no_more`, and the fields `whole` and `filled`."""

import json
import random

import pytest

from mockrun import InvalidScenarios, parse_scenarios
from mockrun.checks.streams import STREAM_CHECK
from mockrun.text.anchored import AnchoredSearch
from mockrun.text.search import Position
from support import said, shell, steps

pytestmark = pytest.mark.posix

# A check, output that fits it, and output that is refused while more could still come.
NEXT = [
    ("Paid", " \r\n\x1b[1mPaid", "Not"),
    ("42\n", "42\r\n", "420"),
    ("one\n\ntwo", "one\r\n\r\ntwo", "one\r\nx"),
    ("  indented", "\r\n  indented", "x"),
    ("né", "_\bné", "na"),
    ({"text": "Paid", "ignore_case": True}, "PAID", "PAY"),
    ({"like": "Job * done\nBye"}, "Job 7 done\r\nBye", "Job 7 failed\r\n"),
    ({"like": "* files\n"}, "\r\n12 files\r\n", "Warning\r\n"),
    ({"like": "Took *"}, "Took 5 ms", "It"),
    ({"like": "Job * done\n", "filled": True}, "Job 7 done\r\n", "Job  done\r\n"),
    ({"like": "*\n", "filled": True}, "\r\n\r\nMonday\r\n", None),
    ({"regex": r"^id \d+$"}, "\r\nid 7", "id x\r\n"),
    ({"regex": r"Hello\s+\w+"}, "Hello\r\nAda", "Bye"),
    ({"regex": r"colou?r|hue"}, "hue", "a hue"),
    ({"bytes": "\x1b[1mOK"}, "\r\n\x1b[1mOK", "OK"),
]


def searched(check, output, chance):
    (matcher,) = STREAM_CHECK.read({"text": check} if isinstance(check, str) else check, {})
    search = AnchoredSearch(matcher, Position())
    data = output.encode()
    while data:
        size = chance.randint(1, 4)
        search.feed(data[:size])
        data = data[size:]
        found = search.result(thorough=True)
    return found, search.is_refuted


@pytest.mark.parametrize(("check", "right", "wrong"), NEXT)
def test_the_verdict_is_the_same_however_the_output_is_split(check, right, wrong):
    for seed in range(20):
        found, is_refuted = searched(check, right, random.Random(seed))
        assert found and not right.encode()[found.end.offset :].strip() and not is_refuted
        if wrong:
            assert searched(check, wrong, random.Random(seed)) == (None, True)


def test_other_output_fails_at_once_and_is_compared(play):
    program = shell("echo Job $$ done; echo Not Paid; sleep 600")
    result = play(steps(program, r'expect_next: {like: "Job * done\nPaid\n", timeout: 10m}'), "failed")
    changed = [line for line in result.failure.diff.splitlines()[3:] if line[0] in "+-"]
    assert changed == ["-Paid", "+Not Paid"]


def test_a_line_that_is_put_in_is_the_only_difference(play):
    result = play(steps(shell("echo ' One'; echo New; echo Two; echo Bye"), r'expect_next: "One\nTwo\n"'), "failed")
    assert [line for line in result.failure.diff.splitlines()[3:] if line[0] in "+-"] == ["+New"]


def test_a_text_that_comes_later_is_said_to(play):
    result = play(steps(shell("echo Warning; echo Saved"), "expect_next: Saved"), "failed")
    assert '"Warning" where "Saved"' in said(result) and "after other output" in result.failure.hint


def test_a_last_star_takes_the_rest_of_its_line(play):
    program = shell("printf 'Took 5'; sleep 0.05; echo ' ms'; echo Bye")
    play(steps(program, "expect_next: {like: Took *}", "expect_next: Bye", "expect_no_more"))


@pytest.mark.parametrize("more", ["sleep 0.05; echo late", "yes late", "printf '%20000s' late"])
def test_no_more_shows_what_came(play, more):
    result = play(steps(shell(f"echo Saved; {more}"), "expect_next: Saved", "expect_no_more"), "failed")
    assert '"late"' in result.failure.message


@pytest.mark.needs("bash")
def test_what_was_typed_is_no_output(play):
    prompt = ["expect_next: go>", "expect_no_more"]
    start = "spawn: {command: bash --norc, env: {PS1: 'go> ', BASH_SILENCE_DEPRECATION_WARNING: 1}}"
    play(steps(start, *prompt, "write_line: echo $((6 * 7))", r'expect_next: "42\n"', *prompt))


@pytest.mark.parametrize(
    ("printed", "status"),
    [
        (r"\nJob 7 done, done\n\n", "passed"),
        (r"Job  done\n", "failed"),
        (r"No Job 7 done\n", "failed"),
        (r"Job 7 done\nWarning\n", "failed"),
    ],
)
def test_whole_allows_only_blank_space_around_it(play, printed, status):
    check = {"like": "Job * done", "filled": True, "whole": True}
    play(steps(shell(f"printf '{printed}'", "run", stdout=check)), status)


@pytest.mark.parametrize(("printed", "status"), [("Job 7 done", "passed"), ("Job  done", "failed")])
def test_a_mask_can_be_a_like(play, project, printed, status):
    project.write("__snapshots__/case/job.txt", "Job <masked> done")
    play(steps(shell(f"echo '{printed}'"), "snapshot: {name: job, mask: [{like: Job * done}]}"), status)


@pytest.mark.parametrize(
    "check", [{"text": "a", "filled": True}, {"regex": "a", "whole": True}, {"snapshot": "a", "mask": [{"like": "a"}]}]
)
def test_a_field_that_would_do_nothing_is_refused(check):
    with pytest.raises(InvalidScenarios):
        parse_scenarios(steps("spawn: cat", f"expect_screen: {json.dumps(check)}"))
