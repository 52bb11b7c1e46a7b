"""A selected list is one value, and its text is never empty. People expect its items to count."""

from mockrun.checks.check import Check
from mockrun.checks.documents import PathSelection
from mockrun.checks.misses import plural, sentence


def misreading(check: Check, selection: PathSelection) -> str:
    """What is at odds, if the check would go the other way on the value's items."""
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


def hint(check: Check, selection: PathSelection) -> str:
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
