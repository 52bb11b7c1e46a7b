import json
import re

import jsonschema
import pytest
import yaml

from mockrun.loading import reference
from mockrun.loading.schemas import scenario_schema, step_schemas
from support import REPOSITORY


def test_init_writes_a_scenario_that_passes_and_fits_its_own_schema(project):
    assert project.mockrun("init").returncode == 0
    text = (project.path / "scenarios/example.yaml").read_text()
    schema = project.path / "scenarios" / re.search(r"yaml-language-server: \$schema=(\S+)", text)[1]
    jsonschema.validate(yaml.safe_load(text), json.loads(schema.read_text()))
    assert project.mockrun("check", "--strict", "scenarios").returncode == 0
    assert project.report(".")["summary"]["passed"] == 1
    assert "strict" not in text + (project.path / "mockrun.yaml").read_text()


def test_init_overwrites_nothing(project):
    mine = [project.write(name, "mine") for name in ("scenarios/example.yaml", "mockrun.yaml")]
    done = project.mockrun("init")
    assert done.returncode == 0 and "Kept" in done.stdout
    assert [each.read_text() for each in mine] == ["mine", "mine"]
    assert (project.path / "scenarios/scenario.schema.json").exists()


def test_init_does_not_split_a_project(project):
    (project.path / ".git").mkdir()
    assert project.mockrun("init", "part é").returncode == 0
    assert [each.name for each in (project.path / "part é").iterdir()] == ["scenarios"]


def test_the_reference_page_is_the_schemas(project):
    page = (REPOSITORY / "docs/reference.md").read_text(encoding="utf-8")
    assert project.mockrun("steps", "--markdown").stdout == page, "run: mockrun steps --markdown > docs/reference.md"
    assert all(f"| `{key}` |" in page for key in scenario_schema()["properties"])


def test_every_step_and_key_is_explained_with_its_fields(project):
    overview = project.mockrun("steps").stdout
    assert all(f"\n  {name} " in overview for name in step_schemas())
    for name, schema in (step_schemas() | scenario_schema()["properties"]).items():
        text = reference.explanation(name)
        assert text.startswith(name) and all(f"\n  {field} " in text for field in schema.get("properties", ()))
    assert project.mockrun("steps", "Write_Line").stdout.startswith("write_line: ")


@pytest.mark.parametrize(("arguments", "key"), [([], "steps"), (["report"], "scenarios")])
def test_schema_prints_a_valid_schema(project, arguments, key):
    schema = json.loads(project.mockrun("schema", *arguments).stdout)
    jsonschema.Draft202012Validator.check_schema(schema)
    assert key in schema["properties"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [(["steps", "expcet"], 'Did you mean "expect"'), (["schema", "x"], "report"), (["init", "file"], "cannot be made")],
)
def test_slips_are_explained(project, arguments, words):
    project.write("file", "")
    done = project.mockrun(*arguments)
    assert done.returncode == 2 and words in done.stderr


def nested_help(schema):
    """Of every field at any depth, but for those of a step, a check or an amount."""
    inner = [*schema.get("properties", {}).values(), schema.get("items"), schema.get("additionalProperties")]
    for each in filter(lambda each: isinstance(each, dict), inner):
        if each.get("name") != "step":
            yield each.get("description", "")
        if "name" not in each:
            yield from nested_help(each)


def test_every_nested_field_is_listed():
    page = reference.markdown().replace("\\", "").replace("&lt;", "<")
    for name, schema in (scenario_schema()["properties"] | step_schemas()).items():
        explained = reference.explanation(name, width=10_000)
        for words in nested_help(schema):
            assert words in explained, name
            assert words.replace("\\", "") in page, name


@pytest.mark.parametrize("text", ["clock: 2030-01-31\nsteps: [stop]", "steps: [{clock: 2030-01-31}]"])
def test_a_clock_leads_to_the_recipe(project, text):
    project.write("a.yaml", text)
    assert "libfaketime" in project.mockrun("check", "a.yaml").stdout
