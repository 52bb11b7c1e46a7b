import json
import signal

import pytest

from support import REPOSITORY, fingerprint, steps, wait_until

pytestmark = pytest.mark.posix

SHOP = """
    printf 'Item? '; read item
    printf 'How many? '; read count
    echo "Ordered $count of $item"
    echo "$item,$count" > order.csv
"""
SPAWN = "spawn: sh ${project}/shop.sh"
STRONG = (SPAWN, "write_line: tea", "write_line: '3'", "expect: Ordered 3 of tea", "expect_exit: 0")


def falsified(project, scenario, *arguments):
    project.write("shop.sh", SHOP)
    project.write("case.yaml", scenario)
    (entry,) = project.report("falsify", "case.yaml", *arguments)["scenarios"]
    return entry


def unnoticed(entry):
    return [(fault["kind"], fault["line"]) for fault in entry["faults"] if not fault["noticed"]]


def pasted(text, fault):
    lines = text.splitlines()
    at = fault["add_at"]
    if fault["add"].startswith("- "):
        lines[at - fault["replaces"] : at] = [f"  {line}" for line in fault["add"].splitlines()]
    else:
        step = lines[at - 1].replace(", exit: any", "")
        lines[at - 1] = f"{step[:-1]}, {fault['add']}}}"
    return "\n".join(lines)


def test_a_scenario_that_checks_its_outcome_and_exit_is_clean(project):
    entry = falsified(project, steps(*STRONG, timeout="10 minutes"))  # so a replay that sat it out would hang
    assert [(fault["kind"], fault["line"], fault["noticed"]) for fault in entry["faults"]] == [
        ("silent", 3, True),
        ("exit", 3, True),
        ("input", 4, True),
        ("input", 5, True),
    ]
    assert entry["unchecked"] == ["Item?", "How many?", "order.csv"]
    assert project.mockrun("falsify", "case.yaml").returncode == 0


def test_the_report_shows_the_line_and_the_step_to_add(project):
    falsified(project, steps(*STRONG[:-1], strict="false"))
    done = project.mockrun("falsify", "case.yaml")
    assert done.returncode == 1
    assert f"UNNOTICED  case.yaml:3  {SPAWN}" in done.stdout
    assert "After line 6, add:\n      - expect_exit: 0\n" in done.stdout


def test_a_status_that_no_step_looks_at_is_noticed_by_default(project):
    assert unnoticed(falsified(project, steps(*STRONG[:-1]))) == []


@pytest.mark.parametrize(
    ("lines", "missed"),
    [
        ((SPAWN, "write_line: tea", "write_line: '3'"), [("silent", 2), ("input", 3), ("input", 4)]),
        ((SPAWN, "expect: Item?", "write_line: tea"), [("input", 4)]),
        (("spawn: mock echo", "write: one", "write: two", "expect: two"), [("input", 3)]),
        (("spawn: mock sleep 60000", "kill"), [("silent", 2)]),
        (("spawn: {shell: 'echo hi; exit 3', terminal: a}", "expect: hi", "expect_exit: any"), [("exit", 2)]),
        (("spawn: echo hi", "expect_next: hi", "expect_exit: 0"), [("extra", 2)]),
        (("run: {shell: 'echo made > out.txt'}",), [("silent", 2)]),
        (("run: {shell: 'echo Total: 5'}",), [("silent", 2)]),
        (("run: echo hello  # a short form has no place for a field",), [("silent", 2)]),
        (("run: [echo, hello]",), [("silent", 2)]),
        (("spawn: echo hi", "expect: hi", "expect_exit: any"), [("exit", 2)]),
        (("spawn:\n      shell: |\n" + "        true\n" * 6 + "        echo hi\n      cwd: .", "expect_exit: 0"),
         [("silent", 2)]),
        (("spawn:\n      shell: |\n        echo hi", "expect_exit: 0"), [("silent", 2)]),
        (("run: {shell: 'echo hi; exit 3', stdout: hi, exit: any}",), [("exit", 2)]),
        (("spawn: {shell: \"printf '\\\\033[?1049hMenu'; read x; printf '\\\\033[HDone'; read x\"}",
          "expect_screen: Menu", "press: enter"), [("input", 4)]),
    ],
)  # fmt: skip
def test_the_step_to_add_passes_and_catches_its_fault(project, lines, missed):
    text = steps(*lines)
    entry = falsified(project, text)
    assert unnoticed(entry) == missed
    for fault in entry["faults"]:
        if fault["noticed"]:
            continue
        mended = pasted(text, fault)
        after = falsified(project, mended)
        assert after["status"] == "passed" and (fault["kind"], fault["line"]) not in unnoticed(after), mended


@pytest.mark.parametrize("answer", ["Hello $who, that is 15", "hello $who"])
def test_the_step_to_add_fits_every_case(project, answer):
    lines = (f"spawn: {{shell: 'echo Name?; read who; echo {answer}'}}", "expect: Name?", "write_line: ${who}")
    text = steps(*lines, cases="[{who: A. (Ann)}, {who: '1'}]")
    project.write("case.yaml", text)
    first, second = (each["faults"][-1] for each in project.report("falsify", "case.yaml")["scenarios"])
    assert first == second and first["hint"].startswith("After line")
    project.write("case.yaml", pasted(text, first))
    summary = project.report("falsify", "case.yaml", "--strict")["summary"]
    assert summary == {"tried": 2, "left_out": 0, "faults": 6, "unnoticed": 0}


def test_a_step_that_fits_only_one_case_is_said_to(project):
    project.write("case.yaml", steps("run: expr ${a} + 10", cases="[{a: 1}, {a: 2}]"))
    assert project.mockrun("falsify", "case.yaml").stdout.count("make a variable of what differs") == 2


def test_a_step_that_would_fail_is_not_suggested(project):
    # A check of "got a" and "mid" would consume what the last step needs.
    script = "read x; echo got $x; echo mid; read y; echo end; sleep 60"
    inputs = ("write_line: a", "write_line: b", "write_line: c")
    text = steps(f"spawn: {json.dumps({'shell': script})}", *inputs, r'expect: "mid\nend"', timeout="1s")
    first = next(fault for fault in falsified(project, text)["faults"] if fault["kind"] == "input")
    assert not first["noticed"] and "got a" not in first["add"]


def test_it_says_that_expect_would_pass_over_added_output(project):
    assert falsified(project, steps(*STRONG))["passes_over_output"]
    assert '"expect" would pass over a new warning' in project.mockrun("falsify", "case.yaml").stdout


def test_a_call_of_a_stub_is_an_effect(project):
    entry = falsified(project, steps("run: {shell: git push}", stubs="{git: {exit: 0}}"))
    assert [fault.get("add") for fault in entry["faults"]] == ["- expect_call: {stub: git, args: push}", None]


def test_a_fault_that_changes_nothing_is_none(project):
    entry = falsified(project, steps("run: test -f shop.sh", files="{shop.sh: x}"))
    assert [(fault["kind"], fault["noticed"]) for fault in entry["faults"]] == [("exit", True)]


def test_a_slow_answer_is_waited_for_so_that_it_does_not_seem_to_notice(project):
    script = "read a; echo one; read -r b; sleep 1; echo late; sleep 60"
    lines = ("spawn: {shell: '" + script + "'}", "write_line: a", "write_line: b", "write_line: c", "expect: late")
    assert unnoticed(falsified(project, steps(*lines))) == [("input", 3), ("input", 4), ("input", 5)]


def test_a_program_that_never_rests_or_a_retry_does_not_sit_out_the_timeout(project):
    script = "read -r a; echo got $a"
    lines = (
        f"spawn: {{shell: '(while :; do sleep 0.05; done) & {script}'}}",
        "write_line: a",
        "expect: got a",
        "expect_exit: 0",
        "run: {shell: echo up, stdout: up, retry: true}",
    )
    assert unnoticed(falsified(project, steps(*lines, timeout="10 minutes"))) == []


def test_what_checks_look_at_is_not_listed(project):
    script = "mkdir d; for f in a b c d/e ~/f; do echo x > $f; done; printf 'one\\ntwo\\nthree\\n'; echo warned >&2"
    run = json.dumps({"shell": script, "stdout": ["one", {"line": -1, "like": "t*"}]})
    lines = (f"run: {run}", "expect_file: a", "expect_folder: {path: d, count: 1}", "run: {command: cat b, stdout: x}")
    assert falsified(project, steps(*lines))["unchecked"] == ["two", "warned", "c", "~/f"]


def test_a_scenario_that_does_not_pass_is_left_out_and_nothing_is_written(project):
    project.write("a.yaml", steps("spawn: mock echo", "write: x", "snapshot: missing"))
    project.write("b.yaml", steps("run: {command: echo hi, stdout: hi}"))
    project.write("c.yaml", steps("run: mock exit 0", skip="later"))
    before = fingerprint(project.path)
    done = project.mockrun("falsify", ".")
    assert done.returncode == 0 and "2 scenarios left out" in done.stdout
    assert "LEFT OUT  a" in done.stdout and "does not pass" in done.stdout and "skipped: later" in done.stdout
    assert project.mockrun("falsify", "a.yaml").returncode == 1
    assert fingerprint(project.path) == before


def test_an_invalid_file_stops_it(project):
    project.write("case.yaml", steps("spwan: x"))
    report = project.report("falsify", "case.yaml")
    assert report["exit_code"] == 2 and "spawn" in report["scenarios"][0]["failure"]["hint"]


@pytest.mark.linux
def test_a_faulted_replay_is_isolated_too(project):
    script = f'read -r dir; read -r name; [ "$dir" = here ] || echo x > {project.home}/oops; echo done'
    lines = (f"spawn: {json.dumps({'shell': script})}", "write_line: here", "write_line: a", "write_line: b")
    entry = falsified(project, steps(*lines, "expect: done", "expect_exit: 0"))
    assert ("input", 3) not in unnoticed(entry) and not (project.home / "oops").exists()


def test_secrets_stay_masked(project):
    scenario = steps("run: {shell: 'echo token ${token} | tee kept'}", vars="{token: s3cr3t-t0ken}", secrets="[token]")
    assert "s3cr3t" not in json.dumps(falsified(project, scenario))


def test_the_setup_runs_once_and_is_not_faulted(project):
    log = project.base / "log"
    log.mkdir()
    setup = {"isolation": {"write": [str(log)]}, "steps": [{"run": {"shell": f"echo ran >> {log}/runs"}}]}
    project.write("mockrun.yaml", json.dumps({"setup": setup}))
    assert unnoticed(falsified(project, steps(*STRONG))) == []
    assert (log / "runs").read_text() == "ran\n"


def test_an_interrupt_leaves_nothing(project):
    project.write("case.yaml", steps("spawn: mock sleep 60000", "wait: 60s"))
    with project.start("falsify", "case.yaml") as process:
        wait_until(project.roots, "a scratch root")
        process.send_signal(signal.SIGTERM)
        report = process.communicate()[0]
        assert "partial" in report and "does not pass" not in report and process.returncode == 143


def test_the_shipped_scenarios_are_clean(project):
    report = project.report("falsify", *sorted((REPOSITORY / "scenarios").glob("*.yaml")))
    assert {each["name"]: unnoticed(each) for each in report["scenarios"] if unnoticed(each)} == {}
    assert report["summary"]["left_out"] == 0
