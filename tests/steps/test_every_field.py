"""Every field of every check can fail, on every subject.

Each row has a value with which the step passes and one with which it fails. Nothing else differs, so it is that field
which decides. The last tests hold the tables to the declarations.
"""

import base64
import json

import pytest

from mockrun import InvalidScenarios, parse_scenarios
from mockrun.checks.reading import CHECK
from mockrun.language.registry import STEPS
from support import said, shell, steps

pytestmark = pytest.mark.posix

# The subject's text, the other fields, a right value, a wrong one, and words of the failure.
CHECK_FIELDS = {
    "text": ("one two", {}, "two", "three", '"three"'),
    "like": ("one two", {}, "o*wo", "t*ne", 'like "t*ne"'),
    "regex": ("one two", {}, "^one", "^two", "/^two/"),
    "bytes": ("one two", {}, "e t", "et", 'the bytes "et"'),
    "hex": ("one", {}, "6f 6e", "6e 6f", "the bytes 6e 6f"),
    "equals": ("one two", {}, "one two", "one", "expected"),
    "empty": ("one", {}, False, True, "is not empty"),
    "exactly": ("one", {}, "one", "one\n", "not exactly"),
    "same_as": ("one", {}, "one.txt", "two.txt", "differs from the file two.txt"),
    "snapshot": ("one", {}, "one", "two", "differs from __snapshots__"),
    "mask": ("took 5", {"snapshot": "masked"}, [r"\d"], [r"\d\d"], "differs from __snapshots__"),
    "in_order": ("one two", {}, ["one", "two"], ["two", "one"], 'but not after "two"'),
    "lines": ("one", {}, 1, {"at_least": 2}, "has 1 line, not at least 2"),
    "number": ("1.50", {}, 1.5, {"at_most": 1.49}, "is 1.50, not at most 1.49"),
    "count": ("a-a-a", {"text": "a"}, 3, 2, "3 times, not 2"),
    "ignore_case": ("ONE", {"text": "one"}, True, False, "Capital and small"),
    "filled": ("one two", {"like": "one*two"}, False, True, '"one*two"'),
    "whole": ("one two", {"like": "n*"}, False, True, "is not the expected text"),
    "line": ("one", {"text": "one"}, -1, 2, "no line 2"),
    "json": ('{"a": 1, "b": 2}', {"equals": 1}, "a", "b", 'is "2", but "1" was expected'),
    "yaml": ("{a: 1, b: 2}", {"equals": 1}, "a", "b", 'is "2", but "1" was expected'),
    "toml": ("t = {a = 1, b = 2}", {"equals": 1}, "t.a", "t.b", 'is "2", but "1" was expected'),
    "all": ("one two", {}, ["two", "one"], ["two", "six"], "Check 2 of 2"),
    "any": ("one two", {}, ["six", "one"], ["six", "ten"], "None of the 2 checks"),
    "not": ("one two", {}, "six", "two", '"two"'),
}
SOON = {"timeout": "100ms"}
STUBS = "{git: {}, hg: {}}"
REFUSED = {("screen", "exactly"), ("screen", "same_as")}


def printing(text, where=""):
    return f"printf %s '{text}' {where}"


def on_a_pipe(stream):
    where = ">&2" if stream == "stderr" else ""
    return lambda text: ([], lambda check: shell(printing(text, where), "run", **{stream: check}))


def after(prepare, step, **fields):
    return lambda text: (prepare(text), lambda check: f"{step}: {json.dumps(fields | check)}")


def inside(name, prepare, step, **fields):
    return lambda text: (prepare(text), lambda check: f"{step}: {json.dumps(SOON | fields | {name: check})}")


def posting(text):
    request = ["mock", "request", "${port.a}", "POST", "/a", text]
    return ["serve: {port: '${port.a}', routes: {POST /a: ok}}", f"run: {json.dumps(request)}"]


def serving(text):
    routes = {"GET /a": {"body": text}}
    return [f"serve: {json.dumps({'port': '${port.a}', 'routes': routes})}"]


# For a text: the steps that put it there, and the step for a check.
SUBJECTS = {
    "stdout": on_a_pipe("stdout"),
    "stderr": on_a_pipe("stderr"),
    "file": after(lambda text: [shell(printing(text, "> f"), "run")], "expect_file", path="f"),
    "screen": after(lambda text: [shell(printing(text))], "expect_screen"),
    "title": after(lambda text: [shell(printing(f"\x1b]2;{text}\a"))], "expect_title"),
    "clipboard": after(
        lambda text: [shell(printing(f"\x1b]52;c;{base64.b64encode(text.encode()).decode()}\a"))], "expect_clipboard"
    ),
    "arguments": inside("args", lambda text: [f"run: {json.dumps(['git', text])}"], "expect_call", stub="git"),
    "body": inside("body", posting, "expect_request", route="POST /a"),
    "answer": inside("body", serving, "request", url="http://127.0.0.1:${port.a}/a", timeout="10s"),
}


@pytest.fixture
def stored(project):
    for name, text in {"one": "one", "two": "two", "masked": "took <masked>", "tree": "a\nb/\nb/c1"}.items():
        project.write(f"__snapshots__/case/{name}.txt", text)
    project.write("__snapshots__/case/masked-tree.txt", "a\nb/\nb/c<masked>")
    return "{one.txt: one, two.txt: two}"


def fails_at_the_last(play, lines, words, **top):
    result = play(steps(*lines, stubs=STUBS, **top), "failed")
    assert [step.status for step in result.steps] == ["passed"] * (len(lines) - 1) + ["failed"], said(result)
    assert words in said(result)
    assert result.failure.hint


@pytest.mark.parametrize("subject", SUBJECTS)
@pytest.mark.parametrize("name", CHECK_FIELDS)
def test_a_field_of_a_check_decides(play, stored, subject, name):
    text, others, right, wrong, words = CHECK_FIELDS[name]
    before, step = SUBJECTS[subject](text)
    lines = [*before, step(others | {name: right}), step(others | {name: wrong})]
    if (subject, name) in REFUSED:
        with pytest.raises(InvalidScenarios, match='Use "equals" or "snapshot"'):
            parse_scenarios(steps(*lines))
    else:
        fails_at_the_last(play, lines, words, files=stored)


@pytest.mark.parametrize("subject", SUBJECTS)
def test_save_keeps_the_narrowed_value(play, subject):
    before, step = SUBJECTS[subject]('{"id": "x7"}')
    lines = [*before, step({"json": "id", "save": "id"}), "run: test ${id} = x7", "run: test ${id} = x8"]
    fails_at_the_last(play, lines, "status 1")


@pytest.mark.parametrize("subject", SUBJECTS)
@pytest.mark.parametrize("actual", ["", "on", "ne", "ones"])
def test_equals_takes_nothing_less_or_more(play, subject, actual):
    before, step = SUBJECTS[subject](actual)
    play(steps(*before, step({"equals": "one"}), stubs=STUBS), "failed")


SAYS = [shell("echo one; echo Two")]
TREE = [shell("mkdir -p d/b e/b f/b; for x in d e f; do touch $x/a $x/b/c1; done; echo x > f/a", "run")]
FILE = [shell("printf abc > f; chmod 640 f; TZ=UTC touch -t 202401310000 f; ln -s f link", "run")]
CHANGE = ["write_file: old", "write_file: kept", shell("rm old; echo x > kept; touch new", "run")]
CHANGES = {"created": "new", "modified": "kept", "deleted": "old"}
LOOKS = [shell(r"printf '\033[1;4;7;31;44mone\033[m\ntwo'")]
MORE_LOOKS = [shell(r"printf '\033[2;3;8;9m\033]8;;https://a.example\aone'")]
LONG = [shell("echo one; seq 30"), "expect_exit"]
CALLS = ["run: git push"]
SERVER = [
    "serve: {port: '${port.a}', routes: {POST /*: ok}}",
    "serve: {port: '${port.b}', routes: {POST /*: ok}}",
    "run: mock request ${port.a} POST /a?q=1 sent",
]
HOSTS = [
    "serve: {host: a.test, routes: {POST /*: ok}}",
    "serve: {host: b.test, routes: {POST /*: ok}}",
    "request: {url: 'http://a.test/a', send: x}",
]
ASKED = {"url": "http://127.0.0.1:${port.a}/a", "method": "POST"}
REQUEST = {"route": "POST /a", "timeout": "100ms"}
PAGES = [shell("printf '~~~console\\n$ echo 1\\n1\\n' > right.md; sed s/^1/2/ right.md > wrong.md", "run")]
IDLE = ["spawn: sleep 60"]

# The steps before it, its other fields, a right value, a wrong one, and words of the failure.
STEP_FIELDS = {
    "run.exit": ([], {"command": "mock exit 3"}, [2, 3], [0, 1], "status 0 or 1 was expected"),
    "run.stdout": ([], {"command": "echo a"}, "a", "b", "The output of echo"),
    "run.stderr": ([], {"shell": "echo a >&2"}, "a", "b", "The error output"),
    "run.took": ([], {"command": "sleep 0.05"}, {"at_least": "50ms"}, {"at_most": "49ms"}, "not at most 49ms"),
    "expect.text": (SAYS, {}, "one", "six", '"six"'),
    "expect.like": (SAYS, {}, "o*e", "T*e", 'like "T*e"'),
    "expect.regex": (SAYS, {}, "o.e", "o.e", "/o.e/"),
    "expect.bytes": (SAYS, {}, "e\r\n", "o\n", "the bytes"),
    "expect.hex": (SAYS, {}, "65 0d", "6f 0a", "the bytes 6f 0a"),
    "expect.any": (SAYS, {}, ["six", "one"], ["six", "one"], '"six" or "one"'),
    "expect.equals": (SAYS, {}, "one\nTwo\n", "one\nTwo\n", "before it printed"),
    "expect.ignore_case": ([shell("echo A A")], {"text": "a"}, True, False, "Capital and small"),
    "expect.filled": ([shell("echo a b; echo a b")], {"like": "a*b"}, False, True, '"a*b"'),
    "expect_next.text": (SAYS, {}, "one", "wo", 'printed "Two" where "wo" was expected next'),
    "expect_next.like": (SAYS, {}, "o*", "w*", 'printed "Two" where'),
    "expect_next.regex": (SAYS, {}, "o.e", "w.", 'printed "Two" where'),
    "expect_next.bytes": (SAYS, {}, "one\r", "wo", 'printed "Two" where'),
    "expect_next.hex": (SAYS, {}, "6f 6e", "54", 'printed "e" where'),
    "expect_next.any": (SAYS, {}, ["ne", "one"], ["six", "wo"], '"six" or "wo"'),
    "expect_next.equals": (SAYS, {}, "one\nTwo\n", "one\nTwo\n", "before it printed"),
    "expect_next.ignore_case": ([shell("echo A A")], {"text": "a"}, True, False, "Capital and small"),
    "expect_next.filled": ([shell("echo a b; echo a b")], {"like": "a*b"}, False, True, 'printed "a b" where'),
    "expect_not.filled": ([shell("echo a b")], {"like": "a*b", "for": "9s"}, True, False, "must not"),
    "expect_not.text": (SAYS, {"for": "9s"}, "six", "one", "must not"),
    "expect_not.like": (SAYS, {"for": "9s"}, "o*T", "o*e", "must not"),
    "expect_not.regex": (SAYS, {"for": "9s"}, "^ne", "^on", "must not"),
    "expect_not.bytes": (SAYS, {"for": "9s"}, "e\n", "ne", "must not"),
    "expect_not.hex": (SAYS, {"for": "9s"}, "65 0a", "65 0d", "must not"),
    "expect_not.any": (SAYS, {"for": "9s"}, ["six", "ten"], ["six", "Two"], 'printed "Two"'),
    "expect_not.ignore_case": (SAYS, {"text": "two", "for": "9s"}, False, True, "must not"),
    "expect_not.for": (
        [shell("read x; sleep 3; echo late"), "press: enter"],
        {"text": "late"},
        "0s",
        "60s",
        "must not",
    ),
    "expect_exit.code": (["spawn: mock exit 3"], {}, "nonzero", [0, 1], "status 0 or 1 was expected"),
    "expect_exit.signal": ([*IDLE, "signal: TERM"], {}, "TERM", "HUP", "SIGHUP was expected"),
    "check_pid.pid": (["spawn: mock exit", "expect_exit"], {}, 1, "${pid}", "no longer running"),
    "check_pid.is": (IDLE, {"pid": "${pid}"} | SOON, "alive", "dead", "still running"),
    "expect_screen.row": (LOOKS, {"text": "two"}, 2, 1, "in row 2, not in row 1"),
    "expect_screen.absent": (LOOKS, {"text": "two"}, False, True, "still shows"),
    "expect_screen.color": (LOOKS, {"text": "one"}, "red", "blue", "color: red, not color: blue"),
    "expect_screen.background": (LOOKS, {"text": "one"}, "blue", "red", "background: blue, not background: red"),
    "expect_screen.bold": (LOOKS, {"text": "one"}, True, False, "bold: true, not"),
    "expect_screen.underline": (LOOKS, {"text": "one"}, True, False, "underline: true, not"),
    "expect_screen.reverse": (LOOKS, {"text": "one"}, True, False, "reverse: true, not"),
    "expect_screen.cursor": (LOOKS, {}, {"row": 2, "column": 4}, {"row": 2, "column": 5}, "at row 2, column 4"),
    "expect_screen.for": ([shell("echo up; sleep 3; clear; read x")], {"text": "up"}, "1ms", "60s", "held at first"),
    "expect_screen.dim": (MORE_LOOKS, {"text": "one"}, True, False, "dim: true, not"),
    "expect_screen.italic": (MORE_LOOKS, {"text": "one"}, True, False, "italic: true, not"),
    "expect_screen.hidden": (MORE_LOOKS, {"text": "one"}, True, False, "hidden: true, not"),
    "expect_screen.strikethrough": (MORE_LOOKS, {"text": "one"}, True, False, "strikethrough: true, not"),
    "expect_screen.link": (MORE_LOOKS, {"text": "one"}, "https://a.example", "https://b.example", "b.example"),
    "expect_screen.rows": (LOOKS, {"text": "two"}, "2-3", "3-4", "in row 2"),
    "expect_screen.scrollback": (LONG, {"text": "one"}, True, False, "scrolled off"),
    "expect_screen.styles": (MORE_LOOKS, {"snapshot": "one"}, False, True, "differs from"),
    "expect_bell.times": ([shell(r"printf '\a\a\a'")], {}, 2, 2, "bell"),
    "expect_exit.restored": ([shell("stty -echo")], {}, False, True, "echo"),
    "expect_no_fault.only": ([shell("stty -echo")], {}, "exception", "terminal", "echo"),
    "expect_call.stub": (CALLS, SOON, "git", "hg", "hg was never called"),
    "expect_call.args": (CALLS, {"stub": "git"} | SOON, "push", "pull", "0 times with such arguments"),
    "expect_call.argv": (
        ["run: git commit 'a b'"],
        {"stub": "git"} | SOON,
        ["commit", "a b"],
        ["commit", "a", "b"],
        "0 times",
    ),
    "expect_call.count": (CALLS, {"stub": "git"} | SOON, 1, 0, "1 time, not 0"),
    "expect_request.route": (SERVER, SOON, "POST /a", "POST /b", "0 requests for POST /b"),
    "expect_request.body": (SERVER, REQUEST, "sent", "lost", "0 requests"),
    "expect_request.query": (SERVER, REQUEST, "q=1", "q=2", "0 requests"),
    "expect_request.headers": (SERVER, REQUEST, {"Host": "127"}, {"Host": "128"}, "0 requests"),
    "expect_request.port": (SERVER, REQUEST, "${port.a}", "${port.b}", "0 requests"),
    "expect_request.host": (HOSTS, REQUEST, "a.test", "b.test", "went to a.test"),
    "request.status": (SERVER, ASKED, 200, [201, "4xx"], "status 200, not 201 or 4xx"),
    "request.headers": (SERVER, ASKED, {"Content-Type": "text"}, {"Content-Type": "json"}, "content-type"),
    "request.body": (SERVER, ASKED, "ok", "no", "answer's body"),
    "expect_request.count": (SERVER, REQUEST, 1, 2, "1 request for POST /a, not 2"),
    "snapshot.styles": (MORE_LOOKS, {"name": "one"}, False, True, "differs from"),
    "snapshot.rows": (SAYS, {"name": "one"}, "1-1", "1-2", "differs from"),
    "snapshot.scrollback": ([shell("seq 9; echo one", size="9x2")], {"name": "one"}, False, True, "differs from"),
    "snapshot.name": (["spawn: echo one"], {}, "one", "two", "differs from"),
    "snapshot.mask": (["spawn: echo took 5"], {"name": "masked"}, r"\d", "x", "differs from"),
    "expect_file.path": (FILE, {}, "f", "f/", "is a file, not a folder"),
    "expect_file.absent": (FILE, {"path": "f"}, False, True, "was not removed"),
    "expect_file.mode": (FILE, {"path": "f"}, "0640", 600, "the mode 640, not 600"),
    "expect_file.executable": (FILE, {"path": "f"}, False, True, "is not executable"),
    "expect_file.size": (FILE, {"path": "f"}, 3, {"at_most": 2}, "3 bytes, not at most 2"),
    "expect_file.modified": (FILE, {"path": "f"}, "2024-01-31", "2024-01-31 00:01", "at 2024-01-31 00:00:00, not"),
    "expect_file.link_to": (FILE, {"path": "link"}, "${work}/f", "g", "leads to f, not to g"),
    "expect_folder.path": (TREE, {}, "d", "d/a", "is a file, not a folder"),
    "expect_folder.has": (TREE, {"path": "d"}, ["a", "b/", "**/c*"], ["a", "c*"], "nothing that matches c*"),
    "expect_folder.lacks": (TREE, {"path": "d"}, ["a/", "x"], ["**/c?"], "but it has b/c1"),
    "expect_folder.only": (TREE, {"path": "d"}, ["a", "b"], ["*"], "also holds b/c1"),
    "expect_folder.count": (TREE, {"path": "d"}, 2, 3, "holds 2 files, not 3"),
    "expect_folder.same_as": (TREE, {"path": "d"}, "e", "f", "differs from f in a"),
    "expect_folder.snapshot": (TREE, {"path": "d"}, "tree", "one", "The listing of d differs"),
    "expect_folder.mask": (TREE, {"path": "d", "snapshot": "masked-tree"}, r"\d", "x", "The listing of d differs"),
    "expect_changes.created": (CHANGE, CHANGES, "n*", ["new", "other"], "Nothing that matches other was created"),
    "expect_changes.modified": (CHANGE, CHANGES, "kept", [], "Modified, but not listed: kept"),
    "expect_changes.deleted": (CHANGE, CHANGES, "old", ["old", "new"], "new was created, not deleted"),
    "expect_changes.ignore": (CHANGE, {"created": "new"}, ["old", "kept"], ["kept"], "Deleted, but not listed: old"),
    "try_examples.file": (PAGES, {}, "right.md", "wrong.md", "does not print what the page shows"),
    "wait_for.input": (IDLE, SOON, "line", "raw", "did not ask for raw input"),
    "wait_for.foreground": (IDLE, SOON, "sleep", "vim", "did not come to the foreground"),
}
# These say what to do or where to look, and so are no checks. The tests of their steps show what they change.
NOT_CHECKS = {
    *("timeout", "terminal", "run.command", "run.shell", "run.stdin", "run.env", "run.unset", "run.cwd"),
    *("request.url", "request.method", "request.send", "request.send_file", "request.send_headers"),
    *("request.follow", "request.retry"),
    *("run.stdout_to", "run.retry", "wait_for.settled"),
}
# These need a program or a verdict of their own, and fail in the named files.
ELSEWHERE = {
    "wait_for.quiet": "steps/test_failing_steps.py",
    "wait_for.socket": "steps/test_failing_steps.py",
    "wait_for.port": "steps/test_streams.py",
    "verify_isolation.paths": "isolation/test_grants_and_checks.py",
    "verify_isolation.paths_from": "isolation/test_grants_and_checks.py",
    "verify_isolation.home": "isolation/test_grants_and_checks.py",
}


@pytest.mark.parametrize("place", STEP_FIELDS)
def test_a_field_of_a_step_decides(play, stored, place):
    step, name = place.split(".")
    before, others, right, wrong, words = STEP_FIELDS[place]
    lines = [*before, *(f"{step}: {json.dumps(others | {name: value})}" for value in (right, wrong))]
    fails_at_the_last(play, lines, words)


def test_the_table_has_every_field_of_a_check():
    assert {*CHECK_FIELDS, "save"} == set(CHECK.schema["properties"])


def test_the_tables_have_every_field_of_every_step_that_asserts():
    declared = set()
    for step, spec in STEPS.items():
        own = spec.schema["properties"].keys() - (CHECK.schema["properties"] if is_a_whole_check(spec) else ())
        declared |= {f"{step}.{name}" for name in own - NOT_CHECKS if spec.asserts}
    assert declared - NOT_CHECKS == {*STEP_FIELDS, *ELSEWHERE}


def is_a_whole_check(spec):
    return any(group.reader is CHECK for group in spec.record.groups.values())
