"""Telling a line editor's drawing from output, on what real editors print."""

import pytest

from mockrun.terminal.drawing import Drawing
from mockrun.text.text_view import as_text
from mockrun.vt.echo import LineModes


def printed(prompt, *turns, split=False):
    """The output after the prompt, less the drawing. A turn is what is typed, and what comes back."""
    drawing = Drawing()
    output = prompt
    for number, (typed, answer) in enumerate(turns, 1):
        drawing.type(typed, number, LineModes(), output)
        for piece in [bytes([byte]) for byte in answer] if split else [answer]:
            drawing.feed(piece, len(output))
            output += piece
    return as_text(drawing.blanked(output, 0)[len(prompt) :])


EDITORS = {
    "readline": (b"\x1b[?2004h$ ", b"echo word"),
    "readline at the edge": (b"$ ", b"echo wo \rrd"),
    "zsh": (b"% \x1b[K", b"e\becho word"),
    "fish": (b"\x1b[92mme\x1b[m> \r\x1b[4C", b"echo \r\x1b[9Cword\x1b[9D\x1b[34mecho\x1b[m \x1b[36mword"),
    "linenoise with a hint": (b"db> ", b"\rdb> echo\x1b[90m message\x1b[0m\rdb> echo word\x1b[0K"),
    "prompt_toolkit": (b"In: \r\n\r\n\x1b[2A\x1b[4C", b"\x1b[0mecho word"),
}


@pytest.mark.parametrize("editor", EDITORS)
def test_only_the_answer_is_left(editor):
    prompt, drawn = EDITORS[editor]
    assert printed(prompt, (b"echo word", drawn), (b"\r", b"\r\nword\r\n")).count("word") == 1


def test_it_does_not_matter_how_the_drawing_is_split():
    turns = [(b"echo word", b"\x1b[34mecho\x1b[m word"), (b"\r", b"\r\nword\r\n")]
    assert printed(b"$ ", *turns, split=True) == "\nword\n"


def test_lines_that_are_typed_ahead_are_drawn_after_the_next_prompt():
    answer = b"echo one\r\none\r\n$ echo two\r\ntwo\r\n$ "
    assert printed(b"$ ", (b"echo one\recho two\r", answer)).split() == ["one", "$", "two", "$"]


@pytest.mark.parametrize(
    ("prompt", "turns", "left"),
    [
        (b"", [(b"word", b"word"), (b"\r", b"\r"), (b"word", b"word")], "word\nword"),
        (b"ready\r\n", [(b"word", b"word")], "word"),
        (b"Key? ", [(b"q", b"quit")], "quit"),
        (b"Name? ", [(b"Ada", b""), (b"\r", b"\x1b[1mAda\x1b[m is in")], "Ada is in"),
        (b"title\x1b[5;1H", [(b"word", b"word")], "word"),
    ],
)
def test_output_that_looks_like_the_input_is_no_drawing(prompt, turns, left):
    assert printed(prompt, *turns) == left
