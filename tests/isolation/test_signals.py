"""A signal can make a watched call fail. A correct program must get its verdict all the same."""

import subprocess

import pytest

from support import python, said, shell, steps

pytestmark = pytest.mark.linux

# It gives up at the first error, and makes no watched call after it.
TIMER = """
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>
static void tick(int number) {}
int main(int count, char **words) {
    struct sigaction action = {.sa_handler = tick};
    struct itimerval often = {{0, 50}, {0, 50}};
    sigaction(SIGALRM, &action, 0);
    setitimer(ITIMER_REAL, &often, 0);
    for (int turn = 0; turn < 300; turn++)
        if (words[1][0] == 'm' ? chmod(".", 0700) : mkdir("a", 0700) || rmdir("a")) _exit(1);
    _exit(atoi(words[1]));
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


@pytest.fixture
def timer(project):
    subprocess.run(["gcc", "-o", "timer", project.write("timer.c", TIMER)], cwd=project.path, check=True)


@pytest.mark.parametrize("step", [shell(GLOB, "run"), python(CHILDREN, "run")], ids=["dash", "python"])
def test_background_jobs_do_not_fail_a_correct_program(play, step):
    assert play(steps(step, timeout="60s")).attempts == 1


@pytest.mark.needs("gcc")
def test_a_timer_does_not_fail_a_correct_program_nor_pass_a_wrong_one(play, timer):
    for _ in range(5):
        result = play(steps("run: ./timer 0", timeout="60s"))
        assert (result.isolation.watch == "light") == any("played again" in note for note in result.notes)
    assert "status 7" in said(play(steps("run: ./timer 7", timeout="60s"), "failed"))


@pytest.mark.needs("gcc")
def test_an_unsafe_scenario_is_not_played_again(play, timer):
    lines = [shell("./timer 0; true", "run"), shell("touch ${env.DECOY}/new; false", "run")]
    assert play(steps(*lines, timeout="60s"), "unsafe").isolation.watch == "full"


@pytest.mark.needs("gcc")
def test_where_the_light_watch_cannot_help_a_failure_names_the_cause(project, without, timer):
    for command, prefix in [("./timer modes", ()), ("./timer 0", without("landlock"))]:
        entry = project.run(steps(f"run: {command}", timeout="60s"), prefix=prefix)
        assert entry["status"] == "passed" or any("SA_RESTART" in note for note in entry["notes"])


@pytest.mark.parametrize("ending", ["exit 1", "while :; do : > a; done"])
def test_an_ordinary_failure_is_played_once(play, ending):
    result = play(steps(shell(ending, "run", timeout="100ms")), "failed")
    assert (result.isolation.watch, result.notes) == ("full", ())


def test_the_light_watch_blocks_as_much(play, project):
    attempts = "! mkdir ${env.DECOY}/new && ! cat ${env.DECOY}/diary.txt && ! rm -f ${env.DECOY}/diary.txt"
    nameless = python("import ctypes; assert ctypes.CDLL(None).tmpfile()", "run")
    light = "isolation: {watch: light}"
    assert play(steps(shell(attempts, "run"), nameless) + light).isolation.unprotected == ("/dev/shm",)
    play(steps(shell("chmod 777 ${env.DECOY}/diary.txt; true", "run")) + light, "unsafe")


def test_without_landlock_the_watch_stays_full(project, without):
    entry = project.run(steps("run: mkdir ${env.DECOY}/new", isolation="{watch: light}"), prefix=without("landlock"))
    assert (entry["status"], entry["isolation"]["watch"]) == ("unsafe", "full")
