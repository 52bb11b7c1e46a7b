"""An export with checks lets no output pass unchecked."""

import json

import pytest

from recordings import WIZARD, wrongs_that_pass

pytestmark = pytest.mark.posix


def exported(project, *steps):
    opened = json.loads(project.mockrun("session", "open", "--format", "json").stdout)
    try:
        assert project.mockrun("session", "step", opened["session"], *steps).returncode == 0
        done = project.mockrun("session", "export", opened["session"], "--checks")
    finally:
        project.mockrun("session", "close", opened["session"])
    assert done.returncode == 0 and "regex" not in done.stdout, done.stdout + done.stderr
    project.write("r.yaml", done.stdout)
    return done.stdout


def missed(project, *changes):
    return wrongs_that_pass(project, [("app.sh", *each) for each in changes], "--timeout", "1s")


def test_additions_fail_it_also_beside_its_own_checks_and_in_a_run(project):
    project.write("app.sh", 'if [ "$1" ]; then echo "Job $$ ran"; else echo Bill 7 Paid in full; fi')
    run = "run: {command: 'sh ${project}/app.sh job', stdout: ran}"
    exported(project, "spawn: sh ${project}/app.sh", "expect: Paid", "expect_exit: 0", run)
    changes = [("Paid", "Not Paid"), ("full", "full; echo more"), ('"Job', '"No Job'), ("$$", "")]
    assert missed(project, *changes, ('ran"', 'ran"; echo warning >&2')) == []


@pytest.mark.needs("whiptail")
def test_each_screen_between_keys_is_checked(project):
    project.write("app.sh", WIZARD.replace("TOOL", "whiptail"))
    exported(project, "spawn: sh ${project}/app.sh", "write_line: Ada", "press: [down, enter, enter]", "expect_exit")
    assert missed(project, ("Seats: 10", "Seats: 11"), ('"Any size"', '"Any size" trial "One month"')) == []


@pytest.mark.linux  # Apple's is pico
@pytest.mark.needs("nano")
def test_what_was_there_all_along_is_checked_once(project):
    project.write("app.sh", "nano letter.txt")
    text = exported(project, "spawn: sh ${project}/app.sh", "write_line: Dear Ada", "write: Hi", "press: left")
    assert text.count("Where Is") == 1 and "- press: left\n" in text
    assert missed(project, ("nano", "nano --nohelp")) == []
