"""An amount: a number, or a range with `at_least` and `at_most`."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from mockrun.language import values
from mockrun.language.fields import Reader, Values, annotated, field, mapping
from mockrun.model.problem import BadValue
from mockrun.model.quoting import quoted
from mockrun.model.variables import references

if TYPE_CHECKING:
    from decimal import Decimal

    Number = int | float | Decimal

_NUMBER = r"[+-]?(?:\d++(?:\.\d*+)?|\.\d+)(?:[eE][+-]?\d{1,4})?"


class Amount(NamedTuple):
    at_least: "Number | None"
    at_most: "Number | None"

    def allows(self, number: "Number") -> bool:
        if self.at_least is not None and number < self.at_least:
            return False
        return self.at_most is None or number <= self.at_most

    def spoken(self, spell: Callable[[Any], str] = str) -> str:
        if self.at_least == self.at_most:
            return spell(self.at_least)
        if self.at_most is None:
            return f"at least {spell(self.at_least)}"
        if self.at_least is None:
            return f"at most {spell(self.at_most)}"
        return f"{spell(self.at_least)} to {spell(self.at_most)}"


def as_number(text: str) -> "Decimal | None":
    """Exactly as it is written, so that 0.1 is 0.1 and a long number keeps its last digit."""
    from decimal import Decimal

    return Decimal(text) if re.fullmatch(_NUMBER, text.strip(), re.ASCII) else None


def _number(text: str) -> "Decimal":
    number = as_number(text)
    if number is None:
        raise BadValue(
            f"{quoted(text)} is not a number.",
            "Write digits, with a point for a fraction. A range is {at_least: 1, at_most: 5}.",
        )
    return number


def _amount(name: str, bound: Reader, example: Any, lowest: int | None) -> Reader:
    """`lowest` is the smallest that the measured thing can be."""

    def build(
        at_least: Any = field(bound, "The smallest that is allowed.", example),
        at_most: Any = field(bound, "The largest that is allowed.", example),
    ) -> Amount:
        return Amount(at_least, at_most)

    as_range = mapping(build, needs_one_of=("at_least", "at_most"))

    def read(raw: Any, known: Values) -> Amount:
        if not isinstance(raw, dict):
            return _exact(bound, raw, known)
        amount: Amount = as_range.read(raw, known)
        _refuse_a_pointless_range(amount, lowest, references(str(raw)))
        return amount

    schema = as_range.schema | {"type": ["object", "string", "number"], "name": name}
    return Reader(schema | {"is_scalar_too": True}, read)


def _exact(bound: Reader, raw: Any, known: Values) -> Amount:
    if re.match(r"\s*(?:[<>≤≥]|at |\d+\s*(?:-|\.\.|to)\s*\d|\d+\+)", str(raw)):
        raise BadValue(
            f"{quoted(str(raw))} is not an amount.",
            "Write one number, or a range such as {at_least: 1, at_most: 5}.",
        )
    number = bound.read(raw, known)
    return Amount(number, number)


def _refuse_a_pointless_range(amount: Amount, lowest: int | None, variables: list[str]) -> None:
    if amount.at_most is None and amount.at_least == lowest and not variables:
        raise BadValue(
            "Every amount is at least 0, so this check could never fail.",
            'Raise "at_least", or add "at_most".',
        )
    if None not in amount and not amount.allows(amount.at_least or 0):
        error = BadValue('"at_least" is more than "at_most", so nothing fits.', "Swap them.")
        error.variables = variables
        raise error


def _read_durations(raw: Any, known: Values) -> Any:
    if not isinstance(raw, dict):
        raise BadValue(
            f"No program takes exactly {raw}.", "Give a limit, as in:  took: {at_most: 2s}"
        )
    return _DURATIONS.read(raw, known)


COUNT = _amount("count", values.whole_number("a count", 0, 10**15), 1, lowest=0)
NUMBER = _amount("number", values.parsed(_number), 10, lowest=None)
_DURATIONS = _amount("durations", values.DURATION, "2s", lowest=0)
DURATIONS = Reader(annotated(_DURATIONS, type=["object", "string"]).schema, _read_durations)
