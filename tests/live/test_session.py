import json
import os
import re
import socket
import stat
import subprocess
import sys
import textwrap

import psutil
import pytest

from support import MOCKRUN, REPOSITORY, is_running, python, shell, wait_until

pytestmark = pytest.mark.posix

CURSES_MENU = """
    import curses
    def main(screen):
        fruits, chosen = ["Apple", "Banana", "Cherry"], 0
        curses.curs_set(0)
        screen.addstr(0, 0, "Choose a fruit")
        while True:
            for row, fruit in enumerate(fruits):
                screen.addstr(row + 2, 2, fruit, curses.A_REVERSE if row == chosen else 0)
            key = screen.getch()
            if key == 10:
                return fruits[chosen]
            chosen += key == curses.KEY_DOWN
    print("You chose", curses.wrapper(main))
"""
PROGRAMS = {
    "curses": [python(CURSES_MENU), "press: down", "press: down", "press: enter", "expect_screen: You chose Cherry"],
    "whiptail": [
        shell("whiptail --menu Fruit 12 40 3 a Apple b Banana c Cherry 2>chosen; whiptail --inputbox Name 8 40 2>name"),
        "press: down",
        "press: enter",
        "write: Ada",
        "press: enter",
        "expect_file: {path: chosen, equals: b}",
        "expect_file: {path: name, equals: Ada}",
    ],
    "fzf": [
        # While it still reads its list, fzf filters on a timer, and takes Enter meanwhile.
        shell("printf 'apple\\nbanana\\nmango\\n' | fzf --sync > chosen"),
        "write: ban",
        "press: enter",
        'expect_file: {path: chosen, equals: "banana\\n"}',
    ],
}


class Live:
    def __init__(self, project, *arguments, **options):
        self.project = project
        done = project.mockrun("session", "open", *arguments, "--format", "json", **options)
        self.opened = json.loads(done.stdout)
        self.id = self.opened["session"]

    def text(self, action, *arguments, **options):
        return self.project.mockrun("session", action, self.id, *arguments, **options)

    def __call__(self, action, *arguments, code=0, **options):
        done = self.text(action, *arguments, "--format", "json", **options)
        assert done.returncode == code, done.stdout + done.stderr
        return json.loads(done.stdout)

    @property
    def folder(self):
        return self.project.temp / f"mockrun-session-{self.id}"

    def daemon(self):
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(str(self.folder / "socket"))
            credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
        return psutil.Process(int.from_bytes(credentials[:4], sys.byteorder))


@pytest.fixture
def live(project):
    sessions = []

    def start(*arguments, **options):
        sessions.append(Live(project, *arguments, **options))
        return sessions[-1]

    yield start
    for session in sessions:
        if session.folder.exists():
            session.text("close")
    assert not list(project.temp.glob("mockrun-session-*"))


def test_the_example_in_the_docs_works_without_the_sdk(project):
    page = (REPOSITORY / "docs/agents.md").read_text(encoding="utf-8")
    script, shown = re.search(r"(?s)```sh\n(id=.*?)```.*?```text\n(.*?)```", page).groups()
    project.write("blocked/mcp.py", "raise ImportError('not installed')")
    env = project.env | {"PYTHONPATH": str(project.path / "blocked")}
    done = subprocess.run(["sh", "-ec", script], cwd=project.path, env=env, capture_output=True, text=True, timeout=240)
    assert done.returncode == 0, done.stderr
    assert shown in re.sub(r"(?m)^\$\{pid\} is \d+\n", "", done.stdout)
    assert project.report("echo.yaml")["summary"]["passed"] == 1
    assert not list(project.temp.iterdir())


def test_several_steps_stop_at_a_failure_and_none_runs_if_one_is_invalid(live):
    session = live()
    refused = session("step", "write_file: early", "spwan: x", code=2)
    assert refused["status"] == "invalid" and "spawn" in refused["problems"][0]["hint"]
    steps = "- expect_file: {path: early, absent: true}\n- run: mock exit 1\n- write_file: late\n"
    failed = session("step", "spawn: mock echo", "-", stdin=steps, code=1)
    assert failed["steps_passed"] == 2 and failed["failure"]["source"].endswith("mock exit 1")
    session("step", "expect_file: {path: late, absent: true}")
    assert "exit 1" not in session("export")["scenario"]
    for nothing in ("", "# a comment", "[]"):
        assert "at least one" in session.text("step", nothing).stderr


def test_the_screen_shows_what_its_text_cannot(live):
    session = live()
    first = session("step", python(CURSES_MENU))
    second = session("step", "press: down")
    assert first["screen"] == second["screen"] and not second["cursor"]["visible"] and "exit" not in second
    assert first["highlighted"] == ["3: [reverse white on black]Apple[/]"]
    assert second["highlighted"] == ["4: [reverse white on black]Banana[/]"]
    ended = session("step", shell("seq 30; printf '\\033[31mend'; exit 3", terminal="other"))
    assert ended["exit"] == {"code": 3} and ended["scrolled_off"] == 7 and ended["screen"].startswith("8\n")
    assert ended["cursor"] == {"row": 24, "column": 4, "visible": True}
    whole = session("screen", "--scrollback", "--styles", "--terminal", "other")
    assert whole["screen"].startswith("1\n2\n") and whole["styles"] == ["24: [red]end[/]"]
    assert "7 lines scrolled off. The program exited with status 3." in session.text("screen").stdout
    assert "No terminal" in session("screen", "--terminal", "none", code=1)["failure"]["message"]
    session("step", shell("while read n; do seq $n; echo done; done"))
    for lines, scrolled_off in ((30, 9), (3000, 3011), (20000, 10000)):
        assert session("step", f"write_line: {lines}", "expect: done")["scrolled_off"] == scrolled_off


@pytest.mark.linux
def test_an_answer_waits_for_a_program_that_works_in_silence(live):
    work = "import time\ninput()\nwhile time.process_time() < 0.3: pass\nprint('done')\ninput()"
    assert live()("step", python(work), "press: enter")["screen"].endswith("done")


def test_screen_and_close_do_not_wait_behind_a_step(project, live):
    session = live()
    session("step", "spawn: mock echo", "write: hello")
    with project.start("session", "step", session.id, "expect_not: {text: never, for: 10 minutes}") as waiting:
        seen = wait_until(lambda: (answer := session("screen")).get("waiting_step") and answer, "the wait")
        assert seen["screen"] == "hello" and seen["waiting_step"].startswith("expect_not: {text: never")
        assert session("export", "--no-replay")["scenario"].endswith("- write: hello\n")
        assert session.text("close").returncode == 4
        assert "interrupted" in waiting.communicate(timeout=60)[0]


def test_an_export_that_close_interrupts_is_an_error(project, live):
    project.write("a.yaml", "isolation: {write: '${project}/build'}")
    session = live("a.yaml")
    session("step", shell("cd ${project}/build; if [ -e once ]; then touch twice; sleep 600; fi; touch once", "run"))
    with project.start("session", "export", session.id) as exporting:
        wait_until((project.path / "build/twice").exists, "the replay")
        session("close")
        output, errors = exporting.communicate(timeout=60)
    assert (exporting.returncode, output) == (4, "") and "interrupted" in errors
    wait_until(lambda: not project.roots(), "the teardown")


FILE = """\
name: first
steps: [run: mock exit 0]
---
# The second.
known_failure: not yet
secrets: [token]
steps:
- spawn: mock echo
- include: _say.yaml
- include: _say.yaml
# It stops here.
- expect:
    text: missing
    timeout: 50ms
- run: {command: mock echo, stdin: sesame, stdout: {save: token}}
cleanup:
- write_file: '${here}/../build/cleaned'
isolation: {write: '${project}/build'}
"""


@pytest.mark.parametrize(("until", "screen"), [(4, ""), (9, ""), (10, "*"), (11, "**"), (14, "**")])
def test_a_file_is_played_up_to_a_line(project, live, until, screen):
    project.write("mockrun.yaml", "")
    project.write("suite/_say.yaml", "steps: [write: x, expect: x]")
    project.write("suite/a.yaml", FILE)
    session = live("suite/a.yaml", "--until", until)
    assert session.opened["status"] == "passed"
    assert session.opened["screen"] == screen  # withheld, since a later step is to capture a secret
    assert session("close")["status"] == "passed" and (project.path / "build/cleaned").exists()


def test_a_file_stays_open_at_its_failure_and_exports_as_it_was_written(project, live):
    project.write("mockrun.yaml", "")
    project.write("suite/_say.yaml", "steps: [write: x, expect: x]")
    project.write("suite/a.yaml", FILE.replace("secrets: [token]", "size: 40x5").replace("\n", "\r\n").encode("utf-16"))
    session = live("suite/a.yaml", "--until", 16)
    failure = session.opened["failure"]
    assert (failure["file"], failure["line"], session.opened["steps_passed"]) == ("suite/a.yaml", 12, 3)
    session("step", "include: _say.yaml", "expect_screen: xxx")
    exported = session("export")
    assert exported["scenario"] == textwrap.dedent("""\
        size: 40x5
        steps:
        - spawn: mock echo
        - include: _say.yaml
        - include: _say.yaml
        - include: _say.yaml
        - expect_screen: xxx
        cleanup:
        - write_file: '${here}/../build/cleaned'
        isolation: {write: '${project}/build'}
        """).replace("size:", "# The second.\nsize:")
    assert "last 2 are left out" in exported["warnings"][0]["message"]


@pytest.mark.parametrize(
    "text",
    [
        '{"size": "9x9", "steps": [{"spawn": "mock echo"}, {"write": "a, b: 1"}, {"expect": "b: 1"}, {"kill": }]}',
        "matrix: {n: [1, 2]}\nSteps: [spawn: mock echo, write: '${n}', expect: '${n}', kill]",
        "steps:\n   -\n     spawn: mock echo\n   - &w\n     write: |\n       - one\n       # two\n   - *w\n...\n",
        "  size: 9x9\n  steps:\n    - spawn: mock echo",
    ],
)
def test_any_layout_of_a_file_is_exported(project, live, text):
    exported = live("-", stdin=text)("export")
    assert exported["replay"]["status"] == "passed" and "mock echo" in exported["scenario"]


def test_what_cannot_be_opened_is_explained(project):
    project.write("two.yaml", "steps: [run: mock exit 0]\n---\nsteps: [run: mock exit 0]\n")
    project.write("needs.yaml", "requires: no-such-program\n")
    for arguments, code, words in (
        (["two.yaml"], 2, "start at lines 1, 3"),
        (["two.yaml", "--until", "9"], 2, "no line 9"),
        (["--until", "2"], 2, "none was named"),
        (["none.yaml"], 2, "cannot be read"),
        (["needs.yaml"], 1, "no-such-program"),
        (["--root", project.home], 3, "real home"),
    ):
        done = project.mockrun("session", "open", *arguments)
        assert (done.returncode, done.stdout) == (code, "") and words in done.stderr
    for name in ("0123abcd", "../t", ""):
        done = project.mockrun("session", "screen", name)
        assert done.returncode == 2 and "There is no session" in done.stderr
    assert not list(project.temp.iterdir())


def test_a_weak_pass_fails_its_step_and_is_not_exported(project, live):
    session = live()
    weak = session("step", "run: mock exit 0", "expect_file: {path: none, text: x, absent: true}", code=1)
    assert weak["steps_passed"] == 1 and not weak["doubts"]
    assert "expect_file" not in session("export")["scenario"]
    project.write("a.yaml", "strict: false")
    doubted = live("a.yaml")("step", "expect_file: {path: none, text: x, absent: true}")
    assert [doubt["kind"] for doubt in doubted["doubts"]] == ["missing"]


def test_an_export_that_expects_an_error_says_so_first_and_undo_drops_the_false_start(project, live):
    session = live()
    session("step", "write_file: kept", "write_file: dropped", "spawn: mock exit 3")
    session("step", "expect_exit: {code: 0}", code=1)
    exported = session("export")
    assert exported["scenario"].startswith("# This scenario expects an error: a program exited with status 3.\n")
    assert "expects an error" in exported["warnings"][0]["message"] and exported["replay"]["status"] == "passed"
    (old_root,) = project.roots()
    assert "that passed is 3" in session.text("undo", "4").stderr
    assert session("undo", "2")["undone"] == ["- write_file: dropped\n", "- spawn: mock exit 3\n"]
    (root,) = project.roots()
    assert root != old_root and [path.name for path in (root / "work").iterdir()] == ["kept"]
    assert "none has been started" in session.text("step", "write: x").stderr
    assert session("export")["scenario"] == "steps:\n  - write_file: kept\n"
    assert "Undone: - write_file: kept" in session.text("undo").stdout
    assert session("close")["status"] == "passed"


def test_a_step_that_fails_or_is_invalid_defines_nothing(project, live):
    session = live()
    session("step", "spawn: mock echo", "write: one")
    failed = session("step", "expect: {regex: '(?P<a>one)'}", "expect: {regex: '(?P<b>two)', timeout: 10ms}", code=1)
    assert (failed["failure"]["line"], failed["variables"]) == (5, {"a": "one"})
    session("step", "spawn: {command: mock echo, terminal: other}", "wirte: x", code=2)
    project.write("_more.yaml", "steps: [wirte: x]")
    for step in ("write: ${b}", "kill: {terminal: other}", "include: _more.yaml"):
        (problem,) = session("step", step, code=2)["problems"]
        assert problem["line"] == (1 if "include" in step else 5)
    project.write("_more.yaml", "steps: [write: '${a}']")
    assert session("step", "include: _more.yaml")["screen"] == "oneone"


def test_an_unchanged_screen_is_said_to_be_so(live):
    session = live()
    assert "screen_unchanged" not in session("step", "spawn: mock echo", "write: hello")
    said = session.text("step", "expect: hello").stdout
    assert "The screen is unchanged." in said and "hello" not in said
    assert "| hello" in session.text("screen").stdout
    assert "| hello" in session.text("step", "expect: {text: x, timeout: 10ms}").stdout
    assert "screen_unchanged" not in session("step", "write: '!'")


def test_an_export_to_another_folder_keeps_its_paths(project, live):
    project.write("mockrun.yaml", "")
    project.write("data/in put.txt", "hello")
    project.write("data/_say.yaml", "steps: [run: mock exit 0]")
    project.write("data/a.yaml", "files: {a: {from: in put.txt}}  # a fixture\nsteps:\n- include: _say.yaml")
    session = live("data/a.yaml")
    session("step", "expect_file: {path: a, same_as: '${here}/in put.txt'}")
    done = session.text("export", "-o", "suite/deep/b.yaml")
    assert (done.returncode, done.stdout) == (0, "Wrote suite/deep/b.yaml\n"), done.stderr
    assert "{from: ../../data/in put.txt}}  # a fixture" in (project.path / "suite/deep/b.yaml").read_text()
    assert project.report("suite")["summary"]["passed"] == 1
    for name, words in (("data/a.yaml", "--force"), ("notes.txt", "not a name")):
        assert words in session.text("export", "-o", name).stderr
    session("export", "-o", "data/a.yaml", "--force", "--no-replay")
    assert "{from: in put.txt}" in (project.path / "data/a.yaml").read_text()


def test_a_failure_between_two_calls_is_the_next_answer(project, live):
    project.write("a.yaml", "never: [Panic]\nisolation: {write: '${project}/build'}")
    session = live("a.yaml")
    session("step", shell("cd ${project}/build; until [ -e go ]; do sleep 0.01; done; echo Panic; touch done; cat"))
    project.write("build/go", "")
    wait_until((project.path / "build/done").exists, "the output")
    assert "never" in session("step", "write: x", code=1)["failure"]["message"]
    session("step", "write: y")


def test_the_setup_ports_stubs_and_servers_work_live(project, live):
    project.write("mockrun.yaml", "setup: {steps: [write_file: {path: built, text: ready}]}")
    project.write("a.yaml", "stubs: {git: {stdout: main}}")
    session = live("a.yaml")
    fetch = "import urllib.request as r; print(r.urlopen('http://127.0.0.1:${port.api}/hi').read())"
    session("step", "expect_file: {path: '${shared}/built', text: ready}")
    session("step", "run: {command: git branch, stdout: main}", "expect_call: {stub: git, args: branch}")
    served = session("step", "serve: {port: '${port.api}', routes: {GET /hi: hello}}")
    assert served["variables"]["port.api"].isdigit()
    session("step", python(fetch.replace("/hi", "/other"), "run"), code=1)
    assert "hello" in session("step", python(fetch, "run"), "expect_request: {route: GET /hi, count: 1}")["output"]
    assert session("export")["replay"]["status"] == "passed"
    assert session("close")["status"] == "passed"


def test_a_lock_is_held_so_the_export_says_why_it_is_not_replayed(project, live):
    project.write("a.yaml", f"lock: session-{os.getpid()}\nsteps: [run: mock exit 0]")
    exported = live("a.yaml")("export")
    assert exported["replay"]["status"] == "skipped" and "holds the lock" in exported["warnings"][0]["message"]


@pytest.mark.parametrize(
    "name", ["curses", *(pytest.param(name, marks=pytest.mark.needs(name)) for name in ("whiptail", "fzf"))]
)
def test_an_export_replays_20_times_of_20(project, live, name):
    session = live()
    for step in PROGRAMS[name]:
        session("step", step)
    exported = session("export")["scenario"]
    assert all(f"  - {step}\n" in exported for step in PROGRAMS[name])
    project.write("exported.yaml", exported.encode())
    report = project.report("exported.yaml", "--repeat", 20)
    assert report["summary"]["passed"] == 20, [each["failure"] for each in report["scenarios"]]


SLOW_PROMPT = """
    import sys, termios, time
    time.sleep(0.6)
    termios.tcflush(0, termios.TCIFLUSH)
    print("Hello", input("Name? "))
"""


@pytest.mark.linux
def test_an_export_waits_for_what_its_author_waited_for(project, live):
    session = live()
    session("step", python(SLOW_PROMPT))
    wait_until(lambda: session("screen")["screen"] == "Name?", "the prompt")
    session("step", "write_line: Ada", "expect: Hello Ada")
    exported = session("export")
    assert exported["replay"]["status"] == "passed"
    assert re.search(r"- expect: .?Name\?.*\n  - write_line: Ada\n  - expect: Hello Ada\n$", exported["scenario"])
    untried = session("export", "--no-replay")
    assert "  - wait_for: {settled: true}\n  - write_line" in untried["scenario"]
    assert "may go on without it" in untried["warnings"][0]["message"]
    assert session("undo")["status"] == "passed"
    session("step", "expect: {text: Hello Ada, timeout: 2s}")


@pytest.mark.linux
def test_the_screen_tells_a_working_program_from_one_that_listens(live):
    session = live()
    assert "working" not in session("step", "spawn: cat")
    assert session("step", "spawn: sleep 600")["working"]
    assert "working" not in session("step", "kill")


TILL = """
    count = int(input("How many? "))
    print("Total:", count * {price})
    open("receipt.txt", "w").write("{word} " + str(count) + "\\n")
    raise SystemExit({code})
"""


def test_an_export_with_checks_fails_on_each_wrong_answer(project, live):
    right = {"price": 7, "word": "Sold", "code": 0}
    project.write("till.py", TILL.format(**right))
    project.write("report.py", "print('All well')")
    session = live()
    session("step", f"spawn: {sys.executable} ${{project}}/till.py")
    session("step", "write_line: 6")
    session("step", "expect_exit: 0", f"# Then:\n- run: {sys.executable} ${{project}}/report.py\n  name: the report")
    exported = session("export", "--checks")
    text = exported["scenario"]
    assert exported["replay"]["status"] == "passed" and not exported["warnings"]
    assert text.count("expect_exit") == 1 and "  # Then:\n  - run:" in text and "    name: the report\n" in text
    for wrong in ({"price": 70}, {"word": "Lost"}, {"code": 1}):
        project.write("till.py", TILL.format(**right | wrong))
        assert project.run(text, "--timeout", "1s")["status"] == "failed", wrong
    project.write("till.py", TILL.format(**right))
    project.write("report.py", "print('All lost')")
    assert "All well" in project.run(text)["failure"]["message"]


@pytest.mark.parametrize("script", ["kill -SEGV $$", "no-such-program"])
def test_an_export_does_not_bless_a_crash_or_a_missing_program(live, script):
    session = live()
    session("step", shell(script))
    wait_until(lambda: "exit" in session("screen"), "the exit")
    for options in ([], ["--checks"]):
        exported = session("export", *options, code=1)
        assert "expect_exit" not in exported["scenario"] and exported["replay"]["status"] == "failed"


def test_steps_may_come_under_their_key_and_a_snapshot_is_never_stored(project, live):
    session = live()
    failed = session(
        "step", "-", stdin="steps:\n  - spawn: mock echo\n  - snapshot: {name: new, timeout: 50ms}", code=1
    )
    assert failed["steps_passed"] == 1 and "exported file" in failed["failure"]["hint"]
    assert not (project.path / "__snapshots__").exists()


def test_a_plain_run_loads_nothing_of_sessions_and_a_call_nothing_of_the_engine(project):
    project.write("a.yaml", "steps: [run: mock exit 0]")
    env = {"PYTHONPROFILEIMPORTTIME": "1"}
    modules = re.findall(r"mockrun\.\S+", project.mockrun("a.yaml", env=env).stderr)
    assert "mockrun.pool.worker" in modules
    assert not [name for name in modules if re.search(r"\.live|remote|serving", name)]
    assert "mockrun.steps" not in project.mockrun("session", "list", env=env).stderr


@pytest.mark.linux
@pytest.mark.parametrize("ending", ["close", "unsafe", "idle", "SIGTERM", "SIGKILL", "worker"])
def test_a_session_that_ends_leaves_nothing(project, live, ending):
    project.write("mockrun.yaml", "setup: {steps: [run: mock exit 0]}")
    project.write("a.yaml", "steps: [spawn: mock spawn_child, expect: GRANDCHILD]")
    session = live("a.yaml", "--idle", "3s" if ending == "idle" else "10 minutes")
    daemon = session.daemon()
    processes = [daemon, *daemon.children(recursive=True)]
    if ending == "close":
        session("close")
    elif ending == "unsafe":
        ended = session("step", f"run: touch {project.home}/new", code=3)
        assert ended["ended"] and "expect: GRANDCHILD" in ended["scenario"]
    elif ending == "worker":
        program = psutil.Process(int(session.opened["variables"]["pid"]))
        (worker,) = set(program.parents()) & set(daemon.children())
        worker.kill()
    elif ending != "idle":
        daemon.terminate() if ending == "SIGTERM" else daemon.kill()
    wait_until(lambda: not any(is_running(each.pid) for each in processes), "the end of its processes")
    assert not list(project.temp.iterdir())


@pytest.mark.linux
def test_an_interrupted_open_leaves_nothing(project):
    project.write("a.yaml", "steps: [spawn: mock spawn_child, write_file: up, wait: 10 minutes]")
    with project.start("session", "open", "a.yaml") as opener:
        wait_until(lambda: list(project.temp.glob("*/work/up")), "the wait")
        processes = psutil.Process(opener.pid).children(recursive=True)
        opener.kill()
    wait_until(lambda: not any(is_running(each.pid) for each in processes), "the end of its processes")
    assert not list(project.temp.iterdir())


def test_the_socket_of_a_session_whose_processes_were_all_killed_is_swept(project, live):
    folder = project.temp / "mockrun-session-0123abcd"
    folder.mkdir()
    with socket.socket(socket.AF_UNIX) as dead:
        dead.bind(str(folder / "socket"))
    session = live()
    assert not folder.exists() and project.mockrun("session", "list").stdout == f"{session.id}\n"


@pytest.mark.linux
def test_only_its_owner_reaches_a_session(project, live):
    session = live()
    assert stat.S_IMODE(session.folder.stat().st_mode) == 0o700
    if os.geteuid() == 0:  # With the folder opened up, the session itself must still refuse another user.
        for path in (project.base, session.folder, session.folder / "socket"):
            path.chmod(0o777)
        with socket.socket(socket.AF_UNIX) as connection:
            os.seteuid(65534)
            try:
                connection.connect(str(session.folder / "socket"))
            finally:
                os.seteuid(0)
            assert connection.recv(1) == b""
    connect = f"import socket; socket.socket(socket.AF_UNIX).connect('{session.folder}/socket')"
    assert session.text("step", python(connect, "run")).returncode == 3


def test_windows_is_refused_with_the_reason(project):
    source = (
        "import sys; from mockrun.cli import main, session; import argparse, shutil; "
        "sys.platform = 'win32'; sys.exit(main.main(['session', 'open']))"
    )
    done = subprocess.run([MOCKRUN[0], "-c", source], env=project.env, capture_output=True, text=True)
    assert done.returncode == 2 and "Unix socket" in done.stderr and "mockrun mcp" in done.stderr
