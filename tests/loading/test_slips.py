"""A slip that can be seen in the file is invalid, and the nearest right spelling is left alone."""

import re

import pytest

from mockrun import InvalidScenarios, load_scenarios, parse_scenarios
from mockrun.live.draft import split_steps
from mockrun.model.quoting import step_as_yaml
from support import steps

# A step with @ for the text, the slip, words of its message, and the spellings in its hint.
SLIPS = [
    ("write_line: @", "Flat #4", "for a comment", ['"Flat #4"']),
    ("expect: @", "Order   #4", "for a comment", ['"Order   #4"']),
    ("expect: @", "root #", "for a comment", ['"root #"']),
    ("paste: @", "Join #general", "for a comment", ['"Join #general"']),
    ("run: @", "app --color #fff", "for a comment", ['"app --color #fff"']),
    ("run:\n      shell: @", 'echo "a # b"', "for a comment", ["'echo \"a # b\"'"]),
    ("write_file:\n      path: a\n      text: @", "Flat #4", "for a comment", ['"Flat #4"']),
    ("expect: @", "Over two\n      lines #4", "for a comment", ['"Over two lines #4"']),
    ("expect_file:\n      path: a\n      equals: @", "36 #4", "for a comment", ['"36 #4"']),
    ("request:\n      url: http://a.test\n      send:\n        a: @", "Flat #4", "for a comment", ['"Flat #4"']),
    ("request:\n      url: http://a.test\n      send:\n        - @", "36 #4", "for a comment", ['"36 #4"']),
    ("request: {url: 'http://a.test', send: {a: @}}", "“x”", "curly quotes", ['"x"']),
    ("write_line: @", "“Ada”", "curly quotes", ['"Ada"', '"“Ada”"']),
    ("expect: @", "‘It’s here’", "curly quotes", ['"It’s here"', '"‘It’s here’"']),
    ("expect_not: @", "„Fehler“", "curly quotes", ['"Fehler"']),
    ("run: [echo, @]", '“Ada"', "curly quotes", ['"Ada"']),
    ("expect_not: @", "Can’t", "U+2019", [r'"Can\u2019t"']),
    ("run: {command: a, stdout: {text: @, count: 0}}", "a\u200bb", "U+200B", [r'"a\u200bb"']),
    ("expect_not: @", r'"C:\new\table"', "is an escape", [r"'C:\new\table'"]),
    ("write: @", r'"cd D:\temp\n"', "is an escape", [r'"cd D:\\temp\n"', r'"cd D\x3a\temp\n"']),
    ("run: {command: a, env: {A: @}}", r'"C:\Program Files"', "is an escape", [r"'C:\Program Files'"]),
    ("expect_screen: [@]", "Total 1,250", "comma", ['"Total 1,250"']),
    ("expect_screen: [a, @, b]", "$1,250,000.50 due", "comma", ['"$1,250,000.50 due"']),
    ("run: {command: a, stdout: {not: [@]}}", "1,250 errors", "comma", ['"1,250 errors"']),
    ("run: {command: a, env: {A: @}}", "1,250", "comma", ['"1,250"']),
    ("run: {command: a, stdout: {json: a, equals: {b: [@]}}}", "Total 1,250", "comma", ['"Total 1,250"']),
    ("run: {command: a, stdout: {json: a, equals: {b: @}}}", "“x”", "curly quotes", ['"x"']),
    ("write: @", "Alice<Enter>", "is no key", ['"Alice<Enter>"']),
    ("write: @", "<Tab>", "is no key", ['"<Tab>"']),
    ("run: {command: a, env: {A: @}}", "null", "the text", ['"null"']),
    ("expect_not: @", r"ERROR\n", "a backslash and a letter", [r'"ERROR\n"', r'"ERROR\\n"']),
    ("expect_not: @", "Error|Warning", '"or"', ["{any: [Error, Warning]}", r'"Error\u007cWarning"']),
    ("expect_file: {path: @, absent: true}", "'*.log'", "ordinary character", [r'"\u002a.log"']),
    ("expect_not: {regex: @}", r"'ERROR\r\n'", "can never match", []),
    ("expect_not: {regex: @}", r"'\x1b\[[0-9]+m'", "can never match", []),
    ("expect_screen: {bytes: @, absent: true}", r'"\e[31m"', "never holds", []),
]
RIGHT = r"""
write_line: Ada # her name
write_line: Ada    #her name
write_line: Ada ## her name
write_line: "Ada" #1
write_line: C#
write_line: a#4
press: enter #submit
expect_exit: 0 #success
expect: Saved “notes” here
expect: “a” or “b”
expect: ‘x’ is missing
expect: It’s here
expect: "Q:\n"
expect: "Q:\nWhy?\nA:\nbecause\n"
expect: "Drive C:\n"
expect: "Usage:\napp"
expect: "c:\nd: 1"
expect: "C:\\new"
expect: C:\new
expect_not: 'C:\new\table'
expect_not: '\\server\notes'
expect_not: {regex: 'a\r?\n[^\r]\\r'}
expect_not: "| Ada | 36 |"
expect_not: Größe
expect_screen: [100,200]
expect_screen: [Total 1, 250]
expect_screen: [Row 1,Row 2]
expect_screen: [v1,200]
run: [seq,1,100]
run: {command: a, stdout: {json: a, equals: {"b":[1,250],"c":null}}}
run: {command: a, exit: [0,1], env: {A: 1,B: 2, C: }}
write: printf 'a\n'
write_line: nnoremap x :w<CR>
write_line: print(keys[up])
write_line: x = keys[up]
""".strip().splitlines()


def problem_of(text):
    with pytest.raises(InvalidScenarios) as raised:
        parse_scenarios(text)
    (problem,) = raised.value.problems
    return problem


@pytest.mark.parametrize(("step", "slip", "words", "spellings"), SLIPS)
def test_a_slip_is_invalid_and_its_hint_settles_it(step, slip, words, spellings):
    problem = problem_of(steps("spawn: a", step.replace("@", slip), strict="false"))
    assert words in problem.message
    for spelling in spellings:
        assert spelling in re.findall(r":  (.*)", problem.hint)
        assert parse_scenarios(steps("spawn: a", step.replace("@", spelling)))


@pytest.mark.parametrize("step", RIGHT)
def test_a_right_step_is_left_alone(step):
    assert parse_scenarios(steps("spawn: a", step, name="Bug #4", timeout="5s #slow"))


@pytest.mark.parametrize(
    "top",
    [
        "vars:\n  a: Flat #4",
        "matrix: {a: [“x”]}",
        "cases:\n  - {a: Lee, Jr}",
        'files: {a: "C:\\new"}\nvars: {a: 1}',
        "stubs:\n  git: Fixes #4\nvars: {a: 1}",
        "never: [Can’t]\nvars: {a: 1}",
    ],
)
def test_a_slip_outside_the_steps(top):
    assert problem_of(f"{top}\n" + steps("run: echo ${a}")).location.line <= 2


def test_a_look_alike_that_the_program_is_known_to_print():
    assert parse_scenarios(steps("spawn: a", "expect: Loading…", "expect_not: Loading…"))


@pytest.mark.parametrize("text", ["“Ada”", "Ada<Enter>", "{up}", "Drive C:\nnext", "Flat #4", "Total 1,250"])
def test_what_mockrun_writes_is_no_slip(text):
    (scenario,) = parse_scenarios("steps:\n- spawn: a\n" + step_as_yaml("write", text))
    assert scenario.steps[1].fields["text"] == text


def test_a_live_session_keeps_a_settled_spelling():
    assert parse_scenarios("steps:\n" + "".join(split_steps(r'[spawn: a, expect_not: "Can\u2019t"]')))


@pytest.mark.parametrize("cell", ["", " ", "\xa0"])
def test_a_blank_cell_is_nothing_to_look_for(inside, cell):
    inside.write("t.csv", f"case,want\na,x\nb,{cell}\n".encode())
    inside.write("a.yaml", steps("spawn: a", "expect: ${want}", cases="t.csv"))
    with pytest.raises(InvalidScenarios, match=r"nothing to look for[\s\S]*t\.csv:3"):
        load_scenarios("a.yaml")
    right = ("write_line: ${want}", "expect: Hello ${want}", "expect_screen: {equals: '${want}'}")
    inside.write("a.yaml", steps("spawn: a", *right, cases="t.csv"))
    assert len(load_scenarios("a.yaml")) == 2


@pytest.mark.parametrize(
    ("lines", "line"),
    [
        ("    Hello\n    there\n  - kill\n", 4),
        ("    Hello\n", 4),
        ("  Hello\n  - kill\n", 4),
        ("Hello\n", 4),
        ("    Name: Ada\n  - kill\n", 4),
        ("    Name: Ada\n    Hello\n", 4),
        ("    - one\n  - kill\n", 4),
        ("      Hello\n\n    there\n  - kill\n", 6),
        ("        Hello\n      there\n  - kill\n", 5),
    ],
)
def test_text_that_is_not_indented_under_its_bar(lines, line):
    problem = problem_of(steps("spawn: a", "expect: |") + lines)
    assert (problem.location.line, "not indented far enough" in problem.message) == (line, True)


def test_a_files_text_is_not_taken_for_another_file():
    assert "not indented" in problem_of("files:\n  a.yaml: |\n  name: Ada\n" + steps("run: a")).message


def test_another_fault_after_a_block_keeps_its_own_cause():
    assert "needs quotes" in problem_of(steps("spawn: a", "expect: |\n      Hello", "expect: Name: Ada")).message


def test_two_files_may_not_share_their_snapshots(inside):
    inside.write("h.yml", steps("run: a"))
    inside.write("h.yaml", steps("run: a"))
    assert len(load_scenarios(".")) == 2
    inside.write("h.yaml", steps("run: {command: a, stdout: [{snapshot: out}]}"))
    with pytest.raises(InvalidScenarios, match=r"h\.yaml and h\.yml would share their snapshots"):
        load_scenarios("h.yaml")
