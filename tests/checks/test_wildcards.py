"""In globs and routes, the value of a variable matches only itself."""

import json
import random
import re
from fnmatch import fnmatchcase

import pytest

from mockrun.checks.listing import Glob, Tree
from mockrun.language import wildcards
from support import said, shell, steps

pytestmark = pytest.mark.posix

# A value, and a name that it would match as a pattern.
VALUES = [("*", "a"), ("?", "a"), ("[a-c]", "b"), ("{a,b}", "a"), ("**", "a"), ("*", "[*]"), ("[!x]", "a")]


def touch(*names):
    return f"run: {json.dumps(['touch', *names])}"


@pytest.mark.parametrize(("value", "other"), VALUES)
@pytest.mark.parametrize(
    "step",
    [
        "expect_folder: {path: ., has: 'f${v}'}",
        "expect_folder: {path: ., only: '${work}/f${v}'}",
        "expect_changes: {created: 'f${v}'}",
        "expect_changes: {ignore: '*{${v},none}'}",
    ],
)
def test_a_value_in_a_glob(play, step, value, other):
    known = json.dumps({"v": value})
    play(steps(touch(f"f{value}"), step, vars=known))
    assert "matches only itself" in said(play(steps(touch(f"f{other}"), step, vars=known), "failed"))


@pytest.mark.parametrize(("value", "other"), VALUES)
def test_a_value_in_lacks(play, value, other):
    step = "expect_folder: {path: ., lacks: 'f${v}'}"
    known = json.dumps({"v": value})
    play(steps(touch(f"f{other}"), step, vars=known))
    assert f"must lack f{value}," in said(play(steps(touch(f"f{value}"), step, vars=known), "failed"))


@pytest.mark.parametrize(("glob", "value", "other"), [("f[${v}]", "12", "f1"), ("f{${v},c}", "a,b", "fa")])
def test_a_value_is_no_choice_inside_brackets_or_braces(play, glob, value, other):
    step = f"expect_folder: {{path: ., has: '{glob}'}}"
    known = json.dumps({"v": value})
    play(steps(touch("fc", "fa,b", "f[12]"), step, vars=known))
    play(steps(touch("fc", "fb", other), step, vars=known), "failed")


def test_the_root_may_have_wildcards_in_its_path(play, tmp_path):
    lines = [
        "run: [touch, a, '${home}/b', '${root}/c']",
        "expect_changes: {created: ['${work}/a', '${home}/b', '${root}/c']}",
        "expect_folder: {path: '~', has: [~/b, '${home}/b']}",
    ]
    play(steps(*lines), root=str(tmp_path / "[a-c]{d,e}*"))


def requesting(routes, target, *more, **known):
    serve = f"serve: {{port: '${{port.api}}', routes: {routes}}}"
    send = f"run: {json.dumps(['mock', 'request', '${port.api}', 'GET', target])}"
    return steps(serve, send, *more, vars=json.dumps(known))


@pytest.mark.parametrize(
    ("value", "own", "other"),
    [
        ("*", "*", "bob"),
        ("*", "%2A", "[*]"),
        ("why?", "why%3F", "whys"),
        ("s?q=1", "s?q=1", "s?q=2"),
        ("[a]", "[a]", "a"),
    ],
)
def test_a_value_in_a_route(play, value, own, other):
    expected = "expect_request: GET /u/${v}"
    play(requesting("{'GET /u/${v}': ok}", f"/u/{own}", expected, v=value))
    assert "only itself" in said(play(requesting("{'GET /u/${v}': ok}", f"/u/{other}", v=value), "failed"))
    assert f"GET /u/{value}," in said(play(requesting("{GET /u/*: ok}", f"/u/{other}", expected, v=value), "failed"))


def test_a_route_with_a_star_from_a_value_wins_over_a_wildcard(play):
    routes = "{GET /u/*: {status: 500}, 'GET /u/${v}': own}"
    check = "run: {command: [mock, request, '${port.api}', GET, '/u/*'], stdout: own}"
    play(requesting(routes, "/u/*", check, v="*"))


@pytest.mark.parametrize("rule", ["like: 'get ${v}'", "regex: 'get ${v}'"])
def test_a_value_in_a_stubs_rule(play, rule):
    top = {"vars": "{v: '.*'}", "stubs": f"{{api: {{args: {{{rule}}}}}}}"}
    play(steps("run: [api, get, '.*']", **top))
    play(steps("run: [api, get, '.x']", **top), "failed")


def test_an_escaped_value_matches_only_itself():
    chance = random.Random(1)
    texts = {"".join(chance.choices("*?[]!-a{},", k=3)) for _ in range(150)}
    for value in texts:
        pattern = wildcards.for_fnmatch(wildcards.expand("${v}", {"v": value}))
        assert [text for text in texts if fnmatchcase(text, pattern)] == [value]


def test_a_tree_finds_what_a_plain_search_finds():
    chance = random.Random(2)
    regexes = {"a": "a/", "ab": "ab/", "a*": "a[^/]*/", "?b": "[^/]b/", "*": "[^/]+/", "**": "([^/]+/)*"}
    regexes |= {"*ab": "[^/]*ab/", "[a-c]": "[a-c]/"}
    paths = {"/".join([*chance.choices(["a", "ab", "b"], k=chance.randrange(3)), "ab"]) for _ in range(40)}
    tree = Tree(paths)
    for _ in range(300):
        parts = chance.choices(list(regexes), k=chance.randint(1, 4))
        regex = "".join(regexes[part] for part in parts) + "[^/]+/" * (parts[-1] == "**")
        assert tree.matching(Glob.of("/".join(parts))) == sorted(p for p in paths if re.fullmatch(regex, f"{p}/"))


def test_ten_thousand_names(play):
    names = [f"d{number % 100}/f{number}" for number in range(10_000)]
    make = "for d in $(seq 0 99); do mkdir d$d; touch $(seq -f d$d/f%g $d 100 9999); done"
    lines = [
        shell(make, "run", timeout="60s"),
        f"expect_changes: {json.dumps({'created': names})}",
        f"expect_folder: {json.dumps({'path': '.', 'has': names, 'only': names, 'lacks': [f'{n}x' for n in names]})}",
    ]
    play(steps(*lines))


@pytest.mark.parametrize(("glob", "kept"), [("f${v}", ["f*"]), ("${work}/f*", ["f*", "fa"])])
def test_a_value_in_collect(play, tmp_path, glob, kept):
    scenario = steps(touch("f*", "fa"), vars="{v: '*'}", collect=json.dumps([glob]))
    play(scenario, artifacts=str(tmp_path / "out"), root=str(tmp_path / "[a-c]"))
    assert sorted(path.name for path in tmp_path.glob("out/**/files/*")) == kept


@pytest.mark.linux
@pytest.mark.parametrize(("name", "status"), [("f*", "passed"), ("fa", "unsafe")])
def test_a_value_in_tolerate(play, name, status):
    write = shell(f'touch "${{env.DECOY}}/{name}" || true', "run")
    play(steps(write, vars="{v: '*'}", isolation="{tolerate: ['f${v}']}"), status)
