"""What a miss says, and what it keeps to itself."""

import pytest

from mockrun import InvalidScenarios, load_scenarios
from support import said, shell, steps

pytestmark = pytest.mark.posix


def miss(play, script, check, **top):
    return play(steps(shell(script, "run", stdout=check), **top), "failed")


def test_it_names_the_check_and_the_narrowed_value(play):
    result = miss(play, """echo '{"a": [{"b": "Bo"}]}'""", ["a", {"json": "a[0].b", "equals": "Ada"}, "b"])
    assert result.failure.message == (
        'Check 2 of 3: The value at a[0].b in the output of the shell command is "Bo", but "Ada" was expected.'
    )


@pytest.mark.parametrize(
    ("script", "check", "diff"),
    [
        ("echo a", {"equals": "a"}, ["-a", r"+a\n"]),
        (r"printf 'a\r\n'", {"exactly": "a\n"}, [r"-a\n", r"+a\r\n"]),
        (r"printf '\033[1ma  '", {"exactly": "a"}, ["-a", r"+\e[1ma··"]),
        ("seq 3", {"equals": "1\n5\n3\n"}, [r" 1\n", r"-5\n", r"+2\n", r" 3\n"]),
    ],
)
def test_a_whole_that_differs_gets_a_diff(play, script, check, diff):
    assert miss(play, script, check).failure.diff.split("\n")[3:] == diff


def test_the_diff_of_a_large_file_is_short_and_numbers_its_lines(play):
    make = shell("seq 200000 > a; seq 200000 | sed 's/^150000$/x/' > b", "run")
    diff = play(steps(make, "expect_file: {path: b, same_as: a}"), "failed").failure.diff
    assert "@@ -149997,7 +149997,7 @@" in diff
    assert "-150000\\n\n+x\\n" in diff
    assert len(diff) < 500


@pytest.mark.parametrize(
    ("script", "check", "words"),
    [
        (r"""printf '{\n "a": 1,\n oops}'""", {"json": "a"}, "stops being JSON at line 3, column 2"),
        ("""echo '{"a": 1'""", {"json": "a"}, "it ends too early"),
        ("echo 1; echo 2", {"json": "a"}, 'add "line: 1"'),
        (r"printf '\033[1m{}'", {"json": "a"}, "in colour"),
        (r"printf 'a: [1\nb: 2'", {"yaml": "a"}, "stops being YAML at line 2"),
        (r"printf 'a = 1\nb = \n'", {"toml": "a"}, "stops being TOML at line 2"),
        ("""echo '{"user": {"name": 1}}'""", {"json": "user.nmae"}, 'user has: name.\nDid you mean "name"?'),
        ("""echo '{"a": [1, 2]}'""", {"json": "a[2]"}, "a is a list of 2"),
        ("""echo '{"a": [1, 2]}'""", {"json": "a", "count": 2}, "write a[*]"),
        ("""echo '{"a": []}'""", {"json": "a", "count": 0}, "write a[*]"),
        ("""echo '{"a": []}'""", {"json": "a", "empty": True}, "write a[*]"),
        ("""echo '{"a": [1, 2]}'""", {"json": "a", "lines": 2}, "write a[*]"),
        ("echo 'a: 2.0'", {"yaml": "a", "equals": 2}, 'use "number"'),
        ("echo a", {"not": ["x", {"text": "a", "not": ["b"]}]}, "fits {text: a, not: [b]}, which"),
        ("echo a; echo b", {"in_order": ["b", {"line": 1}]}, "but not after"),
        ('echo "It\'s here"', "It’s here", "right single quotation mark, U+2019"),
        ("echo 'a – b'", "a - b", "prints – (en dash"),
        ("echo Order 4 placed", "Order * placed", "{like: 'Order * placed'}"),
        ("echo a >&2", {"regex": "^a"}, "in the other stream"),
    ],
)
def test_it_says_why(play, script, check, words):
    assert words in said(miss(play, script, check))


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ("expect_screen: {not: Error, color: red}", "absent: true"),
        ("expect_screen: {text: OK, not: Error, bold: true}", "absent: true"),
        ("expect: [a, b]", "any: [a, b]"),
        ("expect_not: [a, b]", "any: [a, b]"),
        ("expect_title: {not: []}", '"not" is empty'),
        ("expect_title: {not: [a, {snapshot: b}]}", "Among several choices"),
        ("""expect_title: {json: "a[?match(@.b, '(')]", count: 0}""", "not a regex"),
        (r"""expect_title: {json: 'a[?search(@.b, "\\d")]', count: 0}""", "[0-9]"),
        ("expect_title: {json: 'a[?@.b = 1]'}", "items[?@.name == 'Ada']"),
        ("expect_title: {json: 'a[?@.b == x]'}", "items[?@.name == 'Ada']"),
        ("expect_title: {json: 'a-b[?@.c > 1].d'}", """["a-b"][?@.c > 1].d"""),
        ("expect_title: {regex: '^.*$'}", "could never fail"),
        ("expect_title: {regex: '^.*$', count: {at_least: 1}}", "could never fail"),
        ("expect_title: {in_order: [a, {json: b}]}", "cannot be ordered"),
        ("expect_title: [{save: id}, '${id}']", "from the next step"),
        ("expect_title: [{regex: '(?P<id>a)'}, '${id}']", "from the next step"),
    ],
)
def test_a_check_that_is_invalid_says_what_to_write(inside, step, words):
    inside.write("case.yaml", steps("spawn: cat", step))
    with pytest.raises(InvalidScenarios) as raised:
        load_scenarios("case.yaml")
    (problem,) = raised.value.problems
    assert words in f"{problem.message} {problem.hint}".replace('\\"', '"')


def test_a_file_of_nuls_is_not_called_empty(play):
    result = play(steps("write_file: {path: f, hex: 00 00}", "expect_file: {path: f, text: a}"), "failed")
    assert result.failure.detail == "(the file has bytes, but no text that can be shown)"


def test_a_label_names_the_step(play, project):
    project.write("_a.yaml", steps("run: 'true'", "{run: 'false', name: 'Try ${n}'}"))
    result = play(steps("{Name: Log in, include: _a.yaml}", vars="{n: 2}"), "failed")
    assert [step.name for step in result.steps] == ["Log in", "Try 2"]
    assert result.failure.step_name == "Try 2"


SECRET = "printf 'tok%s\\n' en-q8Zr4xW9"


@pytest.mark.parametrize(
    "lines",
    [
        [shell(SECRET, "run", stdout={"save": "key"}), "run: {command: 'echo ${key}', stdout: {equals: x}}"],
        [shell(SECRET, "run", stdout=[{"save": "key"}, {"equals": "x"}])],
        [shell(f"{SECRET}; exit 1", "run", stdout={"regex": "(?P<key>.+)"})],
        [shell(SECRET), "expect: {regex: 'key=(?P<key>.+)'}"],
        [shell(SECRET), "expect: token=", "expect: {regex: '(?P<key>.+)'}"],
        [shell(SECRET, "run", stdout={"save": "key"}), shell(r"printf 'a\n${key}\rXYZ\nz'"), "expect: y"],
    ],
)
def test_a_captured_secret_shows_nowhere(play, project, lines):
    result = play(steps(*lines, secrets="[key]"), "failed", step_screens=True, artifacts=str(project.path / "kept"))
    shown = [result.failure.message, result.failure.hint, result.failure.detail, result.failure.diff]
    shown += [result.failure.screen, repr(result.failure.compared)]
    shown += [event.data.decode() for event in result.events if hasattr(event, "data")]
    shown += [path.read_text() for path in (project.path / "kept").rglob("*") if path.is_file()]
    assert not [text for text in shown if "q8Zr4" in text]


@pytest.mark.parametrize(
    "program",
    [
        'printf "| %-100s |\\n" "$PWD"',
        'echo "Saved all of your files, and more, in $PWD/some/folder/far/below, which is where they belong"; echo end',
    ],
)
def test_a_snapshot_holds_under_a_root_of_another_length(play, project, program):
    scenario = steps(shell(program), "snapshot: a", size="110x10")
    play(scenario, update=True)
    longer = project.temp / ("x" * 17)
    longer.mkdir()
    play(scenario, root=str(longer))
    play(scenario.replace("$PWD", "$PWD/other"), "failed", root=str(longer))


def test_a_snapshot_stores_a_free_port_and_the_shared_folder_by_name(project):
    project.write("mockrun.yaml", "setup:\n  steps: [run: 'true']")
    scenario = steps("run: {command: 'echo ${port.a} ${shared}/x', stdout: {snapshot: a}}")
    project.passes(scenario, "--update")
    assert (project.path / "__snapshots__/case/a.txt").read_text() == "${port.a} ${shared}/x\n"


def test_a_snapshot_of_the_first_release_that_wraps_beside_a_mask_still_holds(play, project):
    project.write("__snapshots__/case/a.txt", "<masked> ms and a\nll is well\n")
    play(steps("spawn: echo 5 ms and all is well", r"snapshot: {name: a, mask: '\d'}", size="10x5"))


def test_update_stores_nothing_from_a_step_or_a_scenario_that_is_wrong(play, project):
    play(steps("run: {command: echo a, stdout: {snapshot: a}, stderr: b}"), "failed", update=True)
    play(steps("spawn: echo a", "snapshot: a", known_failure="wrong"), "known_failure", update=True)
    assert not (project.path / "__snapshots__").exists()


@pytest.mark.parametrize(
    ("lines", "kind"),
    [
        ([shell(r"printf '\033[31ma'", "run", stdout={"equals": "a"})], "cleaned"),
        ([shell(r"printf 'a\0' > f", "run"), "expect_file: {path: f, equals: a}"], "cleaned"),
        ([shell("echo a", "run", stdout={"equals": "a\r\n"})], "cleaned"),
        (["run: {command: echo a, stdout: {snapshot: a, mask: '.+'}}"], "slip"),
        ([shell(r"printf 'a\r\n'", "run", stdout={"equals": "a\n"})], None),
        (["run: {command: echo Wait…, stdout: Wait…}", "run: {command: echo a, stdout: {not: Wait…}}"], None),
        ([r'run: {command: echo a, stdout: {not: "a\u2013b"}}'], None),
        (["run: {command: echo a, stdout: {not: '||'}}"], None),
        ([shell("echo [[]]", "run", stdout={"json": "[0]", "count": 1})], "slip"),
        ([shell("echo [[1,2]]", "run", stdout={"json": "[0]", "count": {"at_most": 1}})], "slip"),
        ([shell("echo [[]]", "run", stdout={"json": "[0]", "empty": False})], "slip"),
        ([shell("echo [null]", "run", stdout={"json": "[0]", "empty": False})], "slip"),
        ([shell("echo [{}]", "run", stdout={"json": "[0]", "not": {"empty": True}})], "slip"),
        ([shell("echo [[]]", "run", stdout={"not": {"json": "[0]", "count": 0}})], "slip"),
        ([shell("echo [[1]]", "run", stdout={"json": "[0]", "count": 1, "empty": False})], None),
        ([shell("echo [[]]", "run", stdout={"json": "[*]", "count": 1})], None),
        (["run: {command: echo abc, stdout: {not: {equals: abc}}}"], "slip"),
        (["run: {command: echo abc, stdout: {not: [x, {exactly: abc}]}}"], "slip"),
        (["run: {command: echo abc, stdout: {not: {equals: ab}}}"], None),
        (["run: {command: echo Segmentation fault, stdout: {yaml: error, count: 0}}"], "slip"),
        (["write_file: a", "expect_file: {path: a, same_as: ./a}"], "slip"),
        (["run: {command: echo a, stdout_to: a, stdout: {same_as: a}}"], "slip"),
        (["write_file: d/a", "expect_folder: {path: d, same_as: d/}"], "slip"),
    ],
)
def test_a_weak_pass_fails_and_is_a_doubt_with_strict_false(play, lines, kind):
    doubts = play(steps(*lines, strict="false"), update=True).doubts
    assert [doubt.kind for doubt in doubts] == [kind] * bool(kind)
    assert play(steps(*lines), "failed" if kind else "passed").doubts == ()


def test_a_script_stops_at_its_first_failing_line(play):
    play(steps(shell("false\necho built\n", "run")), "failed")
    play(steps(shell("false; echo built", "run")))
