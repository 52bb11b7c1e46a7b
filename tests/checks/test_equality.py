"""`equals` by value in a document, and line endings in a file."""

import json

import pytest
import yaml

from mockrun.live.draft import split_steps
from support import said, shell, steps

pytestmark = pytest.mark.posix

USER = '{"age": 36, "id": "007", "ok": true, "none": null, "price": 1.50, "tags": ["a", "1"]}'
TEXTS = '{"age": "36", "below": "-5", "ok": "true", "none": "null", "list": "[\\"a\\"]", "v": "1.10"}'
ROWS = '{"rows": [{"n": 1, "t": ["a"]}, {"n": 2, "t": ["b"]}], "one": [7], "deep": [[1, 2]]}'


def printing(text, check, **top):
    command = json.dumps(["printf", "%s", text])
    return steps(f"run: {{command: {command}, stdout: {check}}}", **top)


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        ('{"a": 1, "b": 2}', "$, equals: {b: 2, a: 1}", "$, equals: {a: 1}"),
        ('{"a": 1}', "$, equals: {a: 1}", "$, equals: {a: 1, b: null}"),
        ('{"a": {}}', "a, equals: {}", "a, equals: []"),
        ('{"a": [1, 2]}', "a, equals: [1, 2]", "a, equals: [2, 1]"),
        ('{"a": [1, 2]}', "a, equals: [1, 2]", "a, equals: [1]"),
        ('{"a": true}', "$, equals: {a: True}", "$, equals: {a: 1}"),
        ('{"a": 0}', "$, equals: {a: 0}", "$, equals: {a: false}"),
        ('{"a": null}', "$, equals: {a: ~}", "$, equals: {a: ''}"),
        ('{"1": 2.0}', "$, equals: {1: 2}", "$, equals: {1: 2.5}"),
        ('{"not": 5, "text": "x"}', "$, not: {equals: {not: 6}}", "$, not: {equals: {text: x, not: 5}}"),
        ('{"a": {"b": [{"c": "1"}]}}', "a, equals: {b: [{c: '1'}]}", "a, equals: {b: [{c: 1}]}"),
        ('{"a": ["X"]}', "a, equals: [x], ignore_case: true", "a, equals: [x]"),
        ('{"a": 1, "b": "2"}', """$, equals: '{ "b": "2", "a": 1.0 }'""", """$, equals: '{"b": 2, "a": 1}'"""),
        ('{"a": 1}', """$, equals: '{"a":1}'""", """$, equals: '{"a": "1"}'"""),
        ('{"a": true}', """$, equals: '{"a": true}'""", """$, equals: '{"a": 1}'"""),
        (USER, "age, equals: 36", "age, equals: 036"),
        (USER, "age, equals: '36'", "age, equals: '37'"),
        (USER, "id, equals: 007", "id, equals: 7"),
        (USER, "ok, equals: true", "ok, equals: 1"),
        (USER, "none, equals: null", "none, equals: ''"),
        (USER, "price, equals: 1.5", "price, equals: 1"),
        (USER, "tags, equals: [a, '1']", "tags, equals: [a, 1]"),
        (TEXTS, "age, equals: '36'", "age, equals: 36"),
        (TEXTS, "below, equals: '-5'", "below, equals: -5"),
        (TEXTS, "ok, equals: 'true'", "ok, equals: true"),
        (TEXTS, "none, equals: 'null'", "none, equals: null"),
        (TEXTS, "v, equals: 1.10", "v, equals: 1.1"),
        (TEXTS, """list, equals: '["a"]'""", "list, equals: [a]"),
        (TEXTS, """list, equals: '["a"]'""", """list, equals: '[ "a" ]'"""),
        (TEXTS, "age, not: {equals: 36}", "age, not: {equals: '36'}"),
        (TEXTS, "age, any: [{equals: 1}, {equals: '36'}]", "age, any: [{equals: 1}, {equals: 36}]"),
        (TEXTS, "age, not: {equals: ['1', '2']}", "age, not: {equals: ['1', '36']}"),
        (ROWS, "'rows[*].n', equals: [1, 2]", "'rows[*].n', equals: [1]"),
        (ROWS, "'one[*]', equals: [7]", "'one[0]', equals: [7]"),
        (ROWS, "'deep[*]', equals: [[1, 2]]", "'deep[*]', equals: [1, 2]"),
        (ROWS, "'rows[?@.n == 2].t', equals: [b]", "'rows[?@.n == 2].t', equals: [a]"),
        (ROWS, "'rows[?@.n == 2]', equals: {t: [b], n: 2}", "'rows[*]', not: {equals: {t: [b], n: 2}}"),
    ],
)
def test_json_is_compared_by_value(play, text, right, wrong):
    play(printing(text, f"{{json: {right}}}"))
    play(printing(text, f"{{json: {wrong}}}"), "failed")


@pytest.mark.parametrize(
    ("text", "check", "holds"),
    [
        ('a = "36"', "{toml: a, equals: 36}", False),
        ("b = 1_000\na = 2026-01-02", "{toml: $, equals: {a: 2026-01-02, b: 1000}}", True),
        ('a: "36"', "{yaml: a, equals: 36}", True),
        ("b: [no, 007]\na:", "{yaml: $, equals: {a: null, b: [no, 007]}}", True),
        ("v: 1.10", "{yaml: $, equals: {v: 1.1}}", False),
        ("b: 2\na: 1", """{yaml: $, equals: '{"a": 1, "b": 2}'}""", True),
        ("36", "{equals: 36}", True),
        ("null", "{equals: null}", True),
        (ROWS, "{in_order: [{json: 'rows[*]', equals: {t: [a], n: 1}}, {json: 'rows[*].n', equals: 2}]}", True),
        (ROWS, "{in_order: [{json: 'rows[*].t', equals: [b]}, {json: 'rows[*].t', equals: [a]}]}", False),
    ],
)
def test_other_formats_and_places(play, text, check, holds):
    play(printing(text, check), "passed" if holds else "failed")


@pytest.mark.parametrize(
    "check",
    [
        "{json: $, equals: {name: '${name}', id: '${id}'}}",
        """{json: $, equals: '{"name": "${name}", "id": ${id}}'}""",
        """{json: "$[?@ == '${name}']", count: 1}""",
        """{json: '$[?@ == "${name}"]', count: 1}""",
    ],
)
def test_a_value_is_text_in_json_and_in_a_path(play, check):
    name = """O'Brien \\ "Bob", """
    known = json.dumps({"name": name, "id": 7})
    play(printing(json.dumps({"id": 7, "name": name}), check, vars=known))
    play(printing(json.dumps({"id": 7, "name": "O"}), check, vars=known), "failed")


def test_a_failure_names_each_place_that_differs(play):
    text = '{"user": {"age": "36", "admin": true, "a-b": [1, 5, 3]}}'
    check = "{json: user, equals: {age: 36, a-b: [1, 2], name: Ada}}"
    assert play(printing(text, check), "failed").failure.message.splitlines()[:6] == [
        "The value at user in the output of printf is not as expected.",
        'user.age is the text "36", but should be the number 36.',
        "user.admin should not be there. It is true.",
        'user["a-b"] is a list of 3 items, but should be a list of 2 items.',
        'user["a-b"][1] is the number 5, but should be the number 2.',
        'user.name is missing. It should be the text "Ada".',
    ]


def test_the_hint_for_a_number_sent_as_a_string_is_its_quotes(play):
    assert 'quotes here too:  "36"' in said(play(printing(TEXTS, "{json: age, equals: 36}"), "failed"))


def test_a_failure_shows_no_secret(play):
    top = {"vars": "{key: Hunter2Secret9}", "secrets": "[key]"}
    result = play(printing('{"${key}": "${key}"}', "{json: $, equals: {a: 'x${key}'}}", **top), "failed")
    assert "Hunter2" not in repr(result)


@pytest.mark.parametrize(("sent", "status"), [('{"b": [], "a": 1}', "passed"), ('{"b": [], "a": "1"}', "failed")])
def test_a_request_and_a_stubs_arguments_are_compared_by_value(play, sent, status):
    check = "{json: $, equals: {a: 1, b: []}}"
    serve = "serve: {port: '${port.api}', routes: {POST /u: ok}}"
    send = f"run: {json.dumps(['mock', 'request', '${port.api}', 'POST', '/u', sent])}"
    play(steps(serve, send, f"expect_request: {{route: POST /u, body: {check}}}"), status)
    play(steps(f"run: {json.dumps(['api', sent])}", stubs=f"{{api: {{args: {check}}}}}"), status)


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ("expect_file: {path: f, equals: {a: 1}}", "json: $"),
        ("expect_file: {path: f, not: {equals: [done]}}", 'equals: "[done]"'),
        ("expect_file: {path: f, json: a, all: [{line: 1, equals: [1]}]}", "without a path"),
        ("expect_file: {path: f, json: a, equals: }", "has no value"),
        ("expect_file: {path: f, json: a, equals: {b: '${nowhere}'}}", "nowhere"),
        ("expect: {equals: [done]}", "takes text"),
    ],
)
def test_what_equals_cannot_take_is_invalid(project, step, words):
    project.write("case.yaml", steps("spawn: mock echo", step))
    done = project.mockrun("case.yaml")
    assert done.returncode == 2
    assert words in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("written", "fields", "holds"),
    [
        (r"a\nb\n", r'equals: "a\nb\n"', True),
        (r"a\r\nb\r\n", r'equals: "a\nb\n"', False),
        (r"a\rb\n", r'equals: "a\nb\n"', False),
        (r"a\r\nb\r\n", r'equals: "a\r\nb\n"', False),
        (r"A\r\n", r'equals: "a\n", ignore_case: true', False),
        (r"a\r\nb\r\n", r'equals: "a\r\nb\r\n"', True),
        (r"a\r\nb\r\n", r'text: "a\nb\n"', True),
        (r"a\r\nb\r\n", "line: 2, equals: b", True),
        (r"[\r\n1]\r\n", "json: $, equals: [1]", True),
    ],
)
def test_a_files_line_endings_count(play, written, fields, holds):
    lines = [shell(f"printf '{written}' > f", "run"), f"expect_file: {{path: f, {fields}}}"]
    result = play(steps(*lines), "passed" if holds else "failed")
    assert holds or "exactly" in result.failure.hint


def test_a_live_step_that_is_given_as_json_keeps_its_types():
    value = {"a": [36, -5, True, None], "b": ["36", "-5", "true", "null"]}
    step = {"expect_file": {"path": "f", "json": "$", "equals": value}}
    for text in (json.dumps(step), json.dumps([step]), json.dumps({"steps": [step]})):
        assert yaml.safe_load("".join(split_steps(text))) == [step]
