"""Steady text as a check's value."""

import re
from collections.abc import Sequence
from typing import Any

from mockrun.model.quoting import Quoted
from mockrun.model.variables import escape_references
from mockrun.text.matcher import Matcher
from mockrun.trials.writing.steady import ANY, PROJECT, ROOT, as_shown

Texts = Sequence[tuple[str, str]]  # each run's text and scratch root


def literal(steady: str) -> str:
    return Quoted(as_shown(escape_references(steady)))


def check_for(steady: str, texts: Texts) -> Any:
    """The plainest check that finds it. What changes must be there, if it was in every run."""
    if ANY not in steady:
        return literal(steady)
    if all(_is_filled(steady.replace(ROOT, root), text) for text, root in texts):
        return {"like": literal(steady), "filled": True}
    return {"like": literal(steady)}


def _is_filled(steady: str, text: str) -> bool:
    pieces = tuple(re.split(f"[{ANY}{PROJECT}*]", steady))
    like = Matcher("like", pieces=pieces, is_filled=True)
    return bool(like.with_its_ends().search(text + "\n"))


def as_fields(check: Any) -> dict[str, Any]:
    return check if isinstance(check, dict) else {"text": check}
