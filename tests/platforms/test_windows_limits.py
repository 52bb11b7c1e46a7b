"""What the loader refuses on Windows, tried here by telling it that it is there."""

from types import SimpleNamespace

import pytest

from mockrun import InvalidScenarios, parse_scenarios
from mockrun.language import values
from mockrun.loading import step_list


@pytest.fixture(autouse=True)
def on_windows(monkeypatch):
    for module in (step_list, values):
        monkeypatch.setattr(module, "sys", SimpleNamespace(platform="win32"))


REFUSED = {
    "signal: TERM": "no signals",
    "expect_exit: {signal: TERM}": "except KILL",
    "expect_exit: {restored: true}": "its modes",
    "stop: {signal: TERM}": "sends Ctrl-C",
    "expect_file: {path: a, mode: 600}": "no mode",
    "expect_file: {path: a, executable: false}": "no mode",
    "write_file: {path: a, mode: 600}": "no mode",
    "write_file: {path: a, link_to: b}": "make a link",
    "wait_for: {input: raw}": "input mode",
    "wait_for: {foreground: vim}": "no foreground",
    "wait_for: {socket: app.sock}": "Unix socket",
    "write: {hex: ff}": "not UTF-8",
    "expect_not: {hex: '00'}": "never come",
    'expect: {bytes: "\\e[?25l"}': "control sequences",
    'expect_not: {bytes: "\\e[31mred"}': "control sequences",
    'run: {shell: "echo a\\necho b"}': "first line",
    "resize: 20x4, expect: hello": "old text",
}
REFUSED_KEYS = {
    "files: {a: {text: x, mode: 600}}": "no mode",
    "files: {a: {link_to: b}}": "make a link",
    'stubs: {git: {shell: "echo a\\necho b"}}': "goes on after a line",
}
SCENARIOS = {f"steps: [spawn: mock echo, {steps}]": words for steps, words in REFUSED.items()}
SCENARIOS |= {f"{key}\nsteps: [run: mock exit]": words for key, words in REFUSED_KEYS.items()}


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_it_is_refused_unless_the_scenario_is_skipped(scenario):
    with pytest.raises(InvalidScenarios) as caught:
        parse_scenarios(scenario)
    (problem,) = caught.value.problems
    assert SCENARIOS[scenario] in problem.message
    assert "platforms: [linux, macos]" in problem.hint
    assert parse_scenarios(f"skip: not here\n{scenario}")[0].skip == "not here"


@pytest.mark.parametrize(
    "steps",
    [
        "kill, expect_exit: {signal: KILL}",
        "write: {hex: c3 ab}",
        'expect: {bytes: "\\e]52;c;dGVzdA==\\a"}',
        "wait_for: {quiet: 1s}, wait_for: {settled: true}, stop",
        "write_file: {path: a, executable: true, modified: 2024-01-31}",
        "resize: 20x4, expect_screen: hello, spawn: mock echo, expect: hello",
    ],
)
def test_what_windows_can_do_loads(steps):
    assert parse_scenarios(f"steps: [spawn: mock echo, {steps}]")[0].skip is None


def test_a_skipped_scenario_may_name_another_systems_signals_but_no_misspelt_one():
    assert parse_scenarios("skip: x\nsteps: [spawn: mock echo, signal: INFO, signal: PWR]")
    with pytest.raises(InvalidScenarios):
        parse_scenarios("skip: x\nsteps: [spawn: mock echo, signal: TREM]")
