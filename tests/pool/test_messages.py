"""What passes between the main process and a worker."""

from support import steps


def test_a_long_scenario_and_its_result_arrive_whole_and_in_order(play):
    checks = ["expect_file: a"] * 2500
    result = play(steps(*checks, "expect_file: {path: b, timeout: 1ms}", *checks[:700], files="{a: x}"), "failed")
    assert [step.line for step in result.steps] == list(range(3, 3204))
    assert [step.status for step in result.steps] == ["passed"] * 2500 + ["failed"] + ["skipped"] * 700
    assert len(play(steps(checks[0], files="{a: x}")).steps) == 1
