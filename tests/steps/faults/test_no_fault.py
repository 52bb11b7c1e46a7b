import pytest

from mockrun.steps.faults.uncaught import find_uncaught
from support import python, said, shell, steps

TRACEBACK = """Traceback (most recent call last):
  File "/p/app.py", line 9, in <module>
    main()
  File "/usr/lib/python3.11/json/__init__.py", line 346, in loads
json.decoder.JSONDecodeError: Expecting value
"""
REPORTS = {
    TRACEBACK: ("json.decoder.JSONDecodeError", "app.py", "9"),
    "/p/a.js:3\n  x.y = 1;\n      ^\n\nTypeError: no\n    at f (/p/a.js:3:7)\n\nNode.js v20.1.0\n": (
        "TypeError",
        "a.js",
        "3",
    ),
    "thread 'main' (71) panicked at src/main.rs:6:40:\nbyte index 1\n": ("a panic", "main.rs", "6"),
    "panic: boom\n\ngoroutine 1 [running]:\npanic()\n\t/go/src/runtime/panic.go:7\nmain.f()\n\t/p/a.go:12 +0x1d\n": (
        "panic",
        "a.go",
        "12",
    ),
    'Exception in thread "main" java.lang.Error: x\n\tat java.base/java.lang.Integer.parseInt(Integer.java:6)\n'
    "\tat App.main(App.java:5)\n": ("java.lang.Error", "App.java", "5"),
    "a.rb:3:in `/': divided by 0 (ZeroDivisionError)\n\tfrom a.rb:7:in `<main>'\n": ("ZeroDivisionError", "a.rb", "3"),
    "==7==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x6\n"
    "    #0 0x7f in strcpy ../src/libsanitizer/asan/x.cpp:4\n    #1 0x55 in main /p/a.c:8\n": (
        "heap-buffer-overflow",
        "a.c",
        "8",
    ),
    "a.c:4:11: runtime error: signed integer overflow\n": ("undefined behaviour", "a.c", "4"),
}


@pytest.mark.parametrize("report", REPORTS, ids=[each[1] for each in REPORTS.values()])
def test_a_runtimes_report_gives_the_error_and_the_programs_own_line(report):
    assert find_uncaught("Name? " + "\n" * report.startswith("/") + report, has_ended=True) == REPORTS[report]


def test_what_only_looks_like_a_report_is_none():
    assert find_uncaught(TRACEBACK, has_ended=False) is None
    assert find_uncaught("Exception in thread Thread-1 (f):\n" + TRACEBACK, has_ended=False)
    assert find_uncaught(TRACEBACK.replace("json.decoder.JSONDecodeError", "KeyboardInterrupt"), True) is None
    assert find_uncaught("Error: don't panic: no Traceback here\nValueError: bad\n", True) is None


@pytest.mark.linux
@pytest.mark.parametrize(
    ("kind", "program", "words"),
    [
        ("exception", python("int(input())"), "failed with ValueError, at <string>, line 1"),
        ("crash", shell("read x; sh -c 'kill -SEGV $$'; read y"), "crashed with SIGSEGV"),
        ("hang", shell("read x; while :; do :; done"), "stayed busy for 200ms, and read no input"),
        ("terminal", shell(r"read x; printf '\033[?25l'"), "left the cursor hidden"),
    ],
)
def test_each_kind_fails_and_only_when_it_is_asked_for(play, kind, program, words):
    timeout = "200ms" if kind == "hang" else "10s"
    for only in ("", f"only: {kind}, "):
        check = f"expect_no_fault: {{{only}timeout: {timeout}}}"
        assert words in said(play(steps(program, "write_line", check), "failed"))
    other = "exception" if kind == "terminal" else "terminal"
    check = f"expect_no_fault: {{only: {other}, timeout: {timeout}}}"
    play(steps(program, "write_line", check), "failed" if kind == "crash" else "passed")


@pytest.mark.linux
def test_a_program_that_is_missing_does_not_pass(play):
    assert "127" in said(play(steps(shell("no-such-program"), "expect_no_fault"), "failed"))


@pytest.mark.linux
@pytest.mark.parametrize(
    "program",
    [
        shell("read x; echo 'Error: no such item' >&2; exit 2"),
        shell("read x; read y"),
        shell("read x; sleep 100"),
        python("import os, select\ninput()\nwhile 1: select.select([0], [], [], 0)[0] and os.read(0, 9)"),
        python("import traceback\ninput()\ntry: 1 / 0\nexcept Exception: traceback.print_exc()\ninput()"),
    ],
    ids=["error message", "goes on", "sleeps", "polls", "caught"],
)
def test_any_other_answer_passes(play, program):
    play(steps(program, "write_line", "expect_no_fault: {timeout: 1s}"))


def test_an_exception_is_seen_far_back_in_output_that_a_check_has_consumed(play):
    source = """
        import threading
        input()
        thread = threading.Thread(target=lambda: 1 / 0)
        thread.start()
        thread.join()
        print("more\\n" * 15_000, "the end")
        input()
    """
    program = python(source, size="200x24")  # Wine's console breaks a line that is wider.
    result = play(steps(program, "press: enter", "expect: the end", "expect_no_fault"), "failed")
    assert "ZeroDivisionError" in result.failure.message
