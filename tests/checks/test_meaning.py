"""What checks mean where a tester could be surprised."""

import json
import random
import re

import pytest

from mockrun.checks import content
from mockrun.checks.content import Value
from mockrun.checks.listing import Glob, Tree
from mockrun.checks.reading import CHECK
from mockrun.language.amounts import as_number
from mockrun.text.text_view import as_text
from support import python, said, shell, steps

pytestmark = pytest.mark.posix

ORDER = '{"id": "x7", "v": 1.10, "none": null, "tags": ["é", "b"], "items": [{"n": 2}, {"n": 1}], "a-b": {"c": true}}'
WORKFLOW = "on: {push: no}\nat: 12:30\nzip: 00501\nbase: &b {x: 1}\njob: {<<: *b, y: ~}\n---\nkind: second\n"

# What was printed, the check, and whether it holds.
CASES = [
    ("Order 43 placed\n", {"like": "Order * placed"}, True),
    ("Order\nplaced\n", {"like": "Order*placed"}, False),
    ("a1b\nc2d\n", {"like": "a*b\nc*d"}, True),
    ("a (b) c", {"like": "a (*) ."}, False),
    ("ÉCOLE\n", {"equals": "école\n", "ignore_case": True}, True),
    ("PANIC", {"not": {"any": ["x", "panic"]}, "ignore_case": True}, False),
    ("Warning", {"not": ["Error", "Warning"]}, False),
    ("Warning", {"not": {"all": ["Error", "Warning"]}}, True),
    ("aaaa", {"text": "aa", "count": 2}, True),
    ("a\n\nb\n\n", {"regex": "^$", "count": 2}, True),
    ("a\x1b[0m\x1b[0m", {"bytes": "\x1b[0m", "count": 2}, True),
    ("a", {"text": "b", "count": 0}, True),
    ("a", {"text": "b", "count": {"at_most": 1}}, True),
    ("", {"lines": 0}, True),
    ("a\nb", {"lines": 2}, True),
    ("a\n\n", {"lines": 2}, True),
    ("a\r\nb\r\n", {"line": 2, "exactly": "b"}, True),
    ("a\n\x1b[1mb\n", {"line": 2, "exactly": "b"}, False),
    ("a\n\x1b[1mb\n", {"line": -1, "bytes": "\x1b[1m"}, True),
    ("a\n\nc\n", {"line": 2, "empty": True}, True),
    ("a\nb\n", {"line": -3}, False),
    ("a\nb\n", {"line": 1, "text": "b"}, False),
    ("a", {"in_order": ["a", "a"]}, False),
    ("ab a", {"in_order": ["a", {"regex": "^b"}]}, False),
    ("a b c", {"in_order": [{"any": ["c", "a"]}, "b", {"hex": "63"}]}, True),
    ("x a b", {"in_order": ["a", {"not": "x"}]}, True),
    ("a x b", {"in_order": ["a", {"not": "x"}]}, False),
    (" -3e2\n", {"number": -300}, True),
    ("9007199254740993", {"number": 9007199254740992}, False),
    ("1,5", {"not": {"number": 2}}, False),
    ("nan", {"number": {"at_least": 0}}, False),
    (ORDER, {"json": "v", "equals": "1.10"}, True),
    (ORDER, {"json": "v", "equals": "1.1"}, True),
    (ORDER, {"json": ".none", "equals": "null"}, True),
    (ORDER, {"json": "tags", "equals": '["é","b"]'}, True),
    (ORDER, {"json": "tags[*]", "equals": "é\nb\n"}, True),
    (ORDER, {"json": "$..n", "lines": 2}, True),
    (ORDER, {"json": "['a-b']", "all": [{"json": "c", "equals": True}]}, True),
    (ORDER, {"json": "items[*].n", "text": "1", "count": 1}, True),
    (ORDER, {"json": "gone"}, False),
    (ORDER, {"json": "gone", "not": "x"}, False),
    (ORDER, {"not": {"json": "gone"}}, True),
    (ORDER, {"not": {"json": "none"}}, False),
    ('"[1]"', {"json": "$", "equals": "[1]"}, True),
    ('{"a": 1}\n{"a": 2}\n', {"line": -1, "json": "a", "equals": 2}, True),
    ('{"a": NaN}', {"json": "a"}, False),
    ("{", {"json": "a", "count": 0}, False),
    ("{", {"not": {"not": {"json": "a"}}}, False),
    ("{", {"not": {"any": ["x", {"json": "a"}]}}, False),
    ("{", {"any": [{"json": "a"}, "{"]}, True),
    ("", {"not": {"yaml": "a"}}, False),
    ("[" * 100_000, {"not": {"json": "a"}}, False),
    ("- " * 50_000, {"not": {"yaml": "a"}}, False),
    (WORKFLOW, {"yaml": "on.push", "equals": "no"}, True),
    (WORKFLOW, {"yaml": "['at','zip']", "equals": "12:30\n00501"}, True),
    (WORKFLOW, {"yaml": "job", "equals": '{"x":1,"y":null}'}, True),
    (WORKFLOW, {"yaml": "kind", "equals": "second"}, True),
    ("day = 2024-01-31\n", {"toml": "day", "equals": "2024-01-31"}, True),
    ("a", {"not": {"same_as": "nowhere.txt"}}, False),
    ("{", {"not": {"all": ["zz", {"json": "a"}]}}, False),
    ("{", {"not": {"in_order": ["zz", {"line": 1, "json": "a"}]}}, False),
    ("a", {"not": {"text": "x", "same_as": "nowhere.txt"}}, False),
    ("a", {"not": {"line": 2, "same_as": "nowhere.txt"}}, False),
    ("a", {"not": {"text": "x", "number": 1}}, False),
    ("", {"not": {"line": 1, "json": "a"}}, False),
    ("", {"not": {"line": -1, "all": [{"json": "a"}]}}, False),
    ("a", {"not": {"line": 2, "text": "a"}}, True),
    (ORDER, {"not": {"all": ["zz", {"json": "id"}]}}, True),
    (ORDER, {"not": {"json": "gone", "number": 1}}, True),
    (ORDER, {"not": {"json": "id", "all": ["zz", {"json": "a"}]}}, False),
    ("n: 4", {"not": {"in_order": ["n:", {"number": 5}]}}, True),
    ("a\nb\n", {"in_order": [{"line": 2, "text": "b"}, "a"]}, False),
    ("a\nb\n", {"in_order": [{"line": 2}, {"line": 1}]}, False),
    ("a\nb\n", {"in_order": [{"any": [{"line": 2}]}, "b"]}, False),
    ("a\nb\n", {"in_order": ["b", {"line": 1, "not": "x"}]}, False),
    ("a\nb\nc\n", {"in_order": [{"line": 1, "equals": "a"}, {"line": 2, "equals": "b"}, {"line": -1}]}, True),
    ("a\r\nb\r\nc", {"in_order": ["a", "b", {"line": 3, "exactly": "c"}]}, True),
    ("x\n\x1b[1mé a b\n", {"in_order": [{"line": 2, "text": "a"}, {"line": 2, "text": "b"}]}, True),
    ("x\n\x1b[1mé a b\n", {"in_order": [{"line": 2, "text": "b"}, "a"]}, False),
    ('{"a": 1}\n{"a": 2}\n', {"in_order": [{"line": 1, "json": "a"}, {"line": 2, "json": "a"}]}, True),
    ('{"a": 1}\n{"a": 2}\n', {"in_order": [{"line": 2, "json": "a"}, "1"]}, False),
    (ORDER, {"in_order": [{"json": "id"}, {"json": "gone", "count": 0}, {"json": "tags"}]}, True),
    (ORDER, {"in_order": [{"json": "tags"}, {"json": "id"}]}, False),
    (ORDER, {"in_order": [{"json": "id"}, {"json": "id"}]}, False),
    (ORDER, {"in_order": [{"json": "items[?@.n == 1]"}, {"json": "items[?@.n == 2]"}]}, False),
    (ORDER, {"in_order": [{"json": "$..n", "equals": 2}, {"json": "$..n", "equals": 1}]}, True),
    (ORDER, {"in_order": [{"json": "$..n", "equals": 1}, {"json": "$..n", "equals": 2}]}, False),
    (ORDER, {"in_order": [{"json": "id", "text": "x"}, {"json": "id", "text": "7"}]}, True),
    (ORDER, {"in_order": [{"json": "id", "text": "7"}, {"json": "id", "text": "x"}]}, False),
    (WORKFLOW, {"in_order": [{"yaml": "kind"}, {"yaml": "job"}]}, False),
    ("a b a", {"in_order": [{"text": "a", "count": 2}, "b"]}, False),
    ("a a b a", {"in_order": [{"text": "a", "count": {"at_least": 2}}, "b"]}, True),
    ("v: 1.10", {"yaml": "v", "equals": "1.1"}, False),
    ("v: 1.10", {"yaml": "v", "equals": "1.10", "number": 1.1}, True),
    ("[9007199254740993.0]", {"json": "[0]", "equals": "9007199254740992"}, False),
    ('{"a": [1.10, {"b": 1e999}]}', {"json": "a", "exactly": '[1.10,{"b":1e999}]'}, True),
    ('{"a": [1.50]}', {"json": "a", "equals": "[1.5]"}, True),
    ("[1e999]", {"json": "[0]", "equals": "inf"}, False),
    ("a = +1_000.5", {"toml": "a", "number": 1000.5, "exactly": "1000.5"}, True),
    ("a = [07:32:00.50]", {"toml": "a", "exactly": '["07:32:00.50"]'}, True),
    ("a = 1979-05-27T07:32:00.123456789Z", {"toml": "a", "equals": "1979-05-27T07:32:00.123456789Z"}, True),
    ("a = [{d = 2024-01-31}]", {"toml": "a[?@.d == '2024-01-31']"}, True),
    ('["a", ""]', {"json": "[*]", "lines": 2, "equals": "a\n\n"}, True),
    ('["a", ""]', {"json": "[*]", "all": [{"line": -1, "empty": True}]}, True),
    ('["ab"]', {"json": "[?match(@, 'a[a-c]')]", "count": 1}, True),
    ("a\nb\n", {"regex": "^.*$", "count": 2}, True),
    ("a\nb\nc", {"regex": "^.*$", "count": 2}, False),
    ("N\bNA\bA _\bM_\bE", {"equals": "NA ME"}, True),
    ("a\r\n\rb\r\n", {"equals": "a\nb\n"}, True),
    ("\r10%\r20%", {"in_order": ["\r10%", "\r20%"]}, True),
    ("ok\n\x1b]0;title\nError\n", {"not": "Error"}, False),
    ("\x1bPq\nA\nB\n\x1b[m", {"in_order": ["A", "B"]}, True),
    ("\x1b]0;two\nlines\aok", {"equals": "ok"}, True),
]


@pytest.mark.parametrize(("printed", "check", "holds"), CASES, ids=lambda value: repr(value)[:40])
def test_a_check_on_a_pipe(play, project, printed, check, holds):
    project.write("printed", printed.encode())
    step = json.dumps({"command": "cat ${here}/printed", "stdout": check}, ensure_ascii=False)
    play(steps(f"run: {step}", strict="false"), "passed" if holds else "failed")


@pytest.mark.parametrize(
    ("printed", "order", "holds"),
    [
        ("aaa", ["a", "aa"], True),
        ("aaa", ["aa", "aa"], False),
        ("id 12 34", ["12", {"regex": r"[\d ]+"}], True),
        ("界a b", ["a", {"equals": " b"}], True),
        (r"12345678abcd\nx\nabcd", ["abcd", "x"], True),
        (r"a\n\nb", [{"regex": "^$"}, "a"], False),
        (r"a\nb", [{"line": 2, "text": "b"}, "a"], False),
        (r"a\nb", ["b", {"line": 1}], False),
        (r"a\nb\nc d", ["b", {"line": 3, "text": "c"}, "d"], True),
    ],
)
def test_order_on_a_screen(play, printed, order, holds):
    check = f"expect_screen: {json.dumps({'in_order': order})}"
    play(steps(shell(f"printf '{printed}'"), "expect_exit", check, size="10x5"), "passed" if holds else "failed")


@pytest.mark.parametrize(
    ("call", "check", "count", "holds"),
    [
        ("{", {"json": "a"}, 0, False),
        ("{", ["zz", {"json": "a"}], {"at_most": 1}, False),
        ("{}", {"json": "a"}, 0, True),
        ("{", {"json": "b"}, 1, True),
    ],
)
def test_what_cannot_be_parsed_does_not_count_as_none(play, call, check, count, holds):
    bodies = ['{"b": 1}', call]
    calls = [f"run: [api, '{body}']" for body in bodies]
    calls.append(f"expect_call: {json.dumps({'stub': 'api', 'args': check, 'count': count})}")
    send = f"""
        from urllib.request import urlopen
        for body in {bodies}: urlopen("http://127.0.0.1:${{port.a}}/", body.encode())"""
    requests = ["serve: {port: '${port.a}', routes: {POST /: ok}}", python(send, "run")]
    requests.append("expect_request: {route: POST /other, body: {json: a}, count: 0}")
    requests.append(f"expect_request: {json.dumps({'route': 'POST /', 'body': check, 'count': count})}")
    for lines in (calls, requests):
        result = play(steps(*lines, stubs="{api: {stdout: ok}}"), "passed" if holds else "failed")
        assert holds or ("not valid JSON" in said(result) and result.failure.line == len(lines) + 2)


def test_a_long_run_of_digits_is_no_number():
    assert as_number("1" * 1_000_000 + "x") is None


def test_a_star_in_a_variable_is_no_wildcard(play):
    play(steps("run: {command: echo axb, stdout: {like: '${v}'}}", vars="{v: a*b}"), "failed")


def test_a_saved_string_is_itself_and_a_saved_output_loses_one_newline(play):
    play(
        steps(
            shell(r"""printf %s '{"s": "a\r\u001bb"}'""", "run", stdout={"json": "s", "save": "s"}),
            shell(r"printf '\033[1mx\n\n'", "run", stdout={"save": "out"}),
            r"""run: {command: [printf, "%s", "${s}|${out}"], stdout: {exactly: "a\r\eb|x\n"}}""",
        )
    )


def test_the_first_to_come_is_the_one_consumed(play):
    play(steps("spawn: echo a b c", "expect: {any: [c, {regex: '(?P<x>a)'}]}", "expect: b", "run: test ${x} = a"))


def test_what_follows_an_open_escape_string_is_seen_while_the_program_runs(play):
    program = shell(r"printf '\033]0;t\nA\nB\n'; read x")
    result = play(steps(program, "expect: A", "expect: B", "expect: {text: A, timeout: 100ms}"), "failed")
    assert result.failure.line == 5


def test_a_capture_outlives_the_include_whose_variable_it_replaced(play, project):
    capture = "run: {command: echo 42, stdout: {save: id}}"
    project.write("_a.yaml", steps(capture, "run: test ${id} = 42", vars="{id: none}"))
    play(steps("include: _a.yaml", "run: test ${id} = 42"))


def test_a_captured_pid_stays_when_another_program_starts(play):
    play(steps("run: {command: echo 77, stdout: {save: pid}}", "spawn: mock echo", "run: test ${pid} = 77"))


@pytest.mark.parametrize("exit_", ["nonzero", "any"])
def test_a_crash_is_no_exit_even_behind_a_shell(play, exit_):
    assert "SIGSEGV" in said(play(steps(shell("sh -c 'kill -SEGV $$'; exit $?", "run", exit=exit_)), "failed"))
    play(steps(shell("kill -TERM $$", "run", exit=exit_)), "failed")
    play(steps(shell("kill -TERM $$"), f"expect_exit: {exit_}"), "failed")


def test_a_misspelt_program_behind_a_shell_is_a_doubtful_nonzero(play):
    result = play(steps(shell("no-such-app x", "run", exit="nonzero"), strict="false"))
    assert [doubt.kind for doubt in result.doubts] == ["exit"]
    assert play(steps(shell("no-such-app x", "run", exit=127))).doubts == ()


@pytest.mark.parametrize(
    ("stdin", "test"),
    [("{file: f}", "-f"), ("{none: true}", "-c"), ("{hex: 00}", "-p"), ("text", "-p")],
)
def test_standard_input_is_what_it_says(play, stdin, test):
    play(steps("write_file: f", f"run: {{command: test {test} /dev/stdin, stdin: {stdin}}}"))


def test_unset_leaves_out_what_the_project_the_scenario_or_mockrun_sets(play, project):
    project.write("mockrun.yaml", "env: {A: 1}\nunset: [B, TZ]")
    shows = "echo $${A-none} $${B-none} $${TZ-none} $${LANG-none}"
    play(
        steps(
            shell(shows, "run", stdout={"equals": "none 2 none none\n"}, unset="LANG"),
            shell(shows, env={"A": 3, "LANG": "C"}),
            "expect: 3 2 none C",
            "run: {command: env, unset: PATH, stdout: {not: {regex: ^PATH=}}}",
            env="{B: 2}",
            unset="A",
        )
    )
    play(steps("run: env", unset="[TMPDIR]"), "unsafe")


@pytest.mark.parametrize("seed", range(4))
def test_lines_and_counts_do_not_depend_on_the_blocks(monkeypatch, seed):
    chance = random.Random(seed)
    monkeypatch.setattr(content, "REGEX_REACH", 8)
    pieces = [b"ab", b"a", b"\n", b"\r\n", b"\r", b"\x1b[1m", "é".encode(), b"_\ba", b"a\ba"]
    for _ in range(150):
        monkeypatch.setattr("mockrun.checks.subject.BLOCK", chance.choice([1, 3, 7, 1000]))
        data = b"".join(chance.choices(pieces, k=chance.randrange(60)))
        subject, text = Value("it", data), as_text(data)
        lines = text.removesuffix("\n").split("\n") if text else []
        assert subject.line_count() == len(lines), data
        assert ["".join(subject.line(number + 1).texts()) for number in range(len(lines))] == lines, data
        for pattern in ("aa", "^a", "b$", "b\na"):
            matcher = CHECK.read({"regex": pattern}, {}).matcher
            assert subject.count(matcher) == len(re.findall(pattern, text, re.MULTILINE)), (data, pattern)


@pytest.mark.parametrize(
    ("glob", "path", "matches", "covers"),
    [
        ("*.py", ".hidden.py", True, True),
        ("*.py", "src/a.py", False, False),
        ("**/*.py", "a.py", True, True),
        ("src/**", "src/a/b", True, True),
        ("src/**", "src", False, False),
        ("src", "src/a/b", False, True),
        ("s*", "src/a", False, False),
        ("s*/", "src/a", False, True),
        ("src/", "src", False, False),
        ("./[id].tsx", "[id].tsx", True, True),
    ],
)
def test_a_glob_and_a_file(glob, path, matches, covers):
    assert Tree([path]).matching(Glob.of(glob)) == [path] * matches
    assert Tree([path]).covered(Glob.of(glob)) == [path] * covers
