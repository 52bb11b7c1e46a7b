"""A pytest plugin for `.ci/wine`: the tests that Wine cannot serve, each with its reason."""

import pytest

NO_SEQUENCES = "Wine's console drops or redraws escape sequences"

# A name is a test's id below tests/. Without its [parameters], it stands for all of them.
SKIPS = {
    "platforms/test_everywhere.py::test_the_bell_is_heard": "Wine's console drops the bell",
    "platforms/test_everywhere.py::test_the_key_ctrl_c_interrupts_a_program": "Wine's console closes at Ctrl-C",
    "platforms/test_windows.py::test_a_junction_is_listed_and_never_followed": "Wine cannot make a junction",
    "platforms/test_windows.py::test_a_shipped_scenario_passes[clipboard.yaml]": NO_SEQUENCES,
    "platforms/test_windows.py::test_a_shipped_scenario_passes[screen.yaml]": NO_SEQUENCES,
    "cli/test_command_line.py::test_the_shipped_scenarios_pass": NO_SEQUENCES,  # test_windows.py runs each
}


def pytest_collection_modifyitems(items):
    for item in items:
        name = item.nodeid.removeprefix("tests/")
        reason = SKIPS.get(name) or SKIPS.get(name.partition("[")[0])
        if reason:
            item.add_marker(pytest.mark.skip(reason=f"{item.name}: {reason}"))
