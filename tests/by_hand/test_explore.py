import shlex
import signal

import psutil
import pytest

from support import MOCKRUN, is_running, wait_until

pytestmark = pytest.mark.posix


def test_a_shell_by_hand_lists_the_files_and_gives_its_status(project, terminal):
    project.write("s.yaml", "env: {PS1: 'ready>'}\nfiles: {old: x, kept: y, edited: z}\nsteps: [run: 'false']")
    hand = terminal("mockrun", "explore", "s.yaml", "--", "sh").prompt("ready>")
    hand.send("rm old; echo more >> edited; mkdir -p a/b; touch a/b/c ~/.apprc; exit 7\r")
    assert hand.status() == 7
    assert hand.screen.partition("Files written:\n")[2].splitlines() == [
        "  created  ${home}/.apprc",
        "  created  ${work}/a/b/c",
        "  changed  ${work}/edited",
        "  removed  ${work}/old",
    ]


def test_piped_input_reaches_the_default_shell_with_the_projects_defaults(project):
    project.write("mockrun.yaml", "env: {WORD: from-defaults}")
    done = project.mockrun("explore", stdin='echo "[$WORD]"\n')
    assert done.returncode == 0 and "[from-defaults]" in done.stdout


@pytest.mark.parametrize("command", [["cat"], ["mock", "echo"]])
def test_the_end_of_piped_input_ends_a_program_in_either_mode(project, command):
    done = project.mockrun("explore", "--", *command, stdin="no newline")
    assert done.returncode == 0 and "no newline" in done.stdout


@pytest.mark.linux
def test_violations_are_blocked_and_listed_at_the_end(project):
    done = project.mockrun("explore", "--", "sh", "-c", f"echo x > {project.home}/a; cat {project.home}/d*; echo on")
    assert done.returncode == 3 and "on\n" in done.stdout and "PRIVATE" not in done.stdout
    assert f"{project.home}/a" in done.stderr and "UNSAFE" in done.stderr


def test_a_file_that_the_command_names_is_a_copy(project):
    original = project.write("notes.txt", "mine\n")
    done = project.mockrun("explore", "--", "sh", "-c", 'cat "$0"; echo theirs > "$0"', "notes.txt")
    assert "mine" in done.stdout and "changed  ${work}/notes.txt" in done.stderr
    assert original.read_text() == "mine\n"


def test_the_window_and_ctrl_c_reach_the_program(terminal):
    script = "trap 'stty size' WINCH; trap 'exit 9' INT; stty size; while :; do sleep 0.05; done"
    hand = terminal("mockrun", "explore", "--", "sh", "-c", script, size=(90, 30)).see("30 90")
    assert hand.resize(100, 20).see("20 100").send("\x03").status() == 9


@pytest.mark.parametrize("ending", ["keys", "SIGTERM", "SIGHUP", "crash"])
def test_the_terminal_is_put_right_however_it_ends(terminal, ending):
    program = r"printf '\033[?1049h\033[?1000h\033[?2004h\033[>1u\033[>4;2mup'; read line; kill -9 $$"
    explore = shlex.join([*MOCKRUN, "explore", "--", "sh", "-c", program])
    # XNU sets the flag PENDIN at each return to line mode, so it must be set before too.
    before = "stty -icanon; stty icanon; before=$(stty -g)"
    script = f'{before}; {explore}; echo "status $?"; [ "$(stty -g)" = "$before" ] && echo restored'
    hand = terminal("sh", "-c", script).until(lambda screen: screen.strip() == "up")
    (mockrun,) = psutil.Process(hand.child.pid).children()
    started = mockrun.children(recursive=True)
    if ending.startswith("SIG"):
        mockrun.send_signal(getattr(signal, ending))
    else:
        hand.send("\x1d\x1d\x1d" if ending == "keys" else "\r")
    hand.see("restored")
    assert f"status { ({'keys': 0, 'SIGTERM': 143, 'SIGHUP': 129, 'crash': 137}[ending]) }" in hand.screen
    assert "scratch root" in hand.screen and not any(hand.display.modes)
    assert not any(is_running(each.pid) for each in started)


def test_a_killed_mockrun_leaves_nothing(project, terminal):
    hand = terminal("mockrun", "explore", "--", "sh", "-c", "echo up; sleep 600").see("up")
    started = psutil.Process(hand.child.pid).children(recursive=True)
    hand.child.kill(signal.SIGKILL)
    wait_until(lambda: not project.roots() and not any(is_running(each.pid) for each in started), "the teardown")


@pytest.mark.needs("bash")
def test_mockrun_answers_queries_and_keeps_the_clipboard_out(terminal):
    script = r"stty -echo; printf '\e]52;c;dGVzdA==\a\e[>q'; read -rd k reply; echo got ${reply##*|}"
    hand = terminal("mockrun", "explore", "--", "bash", "-c", script).see("got moc")
    assert hand.status() == 0 and hand.display.clipboard is None and b"\x1b[>q" not in hand.raw


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["vim"], 2, "mockrun explore -- vim"),
        (["--", "no-such-program"], 1, "was not found"),
        (["bad.yaml"], 2, 'Did you mean "spawn"'),
        (["good.yaml", "-k", "other"], 2, "It has: good"),
    ],
)
def test_slips_are_explained(project, arguments, code, words):
    project.write("bad.yaml", "steps: [spwan: x]")
    project.write("good.yaml", "steps: [spawn: x]")
    done = project.mockrun("explore", *arguments)
    assert done.returncode == code and words in done.stderr


def test_a_variable_and_a_line_name_the_project(project):
    project.write("notes.txt", "from the project")
    done = project.mockrun("explore", stdin='cat "$MOCKRUN_PROJECT/notes.txt"\n')
    assert "from the project" in done.stdout and f"$MOCKRUN_PROJECT: {project.path.resolve()}" in done.stderr


@pytest.mark.parametrize("command", [["explore"], ["record", "-o", "r.yaml"]])
def test_the_projects_setup_runs_first(project, command):
    steps = '- write_file: {path: bin/app, text: "#!/bin/sh\\necho Built here\\n", executable: true}'
    project.write("mockrun.yaml", f"setup:\n  steps:\n    {steps}\n")
    done = project.mockrun(*command, "--", "app")
    assert done.returncode == 0 and "Built here" in done.stdout, done.stderr
    project.write("mockrun.yaml", "setup: {steps: [run: mock exit 4]}")
    done = project.mockrun(*[word.replace("r.yaml", "s.yaml") for word in command], "--", "echo", "started")
    assert done.returncode == 1 and "status 4" in done.stderr and "started" not in done.stdout
