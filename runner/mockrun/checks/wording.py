"""The words for a miss of a check that holds other checks, or that selects a list."""

from typing import Any

from mockrun.checks.check import Check
from mockrun.checks.documents import PathSelection
from mockrun.checks.misses import Miss, plural, sentence
from mockrun.checks.subject import Subject
from mockrun.model.problem import StepFailed
from mockrun.model.quoting import as_yaml


def out_of_order(subject: Subject, checks: tuple[Check, ...], index: int) -> Miss:
    return Miss.saying(
        f"{place(index, checks)}{sentence(subject.name)} has {spoken(checks[index])}, "
        f"but not after {spoken(checks[index - 1])}.",
        'If the order does not matter, write "all" in place of "in_order".',
    )


def fits_no_value(selection: PathSelection, checks: tuple[Check, ...], index: int) -> Miss:
    return Miss.saying(
        f"{place(index, checks)}No value at {selection.chosen.path} in {selection.source.name} "
        f"fits {spoken(checks[index])}."
    )


def spoken(check: Check) -> str:
    return str(check.only_matcher or as_yaml(_short(check.written)))


def _short(written: Any) -> Any:
    """The loader has spelt out the short forms, in which people write checks."""
    if isinstance(written, list):
        return [_short(item) for item in written]
    if not isinstance(written, dict):
        return written
    if list(written) == ["text"]:
        return written["text"]
    short = {key: value if key == "equals" else _short(value) for key, value in written.items()}
    if list(written.get("not", ())) == ["any"]:
        short["not"] = short["not"]["any"]
    return short


def place(index: int, checks: tuple[Check, ...]) -> str:
    return f"Check {index + 1} of {len(checks)}: " if len(checks) > 1 else ""


def reworded(miss: Miss, prefix: str = "", hint: str = "") -> Miss:
    """`hint` is for one that has none."""

    def explain() -> StepFailed:
        failure = miss.explain()
        failure.message = prefix + failure.message
        failure.hint = failure.hint or hint
        return failure

    return type(miss)(explain)


def none_of(misses: list[Miss]) -> StepFailed:
    failures = [miss.explain() for miss in misses[:10]]
    lines = [f'None of the {plural(len(misses), "check")} under "any" holds.']
    lines += [f"{number}. {each.message}" for number, each in enumerate(failures, 1)]
    hint = next((each.hint for each in failures if each.hint), "")
    failure = StepFailed("\n".join(lines), hint)
    failure.rewording = next((each.rewording for each in failures if each.rewording), None)
    return failure


def list_misreading(check: Check, selection: PathSelection) -> str:
    """What is at odds, if the check would go the other way on the value's items.

    A selected list is one value, and its text is never empty. People expect its items to count.
    """
    if not selection.is_one_named_value:
        return ""
    (value,) = selection.values
    if _asks_if_hollow(check, value):
        text = selection.subject.value()
        return sentence(f"{selection.subject.name} is {text}, and that text is not empty.")
    if isinstance(value, list):
        for amount in (check.value_count, check.lines):
            if amount and amount.allows(1) != amount.allows(len(value)):
                items = plural(len(value), "item")
                return sentence(f"{selection.subject.name} is a list of {items}, but counts as 1.")
    return ""


def list_hint(check: Check, selection: PathSelection) -> str:
    if not selection.is_one_named_value:
        return ""
    (value,) = selection.values
    path = selection.chosen.path.rstrip(".")
    if isinstance(value, list) and (check.value_count or check.lines):
        return f"A list is one value. To count its items, write {path}[*] as the path."
    if not _asks_if_hollow(check, value):
        return ""
    if value is None:
        return 'To ask about null, use "equals: null".'
    return f'To ask whether it has items, write {path}[*] as the path, with "count".'


def _asks_if_hollow(check: Check, value: object) -> bool:
    return value in ([], {}, None) and any(each.empty is not None for each in check.walk())
