"""Nothing is left running, and no root is left, however a run ends."""

import contextlib
import json
import os
import signal
import subprocess

import psutil
import pytest

from support import is_running, python, shell, steps, wait_until, words_of

pytestmark = pytest.mark.linux

ESCAPES = {
    "a double fork with setsid": "(setsid sh -c 'echo pid=$$.; exec sleep 600' &)",
    "a cleared environment": "(env -i setsid sh -c 'trap \"\" HUP TERM INT; echo pid=$$.; exec sleep 600' &)",
    "a stopped process": "(setsid sh -c 'echo pid=$$.; kill -STOP $$' &)",
    "a background job": "sleep 600 & echo pid=$!.",
}


@pytest.mark.parametrize("escape", ESCAPES)
@pytest.mark.parametrize("then", ["sleep 600", "exit"])
def test_kill_ends_what_tries_to_get_away(play, escape, then):
    program = shell(f"trap '' HUP; {ESCAPES[escape]}; {then}")
    found = r"expect: {regex: 'pid=(?P<it>\d+)\.'}"
    play(steps(program, found, "check_pid: ${it}", "kill", "run: test ! -e /proc/${it}"))


def test_kill_ends_a_chain_of_forks(play):
    chain = """
        import fcntl, os, signal
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        fcntl.flock(os.open("lock", os.O_CREAT | os.O_RDWR), fcntl.LOCK_EX); os.fork() and os._exit(0); os.setsid()
        print("running", flush=True)
        for _ in range(100000):
            os.fork() and os._exit(0)
    """
    play(steps(python(chain), "expect: running", "kill", "run: flock -n lock true"))


def test_a_signal_reaches_the_program_alone(play):
    program = shell("trap '' HUP; sleep 600 & echo pid=$!.; wait")
    after = ["expect_exit: {signal: TERM}", "check_pid: ${it}", "signal: {name: 9, pid: '${it}'}", "expect_no_orphans"]
    play(steps(program, r"expect: {regex: 'pid=(?P<it>\d+)\.'}", "signal: sigterm", *after))


@pytest.mark.parametrize("pid", [0, 1])
def test_a_signal_never_reaches_a_group_or_init(play, pid):
    play(steps(f"signal: {{name: CONT, pid: {pid}}}"), "failed")


def test_a_zombie_is_dead(play):
    parent = python("import os; print('pid', os.fork() or os._exit(0)); input()")
    play(
        steps(
            parent,
            r"expect: {regex: 'pid (?P<it>\d+)'}",
            "check_pid: {pid: '${it}', is: dead}",
            "run: test -e /proc/${it}",
        )
    )


def test_programs_inherit_no_ignored_or_blocked_signal_and_no_descriptor(project):
    def spoil():
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1, signal.SIGVTALRM])

    masks = r"expect: {regex: 'SigBlk:\s+0+\nSigIgn:\s+0+\n'}"
    descriptors = r'run: {command: ls /proc/self/fd, stdout: {equals: "0\n1\n2\n3\n"}}'
    project.passes(steps("spawn: cat /proc/self/status", masks, descriptors), preexec_fn=spoil)


class Running:
    """A run with one scenario done, one that waits with a daemon, and one still to come."""

    def __init__(self, project, *arguments):
        out = self.out = project.path / "out"
        project.write("mockrun.yaml", f"isolation: {{write: [{out}]}}")
        project.write("a.yaml", steps("run: mock exit"))
        daemon = shell("(env -i setsid sh -c 'trap \"\" HUP TERM; echo up; exec sleep 600' &); sleep 600")
        project.write(
            "b.yaml",
            steps(
                daemon,
                "expect: up",
                f"write_file: {out}/up",
                "wait: 10 minutes",
                cleanup=f"[write_file: {out}/cleaned]",
            ),
        )
        project.write("c.yaml", steps("run: mock exit"))
        self.process = project.start(".", "-j", "1", *arguments, start_new_session=True)
        wait_until((out / "up").exists, "the daemon")
        self.descendants = psutil.Process(self.process.pid).children(recursive=True)
        (self.worker,) = psutil.Process(self.process.pid).children()
        (self.keeper,) = self.worker.children()
        assert len(self.descendants) >= 4

    def survivors(self):
        return [each for each in self.descendants if is_running(each.pid)]


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_an_interrupt_cleans_up_tears_down_and_reports(project, name):
    number = signal.Signals[name]
    run = Running(project, "--json", "report.json", "--junit", "report.xml")
    os.killpg(run.process.pid, number)
    output, errors = run.process.communicate(timeout=60)
    assert (run.process.returncode, errors, run.survivors(), project.roots()) == (128 + number, "", [], [])
    assert "PASS  a" in output
    assert "this report is partial" in output
    assert (run.out / "cleaned").exists()
    report = json.loads((project.path / "report.json").read_text())
    assert ([each["status"] for each in report["scenarios"]], report["interrupted"]) == (
        ["passed", "error", "skipped"],
        True,
    )
    assert 'errors="1"' in (project.path / "report.xml").read_text()


@pytest.mark.parametrize("victims", ["main", "main and worker", "main and keeper"])
def test_a_sigkill_leaves_nothing(project, victims):
    run = Running(project)
    others = [getattr(run, name) for name in victims.split(" and ")[1:]]
    for other in others:
        other.suspend()  # so that it cannot react before its own kill
    os.killpg(run.process.pid, signal.SIGKILL)
    for other in others:
        other.kill()
    run.process.communicate(timeout=60)
    wait_until(lambda: not run.survivors() and not project.roots(), "the teardown")


@pytest.mark.parametrize("victims", ["worker", "keeper", "worker and keeper"])
def test_a_killed_helper_is_an_error_and_the_other_results_are_kept(project, victims):
    run = Running(project, "--format", "json")
    for act in (psutil.Process.suspend, psutil.Process.kill):
        for name in reversed(victims.split(" and ")):
            act(getattr(run, name))
    entries = json.loads(run.process.communicate(timeout=60)[0])["scenarios"]
    assert (run.process.returncode, [each["status"] for each in entries]) == (4, ["passed", "error", "passed"])
    assert "was killed" in words_of(entries[1])
    assert run.survivors() == []


def test_a_runaway_regex_does_not_outlast_an_interrupt(project):
    out = project.path / "out"
    lines = [
        shell("printf '%060d' 0; sleep 600"),
        "expect_screen: '000'",
        f"write_file: {out}/up",
        "expect: {regex: '(0+)+x'}",
    ]
    project.write("a.yaml", steps(*lines, timeout="10 minutes", isolation=f"{{write: [{out}]}}"))
    with project.start("a.yaml") as process:
        wait_until((out / "up").exists, "the regex")
        process.terminate()
        assert process.wait(60) == 143


def test_a_daemon_dies_when_all_three_are_killed_at_once(project):
    run = Running(project)
    for act in (psutil.Process.suspend, psutil.Process.kill):
        for each in (psutil.Process(run.process.pid), run.worker, run.keeper):
            act(each)
    run.process.communicate(timeout=60)
    wait_until(lambda: not run.survivors(), "the daemon's end")
    project.passes(steps("run: mock exit"))  # which sweeps the root


def test_under_the_light_watch_the_next_run_ends_it(project):
    out = project.path / "out"
    daemon = shell(f"(setsid sh -c 'trap \"\" HUP; echo $$ > {out}/pid; exec sleep 600' &); sleep 600")
    up = f"expect_file: {{path: {out}/pid, regex: '\\n'}}"
    project.write("a.yaml", steps(daemon, up, "wait: 10 minutes", isolation=f"{{write: [{out}], watch: light}}"))
    with project.start("a.yaml") as process:
        pid = int(wait_until(lambda: (out / "pid").exists() and (out / "pid").read_text(), "the daemon"))
        wait_until(lambda: psutil.Process(pid).name() == "sleep", "its last watched call")
        wait_until(lambda: psutil.Process(pid).status() == psutil.STATUS_SLEEPING, "its sleep")
        keeper = psutil.Process(pid).parent()
        three = [psutil.Process(process.pid), keeper.parent(), keeper]
        for act in (psutil.Process.suspend, psutil.Process.kill):
            for each in three:
                act(each)
    wait_until(lambda: not any(is_running(each.pid) for each in three), "the kill")
    project.passes(steps("run: mock exit"))
    wait_until(lambda: not is_running(pid), "the daemon's end")


def test_a_stale_root_is_swept_but_never_one_in_use_or_kept(project):
    crashed = Running(project)
    (stale,) = project.roots()
    for act in (psutil.Process.suspend, psutil.Process.kill):  # as a power cut would
        for process in [psutil.Process(crashed.process.pid), *crashed.descendants]:
            with contextlib.suppress(psutil.NoSuchProcess):  # it dies with its keeper
                act(process)
    crashed.process.communicate()
    wait_until(lambda: not crashed.survivors(), "the crash")
    (crashed.out / "up").unlink()
    assert stale.exists()

    kept = project.passes(steps("run: mock exit"), "--keep")["kept_root"]
    assert [str(each) for each in project.roots()] == [kept]
    (project.path / "case.yaml").unlink()
    (project.temp / "mr-someones").mkdir()
    in_use = Running(project)
    before = project.roots()
    project.mockrun("a.yaml")
    assert (project.roots(), len(before)) == (before, 3)
    in_use.process.terminate()
    in_use.process.communicate()
    subprocess.run(["rm", "-r", kept, project.temp / "mr-someones"], check=True)
