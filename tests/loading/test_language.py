"""What valid files mean."""

import codecs
import random
import shlex

import pytest
import yaml
from jsonschema import Draft202012Validator
from mockrun.mock.commands import COMMANDS

from mockrun import load_scenarios, parse_scenarios
from mockrun.language.commands import split
from mockrun.language.registry import STEPS
from mockrun.language.values import duration
from mockrun.loading.loader import Loader
from mockrun.loading.schemas import scenario_schema, schema_text, step_schemas
from mockrun.model.quoting import step_as_yaml
from support import REPOSITORY, steps

CLEAN = (
    "name: Café\nsteps:\n  - spawn: mock echo\n  - write: |\n      é\n  - check_pid: {pid: 1, is: alive}\n  - kill\n"
)
SAVED_AS = {
    "a byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "big-endian UTF-16": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "UTF-16 without a mark": CLEAN.encode("utf-16-le"),
    "CRLF": CLEAN.replace("\n", "\r\n").encode(),
    "CR": CLEAN.replace("\n", "\r").encode(),
    "capitals": CLEAN.replace("steps", "Steps")
    .replace("check_pid", "Check-PID")
    .replace("is: alive", "IS: Alive")
    .replace("kill", "KILL")
    .encode(),
    "markers": (CLEAN + "...\n---\n# nothing more\n").encode(),
}


def meaning(scenario):
    return scenario.name, [(step.kind, step.fields, step.location.line) for step in scenario.steps]


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_means_the_same_however_it_was_saved(inside, form):
    inside.write("a.yaml", SAVED_AS[form])
    assert list(map(meaning, load_scenarios("a.yaml"))) == list(map(meaning, parse_scenarios(CLEAN)))


@pytest.mark.parametrize(
    "text", ["007", "1.10", "no", "12:30", "null", "~", "0x1F", "1e3", "2001-01-01", "True", "=", "1_000"]
)
def test_text_stays_as_typed(text):
    (scenario,) = parse_scenarios(steps("spawn: a", f"write_line: {text}", vars=f"\n  A: {text}", name=text))
    assert (scenario.steps[1].fields["text"], scenario.vars["A"], scenario.name) == (text, text, text)


def test_durations():
    assert [duration(text) for text in ("500ms", "2s", "1.5 s", "2 minutes", "1 Hour")] == [0.5, 2, 1.5, 120, 3600]


def test_commands_are_split_as_a_shell_would():
    chance = random.Random(1)
    for _ in range(500):
        words = ["".join(chance.choices("ab '\"\\|>&$#é", k=chance.randrange(5))) for _ in range(3)]
        assert split(shlex.join(words)) == words
    assert split(r"""a\ b "c\"\$\d"'e' \| $HOME""") == ["a b", r'c"$\de', "|", "$HOME"]


def test_variables_are_expanded_once(play, monkeypatch):
    monkeypatch.setenv("TRICKY", "${home}")
    text = "${late}|$NAME|$${x}"
    play(
        steps(f"write_file: {{path: a, text: '{text}'}}", "expect_file: {path: a, equals: '<$${home}>|$NAME|$${x}'}")
        + "vars: {late: '<${early}>', early: '${env.TRICKY}'}"
    )


def test_an_includes_variables_stay_inside_it(play, project):
    project.write(
        "parts/_outer.yaml", "vars: {end: '!'}\n" + steps("include: {file: _inner.yaml, vars: {all: '${who}${end}'}}")
    )
    project.write("parts/_inner.yaml", steps("write_file: {path: a, text: '${all}'}"))
    capture = "run: {command: mock echo, stdin: Bob., stdout: {regex: '(?P<got>\\w+)\\.'}}"
    include = "include: {file: parts/_outer.yaml, vars: {who: '${got}'}}"
    play(
        steps(
            capture,
            include,
            "expect_file: {path: a, equals: Bob!}",
            "write_file: ${who}",
            "expect_file: Ann",
            vars="{who: Ann}",
        )
    )


def test_the_command_line_wins_over_the_scenario_and_that_over_the_project(inside):
    inside.write(
        "mockrun.yaml", "timeout: 1s\nsize: 9x9\nvars: {a: P, b: P, c: P}\nenv: {A: P}\nisolation: {read: [/p]}"
    )
    inside.write(
        "deep/a.yaml", steps("run: a", timeout="2s", vars="{b: S, c: S}", env="{B: S}", isolation="{read: /s}")
    )
    (plain,) = load_scenarios("deep")
    assert (plain.timeout, plain.size, plain.project) == (2, (9, 9), str(inside.path))
    assert (plain.env, plain.isolation.read) == ({"A": "P", "B": "S"}, ("/p", "/s"))
    (told,) = load_scenarios("deep", variables={"c": "C"}, timeout=3)
    assert (told.timeout, {**told.vars, **told.constants}) == (3, {"a": "P", "b": "S", "c": "C"})


def test_a_matrix_gives_one_scenario_for_each_combination():
    text = steps("run: a ${x}", name="Try ${y}", matrix="{x: [0, 00], y: [a, b]}")
    assert [each.name for each in parse_scenarios(text)] == [
        f"Try {y} [x={x}, y={y}]" for x in ("0", "00") for y in "ab"
    ]
    assert len(parse_scenarios(text, variables={"x": "1"})) == 2


def test_aliases_and_merges():
    (scenario,) = parse_scenarios(steps("run: &a {command: a, exit: 1}", "run: {<<: *a, exit: 2}", "run: *a"))
    assert [step.fields["exit"] for step in scenario.steps] == [1, 2, 1]


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ("write: a", "asserts nothing"),
        ("wait: 1s", "fixed wait"),
        ("run: cat /home/ann/notes", "/home/ann is someone's home"),
        (r"expect: a\n", r'"a\n"'),
        ("write: 'Ada<Enter>'", "is no key"),
    ],
)
def test_check_warns_and_runs_nothing(project, step, words):
    project.write("a.yaml", steps("spawn: no-such-program", step))
    done = project.mockrun("check", "a.yaml")
    assert done.returncode == 0
    assert "WARNING  a.yaml:3" in done.stdout
    assert words in done.stdout
    assert project.mockrun("check", "--strict", "a.yaml").returncode == 2


def test_a_reason_may_come_from_a_variable():
    text = steps("run: a", matrix="{why: [false, later, none]}", skip="${why}", known_failure="needs ${x}")
    assert [(each.skip, each.known_failure) for each in parse_scenarios(text)] == [
        (reason, "needs ${x}") for reason in (None, "later", None)
    ]


def test_the_committed_schema_is_the_one_that_the_declarations_give():
    committed = (REPOSITORY / "schema/scenario.schema.json").read_text(encoding="utf-8")
    assert committed == schema_text(), "run:  mockrun schema > schema/scenario.schema.json"


def test_every_key_step_and_field_is_described_with_a_valid_example():
    seen = set()

    def walk(schema):
        for name, field in schema.get("properties", {}).items():
            if id(field) in seen:
                continue
            seen.add(id(field))
            assert field["description"], name
            assert all(Draft202012Validator(field).is_valid(example) for example in field["examples"]), name
            assert field["examples"], name
            for inner in (field, field.get("items"), field.get("additionalProperties")):
                walk(inner or {})

    walk(scenario_schema())
    for name in ("scenario", "report"):
        Draft202012Validator.check_schema(yaml.safe_load(schema_text(name)))


@pytest.mark.posix
def test_every_steps_example_loads(inside):
    inside.write("_login.yaml", steps("write: ${user}"))
    examples = []
    for name, schema in step_schemas().items():
        needs_pipes = name in STEPS and STEPS[name].needs_pipes
        for example in schema["examples"]:
            examples.append(f"spawn: {{command: mock echo, pipes: {needs_pipes}}}")
            examples.append(step_as_yaml(name, example)[2:])
    assert len(parse_scenarios(steps(*examples, stubs="{git: {}}"))[0].steps) == len(examples)


def test_the_shipped_scenarios_use_every_step_and_command_and_satisfy_an_editor():
    loaded = Loader(lints=True).paths([str(REPOSITORY / "scenarios")])
    assert (loaded.problems, loaded.warnings) == ([], [])
    assert {step.kind for each in loaded.scenarios for step in each.steps} == set(STEPS) - {"wait"}
    mock_only = "".join(path.read_text(encoding="utf-8") for path in (REPOSITORY / "scenarios").glob("*.yaml"))
    started_by_steps = {"serve", "proxy", "client"}
    assert all(f"mock {command}" in mock_only for command in COMMANDS.keys() - started_by_steps)
    editor = Draft202012Validator(yaml.safe_load(schema_text()))
    for path in (REPOSITORY / "scenarios").rglob("*.yaml"):
        for document in yaml.safe_load_all(path.read_bytes()):
            editor.validate(document)
    assert not editor.is_valid({"steps": [{"expcet": "a"}]})


def test_a_whole_scenario_can_be_included_for_its_steps(inside):
    inside.write("other.yaml", steps("run: a", "run: b", timeout="1s"))
    assert len(parse_scenarios(steps("include: other.yaml"))[0].steps) == 2


def test_a_scenario_is_shown_without_its_variables():
    (scenario,) = parse_scenarios(steps("run: mock exit 0", vars="{token: Hunter2}"), name="login.yaml")
    assert "login" in repr(scenario)
    assert "Hunter2" not in repr(scenario)
