"""Choosing, ordering and repeating scenarios, and the exit codes."""

import json
import os
import subprocess
import sys
import threading

import pytest

import mockrun
from support import REPOSITORY, shell, steps, words_of

PASSING, FAILING = steps("run: mock exit"), steps("run: mock exit 1")
COMMANDS = {"python": "python3", "redis": "redis-server"}  # of scenarios that are not named for theirs


def names(report, status=None):
    return [each["name"] for each in report["scenarios"] if status in (None, each["status"])]


def test_the_shipped_scenarios_pass(project):
    report = project.report(str(REPOSITORY / "scenarios" / "*.yaml"))
    assert report["exit_code"] == 0, [each for each in report["scenarios"] if each["failure"]]
    assert report["summary"]["passed"] >= 10


@pytest.mark.linux
@pytest.mark.parametrize(
    "name",
    [
        pytest.param(path.stem, marks=pytest.mark.needs(COMMANDS.get(path.stem, path.stem)))
        for path in sorted((REPOSITORY / "scenarios/real").glob("*.yaml"))
    ],
)
def test_the_scenarios_on_real_programs_pass(project, name):
    done = project.mockrun(REPOSITORY / f"scenarios/real/{name}.yaml")
    assert done.returncode == 0, done.stdout


def test_files_folders_globs_and_standard_input(project):
    for name in (
        "b.yaml",
        "dir/A.YML",
        "dir/deep/é c.yaml",
        "dir/_part.yaml",
        "dir/_fixtures/x.yaml",
        "dir/.hidden.yaml",
    ):
        project.write(name, PASSING)
    project.write("dir/mockrun.yaml", "timeout: 30s")
    done = project.mockrun(
        "run", "*.yaml", "--format", "json", "dir", "dir/_part.yaml", "dir/mockrun.yaml", "b.yaml", "-", stdin=PASSING
    )
    assert (names(json.loads(done.stdout), "passed"), done.stderr) == (["b", "A", "é c", "<stdin>"], "")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "Name the scenarios"),
        (["absent.yaml"], "does not exist"),
        (["a.yaml", "*.nothing"], "no scenario file"),
        (["a.yaml", "-k", "nothing"], "select none"),
        (["a.yaml", "--tag", "nothing"], "select none"),
        (["a.yaml", "--shard", "3/2"], "K/N"),
        (["a.yaml", "--timeout", "5"], "5s"),
        (["a.yaml", "--var", "x"], "NAME=VALUE"),
        (["a.yaml", "-j", "0"], "whole number"),
        (["a.yaml", "--retrys", "1"], '"--retries"?'),
        (["a.yaml", "--isolation", "off"], "invalid choice"),
    ],
)
def test_a_bad_command_line_exits_2(project, arguments, words):
    project.write("a.yaml", PASSING)
    done = project.mockrun(*arguments)
    assert done.returncode == 2
    assert words in done.stdout + done.stderr


def test_one_invalid_file_keeps_all_from_running(project):
    project.write("a.yaml", PASSING)
    project.write("b.yaml", "stpes:")
    project.write("c.yaml", steps("kill"))
    report = project.report(".")
    assert (report["exit_code"], report["summary"]["invalid"], names(report, "skipped")) == (2, 2, ["a"])


def test_choosing_by_name_and_tag(project):
    heads = ["name: Red fox\ntags: [fast]", "name: Red hen\ntags: [fast, bird]", "name: Owl\ntags: Bird"]
    project.write("a.yaml", "---\n".join(f"{head}\n{PASSING}" for head in heads))
    for arguments, chosen in {
        "-k red": ["Red fox", "Red hen"],
        "-k fox -k owl": ["Red fox", "Owl"],
        "--tag bird": ["Red hen", "Owl"],
        "--tag fast --skip-tag bird": ["Red fox"],
    }.items():
        assert names(project.report("a.yaml", *arguments.split())) == chosen
    assert project.mockrun("a.yaml", "--list", "-k", "owl").stdout == "Owl  a.yaml:11  #Bird\n"


def test_shards_are_complete_disjoint_and_blind_to_the_order_of_arguments(project):
    files = [project.write(f"{name}.yaml", PASSING + "matrix: {n: [1, 2]}").name for name in "abcde"]

    def shard(which, paths):
        return sorted(project.mockrun(*paths, "--list", "--shard", f"{which}/3").stdout.splitlines())

    parts = [shard(which, files) for which in (1, 2, 3)]
    assert sorted(line for part in parts for line in part) == project.mockrun(*files, "--list").stdout.splitlines()
    assert [len(part) for part in parts] == [4, 3, 3]
    assert shard(2, files[::-1]) == parts[1]


def test_scenarios_run_at_once_and_are_reported_in_order(project):
    project.write("mockrun.yaml", "isolation: {write: ['${project}/out']}")
    project.write("a.yaml", steps("expect_file: ${project}/out/b", timeout="60s"))
    project.write("b.yaml", steps("write_file: ${project}/out/b"))
    assert names(project.report(".", "-j", "2"), "passed") == ["a", "b"]


def test_x_stops_and_shows_what_did_not_run(project):
    for name, text in {"a": PASSING, "b": FAILING, "c": PASSING}.items():
        project.write(f"{name}.yaml", text)
    report = project.report(".", "-x", "-j", "1")
    assert (report["exit_code"], names(report, "skipped")) == (1, ["c"])


def test_the_highest_exit_code_wins(project):
    project.write("a.yaml", FAILING + "---\n" + steps("write_file: ${project}/x") + "---\n" + PASSING)
    assert project.mockrun("a.yaml").returncode == 3


def test_repeat_gives_each_run_a_root_of_its_own(project):
    project.write("a.yaml", steps("expect_file: {path: x, absent: true, timeout: 1ms}", "write_file: x"))
    entries = project.report("a.yaml", "--repeat", "3")["scenarios"]
    assert [(each["status"], each["repetition"]) for each in entries] == [("passed", 1), ("passed", 2), ("passed", 3)]


def test_a_recovered_scenario_is_flaky_and_keeps_its_failure(project):
    second_time = steps(
        "expect_file: {path: '${project}/out/x', timeout: 1ms}", cleanup="[write_file: '${project}/out/x']"
    )
    entry = project.run(second_time + "isolation: {write: ['${project}/out']}", "--retries", "3")
    assert (entry["status"], entry["attempts"]) == ("flaky", 2)
    assert "did not appear" in words_of(entry)
    entry = project.run(FAILING, "--retries", "2")
    assert (entry["status"], entry["attempts"]) == ("failed", 3)


def test_keep_and_root(project):
    entry = project.passes(steps("write_file: {path: a, text: kept}"), "--keep", "--root", project.temp / "roots")
    (root,) = (project.temp / "roots").iterdir()
    assert (entry["kept_root"], (root / "work/a").read_text()) == (str(root), "kept")


def test_a_module_in_the_project_does_not_shadow_the_standard_library(project):
    for name in ("socket", "pickle", "termios"):
        project.write(f"{name}.py", "raise SystemExit(9)")
    project.passes(steps("spawn: mock echo"), env={"PYTHONSAFEPATH": "1"})


def test_cleanup_runs_whatever_the_verdict_and_can_fail(play):
    result = play(steps("run: mock exit 1", "run: mock exit", cleanup="[run: mock exit 2, run: mock exit]"), "failed")
    assert [(step.status, step.cleanup) for step in result.steps] == [
        ("failed", False),
        ("skipped", False),
        ("failed", True),
        ("passed", True),
    ]
    assert "status 1" in result.failure.message
    assert "status 2" in result.notes[0]
    play(steps("run: mock exit", cleanup="[run: mock exit 2]"), "failed")


def test_skips_requirements_and_known_failures(play):
    assert play(FAILING + "skip: not today\nvars: {a: '${env.NOT_SET}'}", "skipped").reason == "not today"
    play(FAILING + "skip: false", "failed")
    play(FAILING + f"platforms: [{'linux' if os.name == 'nt' else 'Windows'}]", "skipped")
    missing = PASSING + "requires: [mock, no-such-program]\nknown_failure: is no excuse"
    assert "no-such-program" in play(missing, "failed").failure.message
    play(missing, "skipped", skip_missing=True)
    assert play(FAILING + "known_failure: not built", "known_failure").ok
    assert "but it passed" in play(PASSING + "known_failure: not built", "failed").failure.message


@pytest.mark.posix
def test_collect_copies_files_and_follows_no_link(play, project):
    make = shell(
        "mkdir -p d/e; echo 1 > .coverage.1; echo 2 > d/e/a.log; echo 3 > ~/rc; "
        "ln -s ${env.DECOY}/diary.txt b.log; ln -s ${env.DECOY} h",
        "run",
    )
    out = project.path / "out"
    result = play(steps(make, collect="['.coverage*', '**/*.log', ~/rc, 'h/*']"), artifacts=str(out))
    files = out / "001-case/files"
    assert {str(path.relative_to(files)) for path in files.rglob("*") if path.is_file()} == {
        ".coverage.1",
        "d/e/a.log",
        "home/rc",
    }
    (note,) = result.notes
    assert note.startswith("collect: no file matches h/*.")
    play(steps("run: mock exit", collect="['../../*']"), "unsafe", artifacts=str(out))


def test_the_python_api_from_a_thread(inside):
    inside.write("a.yaml", steps("run: mock exit ${code}"))
    scenarios = mockrun.load_scenarios(inside.path / "a.yaml", variables={"code": "0"}) + mockrun.parse_scenarios(
        FAILING
    )
    runs = []
    thread = threading.Thread(target=lambda: runs.append(mockrun.run_scenarios(scenarios, mockrun.Settings(jobs=1))))
    thread.start()
    thread.join()
    assert ([each.status for each in runs[0].scenarios], runs[0].exit_code) == (["passed", "failed"], 1)
    assert runs[0].scenarios[1].failure.line == 2
    assert all(getattr(mockrun, name) for name in mockrun.__all__)


@pytest.mark.parametrize(
    "arguments",
    [
        ("--junit", "a.yaml", "b.yaml"),
        ("a.txt", "--json", "./a.txt"),
        ("a.yaml", "--json", "out", "--html", "out"),
        ("a.yaml", "--json", "-"),
    ],
)
def test_a_report_never_overwrites_a_scenario_or_another_report(project, arguments):
    files = [project.write(name, steps("run: mock exit")) for name in ("a.txt", "a.yaml", "b.yaml")]
    assert project.mockrun(*arguments).returncode == 2
    assert {path: path.read_text() for path in project.path.iterdir()} == dict.fromkeys(files, steps("run: mock exit"))


def test_a_command_that_is_taken_for_a_path(project):
    assert 'Did you mean "check"?' in project.mockrun("chekc").stdout
    assert "mockrun check ..." in project.mockrun("-v", "check").stdout


def test_artifacts_of_an_earlier_failure_do_not_stay(play, project):
    play(steps("spawn: mock exit 1", "expect_exit"), "failed", artifacts=str(project.path / "out"))
    play(steps("run: mock exit 1"), "failed", artifacts=str(project.path / "out"))
    assert [path.name for path in project.path.glob("out/*/[!.]*")] == ["failure.txt"]
    play(steps("run: mock exit"), artifacts=str(project.path / "out"))
    assert not list(project.path.glob("out/*"))


@pytest.mark.parametrize("option", ["--json", "--junit", "--html"])
def test_a_report_replaces_only_an_empty_file_or_a_report(project, option):
    project.write("a.yaml", PASSING)
    for name, text in {"app.py": "print(1)", "package.json": '{"version": 1, "name": "a"}'}.items():
        done = project.mockrun("a.yaml", option, project.write(name, text))
        assert (done.returncode, (project.path / name).read_text()) == (2, text)
        assert "is not a report" in done.stderr
    empty = project.write("out", "")
    assert [project.mockrun("a.yaml", option, empty).returncode for _ in range(2)] == [0, 0]
    assert "a.yaml" in empty.read_text(encoding="utf-8")


def warnings_of(project, *arguments):
    report = project.report(*arguments)
    assert report["exit_code"] == 0
    return [f"{each['file']}: {each['message']} {each['hint']}" for each in report["warnings"]]


def test_a_file_that_is_left_out_is_named(project):
    for name in ("a.yaml", "_b.yaml", "c.yaml.txt", "d.ymal", "a.yaml.bak", "notes.txt"):
        project.write(name, PASSING)
    (named,) = warnings_of(project, "a.yaml", "_b.yaml")
    assert named.startswith("_b.yaml: ") and "rename it to b.yaml" in named
    assert warnings_of(project, "*.yaml") == [named]
    assert [os.path.basename(each.partition(":")[0]) for each in warnings_of(project, ".")] == ["c.yaml.txt", "d.ymal"]
    assert len(warnings_of(project, ".", "c.yaml.txt")) == 1
    assert "c.yaml.txt" in project.mockrun(".", "-q").stdout
    assert "c.yaml.txt" in project.mockrun(".", "--list").stderr


def test_a_choice_that_matches_nothing_is_named_beside_one_that_does(project):
    project.write("fox.yaml", PASSING + "tags: [fast, 'a,b']")
    assert warnings_of(project, "fox.yaml", "-k", "FOX", "--tag", "Fast", "--tag", "a,b") == []
    keyword, tag, skipped = warnings_of(
        project, "fox.yaml", "-k", "fox", "-k", "owl", "--tag", "fast,fsat", "--skip-tag", "slow,fats"
    )
    assert '-k "owl"' in keyword and '--skip-tag "fats"' in skipped
    assert '--tag "fsat"' in tag and 'Did you mean "fast"?' in tag


@pytest.mark.posix
@pytest.mark.parametrize("module", ["argparse", "mockrun.model.problem", "mockrun.pool.pool", "yaml"])
def test_ctrl_c_during_start_up_exits_130(project, module):
    project.write("a.yaml", PASSING)
    source = f"""if True:
        import os, signal, sys
        signal.signal(signal.SIGINT, signal.default_int_handler)
        ours = os.getpid()
        def press(event, arguments):
            if event == "import" and arguments[0] == "{module}" and os.getpid() == ours:
                os.kill(ours, signal.SIGINT)
        sys.addaudithook(press)
        import mockrun.__main__
    """
    command = [sys.executable, "-c", source, "a.yaml"]
    done = subprocess.run(command, cwd=project.path, env=project.env, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "")


def test_a_variable_that_nothing_uses_is_named_and_an_included_file_is_not(project):
    project.write("_part.yaml", steps("run: mock exit ${code}"))
    project.write("a.yaml", steps("include: _part.yaml", vars="{code: 0}"))
    assert warnings_of(project, "a.yaml", "_part.yaml", "--var", "code=0") == []
    (warning,) = warnings_of(project, "a.yaml", "--var", "cdoe=1")
    assert "--var cdoe has no effect" in warning and 'Did you mean "code"?' in warning


@pytest.mark.parametrize("command", ["falsify", "session"])
def test_a_path_wins_over_a_new_command_of_its_name(project, command):
    project.write(f"{command}/a.yaml", PASSING)
    assert names(project.report(command), "passed") == ["a"]
