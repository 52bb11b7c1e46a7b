import json
import os
import signal
import subprocess
import sys

import psutil
import pytest

import mockrun
from support import is_running, shell, steps, wait_until, words_of

pytestmark = pytest.mark.linux

COUNTED = """
    setup:
      isolation: {write: ["${project}/log"]}
      steps:
        - run: {shell: 'echo ran >> ${project}/log/runs; echo v7', stdout: {save: version}}
        - write_file: {path: bin/app, text: "#!/bin/sh\\necho app ${version}\\n", executable: true}
"""
USES_IT = "matrix: {n: [1, 2, 3]}\n" + steps("run: {command: app, stdout: 'app ${version}'}")
FAILING = """
    setup:
      steps:
        - run: {shell: 'echo no-""compiler >&2; exit 1'}
"""


def runs(project):
    log = project.path / "log/runs"
    return len(log.read_text().splitlines()) if log.exists() else 0


def statuses(report):
    return [(each["name"], each["status"]) for each in report["scenarios"]]


def test_it_runs_once_and_is_not_listed(project):
    project.write("mockrun.yaml", COUNTED)
    project.write("a.yaml", USES_IT)
    project.write("more/b.yaml", USES_IT)
    report = project.report(".", "-j", "2", "--repeat", "2")
    assert [status for _, status in statuses(report)] == ["passed"] * 12
    assert runs(project) == 1
    assert report["scenarios"][0]["notes"] == [f"The setup was given to write: {project.path}/log"]


def test_it_does_not_run_for_nothing(project):
    project.write("one/mockrun.yaml", FAILING)
    project.write("one/a.yaml", steps("run: mock exit 0", tags="one"))
    project.write("one/b.yaml", steps("run: mock exit 0", skip="later"))
    project.write("two/c.yaml", steps("run: mock exit 0"))
    assert statuses(project.report(".", "--skip-tag", "one")) == [("b", "skipped"), ("c", "passed")]


def test_a_failure_stops_only_its_own_project(project):
    project.write("one/mockrun.yaml", FAILING)
    project.write("one/a.yaml", steps("run: mock exit 0"))
    project.write("two/mockrun.yaml", COUNTED)
    project.write("two/b.yaml", steps("run: app"))
    report = project.report(".", "--retries", "2")
    assert statuses(report) == [("setup", "failed"), ("a", "skipped"), ("b", "passed")]
    assert report["exit_code"] == 1 and report["scenarios"][0]["attempts"] == 1
    assert "no-compiler" in json.dumps(report) and report["scenarios"][0]["file"].endswith("mockrun.yaml")


def test_a_missing_requirement_can_skip_the_project(project):
    project.write("mockrun.yaml", "setup: {requires: no-such-compiler, steps: [run: no-such-compiler]}")
    entry = project.run(steps("run: app"), "--skip-missing")
    assert entry["status"] == "skipped" and "no-such-compiler" in entry["reason"]


@pytest.mark.parametrize(
    "scenario",
    [
        steps(shell("echo x >> ${shared}/bin/app; true", "run")),
        steps(shell("rm -f ${shared}/bin/app; true", "run")),
        steps("write_file: {path: '${shared}/new', text: x}"),
        steps("run: app", isolation="{write: ['${shared}']}"),
    ],
)
def test_no_scenario_can_write_what_is_shared(project, scenario):
    project.write("mockrun.yaml", COUNTED)
    assert project.run(scenario)["status"] == "unsafe"


def test_its_programs_end_and_own_variables_win(project):
    project.write(
        "mockrun.yaml",
        """
        vars: {common: default}
        setup:
          vars: {private: x}
          steps:
            - spawn: mock spawn_child
            - expect: {regex: 'PID:(?P<child>\\d+)'}
            - run: {command: "echo ${common}", stdout: {save: word}}
        """,
    )
    project.passes(
        steps("check_pid: {pid: '${child}', is: dead}", "run: test ${line} = default!", vars="{line: '${word}!'}")
    )
    project.passes(steps("run: test ${word}${shared} = ab", vars="{word: a, shared: b}"))
    assert project.run(steps("run: echo ${private}"))["status"] == "invalid"


def test_it_takes_the_defaults_that_it_can_use(project):
    project.write("config.txt", "from the project")
    project.write(
        "mockrun.yaml",
        """
        vars: {id: "v${version}"}
        env: {DATA: "${shared}/data", ID: "${id}", MODE: "${mode}"}
        files:
          ~/config.txt: {from: config.txt}
          copy: {from: "${shared}/data"}
        stubs: {touch: {exit: 1}}
        cleanup: [expect_file: copy]
        setup:
          steps:
            - run: {shell: 'cp ~/config.txt "$DATA" && touch bin/x && echo 7$ID$MODE', stdout: {save: version}}
            - write_file: {path: bin/app, text: "#!/bin/sh\\necho $ID $MODE\\n", executable: true}
            - run: app
        """,
    )
    lines = ("run: {command: app, stdout: v7 own}", "expect_file: {path: copy, text: from the project}")
    project.write("deep/a.yaml", steps(*lines, vars="{mode: own}"))
    assert statuses(project.report("deep")) == [("a", "passed")]


def test_a_secret_that_it_saves_stays_masked(project):
    project.write(
        "mockrun.yaml", "setup: {secrets: key, steps: [run: {command: expr 7654320 + 1, stdout: {save: key}}]}"
    )
    entry = project.run(steps("run: {command: 'echo ${key}', stdout: other}"))
    assert entry["status"] == "failed" and "7654321" not in json.dumps(entry)


def test_its_doubts_are_shown_once_with_the_first_scenario_even_if_that_ends_last(project):
    project.write(
        "mockrun.yaml", "strict: false\nsetup: {steps: [expect_file: {path: nothing, text: x, absent: true}]}"
    )
    project.write("log/keep", "")
    # With two workers, c starts only when b has ended, and a cannot end before c has started.
    scripts = {"a": "until test -e ${project}/log/c; do sleep 0.01; done", "b": "true", "c": "touch ${project}/log/c"}
    for name, script in scripts.items():
        project.write(f"{name}.yaml", steps(shell(script, "run"), isolation='{write: ["${project}/log"]}'))
    report = project.report("-j", 2, "a.yaml", "b.yaml", "c.yaml")
    assert report["exit_code"] == 0
    assert [[doubt["kind"] for doubt in each["doubts"]] for each in report["scenarios"]] == [["missing"], [], []]


@pytest.mark.parametrize("during", ["setup", "scenario"])
@pytest.mark.parametrize("number", [signal.SIGINT, getattr(signal, "SIGKILL", 9)])
def test_its_root_goes_however_the_run_ends(project, during, number):
    waits = "run: {shell: 'touch waiting; exec sleep 600', timeout: 10 minutes}"
    project.write("mockrun.yaml", f"setup: {{steps: [{waits if during == 'setup' else 'run: mock exit 0'}]}}")
    project.write("a.yaml", steps(waits))
    with project.start("a.yaml") as process:
        wait_until(lambda: list(project.temp.glob("mr-*/work/waiting")), "the wait")
        family = [each.pid for each in psutil.Process(process.pid).children(recursive=True)]
        process.send_signal(number)
        process.communicate()
    wait_until(lambda: not any(map(is_running, family)), "the end of every process")
    assert not project.roots()


def test_a_snapshot_stores_the_shared_folder_and_ports_by_name(project):
    project.write("mockrun.yaml", "setup: {steps: [run: mock exit 0]}")
    scenario = steps("run: {command: 'echo ${shared}/a :${port.web}', stdout: {snapshot: line}}")
    project.passes(scenario, "--update")
    assert (project.path / "__snapshots__/case/line.txt").read_text() == "${shared}/a :${port.web}\n"
    project.passes(scenario)


def test_keep_names_its_root(project):
    project.write("mockrun.yaml", "setup: {steps: [run: touch made]}")
    entry = project.passes(steps("run: mock exit 0"), "--keep", "--root", project.base / "kept")
    assert os.path.exists(entry["notes"][0].split()[-1] + "/work/made")


def test_the_api_runs_it_for_each_call(inside):
    inside.write("mockrun.yaml", COUNTED)
    inside.write("a.yaml", USES_IT)
    scenarios = mockrun.load_scenarios("a.yaml") + mockrun.parse_scenarios(USES_IT)
    assert mockrun.run_scenarios(scenarios).summary["passed"] == 6
    assert mockrun.run_scenarios(scenarios[:1]).ok
    assert runs(inside) == 2 and not inside.roots()


def run_pytest(project, *arguments):
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "--mockrun", *arguments]
    return subprocess.run(command, cwd=project.path, env=project.env, capture_output=True, text=True).stdout


def test_pytest_runs_it_once_and_fails_each_test_with_it(project):
    project.write("mockrun.yaml", COUNTED)
    project.write("a.yaml", USES_IT)
    project.write("b.yaml", USES_IT)
    assert "6 passed" in run_pytest(project) and runs(project) == 1
    project.write("mockrun.yaml", FAILING)
    project.write("a.yaml", "matrix: {n: [1, 2]}\n" + steps("run: app"))
    output = run_pytest(project, "a.yaml")
    assert "2 failed" in output and "no-compiler" in output


@pytest.mark.parametrize(
    ("defaults", "scenario", "words"),
    [
        ("{}", steps("run: echo ${shared}"), '"setup"'),
        ("{}", steps("run: mock exit 0", setup="{steps: [run: make]}"), "mockrun.yaml"),
        ("setup: {steps: [rnu: make]}", steps("run: app"), 'Did you mean "run"'),
        ("setup: {matrix: {a: [1]}, steps: [run: make]}", steps("run: app"), "matrix"),
        ("setup: {env: {A: b}}", steps("run: app"), "steps"),
    ],
)
def test_a_faulty_setup_is_invalid(project, defaults, scenario, words):
    project.write("mockrun.yaml", defaults)
    project.write("a.yaml", scenario)
    invalid = [each for each in project.report("a.yaml")["scenarios"] if each["status"] == "invalid"]
    assert len(invalid) == 1 and words in words_of(invalid[0])
