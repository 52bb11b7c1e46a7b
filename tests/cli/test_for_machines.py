"""`check --format json` and `--format compact`."""

import json

import pytest


@pytest.mark.parametrize(
    ("text", "options", "code", "problems", "warnings"),
    [
        ("steps: [run: mock exit 0]", [], 0, [], []),
        ("steps:\n  - spwan: x", [], 2, [2], []),
        ("steps: [wait: 1s]", [], 0, [], [1]),
        ("steps: [wait: 1s]", ["--strict"], 2, [], [1]),
    ],
)
def test_check_gives_json(project, text, options, code, problems, warnings):
    project.write("a.yaml", text)
    report = project.report("check", "a.yaml", *options)
    assert (report["exit_code"], report["valid"]) == (code, not problems)
    assert [each["line"] for each in report["problems"]] == problems
    assert sorted({each["line"] for each in report["warnings"]}) == warnings
    assert project.mockrun("check", "a.yaml", *options).returncode == code


@pytest.mark.parametrize("path", ["missing.yaml", "_part.yaml"])
def test_check_gives_json_when_there_is_nothing_to_check(project, path):
    project.write("_part.yaml", "steps: [kill]")
    report = project.report("check", path)
    assert report["exit_code"] == 2 and report["problems"][0]["message"]


def test_the_compact_report_has_detail_only_for_what_needs_attention(project):
    project.write("good.yaml", "matrix: {n: [1, 2, 3]}\nsteps: [run: 'mock exit 0']")
    project.write("bad.yaml", "steps: [run: mock exit 1]")
    project.write(
        "doubted.yaml", "steps: [run: mock exit 0, expect_file: {path: none, text: x, absent: true}]\nstrict: false"
    )
    whole = {each["name"]: each for each in project.report(".")["scenarios"]}
    done = project.mockrun(".", "--format", "compact")
    report = json.loads(done.stdout)
    assert (done.returncode, report["exit_code"], report["summary"]) == (1, 1, {"passed": 4, "failed": 1})
    bad, doubted = report["scenarios"]
    assert bad["failure"]["hint"] == whole[bad["name"]]["failure"]["hint"] and "steps" not in bad
    assert doubted["doubts"] == whole[doubted["name"]]["doubts"] != []
    good = json.loads(project.mockrun("good.yaml", "--format", "compact").stdout)
    assert good.pop("isolation")  # Its words depend on the system.
    assert good == {"exit_code": 0, "summary": {"passed": 3}, "scenarios": []}
    assert json.loads(project.mockrun("missing.yaml", "--format", "compact").stdout)["exit_code"] == 2
