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
    assert wrongs_that_pass(project, CASES[name].wrongs[:2], "--timeout", "2s") == []


def test_files_that_are_written_changed_and_deleted_are_checked(project):
    script = "echo a > kept; seq 50 > long; printf '\\0\\1' > raw; echo dark > ~/.theme"
    record_script(project, script)
    for right, wrong in [("echo a", "echo b"), ("50", "51"), ("\\1", "\\2"), ("dark", "pale"), (";", "; touch x;")]:
        project.write("app.sh", script.replace(right, wrong))
        assert "expect_" in failing_step(project, "--timeout", "300ms")


def test_a_long_answer_is_a_snapshot_with_a_mask_for_what_changes(project):
    script = 'seq 100 120; echo "Job $$ done"; seq 200 240'
    assert 'what * stands for in "Job * done"' in record_script(project, script)
    assert len(steps(project)) <= 4 and steps(project)[-2]["snapshot"]["mask"]
    project.write("app.sh", script.replace("120;", "120 | sed s/110/111/;"))
    assert "snapshot" in failing_step(project)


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
    assert steps(project)[2:5] == [{"snapshot": "name"}, {"write_line": "Ada"}, {"expect": "[Ada]\n"}]


@pytest.mark.parametrize("key", ["x", "enter", "ctrl+]", "nonsense"])
def test_a_check_key_that_cannot_serve_is_refused(project, key):
    done = project.mockrun("record", "-o", "r.yaml", "--check-key", key, "--", "true")
    assert done.returncode == 2 and "--check-key" in done.stderr


@pytest.mark.parametrize(
    ("request_", "shift_enter", "leave"),
    [("E[>5u", "\x1b[13;130u", "\x1b[93;5u"), ("E[>4;2m", "\x1b[27;2;13~", "\x1b[27;5;93~")],
)
def test_a_key_that_needs_a_keyboard_protocol_is_recorded_by_name(project, terminal, request_, shift_enter, leave):
    project.write("keys.py", KEY_READER)
    hand = record(terminal, "python", "keys.py", request_).see("Ready")
    assert hand.display.modes.kitty_flags == 1 or hand.display.modes.modify_other_keys == 2
    hand.send(shift_enter).see("Got")
    held(hand.send(leave * 3))
    assert [step for step in steps(project) if "press" in step] == [{"press": "shift+enter"}]
    assert not any(hand.display.modes)


@pytest.mark.parametrize("password", ["x", "a b", 'it\'s "${x}" #1'])
def test_any_password_stays_out_of_what_is_stored(project, terminal, password):
    project.write("app.sh", 'stty -echo; echo Password:; read -r word; echo "$word" > saved; seq 40 >> saved')
    held(record(terminal, "sh", "app.sh").see("Password:").send(f"{password}\r"))
    assert {"write_line": "${password}"} in steps(project)
    for path in project.path.glob("__snapshots__/r/*"):
        assert password not in path.read_text()
