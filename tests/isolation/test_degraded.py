"""Kernels that lack a mechanism, for real: under an outer filter, and inside mockrun itself."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import MOCKRUN, shell, steps, words_of

if sys.platform == "linux":
    from mockrun.isolation.linux import calls

pytestmark = pytest.mark.linux
ATTEMPT = steps(shell("! touch ${env.DECOY}/new && ! cat ${env.DECOY}/diary.txt && mkdir a && : > b && mv b a", "run"))


@pytest.mark.parametrize("lacking", ["landlock", "restriction"])
def test_the_watcher_alone_blocks_and_names(project, without, lacking):
    entry = project.run(ATTEMPT, prefix=without(lacking))
    assert (entry["status"], entry["isolation"]["level"], entry["isolation"]["watched"]) == ("unsafe", "enforced", True)
    project.passes(ATTEMPT + "isolation: {tolerate: ['*']}", prefix=without(lacking))


def test_landlock_alone_is_not_enough(project, without):
    unwatched = {"prefix": without("listener")}
    refused = project.run(steps("run: 'true'"), **unwatched)
    assert (refused["status"], refused["steps"][0]["status"]) == ("unsafe", "skipped")
    assert "local servers, other machines, other processes" in words_of(refused)
    assert "--isolation checked" in words_of(refused)
    assert "other processes" in project.passes(steps("run: mock exit"), **unwatched)["isolation"]["unprotected"]


def test_where_tracing_is_refused_the_hint_names_the_light_watch(project, without):
    scenario = steps("run: 'true'")
    refused = project.run(scenario, prefix=without("tracing"))
    assert refused["status"] == "unsafe"
    line = re.search("isolation: .*", words_of(refused))[0]
    assert project.passes(scenario + line, prefix=without("tracing"))["isolation"]["unprotected"] == []


def test_a_checked_run_lists_all_that_it_asks_for_as_not_protected(play):
    offline = play(steps("run: 'true'"), isolation="checked").isolation.unprotected
    assert {"files", "local servers", "other machines", "other processes"} < set(offline)
    with_network = play(steps("run: 'true'", isolation="{network: open}"), isolation="checked")
    assert set(offline) - set(with_network.isolation.unprotected) == {"other machines"}


@pytest.mark.parametrize("lacking", ["landlock,listener", "restriction,listener"])
def test_with_neither_only_the_mock_runs(project, without, lacking):
    neither = {"prefix": without(lacking)}
    assert project.passes(steps("run: mock exit", "run: ${mock} exit"), **neither)["isolation"]["level"] == "checked"
    for other in ("run: 'true'", "run: {shell: mock exit}", "verify_isolation: {paths_from: pwd}"):
        refused = project.run(steps("run: mock exit", other), **neither)
        assert (refused["status"], refused["steps"][0]["status"]) == ("unsafe", "skipped")
        assert "Landlock is not available" in words_of(refused)
        assert "--isolation checked" in words_of(refused)
    project.passes(steps("run: 'true'"), "--isolation", "checked", **neither)


def test_without_the_canarys_denial_nothing_runs(project, without, with_landlock):
    """The worker believes in Landlock, and then it does nothing."""
    source = """
import sys
from mockrun import Settings, parse_scenarios
from mockrun.engine import host
from mockrun.engine import job as jobs
from mockrun.pool import attempts
from mockrun.isolation.enforcement import Enforcement
from mockrun.isolation.real_home import current_caller

class Nothing:
    def attend(self, readers, writers): pass
    def send(self, message): pass

believer = host.Host("checked")
believer.enforcement = Enforcement(landlock=2, watched=True, sees_listeners=True)  # as Linux 6.1 has it
job = jobs.Job(parse_scenarios(sys.argv[1])[0], Settings(), current_caller(), sys.argv[2])
result = attempts.play(believer, job, Nothing(), Nothing())
believer.close()
print(result.status, result.failure.message)
"""
    command = [
        *without("restriction"),
        sys.executable,
        "-c",
        source,
        steps("run: touch ${env.DECOY}/new"),
        project.temp,
    ]
    said = subprocess.check_output(command, cwd=project.path, env=project.env, text=True)
    assert said.startswith("unsafe A trial access outside the scratch root was not denied")


def test_mockrun_inside_mockrun(project, with_landlock):
    project.write(
        "inner.yaml",
        steps(
            "spawn: mock echo",
            "write: hi",
            "expect: hi",
            shell("! mkdir ${env.HOME}/new", "run"),
            isolation="{watch: light}",
        ),
    )
    command = json.dumps([*MOCKRUN, "${project}/inner.yaml"])
    package = Path(calls.__file__).parents[4]  # the checkout, for an editable install
    inner = f"run: {{command: {command}, stdout: '1 passed', timeout: 60s}}"
    project.passes(steps(inner, "expect_file: {path: ~/new, absent: true}", isolation=f"{{read: [{package}]}}"))


@pytest.mark.parametrize(
    ("lacking", "code", "words"),
    [
        (None, 0, "enforced and watched"),
        ("tracing", 0, "watch: light"),
        ("listener", 3, "Only the mock may run"),
        ("landlock,listener", 3, "--isolation checked"),
    ],
)
def test_doctor_tries_for_real(project, without, lacking, code, words):
    done = project.mockrun("doctor", prefix=without(lacking) if lacking else ())
    assert done.returncode == code
    assert words in done.stdout
    assert ("Not protected: " in done.stdout) == bool(code)
    for claim in ("server is", "shared memory is", "System V", "Other machines", "Other processes", "A read"):
        assert any(claim in line and "yes" in line for line in done.stdout.splitlines()) == (not code)
    assert not list(project.temp.iterdir())


@pytest.mark.parametrize(
    ("machine", "header"), [("aarch64", "asm-generic/unistd.h"), ("x86_64", "x86_64-linux-gnu/asm/unistd_64.h")]
)
def test_call_numbers_agree_with_the_kernels_headers(machine, header):
    path = Path("/usr/include", header)
    if not path.exists():
        pytest.skip(f"needs {path}")
    defined = (line.split() for line in path.read_text().splitlines() if line.startswith("#define __NR"))
    numbers = {words[1].split("_", 3)[3]: int(words[2]) for words in defined if words[2:] and words[2].isdigit()}
    for call in (*calls.CALLS, calls.PRCTL, calls.SECCOMP, calls.IO_URING_SETUP):
        is_newer_than_the_header = call.x86_64 >= numbers.get("syscalls", max(numbers.values()) + 1)
        assert call.number(machine) == (call.x86_64 if is_newer_than_the_header else numbers.get(call.name)), call.name


def test_without_a_subreaper_a_daemon_is_still_watched_and_ended(project, without):
    daemon = shell("(setsid sh -c 'echo pid=$$.; exec sleep 600' &); read x; touch ${env.DECOY}/new")
    lines = [daemon, r"expect: {regex: 'pid=(?P<it>\d+)\.'}"]
    project.passes(steps(*lines, "kill", "check_pid: {pid: '${it}', is: dead}"), prefix=without("subreaper"))
    assert project.run(steps(*lines, "press: enter", "expect_exit"), prefix=without("subreaper"))["status"] == "unsafe"
