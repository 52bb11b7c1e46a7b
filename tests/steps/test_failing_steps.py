"""Every assertion can fail, and says why and what to do."""

import sys

import pytest

from mockrun.language.registry import STEPS
from support import said, shell, steps

pytestmark = pytest.mark.posix

IDLE = "spawn: sleep 60"
TICK = "while sleep 0.1; do true; done"  # it never stands still, so a step takes its whole time
TICKING = f"spawn: {{shell: {TICK}}}"
SOON = "timeout: 200ms"
RED = shell(r"printf '\033]2;Title\007\033]52;c;aGk=\007\033[31mERROR\033[0m fine\nsecond'")
MOUSE = shell(r"printf '\033[?1000hButton'; sleep 60")
MOST_OF_A_LINE = "x" * (3000 if sys.platform == "linux" else 600)  # XNU's holds 1,023

# The last step of each fails, with these words.
FAILURES = {
    "expect times out": ([TICKING, f"expect: {{text: hello, {SOON}}}"], 'did not print "hello" within 200ms'),
    "expect_next": (["spawn: echo Not paid", "expect_next: paid"], "was expected next"),
    "expect_no_more": (["spawn: echo more", "expect_no_more"], "more than the steps expect"),
    "try_examples": (
        [r'write_file: {path: a.md, text: "~~~console\n$ true\n$ false"}', "try_examples: a.md"],
        "status 1",
    ),
    "expect after an exit": ([shell("echo Welcome, Alice; exit 3"), "expect: Welcome Alice"], '"Welcome, Alice"'),
    "expect after a crash": ([shell("kill -SEGV $$"), "expect: x"], "was ended by SIGSEGV before"),
    "expect after a hang-up": ([IDLE, "hang_up", "expect: x"], "The terminal was hung up"),
    "expect an echo": ([IDLE, "write_line: hello", f"expect: {{text: hello, {SOON}}}"], "the scenario typed it"),
    "expect twice": (["spawn: echo once", "expect: once", "expect: once"], "already gone past it"),
    "expect other capitals": (["spawn: echo Hello", "expect: hello"], "Capital and small"),
    "expect other spaces": (["spawn: [echo, a  b]", "expect: a b"], "spaces and line breaks"),
    "expect a bare escape": (["spawn: echo a", r"expect: a\n"], r'Write it as:  "a\n"'),
    "expect curly quotes": (["spawn: echo a", "expect: '“a”'"], "curly quotes"),
    "expect a pattern as text": (["spawn: echo a1", r"expect: a\d"], r"{regex: 'a\d'}"),
    "expect text as a pattern": (["spawn: [echo, (y/n)?]", "expect: {regex: '(y/n)?x'}"], "text that matches"),
    "expect without Enter": (["spawn: cat", "write: a", f"expect: {{text: b, {SOON}}}"], 'Use "write_line"'),
    "expect bytes": (["spawn: echo a", r'expect: {bytes: "a\n"}'], r'last bytes were "a\r\n"'),
    "expect hex": (["spawn: echo a", "expect: {hex: 61 0a}"], "last bytes were 61 0d 0a"),
    "expect equals": (["spawn: echo ab", "expect: {equals: ab}"], "last newline"),
    "expect ^ in a line": (["spawn: echo ab", "expect: a", "expect: {regex: ^b}"], "before it printed"),
    "expect a runaway regex": (
        [shell("printf '%060d' 0; sleep 60"), "expect_screen: '000'", f"expect: {{regex: '(0+)+x', {SOON}}}"],
        "takes too long",
    ),
    "expect_not": ([shell("echo a ERROR b; sleep 60"), "expect: a", "expect_not: ERROR"], "which it must not"),
    "expect_not later": ([shell("sleep 0.3; echo ERROR; sleep 60"), "expect_not: {text: ERROR, for: 30s}"], "must not"),
    "expect_exit status": (["spawn: mock exit 2", "expect_exit"], "status 2, but status 0 was expected"),
    "expect_exit by signal": ([IDLE, "signal: TERM", "expect_exit: 143"], "expect_exit: {signal: TERM}"),
    "expect_exit no signal": (["spawn: mock exit", "expect_exit: {signal: KILL}"], "but SIGKILL was expected"),
    "expect_exit too early": ([TICKING, f"expect_exit: {{{SOON}}}"], "did not exit within 200ms"),
    "run status": (["run: mock exit 3"], 'add "exit: 3"'),
    "run stdout": (["run: {command: echo hello, stdout: hullo}"], 'closest text was "hello"'),
    "run stderr": (["run: {command: echo hello, stderr: hello}"], "in the other stream"),
    "run not empty": (["run: {command: echo hello, stdout: {empty: true}}"], "is not empty"),
    "run empty": (["run: {command: 'true', stdout: {empty: false}}"], "is empty"),
    "run too long": ([f"run: {{shell: {TICK}, {SOON}}}"], "did not finish within 200ms"),
    "run retried": (["run: {command: 'false', retry: true, timeout: 2s}"], "false exited with status 1"),
    "run in no folder": (["run: {command: 'true', cwd: nowhere}"], "does not exist"),
    "spawn nothing": (["spawn: no-such-program-anywhere"], "was not found"),
    "spawn a text file": (["write_file: a.txt", "spawn: ./a.txt"], "chmod +x"),
    "spawn without #!": ([shell("echo true > s; chmod +x s", "run"), "spawn: ./s"], '"#!/bin/sh"'),
    "spawn with a bad #!": ([shell("echo '#!/no/sh' > s; chmod +x s", "run"), "spawn: ./s"], "interpreter"),
    "expect_file missing": (["write_file: notes.txt", f"expect_file: {{path: note.txt, {SOON}}}"], '"notes.txt"?'),
    "expect_file text": (["write_file: {path: a, text: one}", f"expect_file: {{path: a, text: two, {SOON}}}"], "hold"),
    "expect_file equals": (
        ["write_file: {path: a, text: ab}", f"expect_file: {{path: a, equals: a, {SOON}}}"],
        "is not",
    ),
    "expect_file absent": (["write_file: a", f"expect_file: {{path: a, absent: true, {SOON}}}"], "not removed"),
    "expect_file absent text": (
        ["write_file: {path: a, text: x}", f"expect_file: {{path: a, text: x, absent: true, {SOON}}}"],
        "still holds",
    ),
    "expect_file on a pipe": (["run: mkfifo a", "expect_file: {path: a, text: x}"], "not an ordinary file"),
    "expect_folder": (["write_file: a/b.tmp", "expect_folder: {path: a, only: [c]}"], "also holds b.tmp"),
    "expect_changes": (["run: touch a", "expect_changes"], "Created, but not listed: a"),
    "write_file on a pipe": (["run: mkfifo a", "write_file: a"], "cannot be written"),
    "write too late": (["spawn: mock exit 4", "expect_not: {text: x, for: 30s}", "write: x"], "status 4 before"),
    "write a missing file": ([IDLE, "write: {file: nothing.txt}"], "does not exist"),
    "write a long line": (
        ["spawn: cat", f"write: {MOST_OF_A_LINE}", f"write: {MOST_OF_A_LINE}"],
        "would cut this line",
    ),
    "write to a deaf program": (
        [shell("yes | head -c 500000 > f; stty raw; echo go; sleep 60"), "expect: go", f"write: {{file: f, {SOON}}}"],
        "did not read its input",
    ),
    "wait_for input": ([IDLE, f"wait_for: {{input: hidden, {SOON}}}"], "It reads a visible line"),
    "wait_for hidden input": (["spawn: mock echo", f"wait_for: {{input: hidden, {SOON}}}"], '"input: raw"'),
    "wait_for input after an exit": (["spawn: mock exit 1", "wait_for: raw"], "status 1 before"),
    "wait_for foreground": ([IDLE, f"wait_for: {{foreground: vim, {SOON}}}"], "There now: sleep"),
    "wait_for quiet": (["spawn: 'yes'", "expect: y", f"wait_for: {{quiet: 1s, {SOON}}}"], "never quiet"),
    "wait_for socket": (["write_file: s", f"wait_for: {{socket: s, {SOON}}}"], "Nothing listened"),
    "check_pid alive": (["spawn: mock exit", "expect_exit", "check_pid: ${pid}"], "no longer running"),
    "check_pid dead": ([IDLE, f"check_pid: {{pid: '${{pid}}', is: dead, {SOON}}}"], "is still running"),
    "check_pid of a word": (["run: {command: echo x, stdout: {regex: (?P<p>x)}}", "check_pid: ${p}"], "not a process"),
    "signal after an exit": (["spawn: mock exit", "expect_exit", "signal: TERM"], "before the signal"),
    "expect_no_orphans": ([shell("sleep 60 &", "run"), "expect_no_orphans: 1s"], "sleep (PID"),
    "expect_no_orphans under a shell": (
        [shell("(sleep 60 &); echo go; read x"), "expect: go", "expect_no_orphans: 1s"],
        "sleep (PID",
    ),
    "verify_isolation without a path": (["verify_isolation: {paths_from: echo relative}"], "no absolute path"),
    "verify_isolation by a failing command": (["verify_isolation: {paths_from: mock exit 1}"], "status 1"),
    "expect_screen": ([RED, "expect_screen: EROR"], 'closest text was "ERROR"'),
    "expect_screen row": ([RED, "expect_screen: {text: second, row: 1}"], "in row 2, not in row 1"),
    "expect_screen no such row": ([RED, "expect_screen: {text: x, row: 30, absent: true}"], "no row 30"),
    "expect_screen colour": ([RED, "expect_screen: {text: fine, color: red}"], "color: default, not color: red"),
    "expect_screen half coloured": ([RED, "expect_screen: {text: ERROR fine, color: red}"], "color: default"),
    "expect_screen bold": ([RED, "expect_screen: {text: ERROR, bold: true}"], "bold: false, not bold: true"),
    "expect_screen absent": ([RED, "expect: fine", "expect_screen: {text: fine, absent: true}"], "still shows"),
    "expect_screen cursor": ([RED, "expect_screen: {cursor: {row: 9}}"], "row 2, column 7"),
    "expect_screen erased": ([shell(r"printf 'old\r\033[Knew'"), "expect: new", "expect_screen: old"], "erased"),
    "expect_screen half drawn": (
        [shell(r"printf '\033[?2026hhalf'; sleep 60"), "expect: half", f"expect_screen: {{text: half, {SOON}}}"],
        "did not show",
    ),
    "request": (
        ["serve: {port: '${port.a}', routes: {GET /: {status: 500}}}", "request: http://127.0.0.1:${port.a}/"],
        "500",
    ),
    "expect_request": (
        ["serve: {port: '${port.a}', routes: {GET /: ok}}", f"expect_request: {{route: GET /, {SOON}}}"],
        "0 requests",
    ),
    "expect_call": (["run: git status", f"expect_call: {{stub: git, args: push, {SOON}}}"], "0 times"),
    "expect_no_fault": ([shell("kill -SEGV $$"), "expect_no_fault"], "crashed with SIGSEGV"),
    "expect_bell": (["spawn: echo quiet", "expect_bell"], "bell"),
    "expect_title": ([RED, "expect_title: {equals: Tit}"], 'title is "Title"'),
    "expect_title unset": (["spawn: echo Title", "expect_title: Title"], "did not set the window title"),
    "expect_clipboard": ([RED, "expect_clipboard: ho"], 'clipboard is "hi"'),
    "snapshot": ([RED, "snapshot: first"], "--update"),
    "click without a mouse": ([IDLE, f"click: {{row: 1, column: 1, {SOON}}}"], "not turned the mouse on"),
    "scroll without a mouse": ([IDLE, f"scroll: {{{SOON}}}"], "not turned the mouse on"),
    "click on nothing": ([MOUSE, "expect: Button", f"click: {{text: Buttn, {SOON}}}"], 'closest text was "Button"'),
    "click outside": ([MOUSE, "click: {row: 25, column: 1}"], "outside the screen"),
}


@pytest.mark.parametrize("name", FAILURES)
def test_the_last_step_fails_and_explains(play, name):
    lines, words = FAILURES[name]
    result = play(steps(*lines) + "stubs: {git: {}}", "failed")
    assert [step.status for step in result.steps] == ["passed"] * (len(lines) - 1) + ["failed"]
    assert result.failure.line == len(lines) + 1
    assert words in said(result)
    assert result.failure.hint


def test_every_assertion_step_is_in_the_table():
    failing = {lines[-1].partition(":")[0] for lines, _ in FAILURES.values()}
    assert {name for name, kind in STEPS.items() if kind.asserts} <= failing
