import json
import sys

import pytest

from mockrun import InvalidScenarios, parse_scenarios
from support import said, shell, steps

pytestmark = pytest.mark.posix

CAT = shell("cat", pipes=True)
COMPLAINS = shell("while read x; do echo out $x; echo err $x >&2; done", pipes=True)


def test_nothing_is_echoed_converted_or_answered(play):
    script = r"printf '\033[6n'; test -t 0 || test -t 1 || test -t 2 || od -An -tx1"
    lines = ["write: {hex: 03 0d}", "write_line: a", "close_input", "expect_next: 03 0d 61 0a", "expect_exit"]
    play(steps(shell(script, pipes=True), *lines, "expect_no_more"))


def test_a_copy_of_the_input_is_an_answer_however_large(play):
    make = shell("seq 300000 > big", "run")
    play(steps(make, CAT, "write: {file: big}", 'expect: "299999\\n300000"', "wait_for: {quiet: 10ms}", "kill"))


def test_input_goes_on_after_the_output_is_closed(play):
    lines = ["write_line: a", "close_input", "expect_exit", "expect_file: {path: f, text: a}"]
    play(steps(shell("exec cat > f", pipes=True), *lines))


def test_an_error_from_before_the_last_input_is_past(play):
    play(steps(COMPLAINS, "write_line: 1", "expect: out 1", "write_line: 2", "expect_not: err 1"))


@pytest.mark.parametrize(
    ("lines", "top", "words"),
    [
        ([COMPLAINS, "write_line: 1", "expect: {text: err 1, timeout: 200ms}"], {}, "in the error output"),
        ([COMPLAINS, "write_line: 1", "expect_not: err 1"], {}, "to its error output"),
        ([COMPLAINS, "write_line: 1", "expect: out 1"], {"never": "[err]"}, '"never" forbids'),
        ([shell("read x; exit 3", pipes=True), "close_input"], {}, "exited with status 3, and no step"),
        ([shell("read x; kill -SEGV $$", pipes=True), "write_line: x"], {}, "That is a crash"),
        ([CAT, "close_input", "write: x"], {}, "closed the input"),
        ([shell("true", pipes=True), "expect_exit", "write: x"], {}, "before this could be written"),
        (
            [
                shell("seq 99999 > f; exec sleep 60", pipes=True),
                "wait_for: {settled: true}",
                "write: {file: f, timeout: 100ms}",
            ],
            {},
            "did not read",
        ),
    ],
)
def test_a_wrong_program_fails(play, lines, top, words):
    result = play(steps(*lines, **top), "failed")
    assert words in said(result)


@pytest.mark.linux
def test_the_failure_says_that_input_is_awaited(play):
    result = play(steps(COMPLAINS, "write_line: 1", "expect_exit: {timeout: 200ms}"), "failed")
    assert "close_input" in said(result)
    assert result.failure.frame is None
    assert result.failure.detail == "[stdout]\nout 1\n[stderr]\nerr 1"
    result = play(steps("run: {command: cat, stdin: {open: true}, timeout: 200ms}"), "failed")
    assert "waiting for input" in said(result)


def test_stop_signal_and_kill(play):
    lines = [CAT, "stop", "expect_exit: {signal: INT}", CAT, "signal: TERM", "expect_exit: {signal: TERM}"]
    play(steps(*lines, CAT, "kill", "expect_exit: {signal: KILL}"))


@pytest.mark.parametrize(
    "step",
    [
        *("press: enter", "paste: a", "click: a", "resize: 9x9", "hang_up", "expect_screen: a", "snapshot: a"),
        *("expect_bell", "wait_for: raw", "expect_exit: {restored: true}"),
    ],
)
def test_a_step_that_needs_a_terminal_is_invalid(step):
    with pytest.raises(InvalidScenarios, match=r":3: .* needs a terminal"):
        parse_scenarios(steps(CAT, step))
    assert parse_scenarios(steps(CAT, "spawn: cat", step))


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (["spawn: cat", "close_input"], r"ctrl\+d"),
        ([shell("cat", pipes=True, size="9x9")], "no .size"),
        (["run: {command: cat, stdin: {open: false}}"], "says nothing"),
    ],
)
def test_contradictions_are_invalid(lines, words):
    with pytest.raises(InvalidScenarios, match=words):
        parse_scenarios(steps(*lines))


def test_a_real_mcp_server_and_its_trace(project):
    pytest.importorskip("mcp")
    client = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}

    def ask(method, **more):
        return f"write_line: '{json.dumps({'jsonrpc': '2.0', 'method': method, **more})}'"

    server = {"command": [sys.executable, "-m", "mockrun", "mcp", "--isolation", "checked"], "pipes": True}
    lines = [f"spawn: {json.dumps(server)}", ask("initialize", id=1, params=client), "expect: serverInfo"]
    lines += [ask("notifications/initialized"), ask("tools/list", id=2), "expect: inputSchema"]
    project.passes(steps(*lines, "close_input", "expect_exit: 0", timeout="60s"), "--html", "r.html")
    page = (project.path / "r.html").read_text(encoding="utf-8")
    assert "stdin" in page
    assert "protocolVersion" in page
    assert "capabilities&quot;:{" in page.replace('"', "&quot;")
