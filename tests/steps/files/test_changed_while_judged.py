import pytest

from support import shell, steps


@pytest.mark.posix
def test_a_file_that_is_rewritten_while_it_is_judged_is_judged_again(play):
    program = shell(f"echo {'a' * 22} OK >f; echo ready; read n; sleep 0.02; echo WRONG >f; read n")
    slow_check = "expect_file: {path: f, regex: '(a+)+b|OK', timeout: 3s}"
    assert "WRONG" in play(steps(program, "expect: ready", "press: enter", slow_check), "failed").failure.detail
