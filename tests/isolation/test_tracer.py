"""The full watch traces every process. That must change nothing that a program does."""

import json
import platform
import subprocess
import sys

import pytest

from support import MOCKRUN, REPOSITORY, python, said, shell, steps, words_of

pytestmark = pytest.mark.linux

# Its handler lacks SA_RESTART, and it gives up at the first error.
TIMER = """
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>
static void tick(int number) {}
int main(int count, char **words) {
    struct sigaction action = {.sa_handler = tick};
    struct itimerval often = {{0, 500}, {0, 500}};
    sigaction(SIGALRM, &action, 0);
    setitimer(ITIMER_REAL, &often, 0);
    for (int turn = 0; turn < 300; turn++)
        if (chmod(".", 0700) || mkdir("a", 0700) || rmdir("a")) return 1;
    return atoi(words[1]);
}
"""
GLOB = 'touch a.txt; for i in $(seq 300); do true & set -- *.txt; test "$1" = a.txt || exit 1; done; wait'
CHILDREN = """
    import os, signal
    signal.signal(signal.SIGCHLD, lambda *_: None)
    for _ in range(100):
        os.posix_spawn("/bin/true", ["true"], {})
        for _ in range(5):
            os.mkdir("a"); os.rmdir("a")
"""


def compiled(project, name, source, *options):
    subprocess.run(["gcc", *options, "-o", name, project.write(f"{name}.c", source)], cwd=project.path, check=True)


@pytest.mark.parametrize("step", [shell(GLOB, "run"), python(CHILDREN, "run")], ids=["dash", "python"])
def test_background_jobs_lose_no_call(play, step):
    result = play(steps(step, timeout="60s"))
    assert (result.isolation.watch, result.notes) == ("full", ())


@pytest.mark.needs("gcc")
def test_a_timer_interrupts_no_call(play, project):
    compiled(project, "timer", TIMER)
    play(steps("run: ./timer 0", timeout="60s"))
    assert "status 7" in said(play(steps("run: ./timer 7", timeout="60s"), "failed"))


def test_a_scenario_that_fails_among_background_jobs_is_played_once(play, project):
    (project.path / "out").mkdir()
    count = shell("echo >> ${project}/out/plays; exit 1", "run")
    play(steps(shell(GLOB, "run"), count, timeout="60s", isolation="{write: ['${project}/out']}"), "failed")
    assert (project.path / "out/plays").read_text() == "\n"


def test_a_stopped_process_stays_stopped_until_it_is_continued(play):
    source = """
        import os, select, signal
        ours, theirs = os.pipe()
        if (child := os.fork()) == 0:
            os.kill(os.getpid(), signal.SIGSTOP); os.write(theirs, b"on"); os._exit(5)
        assert os.WSTOPSIG(os.waitpid(child, os.WUNTRACED)[1]) == signal.SIGSTOP
        assert not select.select([ours], [], [], 0.1)[0]
        os.kill(child, signal.SIGCONT)
        print(os.read(ours, 2), os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    """
    play(steps(python(source, "run", stdout="b'on' 5")))


def test_a_thread_that_execs_is_still_watched(play):
    source = """
        import os, threading
        threading.Thread(target=os.execlp, args=("touch", "touch", "${env.DECOY}/new")).start()
        threading.Event().wait()
    """
    assert "touch" in said(play(steps(python(source, "run")), "unsafe"))


def test_a_reader_that_an_ignored_signal_woke_is_still_seen_to_listen(play):
    source = """
        import ctypes, struct
        print("ready", flush=True)
        ctypes.CDLL(None).poll(struct.pack("ihh", 0, 1, 0), 1, -1)
    """
    result = play(steps(python(source), "expect: ready", "signal: URG", "expect: {text: no, timeout: 200ms}"), "failed")
    assert "waiting for input" in said(result)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only there can the tracer restart a call")
@pytest.mark.parametrize(("handler", "outcome"), [("signal.SIG_DFL", "gave 1"), ("print", "gave -1")])
def test_only_a_handled_signal_ends_an_endless_epoll_wait(play, handler, outcome):
    source = f"""
        import ctypes, select, signal
        signal.signal(signal.SIGWINCH, {handler})
        poller = select.epoll(); poller.register(0, select.EPOLLIN)
        print("gave", ctypes.CDLL(None).epoll_wait(poller.fileno(), ctypes.create_string_buffer(16), 1, -1))
        input()
    """
    play(steps(python(source), "signal: WINCH", "press: enter", f"expect_screen: {outcome}", "expect_exit"))


def test_a_walk_through_a_tree_does_not_reach_the_home(play):
    links = "mkdir d; ln -s ${env.DECOY} d/home; ln -s ${env.DECOY}/diary.txt d/file"
    play(steps(shell(f"{links}; grep -r PRIVATE d", "run", exit=1)))
    play(steps(shell(f"{links}; grep -R PRIVATE d", "run", exit="any")), "unsafe")
    play(steps("run: {command: 'grep -r PRIVATE ${env.DECOY}', exit: any}"), "unsafe")


@pytest.mark.needs("gcc")
def test_a_stand_in_leaves_the_callers_registers_alone(play, project):
    source = r"""
        #include <stdio.h>
        int main(void) {
            const char *path = "/etc/passwd";
        #ifdef __x86_64__
            register const char *argument __asm__("rsi") = path;
            long file = 257;
            __asm__ volatile("syscall" : "+a"(file), "+r"(argument) : "D"(-100), "d"(0) : "rcx", "r11", "memory");
        #else
            register long file __asm__("x0") = -100, flags __asm__("x2") = 0, call __asm__("x8") = 56;
            register const char *argument __asm__("x1") = path;
            __asm__ volatile("svc 0" : "+r"(file), "+r"(argument) : "r"(flags), "r"(call) : "memory");
        #endif
            if (argument != path) return 1;
            FILE *opened = fdopen(file, "r");
            for (int each; (each = getc(opened)) != EOF;) putchar(each);
        }
    """
    compiled(project, "accounts", source)
    play(steps("run: {command: ./accounts, stdout: ':${home}:'}"))


@pytest.mark.needs("gdb", "strace")
@pytest.mark.parametrize(
    ("command", "stream", "words"),
    [("gdb -batch -ex run /bin/true", "stdout", "exited normally"), ("strace /bin/true", "stderr", "exited with 0")],
)
def test_a_tracer_is_told_the_setting_and_works_with_it(play, command, stream, words):
    refused = play(steps(shell(f"{command}; sleep 600", "run"), timeout="60s"), "failed")
    assert "tried to trace" in said(refused) and "watch: light" in said(refused)
    play(steps(f"run: {{command: {command}, {stream}: {words}}}", timeout="60s", isolation="{watch: light}"))


@pytest.mark.needs("gcc")
def test_so_is_the_leak_sanitizer(play, project):
    compiled(project, "leak", "#include <stdlib.h>\nint main(void) { malloc(7); malloc(9); }", "-fsanitize=address")
    scenario = steps("run: {command: ./leak, exit: nonzero, stderr: detected memory leaks}", timeout="60s")
    assert "watch: light" in said(play(scenario, "failed"))
    play(scenario + "isolation: {watch: light}")


@pytest.mark.needs("strace")
def test_where_mockrun_is_traced_itself_the_refusal_names_the_setting(project):
    traced = {"prefix": ["strace", "-f", "-qq", "-e", "trace=none", "-o", "/dev/null"]}
    refused = project.run(steps("run: 'true'"), **traced)
    assert refused["status"] == "unsafe"
    assert "Tracing" in words_of(refused) and "watch: light" in words_of(refused)
    assert project.passes(steps("run: 'true'", isolation="{watch: light}"), **traced)["isolation"]["watched"]


@pytest.mark.needs("gdb")
def test_a_debugger_on_mockrun_alone_is_no_obstacle(project):
    project.write("case.yaml", steps("run: 'true'"))
    assert (
        "enforced and watched" in project.mockrun("case.yaml", prefix=["gdb", "-batch", "-ex", "run", "--args"]).stdout
    )


def test_mockrun_inside_mockrun_can_watch_lightly(play, project):
    def inner(status, words):
        command = json.dumps([*MOCKRUN, "${project}/inner.yaml"])
        step = f"run: {{command: {command}, exit: {status}, stdout: '{words}', timeout: 60s}}"
        play(steps(step, isolation=f"{{read: [{REPOSITORY}]}}"))

    lines = steps("spawn: cat", "write_line: hi", "expect: hi", shell("! touch ${env.HOME}/new", "run"))
    project.write("inner.yaml", lines)
    inner(3, "watch: light")
    project.write("inner.yaml", lines + "isolation: {watch: light, tolerate: [new]}")
    inner(0, "enforced and watched")


@pytest.mark.needs("unshare")
def test_with_hidepid_a_program_cannot_read_mockruns_environment(project):
    script = 'mount -t proc -o hidepid=2,gid=12345 proc /proc && exec "$@"'
    hidden = ["unshare", "--mount", "sh", "-c", script, "sh"]
    if subprocess.run([*hidden, "true"], check=False, capture_output=True).returncode:
        pytest.skip("needs to mount /proc")
    look = "for t in $(seq $PPID $$); do cat /proc/$t/environ; done | tr '\\0' ' '"
    step = shell(look.replace("; done", " || true; done"), "run", stdout=["MOCKRUN_ROOT", {"not": "SECRET"}])
    project.passes(steps(step), prefix=hidden, env={"TOKEN": "SECRET"})


def test_the_first_landlock_is_not_used_since_it_forbids_moving_files():
    source = """
from mockrun.isolation.linux import landlock, probe
landlock.version = lambda: 1
found = probe.probe()
print(found.landlock, found.under("light").landlock, found.watched)
"""
    assert subprocess.check_output([sys.executable, "-c", source], text=True) == "0 0 True\n"


@pytest.mark.parametrize("watch", ["full", "light"])
def test_where_landlocks_grants_do_not_hold_the_watcher_guards_alone(project, without, watch):
    project.write("data.txt", "readable")
    lines = ["run: {command: 'cat ${project}/data.txt', stdout: readable}", "run: touch ${env.DECOY}/new"]
    entry = project.run(steps(*lines, isolation=f"{{watch: {watch}}}"), prefix=without("grants"))
    assert (entry["status"], entry["steps"][0]["status"]) == ("unsafe", "passed")
