"""Every format gives the exit code's verdict, and none gives a secret away."""

import base64
import html
import io
import json
import re
import subprocess
from xml.etree import ElementTree

import pytest
import yaml
from jsonschema import Draft202012Validator

from mockrun.loading.schemas import schema_text
from mockrun.model.problem import Location, Problem
from mockrun.model.result import Doubt, Failure, IsolationReport, RunResult, ScenarioResult
from mockrun.report import as_json, compact, github, junit, page, tap
from mockrun.report.ci_commands import for_a_log
from mockrun.report.console import ConsoleReport, Printer
from support import shell, steps

VERDICTS = {
    "passed": (steps("run: mock exit"), 0),
    "skipped": (steps("run: mock exit", skip="later"), 0),
    "known_failure": (steps("run: mock exit 1", known_failure="a bug"), 0),
    "failed": (
        steps(
            "spawn: mock echo", r'write: "\0\x01]]><a&"', "expect: {text: x, timeout: 100ms}", name=r'"a\x01 # TODO"'
        ),
        1,
    ),
    "invalid": ("steps: [", 2),
    "unsafe": (steps("write_file: ${project}/x"), 3),
}


@pytest.mark.parametrize("status", VERDICTS)
def test_one_verdict_in_every_format(project, status):
    scenario, code = VERDICTS[status]
    project.write("a.yaml", scenario)
    github = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(project.path / "summary.md")}
    done = project.mockrun("a.yaml", "--format", "tap", "--json", "r/a.json", "--junit", "r/a.xml", env=github)
    assert done.returncode == code

    report = json.loads((project.path / "r/a.json").read_text())
    Draft202012Validator(json.loads(schema_text("report"))).validate(report)
    assert (report["exit_code"], report["summary"][status], report["scenarios"][0]["status"]) == (code, 1, status)

    suites = ElementTree.parse(project.path / "r/a.xml").getroot()
    is_red = bool(code)
    assert (
        int(suites.get("failures")) + int(suites.get("errors"))
        == len(suites.findall(".//failure") + suites.findall(".//error"))
        == is_red
    )

    assert done.stdout.startswith("TAP version 13\n1..1\n")
    assert bool(re.search(r"(?m)^not ok (?!.*(?<!\\)# TODO)", done.stdout)) == is_red
    annotations = done.stderr.partition("::warning title=Isolation::")[0]  # which Windows and macOS add
    assert bool(re.match(r"::error file=a.yaml,line=\d+,[^\n]*::[^\n]+\n\Z", annotations)) == is_red
    assert ("<pre>" in (project.path / "summary.md").read_text(encoding="utf-8")) == is_red


@pytest.mark.linux
@pytest.mark.needs("asciinema", "script")
def test_a_failures_artifacts(project):
    lines = [
        shell(r"printf '\033[31m<b>世界'; read x; echo after"),
        "expect: 世界",
        "resize: 60x10",
        "press: enter",
        "expect: never",
    ]
    entry = project.run(steps(*lines), "--artifacts", "out")
    folder = project.path / "out/001-case"
    assert sorted(project.path / path for path in entry["artifacts"]) == sorted(folder.glob("[!.]*"))
    assert (folder / "terminal-1.raw").read_bytes() == "\x1b[31m<b>世界\r\nafter\r\n".encode()
    assert "<b>世界" in "".join(ElementTree.parse(folder / "terminal-1.svg").getroot().itertext())
    play = ["script", "-qec", f"asciinema play {folder}/terminal-1.cast", "/dev/null"]
    played = subprocess.run(
        play,
        env=project.env | {"HOME": str(project.base), "LANG": "C.UTF-8"},
        stdin=subprocess.PIPE,
        capture_output=True,
        check=True,
    )
    assert "<b>世界".encode() in played.stdout
    assert b"after" in played.stdout


SECRET = "s3cr3t-t0ken(+)"
LEAKS = {
    "typed and matched": ["spawn: mock echo", "write_line: ${token}", "expect: ${token}x"],
    "in a regex": ["spawn: mock echo", "write_line: ${token}", "expect: {regex: '${token}x'}"],
    "nearly matched": ["spawn: mock echo", "write_line: ${token}", "expect: 3cr3tt0k"],
    "as bytes": ["spawn: mock echo", "write_line: ${token}", "expect: {hex: ff}"],
    "split by a colour": [shell('printf \'%s\\033[1m%s\' "$A" "$B"'), "expect: never"],
    "split across reads": [shell('printf %s "$A"; sleep 0.05; printf %s "$B"'), "expect: never"],
    "wrapped": [shell('printf "%016d%s" 0 "$A$B"', size="20x3"), "expect: never"],
    "wrapped as zsh does": [shell('printf "%020d" 0; printf "$A \\r\\033[K-\\r$B"', size="26x3"), "expect: never"],
    "wrapped as vim does": [shell('printf "%020d" 0; printf "$A-\\033[2;1H$B"', size="26x3"), "expect: never"],
    "half scrolled away": [shell('printf "%018d%s\\n" 0 "$A$B"', size="20x2"), "expect: never"],
    "on the clipboard": [
        shell("printf '\\033]52;c;%s\\007' $(printf %s \"$A$B\" | base64)"),
        "expect_clipboard: never",
    ],
    "in a stream and a file": [shell('echo "$A$B" | tee log >&2; exit 1', "run")],
    "in a path": ["run: touch ${env.DECOY}/${token}"],
    "in a snapshot": [shell('echo "$A$B"'), "snapshot: a", "expect: never"],
    "in an invalid value": ["wait: ${token}"],
}


@pytest.mark.linux
@pytest.mark.parametrize("way", LEAKS)
def test_a_secret_is_masked_everywhere(project, way):
    top = {
        "vars": "{token: '${env.TOKEN}'}",
        "secrets": "[token]",
        "collect": "[log]",
        "name": "Uses ${token}",
        "timeout": "1s",
    }
    project.write("mockrun.yaml", "env: {A: '${env.A}', B: '${env.B}'}")
    project.write("a.yaml", steps(*LEAKS[way], **top))
    reports = ["--json", "out/a.json", "--junit", "out/a.xml", "--html", "out/a.html", "--artifacts", "out"]
    done = project.mockrun(
        "a.yaml", "-v", "--update", *reports, env={"TOKEN": SECRET, "A": SECRET[:6], "B": SECRET[6:]}
    )
    assert done.returncode == {"in an invalid value": 2, "in a path": 3}.get(way, 1)
    assert "***" in done.stdout
    written = [
        path.read_text(errors="replace")
        for path in project.path.rglob("*")
        if path.is_file() and path.suffix != ".yaml"
    ]
    for text in (done.stdout, done.stderr, *written):
        for trace in ("s3cr", "t0ken", base64.b64encode(SECRET.encode()).decode(), b"s3cr3t".hex(" ")):
            assert trace not in text


def test_a_secret_that_is_written_in_the_file_or_captured(project):
    capture = "run: {command: mock echo, stdin: '${env.KEY}', stdout: {regex: '(?P<key>\\w+)$'}}"
    project.write(
        "a.yaml", "{vars: {pin: hunter2}, secrets: [pin, key], steps: [" + capture + ", run: 'mock ${key}${pin}']}"
    )
    output = project.mockrun("a.yaml", env={"KEY": "abcdef"}).stdout
    assert "unknown command '******'" in output
    assert "hunter2" not in output


def doubting_run():
    place = Location("_part.yaml", 4, 5, ((4, "  - expect: Done"),))
    doubt = Doubt("exit", place, "It ended with <b>3</b>.", 'Add "expect_exit: 3".')
    note = f"Line 4 may pass too easily. {doubt.message}"
    return RunResult((ScenarioResult("Saves", "a.yaml", "passed", doubts=(doubt,), notes=(note, "Other.")),), 5)


def console_text(run, verbosity=0):
    stream = io.StringIO()
    report = ConsoleReport(Printer(stream), verbosity)
    for result in run.scenarios:
        report.finished(result)
    report.close(run)
    return stream.getvalue()


FORMATS = {
    "console": console_text,
    "quiet": lambda run: console_text(run, -1),
    "annotations": lambda run: "".join(github.annotations(run, None)),
    "job summary": lambda run: html.unescape(github.job_summary(run)),
    "junit": lambda run: "".join(ElementTree.fromstring(junit.render(run)).itertext()),
    "tap": lambda run: tap.render(run).replace('\\"', '"'),
}


@pytest.mark.parametrize("name", FORMATS)
def test_a_doubt_is_shown_once_with_its_line_and_its_remedy(name):
    text = FORMATS[name](doubting_run())
    assert text.count("It ended with <b>3</b>.") == 1
    assert 'Add "expect_exit: 3".' in text
    assert re.search(r'_part\.yaml(:|,line=|"\s+line: )4', text)
    assert ("1 doubt" in text) == (name not in ("annotations", "junit"))


def test_a_doubt_leaves_every_verdict_alone():
    run = doubting_run()
    assert FORMATS["annotations"](run).startswith("::warning file=_part.yaml,line=4,")
    assert ElementTree.fromstring(junit.render(run)).get("failures") == "0"
    test, block = re.search(r"(?ms)^(ok .*?)\n  ---\n(.*)^  \.\.\.", tap.render(run)).groups()
    assert (test, yaml.safe_load(block)["doubts"][0]["kind"]) == ("ok 1 - Saves", "exit")
    report = json.loads(as_json.render(run))
    validator = Draft202012Validator(json.loads(schema_text("report")))
    validator.validate(report)
    assert (report["exit_code"], report["doubt_count"], len(report["scenarios"][0]["notes"])) == (0, 1, 2)
    del report["scenarios"][0]["doubts"][0]["hint"]
    assert not validator.is_valid(report)


@pytest.mark.parametrize("name", [*FORMATS, "json"])
def test_a_steps_label_and_the_runs_warnings_are_in_every_format(name):
    failure = Failure(Location("a.yaml", 2), "No.", step_name="Log in")
    warning = Problem(Location("_b.yaml"), "It was left out.", "Rename it.")
    run = RunResult((ScenarioResult("a", "a.yaml", "failed", failure=failure),), warnings=(warning,))
    text = FORMATS.get(name, as_json.render)(run)
    assert [words for words in ("Log in", "_b.yaml", "It was left out.", "Rename it.") if words not in text] == []


@pytest.mark.parametrize("name", [*FORMATS, "json", "compact", "html"])
def test_every_format_lists_what_was_not_protected(name):
    render = (FORMATS | {"json": as_json.render, "compact": compact.render, "html": page.render})[name]

    def text(*gaps):
        results = [
            ScenarioResult("a", "a.yaml", "passed", isolation=IsolationReport("checked", unprotected=gap))
            for gap in gaps
        ]
        return render(RunResult(tuple(results)))

    both = text((), ("local servers",), ("the network",))
    assert "local servers" in both and "the network" in both
    assert "Not protected" not in text(())


def test_junit_gives_each_case_an_identity_of_its_own():
    cases = [
        ("Same", "ui/log.in.yaml"),
        ("Same", "ui/log.in.yaml"),
        ("Same (2)", "./ui/log.in.yml"),
        ("Same", "b.yaml"),
    ]
    run = RunResult(tuple(ScenarioResult(name, file, "passed") for name, file in cases))
    found = ElementTree.fromstring(junit.render(run)).iter("testcase")
    assert [(case.get("classname"), case.get("name")) for case in found] == [
        ("ui.log_in", "Same"),
        ("ui.log_in", "Same (2)"),
        ("ui.log_in", "Same (2) (2)"),
        ("b", "Same"),
    ]


@pytest.mark.posix
@pytest.mark.parametrize(
    ("format_name", "env"),
    [("pretty", {}), ("pretty", {"FORCE_COLOR": "1"}), ("tap", {}), ("json", {})],
)
def test_a_programs_output_is_no_command_to_a_ci_server(project, format_name, env):
    printed = r"##[error]a ##vso[task.complete]b ##teamcity[c] ##\033[31m[group]"
    scenario = steps(shell(f"printf '{printed}'"), "expect: '##[error]z'", name="'##[warning]n'")
    project.write("a.yaml", scenario + "---\n" + steps("run: mock exit", skip="'##[error]s'"))
    done = project.mockrun("a.yaml", "--format", format_name, env=env | {"GITHUB_ACTIONS": "true"})
    assert "task.complete" in done.stdout
    assert not re.search(r"##(vso|teamcity)?\[", done.stdout + done.stderr)
    if format_name == "json":
        assert json.loads(done.stdout)["scenarios"][0]["failure"]["screen"].startswith("##[error]a ##vso[task")


def test_only_what_could_be_a_command_is_escaped():
    assert (
        for_a_log("  ::add-mask::x\n::1 localhost\na::b::c ##[###  ]")
        == "  :\\:add-mask::x\n::1 localhost\na::b::c ##[###  ]"
    )
