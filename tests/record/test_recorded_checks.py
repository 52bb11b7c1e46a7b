"""What a recording checks, what it leaves out, and that it fails on a wrong program."""

import pytest

from recordings import CASES, failing_step, held, record, record_case, steps, wrongs_that_pass

pytestmark = pytest.mark.posix

KEY_READER = r"""
    import os, sys, tty
    tty.setraw(0)
    os.write(1, sys.argv[1].encode().replace(b"E", b"\033") + b"Ready\r\n")
    while (key := os.read(0, 99)) != b"q":
        os.write(1, f"Got {key.hex()}\r\n".encode())
"""


def record_script(project, script, *options):
    project.write("app.sh", script)
    done = project.mockrun("record", "-o", "r.yaml", *options, "--", "sh", "app.sh")
    assert done.returncode == 0, done.stderr
    return done.stderr


@pytest.mark.parametrize(
    "name",
    [
        "invoice",
        *(pytest.param(name, marks=pytest.mark.needs(name)) for name in ("whiptail", "fzf", "htop")),
        pytest.param("nano", marks=[pytest.mark.needs("nano"), pytest.mark.linux]),  # Apple's is pico
    ],
)
def test_a_real_program_replays_without_doubt_and_fails_on_a_wrong_value(project, terminal, name):
    assert "falsify: clean" in record_case(project, terminal, name).screen
    report = project.report("r.yaml", "--repeat", "4", "-j", "4")
    assert report["summary"]["passed"] == 4 and report["doubt_count"] == 0
    assert wrongs_that_pass(project, CASES[name].wrongs[:1] + CASES[name].additions[:2], "--timeout", "2s") == []
    assert "regex" not in (project.path / "r.yaml").read_text()


def test_files_that_are_written_changed_and_deleted_are_checked(project):
    script = "echo a > kept; seq 50 > long; printf '\\0\\1' > raw; echo dark > ~/.theme"
    record_script(project, script)
    for right, wrong in [("echo a", "echo b"), ("50", "51"), ("\\1", "\\2"), ("dark", "pale"), (";", "; touch x;")]:
        project.write("app.sh", script.replace(right, wrong))
        assert "expect_" in failing_step(project, "--timeout", "300ms")


@pytest.mark.parametrize("changing", ['echo "Job $$ done"', "date", "echo; echo $$; echo"])
def test_a_long_answer_is_a_snapshot_with_a_mask_for_what_changes(project, changing):
    script = f"seq 100 120; {changing}; seq 200 240"
    assert "Left out" in record_script(project, script)
    assert len(steps(project)) <= 4 and all("like" in mask for mask in steps(project)[-1]["snapshot"]["mask"])
    project.write("app.sh", script.replace("120;", "120 | sed s/110/111/;"))
    assert "snapshot" in failing_step(project)


def test_a_long_answer_whose_length_changes_is_checked_in_its_middle_too(project):
    script = "seq 100 160; echo npm notice; [ $(($(date +%s) % 2)) = 0 ] || echo npm notice"
    record_script(project, script)
    project.write("app.sh", script.replace("160;", "160 | sed s/130/131/;"))
    assert failing_step(project)


def test_an_update_notice_and_a_version_are_left_out(project):
    record_script(project, "echo Tool v1.2.3; echo Total 42; echo npm notice New version 11 available")
    project.write("app.sh", "echo Tool v1.3.0; echo Total 42")
    assert project.mockrun("r.yaml").returncode == 0
    project.write("app.sh", "echo Tool v1.3.0; echo Total 43")
    assert "expect" in failing_step(project)


@pytest.mark.parametrize(
    ("options", "key"), [([], "\x1b[24~"), ([], "\x1b[24;129~"), (["--check-key", "ctrl+t"], "\x14")]
)
def test_the_check_key_makes_a_snapshot_and_does_not_reach_the_program(project, terminal, options, key):
    project.write("app.sh", 'echo Name; read name; echo "[$name]"')
    hand = terminal("mockrun", "record", "-o", "r.yaml", *options, "--", "sh", "app.sh").see("Name")
    held(hand.send(f"{key}Ada\r"))
    assert steps(project)[-5:-2] == [{"snapshot": "name"}, {"write_line": "Ada"}, {"expect_next": "[Ada]\n"}]


@pytest.mark.parametrize("key", ["x", "enter", "ctrl+]", "nonsense"])
def test_a_check_key_that_cannot_serve_is_refused(project, key):
    done = project.mockrun("record", "-o", "r.yaml", "--check-key", key, "--", "true")
    assert done.returncode == 2 and "--check-key" in done.stderr


@pytest.mark.parametrize(
    ("request_", "modes", "shift_enter", "leave"),
    [("E[>5u", (1, 0), "\x1b[13;130u", "\x1b[93;5u"), ("E[>4;2m", (0, 2), "\x1b[27;2;13~", "\x1b[27;5;93~")],
)
def test_a_key_that_needs_a_keyboard_protocol_is_recorded_by_name(
    project, terminal, request_, modes, shift_enter, leave
):
    project.write("keys.py", KEY_READER)
    hand = record(terminal, "python", "keys.py", request_).see("Ready")
    assert (hand.display.modes.kitty_flags, hand.display.modes.modify_other_keys) == modes
    hand.send(shift_enter).see("Got")
    held(hand.send(leave * 3))
    assert [step for step in steps(project) if "press" in step] == [{"press": "shift+enter"}]
    assert not any(hand.display.modes)


@pytest.mark.parametrize("password", ["x", "a b", 'it\'s "${x}" #z'])
def test_any_password_stays_out_of_what_is_stored(project, terminal, password):
    project.write("app.sh", 'stty -echo; echo Password:; read -r word; echo "$word" > saved; seq 40 >> saved')
    project.write("mockrun.yaml", "timeout: 2s")
    hand = record(terminal, "sh", "app.sh").see("Password:")
    held(hand.send(f"{password}\r"))
    assert {"write_line": "${password}"} in steps(project)
    assert ("a check that did not hold" in hand.screen) == (password == "x")  # too short to be told from text
    for path in project.path.glob("__snapshots__/r/*"):
        assert password not in path.read_text()


def test_a_key_that_is_answered_after_the_prompt_is_not_taken_to_begin_a_line(project, terminal):
    project.write("app.sh", "stty -icanon -echo; printf 'Sure? '; head -c1 >/dev/null; echo yes; echo Done here")
    hand = record(terminal, "sh", "app.sh").prompt("Sure?")
    held(hand.send("y"))
    assert {"expect_next": "yes\nDone here\n"} in steps(project) and "Left out" not in hand.screen


def test_a_size_before_a_date_is_not_its_day(project):
    record_script(project, "echo hi > f; date '+Size 3 %b %e %H:%M f'")
    assert {"expect_next": {"like": "Size 3 * f\n", "filled": True}} in steps(project)


def test_a_number_is_checked_in_a_row_that_also_holds_a_date(project):
    record_script(project, 'echo "| 42 | $(date +%F) |"')
    project.write("app.sh", 'echo "| 43 | $(date +%F) |"')
    assert "42" in failing_step(project)


@pytest.mark.parametrize("part", ["$$", "$(date +%F)", "$(date +%Y%m%d)"])
def test_a_file_whose_name_changes_is_read_all_the_same(project, part):
    record_script(project, f"echo Total 42 > bill-{part}.txt; echo other > notes.txt")
    assert {"run": {"shell": "cat bill-*.txt", "stdout": {"equals": "Total 42\n"}}} in steps(project)
    project.write("app.sh", "echo Total 42 > bill-tomorrow.txt; echo other > notes.txt")
    assert project.mockrun("r.yaml").returncode == 0
    project.write("app.sh", "echo Total 43 > bill-tomorrow.txt; echo other > notes.txt")
    assert "run" in failing_step(project)


def test_a_name_that_changes_may_hold_what_a_shell_treats_specially(project):
    script = 'echo Total 42 > "Ada\'s bill (new) $(date +%F).txt"'
    record_script(project, script)
    project.write("app.sh", script.replace("42", "43"))
    assert "run" in failing_step(project)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("VALID key\\n", "INVALID key\\n"),
        ("$12.50\\n", "-$12.50\\n"),
        ("3 files. Delete? ", "13 files. Delete? "),
        ("50%%", "150%%"),
    ],
)
def test_an_answer_is_not_satisfied_by_the_end_of_a_longer_one(project, right, wrong):
    record_script(project, f"printf -- '{right}'")
    project.write("app.sh", f"printf -- '{wrong}'")
    assert "expect" in failing_step(project)


def test_a_monitor_without_the_alternate_screen_is_checked_by_its_labels(project, terminal):
    rows = 'for n in 1 2 3 4 5; do echo "Job  $$$n  0.0  idle"; done'
    project.write("app.sh", f"printf '\\033[?25l\\033[HMonitor\\n'; {rows}; read x; printf '\\033[?25h'")
    held(record(terminal, "sh", "app.sh").see("idle").send("\r"))
    assert steps(project)[1:4] == [{"expect_screen": "Monitor"}, {"press": "enter"}, {"expect_exit": 0}]


def test_a_line_that_is_added_dropped_or_moved_fails(project):
    script = "echo One; echo Order $$ paid; read x; echo Two; echo Order $$ > log\n"
    project.write("app.sh", script)
    assert project.mockrun("record", "-o", "r.yaml", "--", "sh", "app.sh", stdin="y\n").returncode == 0
    changes = [
        ("echo Two", "echo Not Two"),
        ("echo One;", ""),
        ("$$ paid", "'' paid"),
        ("read x; echo Two", "echo Two; read x"),
        ("> log", "> log; sleep 0.4; echo late"),
        ("Order $$ >", "No Order $$ >"),
    ]
    assert wrongs_that_pass(project, [("app.sh", *each) for each in changes], "--timeout", "2s") == []
