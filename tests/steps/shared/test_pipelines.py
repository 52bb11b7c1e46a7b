"""A command that fails before a "|" in a `shell` is a weak pass."""

import sys

import pytest

from support import said, shell, steps

pytestmark = pytest.mark.linux


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("sh -c 'echo b; exit 3' | sort", "sh exited with status 3"),
        ("cat missing | wc -l", "cat exited with status 1"),
        ("echo a | cat missing - | wc -l", "cat exited with status 1"),
        ("grep a missing | wc -l", "grep exited with status 2"),
        ("false | true", "A command exited with status 1"),
        ("no-such-program | cat", "status 127"),
        ("cat missing 2>&1 >/dev/null | cat", "cat exited"),
        ("cat missing | while read x; do :; done", "cat exited"),
        ("{ echo a; cat missing; } | cat", "cat exited"),
        ("{ yes | head -n 1; exit 4; } | cat", "status 4"),
        ("x=$(cat missing | sort)", "cat exited"),
        ("(cat missing | sort); true", "cat exited"),
        ("if cat missing | grep a; then :; fi", "cat exited"),
        ("sh -c 'kill -KILL $$' | cat", "SIGKILL"),
        ("true\nls ${root}/missing | cat\ntrue", "ls exited with status 2"),
    ],
)
def test_a_hidden_failure_is_found(play, script, words):
    result = play(steps(shell(script, "run")), "failed")
    assert words in said(result) and "|| true; }" in said(result)


@pytest.mark.parametrize(
    "script",
    [
        "yes | head -n 1",
        "seq 1000000 | cat | grep -q 7",
        "{ yes; exit $?; } | head -n 1",
        "while :; do echo y; done | head -n 1",
        f"{sys.executable} -c 'while True: print(1)' | head -n 1",
        "sh -c 'yes; exit 9' | head -n 1",
        "echo a | grep b | wc -l",
        "echo a > a; echo b > b; diff a b | cat; cmp a b | cat",
        "(cd . && grep b /dev/null; exit $?) | wc -l",
        "{ cat missing || true; } | wc -l",
        "{ cat missing >&2 || true; } 2>&1 | wc -l",
        "x=$(cat missing) || x=none",
        "echo $(cat missing) | cat",
        "cat missing; true",
        "sh -c 'false | true'",
        "cat <<END | cat\ntext\nEND",
        "sleep 600 | cat &",
    ],
)
def test_an_ordinary_pipeline_passes(play, script):
    assert play(steps(shell(script, "run"))).doubts == ()


def test_it_is_a_doubt_of_the_step_that_holds_it(play):
    (doubt,) = play(steps(shell("false | cat; echo done"), "expect: done", strict="false")).doubts
    assert (doubt.kind, doubt.line) == ("exit", 3)


def test_only_the_last_try_of_a_step_counts(play):
    play(steps(shell("cat file | cat; echo ready > file", "run", stdout="ready", retry=True)))


def test_a_pipeline_that_the_scenario_interrupts_has_not_failed(play):
    play(
        steps(shell("{ echo ready; sleep 600; } | cat"), "expect: ready", "press: ctrl+c", "expect_exit: {signal: INT}")
    )


@pytest.mark.parametrize("step", ["run: names", "run: {shell: 'names | cat'}", "run: sh -c names"])
def test_a_stubs_shell_is_watched_too(play, step):
    result = play(steps(step, stubs="{names: {shell: 'cat missing | sort'}}"), "failed")
    assert "cat exited with status 1" in said(result) and "the stub names" in said(result)


def test_a_stubs_ordinary_pipelines_pass(play):
    script = "yes | head -n 1; grep a /dev/null | cat; sh -c 'false | true'; yes | cat"
    play(steps(shell("names | head -n 2", "run"), stubs=f'{{names: {{shell: "{script}"}}}}'))
