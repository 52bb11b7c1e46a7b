"""A comparison as HTML. Each expected line stands above the actual one, so both are in view."""

import html
from collections.abc import Iterator
from itertools import groupby

from mockrun.checks.comparison import ComparedRow, Gap, Piece, Side, rows, shown
from mockrun.model.problem import Compared
from mockrun.report.html_text import escaped, style_rules
from mockrun.report.lines import counted

_CONTEXT = 12  # Lines around a difference: enough to show a usual screen whole.
_REACH = 100  # Characters around a difference, in a long line.


def comparison(compared: Compared, room: int) -> str:
    """In about `room` characters."""
    parts = []
    is_cut = compared.is_cut
    for row in rows(compared, _CONTEXT):
        if room < 0:
            is_cut = True
            break
        if isinstance(row, Gap):
            parts.append(_remark("gap", counted(row.equal_lines, "equal line")))
        else:
            parts.append("".join(_row(row)))
            room -= 0 if row.is_equal and len(parts) <= _CONTEXT else len(parts[-1])
    if not parts:
        return ""
    if is_cut:
        parts.append(_remark("gap", "What follows is left out."))
    texts = (compared.expected, compared.actual)
    last = max(compared.first_lines or [0]) + max(text.count("\n") for text in texts)
    expected, actual = (escaped(label.capitalize()) for label in compared.labels)
    return (
        '<div class="comparison"><p class="legend">'
        f'<b class="expected">− {expected}</b> <b class="actual">+ {actual}</b></p>'
        '<div class="lines" tabindex="0" role="group" aria-label="Comparison">'
        f'<div style="--digits:{len(str(last))}">{"".join(parts)}</div></div></div>'
    )


def _row(row: ComparedRow) -> Iterator[str]:
    old, new = row.expected, row.actual
    if new and row.is_equal:
        yield _line("equal", old, new, _text(new, ""))
        return
    if old:
        yield _line("expected", old, None, _text(old, "del"))
    if new:
        yield _line("actual", None, new, _text(new, "ins"))
    if row.note:
        yield _remark("note", escaped(row.note))


def _line(kind: str, old: Side | None, new: Side | None, text: str) -> str:
    numbers = "".join(f"<small>{(side and side.number) or ''}</small>" for side in (old, new))
    return f'<p class="{kind}"><span class="gutter">{numbers}</span><code>{text}</code></p>'


def _remark(kind: str, words: str) -> str:
    return f'<p class="{kind}"><span>{words}</span></p>'


def _text(side: Side, tag: str) -> str:
    """`tag` goes around what differs."""
    parts = []
    for differs, pieces in groupby(shown(side, _REACH), key=lambda piece: piece.differs):
        text = "".join(map(_piece, pieces))
        parts.append(f"<{tag}>{text}</{tag}>" if differs else text)
    return "".join(parts)


def _piece(piece: Piece) -> str:
    text = html.escape(piece.text)
    if piece.style is None:
        return text
    return f'<span class="painted" style="{style_rules(piece.style)}">{text}</span>'
