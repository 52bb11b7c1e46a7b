"""Waiting for a check on a screen, and the fields that name a place on it."""

from collections.abc import Callable

from mockrun.checks.evidence import Evidence
from mockrun.checks.judging import Judge
from mockrun.checks.screen import require_rows
from mockrun.engine.run import Run
from mockrun.language import values
from mockrun.language.fields import field
from mockrun.model.frame import Frame
from mockrun.steps.shared.checking import await_check
from mockrun.steps.shared.sources import TerminalSource


def await_screen(
    run: Run,
    test: Callable[[Judge, Frame], object],
    rows: range | None = None,
    scrollback: bool | None = None,
    hold_for: float = 0.0,
) -> Evidence:
    """`scrollback` is None if the step does not say."""
    terminal = run.terminal
    if rows and not scrollback:
        require_rows(rows, terminal.size.rows)  # waiting would not add any
    source = TerminalSource(run, lambda shown: shown.frame, bool(scrollback))
    evidence = await_check(run, source, test, hold_for)
    if evidence.snapshots and scrollback is None:
        _doubt_what_scrolled_off(run)
    return evidence


def _doubt_what_scrolled_off(run: Run) -> None:
    frame = run.terminal.frame(scrollback=True)
    if any(row.text for row in frame.rows[: frame.scrollback]):
        run.doubt(
            "scrolled",
            "Lines had scrolled off the screen, so this snapshot misses any change in them.",
            'Add "scrollback: true" and run with --update to store them too. '
            'If they do not matter, add "scrollback: false".',
        )


def one_row(number: int | None) -> range | None:
    return range(number - 1, number) if number else None


ROW = field(values.COORDINATE, "The row, from 1 at the top.", 1)
COLUMN = field(values.COORDINATE, "The column, from 1 at the left.", 10)
