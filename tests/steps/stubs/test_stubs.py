import json
import shutil
import sys

import pytest

from mockrun.model import events
from mockrun.model.problem import StepFailed
from mockrun.steps.shared import counting
from mockrun.steps.stubs.answering import StubCall
from support import REPOSITORY, python, said, shell, steps, words_of

GIT = '{git: [{args: {like: "push *"}, exit: 1, stderr: rejected}, {args: branch, stdout: main}]}'
TWO_CALLS = ("run: git branch --all", "run: {command: git push origin main, exit: 1}")


@pytest.mark.parametrize(
    ("check", "words"),
    [
        ("{stub: git, args: push origin mian}", "Nearest: git push origin main"),
        ("{stub: git, args: {equals: push}}", "git branch --all"),
        ("{stub: git, args: push, count: 0}", "git was called 1 time"),
        ("{stub: git, count: 3}", "git was called 2 times"),
        ("{stub: git, count: {at_most: 1}}", "at most 1"),
        ("docker", "docker was never called"),
    ],
)
def test_expect_call_fails_and_lists_what_came(play, check, words):
    stubs = GIT[:-1] + ", docker: {exit: 0}}"
    result = play(steps(*TWO_CALLS, f"expect_call: {check}", stubs=stubs, timeout="3s"), "failed")
    assert result.failure.line == 6
    assert words in said(result) + result.failure.detail


def test_a_call_that_no_rule_fits_fails_even_if_the_program_hides_it(play):
    result = play(steps(shell("git pusj origin || exit 0", "run"), stubs=GIT), "failed")
    assert "git pusj origin" in result.failure.message
    assert result.failure.line == 1


@pytest.mark.posix
def test_a_call_just_after_the_last_step_is_seen(play):
    result = play(steps(shell("read x; git gc; read x"), "write_line: go", stubs=GIT), "failed")
    assert "git gc" in result.failure.message


@pytest.mark.posix
def test_a_count_of_0_waits_for_the_answer_to_input(play):
    lines = (shell("read x; git branch; read x"), "write_line: go", "expect_call: {stub: git, count: 0}")
    assert play(steps(*lines, stubs=GIT), "failed").failure.line == 5


@pytest.mark.posix
def test_parallel_calls_each_get_their_own_answer(play):
    stubs = "{tool: [{args: odd, stdout: O}, {args: even, stdout: E}]}"
    script = "for n in $(seq 20); do tool odd > o$n & tool even > e$n & done; wait; cat o* e*"
    call = shell(script, "run", stdout={"equals": "O" * 20 + "E" * 20}, timeout="2 minutes")
    play(steps(call, "expect_call: {stub: tool, args: odd, count: 20}", stubs=stubs))


@pytest.mark.posix
def test_arguments_and_output_stay_text(play):
    text = "$(touch x) `y` \"a\" 'b' %s é\n;|&"
    stubs = json.dumps({"tool": {"args": {"exactly": f"{text} "}, "stdout": text}})
    call = json.dumps({"command": ["tool", text, ""], "stdout": {"exactly": text}})
    play(steps(f"run: {call}", "expect_changes", stubs=stubs))


@pytest.mark.posix
def test_an_argument_need_not_be_utf8(play):
    play(
        steps(shell(r"tool $(printf '\377')", "run"), "expect_call: {stub: tool, args: {hex: ff}}", stubs="{tool: {}}")
    )


def test_a_large_answer_arrives_whole(play):
    variables = json.dumps({"a": "x" * 1000, "b": "${a}" * 3000})
    call = "run: {command: tool, stdout: {exactly: '${b}'}}"
    play(steps(call, vars=variables, stubs="{tool: {stdout: '${b}'}}"))


def test_a_rule_uses_what_was_captured_and_a_check_saves(play):
    play(
        steps(
            "run: {command: mock echo, stdin: Ada, stdout: {save: who}}",
            "run: {command: tool id=7, stdout: Hello Ada}",
            "run: tool id=8",
            r"expect_call: {stub: tool, args: {regex: 'id=(?P<id>\d)'}}",
            "run: {command: 'mock exit ${id}', exit: 8}",
            stubs="{tool: {stdout: 'Hello ${who}'}}",
        )
    )


def test_a_delay_holds_up_only_its_own_call(play):
    stubs = "{tool: [{args: slow, delay: 1 hour}, {delay: 200ms}]}"
    quick = "run: {command: tool quick, took: {at_least: 200ms}}"
    play(steps("spawn: tool slow", "expect_call: tool", quick, "check_pid: ${pid}", stubs=stubs))


@pytest.mark.posix
def test_a_script_gets_arguments_input_and_signals_as_a_command_would(play):
    stubs = """{tool: {shell: 'echo "$0 [$2] $(cat)"; yes | head -n 1; exit 3'}}"""
    streams = {"stdin": "in", "stdout": {"equals": "tool [b c] in\ny\n"}, "stderr": {"empty": True}}
    call = shell("tool a 'b c'", "run", exit=3, **streams)
    play(steps(call, stubs=stubs))


@pytest.mark.posix
def test_a_stub_that_calls_itself_is_ended(play):
    result = play(steps("run: git status", stubs="""{git: {shell: 'git "$@"'}}""", timeout="1 minute"), "failed")
    assert "calls itself" in said(result)
    assert (shutil.which("git") or "") in result.failure.hint


@pytest.mark.linux
def test_a_script_is_isolated(play):
    play(steps("run: tool", stubs="{tool: {shell: 'echo x > ${env.DECOY}/x'}}"), "unsafe")


@pytest.mark.linux
def test_where_nothing_blocks_a_stub_may_run_but_not_a_script(project):
    neither = {"prefix": [sys.executable, str(REPOSITORY / "tests/isolation/without.py"), "landlock,listener"]}
    project.passes(steps("run: git branch", stubs=GIT), **neither)
    assert project.run(steps("run: git", stubs="{git: {shell: 'true'}}"), **neither)["status"] == "unsafe"


def test_calls_and_requests_are_events(play):
    serve = "serve: {port: '${port.a}', routes: {PUT /a: {status: 201}}}"
    lines = (serve, "run: mock request ${port.a} PUT /a?b=1 hi", "run: git branch", "run: git gc")
    result = play(steps(*lines, stubs=GIT), "failed", step_screens=True)
    seen = [each for each in result.events if isinstance(each, events.Exchange)]
    assert [(each.title, each.outcome, each.is_bad) for each in seen] == [
        ("PUT /a?b=1", "201", False),
        ("git branch", "status 0", False),
        ("git gc", "no rule fits", True),
    ]
    assert ("Request body", "hi") in seen[0].parts


def test_calls_past_the_limit_are_refused(monkeypatch):
    monkeypatch.setattr(counting, "MOST_CALLS", 2)
    monkeypatch.setattr(counting, "MOST_CHARACTERS", 10)
    for sizes in ([1, 1, 1], [10, 1]):
        record = counting.CallLog()
        with pytest.raises(StepFailed, match="over the limit"):
            for size in sizes:
                record.add(StubCall("git", (b"x" * size,)))
        assert len(record.all) == len(sizes) - 1


def test_a_stub_is_first_on_any_path(play):
    play(steps("run: {command: git branch, env: {PATH: /usr/bin}, stdout: main}", stubs=GIT))


@pytest.mark.posix
def test_a_question_without_the_token_is_not_a_call(play):
    source = r"""
        import re, shutil, socket
        port = re.search(r"main\('(\d+):", open(shutil.which("git")).read())[1]
        with socket.create_connection(("127.0.0.1", port)) as link:
            link.sendall(b"\0".join([b"wrong", b"call", b"12", b"git", b"0", b"branch"]))
            link.shutdown(socket.SHUT_WR)
            assert link.recv(100) == b""
    """
    play(steps(python(source, "run"), "expect_call: {stub: git, count: 0}", stubs=GIT))


def test_a_secret_in_a_call_is_masked(project):
    lines = ("run: git branch ${token}", "expect_call: {stub: git, args: other, timeout: 50ms}")
    entry = project.run(steps(*lines, stubs=GIT, secrets="token"), "--var", "token=hunter2-" + "x9" * 200)
    assert entry["status"] == "failed" and "hunter2" not in json.dumps(entry)


def test_a_scenario_replaces_a_stub_of_the_project(project):
    project.write("mockrun.yaml", "stubs: {git: {stdout: theirs}, docker: {stdout: kept}}")
    lines = ("run: {command: git branch, stdout: main}", "run: {command: docker, stdout: kept}")
    project.passes(steps(*lines, stubs=GIT))


@pytest.mark.parametrize(
    ("stubs", "step", "words"),
    [
        (GIT, "expect_call: gti", 'Did you mean "git"'),
        ("{}", "expect_call: git", '"stubs"'),
        ("{mock: {exit: 0}}", "run: mock", "mockrun's own"),
        ("{bin/git: {exit: 0}}", "run: mock", "name"),
        ("{git: {shell: x, stdout: y}}", "run: git", '"shell"'),
        ("{git: {args: {regex: '('}}}", "run: git", "regex"),
        ("{git: {stdout: '${nope}'}}", "run: git", "nope"),
        ("{git: {exit: 256}}", "run: git", "255"),
        ("{git: [{stdout: a}, {args: push}]}", "run: git", "never"),
        ("{git: []}", "run: git", "empty"),
    ],
)
def test_a_faulty_stub_is_invalid(project, stubs, step, words):
    entry = project.run(steps(step, stubs=stubs))
    assert entry["status"] == "invalid" and words in words_of(entry)


STUBBED = "stubs: {git: {stdout: stand-in}}\n"


@pytest.mark.linux
@pytest.mark.needs("git")
@pytest.mark.parametrize(
    "script", ["PATH=/usr/bin:/bin; git init", "cd /usr/bin; ./git -C ${work} init", "./tool init"]
)
def test_a_program_that_goes_round_a_stub_is_stopped(play, project, script):
    (project.path / "out").mkdir()
    tool = 'files: {tool: {text: "#!/bin/sh\\n/usr/bin/git $@", executable: true}}\n'
    granted = "isolation: {write: ['${project}/out']}\n"
    result = play(STUBBED + tool + granted + steps(shell(script + " ${project}/out; true", "run")), "failed")
    assert "the real /usr/bin/git, and not the stub git" in said(result)
    assert not list((project.path / "out").iterdir())


@pytest.mark.linux
@pytest.mark.needs("git")
@pytest.mark.parametrize(
    "lines",
    [
        ["run: {command: /usr/bin/git --version, stdout: git version}"],
        [shell("'${real}' --version", "run", stdout="git version")],
        ["spawn: sh", "write_line: /usr/bin/git --version", "expect: git version"],
        ["run: {command: [/usr/bin/git, -c, 'alias.v=!git --version', v], stdout: git version}"],
        [shell("PATH=/missing:$PATH git", "run", stdout="stand-in")],
        [shell("cp /bin/echo git; ./git own", "run", stdout="own")],
    ],
)
def test_a_real_command_that_the_scenario_names_may_run(play, lines):
    play(STUBBED + steps(*lines, vars="{real: /usr/bin/git}"))


@pytest.mark.linux
def test_stubs_of_what_runs_the_stubs_work(play):
    stubs = "stubs: {sh: {shell: echo stand-in}, python: {stdout: other}, python3: {stdout: other}}\n"
    play(stubs + steps(shell("sh; python", "run", stdout=["stand-in", "other"])))
