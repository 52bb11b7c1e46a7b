"""The real command on Windows. `.ci/wine` runs these under Wine."""

import os
import subprocess
import sys
import sysconfig

import psutil
import pytest

from mockrun.checks.listing import last_change, list_folder
from support import REPOSITORY, is_running, wait_until, words_of

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows, or .ci/wine")

CHECKED = ("--isolation", "checked", "--var", f"python={sys.executable}")


@pytest.mark.parametrize("name", sorted(each.name for each in (REPOSITORY / "scenarios").glob("[!_]*.yaml")))
def test_a_shipped_scenario_passes(project, name):
    report = project.report(REPOSITORY / "scenarios" / name)
    assert report["exit_code"] == 0, "\n".join(words_of(each) for each in report["scenarios"] if each["failure"])


def test_line_input_is_answered_and_its_echo_is_only_on_the_screen(project):
    project.write("greet.py", "import time; print('Welcome', input('Name? ')[::-1]); time.sleep(60)")
    scenario = """
        steps:
          - spawn: ["${python}", "${here}/greet.py"]
          - expect: Name?
          - write_line: Zoë Ann
          - expect_screen: Name? Zoë Ann
          - expect_screen: Welcome nnA ëoZ
          - expect_not: Ann
          - expect: Welcome nnA ëoZ
    """
    project.passes(scenario, *CHECKED)


def test_a_newline_ends_a_line(project):
    scenario = r"""
        steps:
          - spawn: ["${python}", -c, "print([input().upper() for _ in range(3)])"]
          - write: "one\ntwo\r\nsix\n"
          - expect: "['ONE', 'TWO', 'SIX']"
          - expect_not: {regex: "one|two|six", for: 200ms}
    """
    project.passes(scenario, *CHECKED)


def test_the_echo_of_a_line_typed_ahead_is_no_output(project):
    scenario = """
        steps:
          - spawn: ["${python}", -c, "import time; time.sleep(1); input()"]
          - write_line: hello
          - expect: hello
    """
    entry = project.run(scenario, *CHECKED)
    assert entry["status"] == "failed"
    assert "exited with status 0 before" in words_of(entry)
    assert "hello" in entry["failure"]["screen"]


def test_a_line_that_was_typed_with_the_echo_off_and_read_with_it_on_is_no_output(project):
    project.write(
        "late.py",
        """
        import ctypes, msvcrt, time
        keyboard = ctypes.c_void_p(msvcrt.get_osfhandle(0))
        ctypes.windll.kernel32.SetConsoleMode(keyboard, 0)
        print("raw", flush=True)
        time.sleep(3)
        ctypes.windll.kernel32.SetConsoleMode(keyboard, 7)
        input()
        """,
    )
    scenario = 'steps: [spawn: ["${python}", "${here}/late.py"], expect: raw, write_line: hello, expect: hello]'
    entry = project.run(scenario, *CHECKED)
    assert entry["status"] == "failed"
    assert "hello" in entry["failure"]["screen"]


def test_a_hang_up_ends_the_mock_as_its_end_of_input(project):
    project.passes("steps: [spawn: mock echo, hang_up, expect_exit: 0]")


def test_in_a_virtual_environment_no_launcher_stands_between(project):
    folder = project.base / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    ours = f"import site; site.addsitedir({sysconfig.get_path('purelib')!a})"
    (folder / "Lib/site-packages/ours.pth").write_text(ours)
    command = [folder / "Scripts/python.exe", "-m", "mockrun", REPOSITORY / "scenarios/kill-tree.yaml"]
    done = subprocess.run(command, env=project.env, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_pid_is_the_mock_itself(project):
    project.write("parent.py", "import psutil, sys; print('parent', psutil.Process(int(sys.argv[1])).ppid(), 'end')")
    scenario = r"""
        steps:
          - spawn: mock spawn_child
          - expect: {regex: 'PID:(?P<child>\d+)\s'}
          - run: {command: ["${python}", "${here}/parent.py", "${child}"], stdout: "parent ${pid} end"}
    """
    project.passes(scenario, *CHECKED)


def test_a_detached_daemon_is_an_orphan_and_does_not_outlive_the_run(project):
    project.write(
        "daemon.py",
        """
        import subprocess, sys
        sleeper = [sys._base_executable, "-c", "import time; time.sleep(600)"]
        print(subprocess.Popen(sleeper, creationflags=subprocess.DETACHED_PROCESS, stdout=sys.stdout).pid)
        """,
    )
    scenario = """
        steps:
          - run: ["${python}", "${here}/daemon.py"]
          - expect_no_orphans: {timeout: 200ms}
    """
    entry = project.run(scenario, *CHECKED)
    assert entry["failure"]["line"] == 3
    assert not is_running(int(words_of(entry).split("PID ")[1].split(")")[0]))


def test_a_killed_worker_leaves_no_process_and_no_root(project):
    project.write("case.yaml", "steps: [spawn: mock spawn_child, write_file: {path: ready, text: x}, wait: 100s]")
    with project.start("case.yaml") as main:
        wait_until(lambda: list(project.temp.glob("mr-*/work/ready")), "the mock started")
        family = psutil.Process(main.pid).children(recursive=True)
        pythons = [each for each in family if each.name().lower().startswith("python")]
        worker = next(each for each in pythons if "mockrun.pool.worker" in each.cmdline()[-1])
        for process in (worker.parent(), worker):
            process.suspend()
        for process in (worker.parent(), worker):
            process.kill()
    wait_until(lambda: not any(is_running(each.pid) for each in pythons), "every process ended")
    assert len(pythons) >= 3
    assert not project.roots()


def test_run_passes_much_input_and_output(project):
    project.passes(
        f"steps: [run: {{command: mock echo, stdin: {'x' * 300_000}end, stdout: {{regex: '^x{{300000}}end'}}}}]"
    )


def test_the_shell_finds_the_mock_and_gets_its_status(project):
    scenario = """
        steps:
          - run: {shell: mock exit 7, exit: 7}
          - run: {shell: 'mock pwd "a b.txt" && echo "done"', stdout: '"done"'}
          - expect_file: {path: a b.txt, text: work}
    """
    project.passes(scenario, *CHECKED)


def test_a_batch_file_is_found_without_its_ending_and_gets_its_words(project):
    scenario = """
        files: {my tools/show.cmd: "@echo [%1] [%2]\\r\\n"}
        steps:
          - run: {command: [./my tools/show, a & b, plain], stdout: '["a & b"] [plain]'}
    """
    project.passes(scenario, *CHECKED)


@pytest.mark.parametrize("step", ["run", "spawn"])
def test_a_file_that_is_no_program_fails_with_a_hint(project, step):
    entry = project.run(f"files: {{notes.txt: hello}}\nsteps: [{step}: ./notes.txt]", *CHECKED)
    assert entry["status"] == "failed"
    assert "Windows starts only" in words_of(entry)


def test_a_runaway_regex_ends(project):
    entry = project.run(
        f"steps: [run: {{command: mock echo, stdin: {'a' * 60}!, stdout: {{regex: '(a+)+$'}}, timeout: 8s}}]"
    )
    assert "takes too long" in words_of(entry)


def test_a_file_that_is_not_text_cannot_be_typed(project):
    project.write("bytes.bin", b"\xff\xfe")
    entry = project.run('steps: [spawn: mock echo, write: {file: "${here}/bytes.bin"}]')
    assert entry["status"] == "failed"
    assert "not UTF-8" in words_of(entry)


def test_another_program_needs_the_flag(project):
    entry = project.run("steps: [run: {shell: echo hello}]")
    assert entry["status"] == "unsafe"
    assert "--isolation checked" in words_of(entry)


def test_a_signal_is_invalid_unless_the_scenario_is_skipped(project):
    steps = "steps: [spawn: mock sleep, signal: TERM, signal: USR1, expect_exit: {signal: HUP}]"
    project.write("case.yaml", steps)
    done = project.mockrun("case.yaml")
    assert done.returncode == 2
    assert "Windows has no signals" in done.stdout + done.stderr
    assert project.run(f"platforms: [linux]\n{steps}")["status"] == "skipped"


def test_the_accounts_home_is_known_whatever_userprofile_says(project):
    source = "from mockrun.isolation.real_home import current_caller; print(*current_caller().homes, sep='|', end='')"
    listed = subprocess.run([sys.executable, "-c", source], env=project.env, capture_output=True, text=True, check=True)
    decoy, account = listed.stdout.split("|")
    assert decoy == str(project.home) != account


@pytest.mark.parametrize(
    "arguments", [("--debug", "a.yaml"), ("explore",), ("record", "-o", "b.yaml", "--", "mock", "echo")]
)
def test_what_needs_a_posix_terminal_is_refused(project, arguments):
    project.write("a.yaml", "steps: [run: mock exit 0]")
    done = project.mockrun(*arguments)
    assert done.returncode == 2
    assert "needs Linux or macOS" in done.stderr


def test_a_junction_is_listed_and_never_followed(project):
    import _winapi

    _winapi.CreateJunction(str(project.home), str(project.path / "junction"))
    assert list(list_folder(str(project.path))) == ["junction"]


def test_a_file_that_is_written_again_has_changed_since_its_creation(project):
    path = project.write("notes.txt", "")
    later = path.stat().st_mtime_ns + 60 * 10**9
    os.utime(path, ns=(later, later))
    assert last_change(list_folder(str(project.path))) == later


def test_a_keepers_start_is_not_the_programs_time(project):
    project.write("slow/sitecustomize.py", "import sys, time; time.sleep(11 * ('windows.keeper' in sys.orig_argv[-1]))")
    scenario = "steps: [run: {command: mock exit 0, timeout: 10s, took: {at_most: 10s}}]"
    entry = project.passes(scenario, env={"PYTHONPATH": str(project.path / "slow")})
    assert entry["duration_ms"] > 11_000


@pytest.mark.parametrize("level", ["enforced", "checked"])
def test_fuzz_is_refused(project, level):
    done = project.mockrun("fuzz", "--isolation", level, "--", "mock", "echo")
    assert done.returncode == 3
    assert "only where isolation is enforced" in done.stdout + done.stderr


def test_trying_a_pages_examples_is_refused(project):
    project.write("page.md", "```sh\n$ echo a\na\n```\n")
    project.write("a.yaml", "steps: [try_examples: page.md]")
    done = project.mockrun("a.yaml")
    assert done.returncode == 2
    assert "POSIX shell" in done.stdout + done.stderr
