"""Finding programs and quoting their arguments, as Windows needs it."""

import pytest

from mockrun.mock_bin import batch_launcher
from mockrun.model.problem import StepFailed
from mockrun.processes.windows.command_line import find, for_program, for_shell, program_and_rest


def test_a_program_gets_its_words_quoted_for_the_c_runtime():
    line = for_program("cmd.exe", r"C:\My Tools\a.exe", ["", "a b", 'say "hi"', "x&y"])
    assert program_and_rest(line) == (r'"C:\My Tools\a.exe"', r'"" "a b" "say \"hi\"" x&y')


def test_a_script_reaches_cmd_as_it_was_written():
    assert for_shell("cmd.exe", 'echo "a" && dir\n') == '"cmd.exe" /d /s /c "echo "a" && dir"'


def test_a_batch_file_gets_what_cmd_would_act_on_in_quotes():
    line = for_program("cmd.exe", "a.BAT", ["plain", "x&y", "k=v", ""])
    assert line == '"cmd.exe" /d /s /c ""a.BAT" plain "x&y" "k=v" """'


@pytest.mark.parametrize("word", ["%PATH%", 'a"b', "a\nb"])
def test_what_no_quoting_protects_from_cmd_is_refused(word):
    with pytest.raises(StepFailed):
        for_program("cmd.exe", "a.cmd", [word])


def test_folders_are_tried_in_turn_and_endings_in_the_order_of_pathext(tmp_path):
    for name in ("first/tool", "first/tool.js", "second/tool.exe", "second/tool.cmd", "third/tool.com"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    candidates = [str(tmp_path / folder / "tool") for folder in ("first", "second", "third")]
    assert find(candidates, ".JS;.COM;.CMD;.EXE") == str(tmp_path / "second/tool.cmd")
    assert find(candidates, "") == str(tmp_path / "second/tool.exe")
    assert find(candidates[:1], "") is None


def test_the_batch_launcher_survives_an_odd_path():
    assert batch_launcher(r"C:\Zoë 100%\python.exe").startswith('@chcp 65001 >nul\r\n@"C:\\Zoë 100%%\\python.exe" ')
