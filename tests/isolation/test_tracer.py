"""The full watch traces every process. That must change nothing that a program does."""

import subprocess

import pytest

from support import python, said, shell, steps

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
