"""Reading what a terminal has shown, an answer at a time, without taking it from the steps."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from mockrun.model.observed import Answer, Passage
from mockrun.terminal.loop import Handlers
from mockrun.terminal.terminal import Terminal
from mockrun.text.text_view import as_text, squeezed

_MOST_BYTES = 16384  # of one answer: as much as an output keeps of its end
_LEAVES_THE_LINE = re.compile(rb"\x1b(?:\[(?:[0-9;]*[AFHd]|\?(?:47|1047|1049)[hl])|[M8])")


class Consumed(NamedTuple):
    """A step consumed a terminal's output up to this offset."""

    step: int
    offset: int
    matched: str  # the text before that offset which it asked for, or nothing for bytes


class RawAnswer(NamedTuple):
    answer: Answer
    start: int  # the offset of `data` in the output
    data: bytes

    def with_passages(self, reads: Sequence[Consumed]) -> Answer:
        """A new `expect` must leave to the scenario's own steps the text that they match."""
        passages = []
        after = self.answer.step
        done = 0
        for read in reads:
            end = read.offset - self.start
            if end > len(self.data):
                break
            if end > 0:
                text = as_text(self.data[done:end])
                before = text[: max(text.rfind(read.matched), 0)] if read.matched else ""
                passages.append(Passage(after, before, read.step))
                done = end
            after = max(after, read.step)
        passages.append(Passage(after, as_text(self.data[done:])))
        return self.answer._replace(passages=tuple(passages))


class AnswerReader:
    """It holds the output back, to know later which parts of it were a line editor's drawing.

    As a source of the wait loop, it lets go of all but the end of a flood.
    """

    def __init__(self, terminal: Terminal) -> None:
        self.terminal = terminal
        self._start = 0
        terminal.output.holds[self] = 0

    def attend(self, readers: Handlers, writers: Handlers) -> None:
        output = self.terminal.output
        output.holds[self] = max(output.holds[self], output.spool.end - _MOST_BYTES)

    def take(self, step: int, program: int) -> RawAnswer:
        """All that has come since the last call."""
        terminal = self.terminal
        output = terminal.output
        start = max(self._start, output.spool.end - _MOST_BYTES)
        is_cut = start > self._start
        size = output.spool.end - start
        data = output.drawing.blanked(output.last_bytes(size) if size else b"", start)
        self._start = output.spool.end
        output.holds[self] = self._start

        printed = as_text(data)
        with_scrollback = terminal.frame(scrollback=True)
        frame = terminal.frame()
        rows_printed = printed.count("\n") + len(printed) // terminal.size.columns
        is_full_screen = terminal.display.on_alternate_screen
        if (is_cut or rows_printed >= terminal.size.rows) and not is_full_screen:
            frame = with_scrollback
        has_text_below = any(row.text for row in frame.rows[frame.cursor[0] + 1 :])
        has_left_the_line = has_text_below or bool(_LEAVES_THE_LINE.search(data))
        is_drawn = is_full_screen or is_cut or has_left_the_line
        answer = Answer(
            step=step,
            program=program,
            printed=printed,
            passages=(Passage(step, printed),),
            frame=frame,
            is_full_screen=is_full_screen,
            is_drawn=is_drawn or squeezed(printed) not in squeezed(frame.text),
            has_scrolled=with_scrollback.scrollback > 0,
        )
        return RawAnswer(answer, start, data)
