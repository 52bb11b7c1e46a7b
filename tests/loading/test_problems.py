"""Every slip is found before anything runs, with its line, its cause and a fix."""

import random
import re
import sys

import pytest

from fuzzing import mangled
from mockrun import InvalidScenarios, load_scenarios, parse_scenarios
from support import REPOSITORY, steps

# A step for line 3, and words of the one problem that it must give.
BAD_STEPS = {
    "expcet: hello": 'Did you mean "expect"?',
    "send: hello": 'Did you mean "write"?',
    "expect hello": '- expect: "hello"',
    "expect:hello": '- expect: "hello"',
    "expect": "has no value",
    "spawn": "has no value",
    "expect: Password:": '- expect: "Password:"',
    "expect: Name: Bob": '- expect: "Name: Bob"',
    "expect: [y/n]": '- expect: "[y/n]"',
    "expect: [y/n] ok": '- expect: "[y/n] ok"',
    "expect: {name}": '- expect: "{name}"',
    "expect: {{name}}": '- expect: "{{name}}"',
    "expect: # x": '- expect: "# x"',
    "write_line: # x": '- write_line: "# x"',
    "expect: >>> ": '- expect: ">>>"',
    "expect: >": '- expect: ">"',
    "expect: *star": '- expect: "*star"',
    "expect: &amp text": '- expect: "&amp text"',
    "write: !ls": '- write: "!ls"',
    "expect: @user": '- expect: "@user"',
    'expect: "a" b': """- expect: '"a" b'""",
    'expect: "open': '- expect: "open"',
    r'expect: "C:\dir"': r"- expect: 'C:\dir'",
    r'expect: {regex: "\d+"}': r"{regex: '\d+'}",
    "expect: “Name: Bob”": '- expect: "Name: Bob"',
    "check_pid: {pid: ${pid}, is: dead}": '{pid: "${pid}", is: dead}',
    "expect: {text: Hello, world}": "a text with a comma needs quotes",
    "expect: {txet: a}": 'Did you mean "text"?',
    "expect: {text: a, timeot: 1s}": 'Did you mean "timeout"?',
    "expect: {text: a, text: b}": "given twice",
    "expect: {text: a, TEXT: b}": "given twice",
    "expect: {text: a, regex: b}": "only one of",
    "expect: {}": "needs one of",
    'expect: ""': "is empty",
    "expect: {regex: 'a*'}": "could never fail",
    "expect: {regex: '(a'}": "not valid",
    "expect: {regex: '(?P<home>a)'}": "own variables",
    "expect: {hex: f}": "two digits",
    "expect: {bytes: é}": "only ASCII",
    r'expect_not: "\e[31m"': 'Use "bytes"',
    "expect: {text: a, timeout: 5}": "5s",
    "expect: {text: a, timeout: soon}": "not a duration",
    "expect: {text: a, terminal: other}": 'No terminal is named "other"',
    "expect: ${empty}": "nothing to look for",
    "write: ${nobody}": "${nobody} has no value",
    "write: ${env.NOT_SET_ANYWHERE}": "is not set",
    "write: ${open": 'no "}"',
    "spawn: echo a | cat": "{shell: 'echo a | cat'}",
    "run: echo a>b": "only works in a shell",
    "run: true && false": "only works in a shell",
    "run: echo 'open": "never closes",
    r'run: "echo a\ntest -f b"': "each line is a command",
    "expect: 'it's'": """- expect: "it's\"""",
    "run: []": "is empty",
    "run: {command: a, shell: b}": "only one of",
    "run: {command: a, exit: one}": "not an exit status",
    "run: {command: a, retry: maybe}": "true or false",
    "run: {command: a, stdout: {regx: b}}": 'Did you mean "regex"?',
    r'run: "a\0b"': "NUL",
    "press: entr": "enter",
    "signal: TREM": 'Did you mean "TERM"?',
    "expect_exit: {code: 1, signal: KILL}": "never both",
    "check_pid: {pid: 5, is: ded}": 'Did you mean "dead"?',
    "check_pid: 0": "not a process ID",
    "resize: 80": "not a size",
    "resize: 5000x5000": "limit of 1000x1000",
    "click: {row: 1}": "not clear",
    "expect_screen: {color: red, cursor: {row: 1}}": 'Add "text"',
    "expect_screen: {text: a, color: rde}": "red",
    "expect_screen: {text: a, regex: b}": "only one of",
    "snapshot: ../outside": "cannot be the name",
    "wait: 9999 hours": "limit of 7 days",
    "wait_for: {}": "needs one of",
    "include: absent.yaml": "does not exist",
    "include: case.yaml": "includes itself",
    "include: ${env.DECOY}/diary.txt": "in your real home",
    "[a, b]": "not a step",
    'expect: {"ok": true}': """- expect: '{"ok": true}'""",
    "see: Welcome": 'Did you mean "expect"?',
    "verify: Welcome": 'Did you mean "expect"?',
    "wait_until: Done": '"expect" (for a text)',
    "wait_for: Done": 'use "expect"',
    "wait_for: settled": "- wait_for: {settled: true}",
    "never: Error": 'above "steps"',
    "press: Alice": 'To type text, use "write"',
    "check: Welcome": 'Did you mean "expect"?',
    "enter: Alice": '"write_line"',
    "name: Log in": "label with no step",
    "expect: {line: -1, text: a}": "no whole to check",
    "expect: {in_order: [a, b]}": "one step for each",
    "expect: {not: a}": '"expect_not"',
    "expect_not: {any: [a, {json: b}]}": "no whole to check",
    "expect: {hex: 61, ignore_case: true}": "no text to work on",
    "expect: {like: '**'}": "could never fail",
    "expect_screen: [x]": '- expect_screen: "[x]"',
    "expect_screen: {lines: 2, color: red}": "none is given",
    "expect_screen: {save: a, absent: true}": "nothing to save",
    "run: {command: a, stdout: []}": "is empty",
    "run: {command: a, stdout: {contains: b}}": 'Write "text"',
    "run: {command: a, stdout: {json: 'a['}}": "not a JSONPath",
    "run: {command: a, stdout: {json: a.dev-tools}}": """json: 'a["dev-tools"]'""",
    "run: {command: a, stdout: {json: a.0.b}}": 'json: "a[0].b"',
    "run: {command: a, stdout: {json: a, yaml: b}}": "only one of",
    "run: {command: a, stdout: [a, {not: {regex: '('}}]}": "not valid",
    "run: {command: a, stdout: {lines: many}}": "not a count",
    "run: {command: a, stdout: {lines: 1-3}}": "at_least",
    "run: {command: a, stdout: {lines: {at_least: 0}}}": "could never fail",
    "run: {command: a, stdout: {number: {at_least: 2, at_most: 1}}}": "nothing fits",
    "run: {command: a, stdout: {number: '1,5'}}": "not a number",
    "run: {command: a, stdout: {line: 0}}": "first line is 1",
    "run: {command: a, stdout: {equals: a, count: 2}}": "nothing to count",
    "run: {command: a, stdout: {count: 2}}": "needs one of",
    "run: {command: a, stdout: {text: a, mask: b}}": 'only beside "snapshot"',
    "run: {command: a, stdout: {not: {snapshot: a}}}": "nothing to save or store",
    "run: {command: a, stdout: {any: [{snapshot: a}]}}": "which snapshot",
    "run: {command: a, stdout: {save: home}}": "own variables",
    "run: {command: a, took: 2s}": "{at_most: 2s}",
    "run: {command: a, took: {at_most: 2}}": "no unit",
    "run: {command: a, stdin: {file: a, hex: 00}}": "only one of",
    "run: {command: a, unset: $HOME}": "without $",
    "run: {command: a, exit: [1, lots]}": "not an exit status",
    "write_file: {path: a, mode: rw}": "not a mode",
    "write_file: {path: a, mode: 644, executable: true}": "not executable",
    "write_file: {path: a, modified: 01/02/2024}": "year first",
    "write_file: {path: a, text: b, link_to: c}": "only one of",
    "expect_file: {path: a, absent: true, size: 0}": "two steps",
    "expect_file: {path: a/, text: b}": '"expect_folder"',
    "expect_folder: {path: a, lacks: []}": "is empty",
    "run: {command: a, stdout: {lines: [1]}}": "For example",
    "expect_folder: {path: a, has: ../b}": "leads out",
}
# A whole file, the line of its problem, and words of it.
BAD_FILES = [
    ("", 1, "holds no scenario"),
    ("just words", 1, "not a scenario"),
    ("- spawn: mock echo", 1, '"steps:" above the list'),
    ("name: x", 1, 'needs "steps"'),
    ("```yaml\nsteps:\n  - run: a", 1, "Markdown fence"),
    ("steps: []", 1, "is empty"),
    ("stpes:\n  - kill", 1, 'Did you mean "steps"?'),
    ("steps:\n  - run: a\nsteps:\n  - run: b", 3, "given twice"),
    ("steps:\n\t- run: a", 2, "tab"),
    ("steps:\n\xa0\xa0- run: a", 2, "no-break"),
    ("steps:\n  - run:\xa0a", 2, "no-break"),
    ("steps:\n  - run: a\x1a", 2, "control character"),
    ("steps:\n  - run: café".encode("cp1252"), 2, "legacy encoding"),
    ("steps:\n  - run: a\n    timeout: 5s", 3, "- run: {command: a, timeout: 5s}"),
    ("steps:\n  - spawn: a\n    expect: b", 3, "a step of its own"),
    ("steps:\n  - spawn: a\n  - write_line: quit\n      - expect_exit", 4, '"expect_exit" would never run'),
    ("steps:\n  - spawn:\n      command: a\n        - kill", 4, '"kill" would never run'),
    ("steps:\n  - spawn: a\n      kill", 3, '"kill" would never run'),
    (steps("run: a", skip="${nobody}"), 1, "no value"),
    ('name: é\nsteps:\n  - run: "\\U99999999"', 3, "backslash"),
    ("steps:\n  – run: a", 2, "en dash"),
    ("steps:\n  - run: a\n  • run: b", 3, "bullet"),
    ("files:\n  a: |\n    \u3000text\nsteps: [expcet_file: a]", 4, '"expect_file"'),
    ("steps:\n  - run:\n      command: a\n      stdout:\n        - b\n        - {regex: (}", 6, "not valid"),
    (steps("expect_changes"), 2, '"run"'),
    (steps("write: hello"), 2, '"spawn"'),
    (steps("run: echo ${pid}"), 2, '"spawn"'),
    (steps("run: echo ${n}", "run: {command: a, stdout: {regex: (?P<n>a)}}"), 2, "no value here"),
    (steps("run: a", timeout=5), 1, "5s"),
    (steps("run: a", size="big"), 1, "80x24"),
    (steps("run: a", version=2), 1, "one of: 1"),
    (steps("run: a", vars="{root: x}"), 1, "own variables"),
    (steps("run: a", vars="{a: '${a}'}"), 1, "no value"),
    (steps("run: a", vars="{a b: x}"), 1, "cannot be a name"),
    (steps("run: a", env="{A: [1]}"), 1, "takes text"),
    (steps("run: a", isolation="{raed: [x]}"), 1, 'Did you mean "read"?'),
    (steps("run: a", files="{a: {from: absent}}"), 1, "does not exist"),
    (steps("run: a", secrets="[tokn]", vars="{token: x}"), 1, 'Did you mean "token"?'),
    (steps("run: a", platforms="[linx]"), 1, 'Did you mean "linux"?'),
    (steps("run: a", platforms="linx"), 1, 'Did you mean "linux"?'),
    (steps("run: a", matrix="{a: []}"), 1, "is empty"),
]


def problems_of(project, text):
    project.write("case.yaml", text if isinstance(text, bytes) else text.encode())
    with pytest.raises(InvalidScenarios) as raised:
        load_scenarios("case.yaml")
    return raised.value.problems


def assert_explained(problem, line, words):
    assert (problem.location.file, problem.location.line) == ("case.yaml", line)
    assert words in f"{problem.message} {problem.hint}"
    assert problem.hint


@pytest.mark.parametrize("step", BAD_STEPS)
def test_a_bad_step(inside, step):
    (problem,) = problems_of(inside, steps("spawn: mock echo", step) + "vars: {empty: }\n")
    assert_explained(problem, 3, BAD_STEPS[step])
    assert problem.location.column
    assert (3, f"  - {step}") in problem.location.excerpt


@pytest.mark.parametrize(("text", "line", "words"), BAD_FILES)
def test_a_bad_file(inside, text, line, words):
    (problem,) = problems_of(inside, text)
    assert_explained(problem, line, words)


@pytest.mark.parametrize("step", BAD_STEPS)
def test_a_suggested_line_is_valid(inside, step):
    if sys.platform == "win32" and step.startswith(r'expect_not: "\e['):
        pytest.skip("Windows refuses to look for a control sequence, however it is written")
    (problem,) = problems_of(inside, steps("spawn: mock echo", step) + "vars: {empty: }\n")
    for suggested in re.findall(r":  (\S.*)", problem.hint):
        assert any(map(loads, placings(suggested, step))), suggested


def placings(suggested, step):
    """A hint gives a whole step, a step's value, or one of its fields."""
    if suggested.startswith("- "):
        return [suggested[2:]]
    own = f"{step.partition(':')[0]}: {suggested}"
    fields = ["run: {command: a, X}", "run: {command: a, stdout: {X}}", "expect_folder: {path: a, X}"]
    return [own, *(each.replace("X", suggested) for each in fields)]


def loads(step):
    try:
        return parse_scenarios(steps("spawn: mock echo", step))
    except InvalidScenarios:
        return None


def test_a_value_that_is_captured_later_hides_no_other_problem(inside):
    lines = ["run: {command: a, stdout: {save: n}}", "run: {command: a, stdout: [{hex: '${n}'}, {json: '${n}'}]}"]
    assert parse_scenarios(steps(*lines))
    (problem,) = problems_of(inside, steps(lines[0], lines[1].replace("json: '${n}'", "text: '${m}'")))
    assert_explained(problem, 3, "${m} has no value")


def test_only_the_first_few_unknown_variables_get_a_suggestion(inside):
    text = steps(*(f"run: echo ${{nmae{n}}}" for n in range(50)), vars={f"name{n}": n for n in range(50)})
    assert sum("Did you mean" in problem.hint for problem in problems_of(inside, text)) == 5


def test_all_problems_are_shown_at_once_even_after_a_syntax_error(inside):
    text = steps("spawn: a | b", "expect: Password:", "expcet: x", "expect: [y/n] ok", "write: ${no}", timeout=5)
    assert [problem.location.line for problem in problems_of(inside, text)] == [1, 3, 4, 5, 6, 7]


def test_a_problem_in_an_included_file_or_the_defaults_names_that_file(inside):
    inside.write("_part.yaml", steps("write: ${nobody}"))
    inside.write("mockrun.yaml", "timeout: 5s\nsteps: []\n")
    places = {str(each.location) for each in problems_of(inside, steps("spawn: a", "include: _part.yaml"))}
    assert places == {"mockrun.yaml:2", "_part.yaml:2"}


def doubling_includes(project):
    for level in range(12):
        project.write(f"_{level}.yaml", steps(*[f"include: _{level + 1}.yaml"] * 9))
    project.write("_12.yaml", steps("wait: 1ms"))
    return steps("include: _0.yaml")


def deep_includes(project):
    for level in range(30):
        project.write(f"_{level}.yaml", steps(f"include: _{level + 1}.yaml"))
    return steps("include: _0.yaml")


OVER_A_LIMIT = {
    "size": lambda _: "#" * (11 << 20),
    "nesting": lambda _: "steps: " + "[" * 200_000,
    "block nesting": lambda _: "steps:\n" + "- " * 200_000 + "x",
    "values": lambda _: "tags: [" + "a, " * 400_000 + "]",
    "aliases": lambda _: (
        "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(25))
    ),
    "matrix": lambda _: steps("run: a", matrix={name: list(range(100)) for name in "abcdef"}),
    "variables": lambda _: steps("run: a", vars={"v0": "x" * 99, **{f"v{n + 1}": f"${{v{n}}}" * 9 for n in range(20)}}),
    "all variables": lambda _: steps(
        "run: a", vars={"a": "x" * 1000, "b": "${a}" * 100, "c": "${b}" * 100, **{f"v{n}": "${c}x" for n in range(300)}}
    ),
    "includes": doubling_includes,
    "include depth": deep_includes,
}


@pytest.mark.linux
@pytest.mark.parametrize("what", OVER_A_LIMIT)
def test_beyond_a_limit_the_refusal_is_clear_under_a_cap_on_memory_and_time(project, what):
    project.write("case.yaml", OVER_A_LIMIT[what](project).encode())
    done = project.mockrun("check", "case.yaml", prefix=["sh", "-c", 'ulimit -v 400000; ulimit -t 20; exec "$@"', "-"])
    assert done.returncode == 2
    assert "the limit of" in done.stdout


@pytest.mark.parametrize("seed", range(4))
def test_mangled_scenarios_never_crash_the_loader(inside, seed):
    chance, outcomes = random.Random(seed), set()
    for _ in range(250):
        try:
            outcomes.add(bool(parse_scenarios(mangled(chance), folder=REPOSITORY / "scenarios")))
        except InvalidScenarios as invalid:
            outcomes.add(not invalid.problems)
    assert outcomes == {True, False}


def test_a_variable_that_lacks_its_environment_can_be_given_on_the_command_line(project):
    project.write("a.yaml", steps("run: mock exit", vars="{password: '${env.NOT_SET_ANYWHERE}'}"))
    assert "Or pass --var password=VALUE." in project.mockrun("check", "a.yaml").stdout
    assert project.mockrun("check", "a.yaml", "--var", "password=sesame").returncode == 0
