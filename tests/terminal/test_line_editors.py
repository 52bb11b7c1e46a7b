"""Real line editors: their prompts are output, and their drawing of what was typed is not."""

import json
import shutil
import sys
from typing import NamedTuple

import pytest

from support import said, steps

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the editors of Linux and macOS")


class Editor(NamedTuple):
    command: list[str]
    prompt: str
    silent: str  # a line that prints nothing of its %s
    loud: str  # a line that prints it


FISH_PROMPT = "function fish_prompt; printf 'ready> '; end"
# It draws the blank after its prompt only when text follows.
TOOLKIT = """
from prompt_toolkit import PromptSession
session = PromptSession("In: ", bottom_toolbar="Ctrl-D ends it")
while True:
    word, _, rest = session.prompt().partition(" ")
    print(rest if word == "say" else "")
"""
SHELL = ("ready> ", "true %s", "echo %s")
EDITORS = {
    "bash": Editor(["bash", "--norc"], *SHELL),
    "zsh": Editor(["zsh", "-f"], *SHELL),
    "zsh with a right prompt": Editor(["env", "RPS1=12:30", "zsh", "-f"], *SHELL),
    "fish": Editor(["fish", "--no-config", "-C", FISH_PROMPT], *SHELL),
    "python": Editor([sys.executable, "-q"], ">>> ", "x = '%s'", "print('%s')"),
    "prompt_toolkit": Editor([sys.executable, "-c", TOOLKIT], "In:", "quiet %s", "say %s"),
    "node": Editor(["node"], "> ", "void '%s'", "console.log('%s')"),
    "sqlite3": Editor(["sqlite3"], "sqlite> ", "select '%s' where 0;", "select '%s';"),
}
SHELLS = ["bash", "zsh", "fish"]
every_editor = pytest.mark.parametrize("editor", EDITORS, indirect=True)
every_shell = pytest.mark.parametrize("editor", SHELLS, indirect=True)


@pytest.fixture
def editor(request):
    chosen = EDITORS[request.param]
    if chosen.command[0] != sys.executable and not shutil.which(request.param.split()[0]):
        pytest.skip(f"{request.param} is not installed")
    if request.param == "prompt_toolkit":
        pytest.importorskip("prompt_toolkit")
    return chosen


def step(kind, value):
    return f"{kind}: {json.dumps(value)}"


def session(editor, *lines, **top):
    spawn = step("spawn", {"command": editor.command, "env": {"PS1": "ready> "}})
    return steps(spawn, prompt(editor), *lines, files="{alpha1: x, alpha2: x}", **top)


def prompt(editor):
    return step("expect", editor.prompt)


def never_comes(kind, text, **fields):
    return step(kind, {"text": text, "timeout": "300ms", **fields})


@every_shell
@pytest.mark.parametrize("key", ["ctrl+c", "ctrl+z"])
def test_the_prompt_is_found_after_a_command_is_interrupted(play, editor, key):
    lines = ["write_line: sleep 60", "wait_for: {foreground: sleep}", f"press: {key}", prompt(editor)]
    play(session(editor, *lines, "write_line: echo back", "expect: back", prompt(editor)))


@every_shell
def test_the_prompt_is_found_after_a_command_has_read_a_line(play, editor):
    lines = ["write_line: head -n 1", "wait_for: {foreground: head}", "write_line: Ada", "expect: Ada"]
    play(session(editor, *lines, prompt(editor)))


@pytest.mark.parametrize("editor", [*SHELLS, "python", "node"], indirect=True)
def test_the_prompt_is_found_after_ctrl_c_even_if_it_was_typed_too(play, editor):
    play(session(editor, step("write", editor.silent % editor.prompt), "press: ctrl+c", prompt(editor)))


@every_editor
def test_a_line_that_is_drawn_again_has_a_prompt_and_no_answer(play, editor):
    typed = step("write", editor.silent % f"{editor.prompt} FINISHED")
    lines = [typed, "press: ctrl+l", prompt(editor), "press: [ctrl+u, ctrl+l]", prompt(editor)]
    play(session(editor, *lines, step("write_line", editor.loud % "back"), "expect: back", never="FINISHED"))


@every_shell
def test_completions_are_output_and_the_line_around_them_is_not(play, editor):
    lines = ["write: ls FINISHED alp", "press: [tab, tab, tab]", "expect: alpha2", "press: ctrl+c", prompt(editor)]
    play(session(editor, *lines, never="FINISHED"))


@every_shell
def test_the_prompt_is_found_before_a_line_that_was_typed_ahead(play, editor):
    lines = ["write_line: sleep 0.6", "wait_for: {foreground: sleep}", "write_line: echo back"]
    play(session(editor, *lines, prompt(editor), "expect: back", prompt(editor)))


def is_no_answer(play, editor, *lines, **top):
    failed = play(session(editor, *lines, never_comes("expect_screen", "FINISHED"), **top), "failed")
    assert 'shows "FINISHED" only in a line that the scenario entered' in said(failed)


def ways_to_enter(line):
    """Each ends with the line on the screen, and entered."""
    return {
        "at once": [step("write", line + "\r")],
        "as a line": [step("write_line", line)],
        "pasted": [step("paste", line), "press: enter"],
        "redrawn": [step("write", line), "press: [ctrl+l, enter]"],
        "corrected": [step("write", line[1:]), "press: ctrl+a", step("write", line[0]), "press: enter"],
        "recalled": [step("write_line", line), "press: [ctrl+l, up, enter]"],
    }


@every_editor
@pytest.mark.parametrize("way", ways_to_enter("x"))
def test_an_entered_line_is_no_answer_on_the_screen(play, editor, way):
    is_no_answer(play, editor, *ways_to_enter(editor.silent % "FINISHED")[way])
    answer = "expect_screen: {text: FINISHED, count: 1}"
    play(session(editor, *ways_to_enter(editor.loud % "FINISHED")[way], answer))


@every_editor
@pytest.mark.parametrize("padding", [17, 70])
def test_nor_is_one_that_wraps(play, editor, padding):
    is_no_answer(play, editor, step("write_line", editor.silent % f"{'x' * padding} FINISHED"), size="36x8")


@every_shell
def test_nor_is_one_that_was_typed_ahead_and_so_shows_twice(play, editor):
    lines = ["write_line: sleep 0.5", "wait_for: {foreground: sleep}", "write_line: true FINISHED"]
    is_no_answer(play, editor, *lines, "expect_screen: ready> true")


@every_shell
def test_nor_is_a_paste_of_several_lines(play, editor):
    is_no_answer(play, editor, step("paste", "true FINISHED\ntrue FINISHED too"), "press: enter")


@every_editor
def test_a_recalled_line_that_is_entered_is_no_answer(play, editor):
    again = [prompt(editor), "press: [up, enter]"]
    loud = [step("write_line", editor.loud % "Saved"), "expect: Saved", *again, "expect: Saved"]
    silent = [prompt(editor), step("write_line", editor.silent % "FINISHED"), *again]
    result = play(session(editor, *loud, *silent, never_comes("expect", "FINISHED")), "failed")
    assert 'did not print "FINISHED"' in said(result)


@every_shell
def test_a_recalled_line_is_the_answer_to_the_key_that_recalls_it(play, editor):
    lines = ["write_line: true FINISHED", prompt(editor), "press: up", "expect: FINISHED"]
    play(session(editor, *lines))
