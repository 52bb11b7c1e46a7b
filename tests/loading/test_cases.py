import json

import pytest

from mockrun import InvalidScenarios, load_scenarios
from support import steps

ECHO = "run: {command: mock echo, stdin: '${word}', stdout: {exactly: '${word}'}}"


def load(project, scenario, table=None, **options):
    if table is not None:
        project.write("in/t.csv", table)
    project.write("in/a.yaml", scenario)
    return load_scenarios("in/a.yaml", **options)


def test_every_row_meets_every_combination(inside):
    scenario = steps(ECHO, cases="[{word: a}, {case: second, word: b}]", matrix="{n: [1, 2]}")
    names = [each.name for each in load(inside, scenario)]
    assert names == ["a [word=a, n=1]", "a [word=a, n=2]", "a [second, n=1]", "a [second, n=2]"]


def test_a_row_without_a_name_is_known_by_its_cells_or_its_line(inside):
    table = f'Word,Notes\na,unused\n"two\nlines",\n{"x" * 200},\n'
    assert [each.name for each in load(inside, steps(ECHO, cases="t.csv"), table)] == [
        "a [Word=a]",
        "a [line 3]",
        "a [line 5]",
    ]


def test_a_cell_reaches_the_program_as_text(project):
    project.write("t.csv", 'FIRST NAME;Home\n"${work} $(x) \\n 007";y\n')
    project.write("_say.yaml", steps("run: {command: mock echo, stdin: '${First_name}', stdout: {save: got}}"))
    check = r"run: {command: mock echo, stdin: '${got}', stdout: {exactly: '$${work} $(x) \n 007'}}"
    project.passes(steps("include: _say.yaml", check, cases="t.csv"))


def test_a_column_wins_over_vars_and_the_command_line_over_both(project):
    project.write("t.csv", "A,B\nrow,row\n")
    check = "run: {command: mock echo, stdin: '${both} ${c}', stdout: {equals: row flag own}}"
    variables = "{a: own, b: own, c: own, both: '${a} ${b}'}"
    project.passes(steps(check, cases="t.csv", vars=variables), "--var", "b=flag")


def test_a_failure_shows_its_row_but_no_secret(project):
    project.write("t.csv", "Case,Weight,Pin,Other\n(units),kg,hunter2,unused\nlight,3,hunter3,\n")
    project.write("a.yaml", steps("run: mock exit ${weight}", cases="t.csv", secrets="[pin]"))
    units, _ = (each["failure"]["hint"] for each in project.report("a.yaml")["scenarios"])
    assert "The case is at t.csv:2:  Case=(units), Weight=kg, Pin=***\n" in units and "of units" in units


def test_cases_that_change_nothing_are_invalid(project):
    project.write("t.csv", "wrod\nother\n")
    entry = project.run(steps(ECHO, cases="t.csv", vars="{word: default}"))
    assert (entry["status"], entry["failure"]["line"]) == ("invalid", 1) and "wrod" in entry["failure"]["hint"]


def test_a_column_can_skip_its_row(inside):
    scenarios = load(inside, steps(ECHO, cases="t.csv", skip="${later}"), "word,later\na,\nb,not built\n")
    assert [each.skip for each in scenarios] == [None, "not built"]


def test_a_secret_column_is_masked(project):
    project.write("t.csv", "word\nhunter2-secret\n")
    entry = project.run(
        steps("run: {command: mock echo, stdin: '${word}', stdout: other}", cases="t.csv", secrets="word")
    )
    assert entry["status"] == "failed" and "hunter2" not in json.dumps(entry)


def test_a_faulty_row_is_not_shown_if_it_may_hold_a_secret(project):
    project.write("t.csv", "word\nhunter2-first\nhunter2,second\n")
    project.write("a.yaml", steps(ECHO, cases="t.csv", secrets="word"))
    output = project.mockrun("a.yaml").stdout
    assert "t.csv:3" in output and "hunter2" not in output


@pytest.mark.parametrize(
    ("keys", "table", "place", "words"),
    [
        ({"cases": "t.csv"}, "Title\nwrod,other\na,b\n", "a.yaml:3", "t.csv:2 have these columns: wrod"),
        ({"cases": "t.csv"}, "word\n", "t.csv:1", "no rows"),
        ({"cases": "gone.csv"}, "", "a.yaml:1", "gone.csv"),
        ({"cases": "t.xlsx"}, "", "t.xlsx", "save it as CSV"),
        ({"cases": "[]"}, "", "a.yaml:1", "empty"),
        ({"cases": "\n  - {word: a}\n  - {wrod: b}"}, "", "a.yaml:3", '"word"'),
        ({"cases": "[{word: a}]", "matrix": "{word: [b]}"}, "", "a.yaml:2", "both"),
        ({"cases": "t.csv", "vars": "{x: '${home}'}"}, "word,Home\na,b\n", "t.csv:1", "mockrun's own"),
        (
            {"cases": "t.csv", "matrix": f"{{n: {list(range(101))}}}"},
            "word\n" + "a\n" * 100,
            "a.yaml:1",
            "limit of 10,000",
        ),
    ],
    ids=range(9),
)
def test_faulty_cases_are_invalid(inside, keys, table, place, words):
    inside.write("in/t.xlsx", b"")
    with pytest.raises(InvalidScenarios) as raised:
        load(inside, steps(ECHO, **keys), table)
    problem = raised.value.problems[0]
    assert str(problem.location).endswith(place) and words in problem.message + problem.hint


def test_a_bad_cell_names_its_row(inside):
    with pytest.raises(InvalidScenarios, match=r"t\.csv:3"):
        load(inside, steps("run: {command: mock exit, exit: '${code}'}", cases="t.csv"), "code\n0\nzero\n")
