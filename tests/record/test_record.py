import re
import signal
import socket
import time

import pytest

from recordings import failing_step, held, record, steps
from support import REPOSITORY, wait_until

pytestmark = pytest.mark.posix

LOGIN = """
    import getpass, sys
    name = input("Name? ")
    password = getpass.getpass("Password: ")
    print(f"Welcome, {name}" if password == "hunter2!" else "Denied")
    sys.exit(5)
"""


def whole(line):
    return {"expect_next": f"{line}\n"}


def actions_and_texts(project):
    return [step for step in steps(project) if step != "expect_no_more"]


def holds_twenty_times(project, *arguments):
    report = project.report("r.yaml", "--repeat", "20", "-j", "4", *arguments)
    assert report["summary"]["passed"] == 20, str([each["failure"] for each in report["scenarios"]])


def test_a_password_prompt(project, terminal):
    project.write("login.py", LOGIN)
    hand = record(terminal, "python", "login.py").see("Name?").type("Alx\x7fice\r").see("Password:")
    held(hand.send("wrong\x15hunter2!\r"))
    assert steps(project) == [
        {"spawn": "python ${project}/login.py"},
        {"expect_next": "Name?"},
        "expect_no_more",
        {"write_line": "Alice"},
        {"expect_next": "Password:"},
        "expect_no_more",
        {"write_line": "${password}"},
        {"expect_next": "Welcome, Alice\n"},
        {"expect_exit": 5},
        "expect_no_more",
    ]
    shown = (project.path / "r.yaml").read_text().partition("\n")[2]
    assert shown in (REPOSITORY / "docs/recording.md").read_text(encoding="utf-8")
    assert "hunter" not in (project.path / "r.yaml").read_text() and b"hunter" not in hand.raw
    assert project.mockrun("check", "--strict", "r.yaml", env={"PASSWORD": "hunter2!"}).returncode == 0
    holds_twenty_times(project, "--var", "password=hunter2!")
    project.write("login.py", LOGIN.replace("Welcome", "Hello"))
    assert failing_step(project, "--var", "password=hunter2!") == r'- expect_next: "Welcome, Alice\n"'


def test_the_python_repl(project, terminal):
    project.write("start.py", "factor = 7\n")
    hand = record(terminal, "python", "-i", "start.py").prompt(">>>")
    hand.type("6 * factor\r").see("42").prompt(">>>").send("print('${x}'.upper())\r").see("${X}").prompt(">>>")
    held(hand.send("\x04"))
    assert {"write_line": "print('$${x}'.upper())"} in steps(project) and {"press": "ctrl+d"} in steps(project)
    assert len(actions_and_texts(project)) <= 13
    holds_twenty_times(project)
    project.write("start.py", "factor = 70\n")
    assert "42" in failing_step(project)


@pytest.mark.linux  # Apple's vim shows no ruler
@pytest.mark.needs("vim")
def test_vim(project, terminal):
    notes = project.write("notes.txt", "first line\nsecond line\n")
    # If the answers to its questions about the terminal come as it draws, vim erases its own ruler.
    no_questions = "set t_RV= t_u7= t_RB= t_RF= t_RC= t_RS="
    hand = record(terminal, "vim", "--cmd", no_questions, "notes.txt").see("second line").see("All")
    hand.send("o").see("INSERT").type("added").see("added").send("\x1b").until(lambda screen: "INSERT" not in screen)
    hand.type(":w").see(":w").send("\r").see("written").type(":q").see(":q")
    held(hand.send("\r"))
    assert {"press": "escape"} in steps(project) and len(steps(project)) <= 28
    assert notes.read_text() == "first line\nsecond line\n"
    holds_twenty_times(project)
    project.write("notes.txt", "other words\nsecond line\n")
    assert "first line" in failing_step(project)


def test_what_changes_from_run_to_run_is_not_waited_for(project):
    script = (
        'echo "Working in $PWD now"; echo "Started as $$"; date; echo "Made $(mktemp)"; echo "At $(date +%T) sharp"'
    )
    project.write("changing.sh", script)
    done = project.mockrun("record", "-o", "r.yaml", "--", "sh", "changing.sh")
    assert done.returncode == 0, done.stderr
    first, second = (step["expect_next"] for step in steps(project)[1:-2])
    assert first == "Working in ${root}/work now\n"
    # "tmp." goes with the random part if that begins with a digit.
    assert second["like"].replace("tmp.*", "*") == "Started as *\n*\nMade ${root}/tmp/*\nAt * sharp\n"
    assert 'what * stands for in "Started as *"' in done.stderr


def test_input_behind_stars_is_secret_even_if_the_program_prints_it_later(project, terminal):
    project.write(
        "stars.py",
        """
        import os, tty
        tty.setcbreak(0)
        print("Code: ", end="", flush=True)
        typed = b""
        while (key := os.read(0, 1)) not in b"\\r\\n":
            typed += key
            print("*", end="", flush=True)
        print(f"\\nYou typed {typed.decode()} here")
        """,
    )
    held(record(terminal, "python", "stars.py").see("Code:").type("s3same").send("\r"))
    assert {"write_line": "${password}"} in steps(project) and "s3s" not in (project.path / "r.yaml").read_text()


def test_no_form_of_hidden_input_is_written(project):
    project.write(
        "forms.py",
        """
        import base64, getpass, gzip, urllib.parse
        password = getpass.getpass("Your password: ")
        basic = base64.b64encode(b"ada:" + password.encode())
        print("Sent Basic", basic.decode(), "to", "/in?key=" + urllib.parse.quote_plus(password))
        open("long.txt", "wb").write(b"a line\\n" * 40 + b"auth " + basic + b"\\n")
        open("vault", "wb").write(gzip.compress(password.encode() * 9, mtime=0))
        print("Got", len(input("Again? ")) > 0)
        """,
    )
    typed = "password/q8Zr 4\nsend password%2Fq8Zr+4\n"
    done = project.mockrun("record", "-o", "r.yaml", "--", "python", "forms.py", stdin=typed)
    assert done.returncode == 0, done.stdout + done.stderr
    assert {"expect_next": "Your password:"} in steps(project) and {"write_line": "send ${password_2}"} in steps(
        project
    )
    stored = list(project.path.glob("__snapshots__/r/*"))
    assert [path.name for path in stored] == ["long.txt"]
    for path in (project.path / "r.yaml", *stored):
        assert "q8Zr" not in path.read_text() and "c3N3b3Jk" not in path.read_text()
    assert "strict" not in (project.path / "r.yaml").read_text()


def test_piped_input_waits_for_each_prompt(project):
    project.write("login.py", LOGIN)
    done = project.mockrun("record", "-o", "r.yaml", "--", "python", "login.py", stdin="Bob\nhunter2!\n")
    assert done.returncode == 0 and {"expect_next": "Welcome, Bob\n"} in steps(project)
    assert {"write_line": "${password}"} in steps(project)


@pytest.mark.parametrize(
    ("pause", "between"),
    [
        # macOS cannot tell what was unread when the program exited, so there the Ctrl-D is kept.
        pytest.param("sleep 1", [whole("first\nlast")], marks=pytest.mark.linux),
        ("sleep 1; cat", [whole("first"), {"press": "ctrl+d"}, whole("last")]),
    ],
)
def test_the_end_of_piped_input_is_recorded_only_if_it_is_read(project, pause, between):
    done = project.mockrun("record", "-o", "r.yaml", "--", "sh", "-c", f"echo first; {pause}; echo last; sleep 0.5")
    assert done.returncode == 0
    assert actions_and_texts(project)[1:-1] == between


def test_keys_pastes_clicks_and_the_size(project, terminal):
    script = r"stty raw -echo; printf '\033[?2004h\033[?1000h\033[?1006hready'; cat > /dev/null"
    hand = record(terminal, "sh", "-c", script, size=(100, 30)).until(lambda screen: screen.endswith("\nready"))
    held(hand.send("\x1b[B\x1b[B\t\x1b[200~a\rb\x1b[201~\x1b[<0;5;2M\x1b[<0;5;2m\x1b[<65;1;1Mé\x1d\x1d\x1d"))
    assert actions_and_texts(project)[2:] == [
        {"press": ["down", "down", "tab"]},
        {"paste": "a\nb"},
        {"click": {"row": 2, "column": 5}},
        {"scroll": {"direction": "down", "row": 1, "column": 1}},
        {"write": "é"},
    ]
    assert "size: 100x30" in (project.path / "r.yaml").read_text()


def test_ctrl_c_waits_for_the_process_that_it_is_meant_for(project, terminal):
    project.write("mockrun.yaml", "env: {PS1: 'go>'}")
    project.write("slow.py", "import time\ntry:\n print('busy'); time.sleep(600)\nexcept KeyboardInterrupt: pass")
    hand = record(terminal, "sh", "-c", 'cp "$0" .; exec sh', "slow.py").prompt("go>")
    held(hand.send("python slow.py\r").see("busy").send("\x03").prompt("go>").send("exit 0\r"))
    at = steps(project).index({"press": "ctrl+c"})
    assert "python" in steps(project)[at - 1]["wait_for"]["foreground"].lower()


@pytest.mark.needs("bash")
def test_a_shell_whose_prompt_shows_the_scratch_root(project, terminal):
    project.write("mockrun.yaml", "env: {PS1: '\\w> '}")
    hand = record(terminal, "bash", "--norc").prompt("work>").type("echo $((6 * 7))\r").see("42").prompt("work>")
    held(hand.send("exit\r"))
    assert steps(project).count({"expect_next": "${root}/work>"}) == 2 and "mr-" not in str(steps(project))


def test_a_menu_that_redraws_in_place_is_read_from_the_screen(project, terminal):
    draw = r"printf '\033[2A%s apple\n%s pear\n'"
    project.write(
        "menu.sh", f"stty -icanon -echo; echo; echo; {draw} '>' ' '; head -c3 >/dev/null; {draw} ' ' '>'; read x"
    )
    held(record(terminal, "sh", "menu.sh").see("pear").send("\x1b[B").see("> pear").send("\r"))
    at = steps(project).index({"press": "down"})
    assert steps(project)[at + 1 : at + 4] == [{"expect_screen": "> pear"}, {"snapshot": "pear"}, {"press": "enter"}]


def test_a_replay_that_fails_says_so_and_keeps_the_file(project):
    program = "import random, sys; sys.exit(random.randrange(1, 256))"
    done = project.mockrun("record", "-o", "r.yaml", "--", "python", "-c", program)
    assert done.returncode == 1 and "did not hold" in done.stderr and "expect_exit" in str(steps(project))


def test_a_recording_that_cannot_fail_says_so(project):
    program = "import random, string; print(end=''.join(random.choices(string.ascii_uppercase, k=30)))"
    done = project.mockrun("record", "-o", "r.yaml", "--", "python", "-c", program)
    assert done.returncode == 0 and steps(project)[1:] == [{"expect_exit": 0}]
    assert "Left out" in done.stderr and "still passes when this program does nothing" in done.stderr


def test_nothing_is_overwritten_without_force(project):
    old = project.write("r.yaml", "precious")
    refused = project.mockrun("record", "-o", "r.yaml", "--", "echo", "hi")
    assert refused.returncode == 2 and "--force" in refused.stderr
    assert project.mockrun("record", "-o", "r.yaml", "--force", "--", "no-such-program").returncode == 1
    assert old.read_text() == "precious"
    assert project.mockrun("record", "-o", "r.yaml", "--force", "--", "echo", "hi").returncode == 0
    assert whole("hi") in steps(project) and list(project.path.iterdir()) == [old]


def test_a_file_that_appears_meanwhile_costs_neither(project, terminal):
    hand = record(terminal, "sh", "-c", "echo waiting; read line").see("waiting")
    other = project.write("r.yaml", "precious")
    held(hand.send("\r"))
    (kept,) = project.path.glob("r-*.yaml")
    assert other.read_text() == "precious" and "waiting" in kept.read_text() and kept.name in hand.screen


@pytest.mark.parametrize("ending", ["signal", "closed window"])
def test_an_interrupted_recording_is_saved(project, terminal, ending):
    hand = record(terminal, "sh", "-c", "echo first; read line; echo second; read line").see("first")
    hand.send("typed\r").see("second")
    if ending == "signal":
        hand.child.kill(signal.SIGTERM)
        assert hand.status() == 143
    else:
        hand.child.ptyproc.fileobj.close()
        wait_until(lambda: not hand.child.isalive(), "the exit")
        hand.child.ptyproc.closed = True
    assert actions_and_texts(project)[1:] == [whole("first"), {"write_line": "typed"}, whole("second")]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["-o", "r.yaml"], "after --"),
        (["-o", "r.yaml", "vim"], "-- vim"),
        (["-o", "mockrun.yaml", "--", "true"], "not a name for a scenario"),
        (["-o", "file/r.yaml", "--", "true"], "cannot be made"),
    ],
)
def test_slips_are_explained_before_anything_starts(project, arguments, words):
    project.write("file", "")
    done = project.mockrun("record", *arguments)
    assert done.returncode == 2 and words in done.stderr


def test_stars_hide_input_wherever_the_cursor_is(project, terminal):
    form = """
        import os, tty
        tty.setcbreak(0)
        print("\\033[?1049hCode", end="", flush=True)
        typed = b""
        while (key := os.read(0, 1)) not in b"\\r\\n":
            typed += key
            print("\\033[2H" + "•" * len(typed) + "\\033[H", end="", flush=True)
    """
    project.write("form.py", form)
    held(record(terminal, "python", "form.py").see("Code").type("s3same").see("••••••").send("\r"))
    assert {"write_line": "${password}"} in steps(project)


def test_a_script_is_copied_unless_it_is_run(project):
    original = project.write("a.js", "hi\n")
    assert project.mockrun("record", "-o", "s.yaml", "--", "cp", "/etc/passwd", "a.js").returncode == 0
    assert original.read_text() == "hi\n"


@pytest.mark.needs("node")
def test_a_short_answer_is_checked_although_the_banner_holds_its_text(project, terminal):
    hand = record(terminal, "node", "-e", "console.log('Room 123'); require('repl').start()").prompt(">")
    held(hand.type("1+1").see("1+1\n2").send("\r").prompt("2\n>").send("\x04"))
    project.write("r.yaml", (project.path / "r.yaml").read_text().replace("1+1", "3+4"))
    assert failing_step(project)


@pytest.mark.parametrize("lines_before", [0, 30])
def test_a_key_that_comes_in_the_middle_of_a_redraw_does_not_split_the_line(project, terminal, lines_before):
    preview = f"""
        import os, tty
        tty.setcbreak(0)
        os.write(1, b"\\n" * {lines_before} + b"> ")
        for _ in range(3):
            os.write(1, os.read(0, 1))
        os.write(1, b"\\n2")  # a preview of the answer; the cursor goes back only after the next key
        os.read(0, 1)
        os.write(1, b"\\033[2K\\033[A\\n2\\n> ")
        os.read(0, 1)
    """
    project.write("preview.py", preview)
    hand = record(terminal, "python", "preview.py").prompt(">").type("1+1").see("1+1\n2")
    held(hand.send("\r").prompt("2\n>").send("q"))
    assert actions_and_texts(project)[2:4] == [{"write_line": "1+1"}, {"expect_screen": "2"}]


@pytest.mark.parametrize("drawing", [r"Sum\n%s\n", r"Sum\n%s", r"\033[?1049hSum\n%s", r"\033[?1049hSum\n│ %s │"])
def test_a_bare_number_is_not_satisfied_by_a_longer_one(project, terminal, drawing):
    project.write("sum.sh", f"printf '{drawing}' 42; read line")
    hand = record(terminal, "sh", "sum.sh").see("42")
    held(hand.send("\r"))
    for wrong in ("420", "142"):
        project.write("sum.sh", f"printf '{drawing}' {wrong}; read line")
        assert re.match("- (expect_next|expect_no_more|expect_screen|snapshot)", failing_step(project))


@pytest.mark.needs("tmux")
def test_a_bare_prompt_in_tmux_is_waited_for_but_not_its_date_or_host(project, terminal):
    # The window has a name, or tmux would rename it at a moment of its own choosing.
    hand = (
        record(terminal, "tmux", "new", "-n", "work", "PS1='> ' sh").see(">").see("[0]").type("echo $((6*7))x").see("x")
    )
    held(hand.send("\r").see("42x\n>").type("exit").see("exit").send("\r"))
    first = next(step["snapshot"]["name"] for step in steps(project) if "snapshot" in step)
    screen = (project.path / f"__snapshots__/r/{first}.txt").read_text()
    assert screen.startswith(">\n") and time.strftime("%b") not in screen + str(steps(project))
    assert f'"{socket.gethostname()}"' not in screen + str(steps(project))
    holds_twenty_times(project)


def test_the_inputs_are_saved_although_the_project_has_become_invalid(project, terminal):
    hand = record(terminal, "sh", "-c", "echo waiting; read line").see("waiting")
    project.write("mockrun.yaml", "timeout: soon")
    assert hand.send("typed\r").status() == 2 and "mockrun.yaml" in hand.screen
    assert {"write_line": "typed"} in steps(project)
