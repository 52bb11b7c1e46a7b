import json

import pytest

from support import said, steps


@pytest.mark.posix
@pytest.mark.parametrize(
    ("argv", "fits", "does_not"),
    [
        (["a b"], ["a b"], [["a", "b"], ["a b "], ["a b", ""], ["xa b"], []]),
        ([], [], [[""]]),
        (["", "007"], ["", "007"], [["007"], ["", "7"]]),
        ([{"like": "v*.0"}], ["v1.0"], [["v1.0b"], ["xv1.0"]]),
        ([{"text": "A", "ignore_case": True}], ["a"], [["ab"]]),
        ([{"regex": r"(?i)v\d|w"}], ["V1"], [["v1b"], ["xw"]]),
        ([{"regex": "^--out="}], ["--out=a"], [["x--out="]]),
        ([{"json": "a", "equals": 1}], ['{"a": 1}'], [['{"a": 2}']]),
    ],
)
def test_only_exactly_these_arguments_fit(play, argv, fits, does_not):
    calls = [(fits, 0), *((words, 1) for words in does_not)]
    lines = [f"run: {json.dumps({'command': ['app', *words], 'exit': status})}" for words, status in calls]
    lines.append(f"expect_call: {json.dumps({'stub': 'app', 'argv': argv, 'count': 1})}")
    play(steps(*lines, stubs=json.dumps({"app": [{"argv": argv}, {"exit": 1}]})))


def test_an_argument_is_captured_and_a_failure_shows_the_boundaries(play):
    stubs = "{app: [{argv: [hi, {regex: '(?P<who>.+)'}], stdout: 'Hello ${who}'}]}"
    result = play(steps("run: {command: app hi Ada, stdout: Hello Ada}", "run: app 'hi Ada'", stubs=stubs), "failed")
    assert 'app "hi Ada"' in said(result)
    assert "{argv: [hi Ada]}" in said(result)
