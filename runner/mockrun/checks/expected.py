"""Reading `equals`: a text, or for what a path selects also a mapping or a list."""

from typing import Any, NamedTuple

from mockrun.checks import json_text, matchers
from mockrun.language.fields import TEXT_TYPES, Reader, Schema, Values, field, inside
from mockrun.model.problem import BadValue
from mockrun.model.quoting import quoted
from mockrun.model.variables import expand
from mockrun.text.matcher import Matcher


class Expected(NamedTuple):
    value: Any  # an unquoted 36, true or null has its type. Any other scalar is a text
    matcher: Matcher  # for comparing it as a text
    as_json: str = ""  # a text, as it is read if it is JSON

    @property
    def is_collection(self) -> bool:
        return isinstance(self.value, dict | list)


def filled_in(raw: Any, known: Values) -> Any:
    if isinstance(raw, list):
        return [filled_in(item, known) for item in raw]
    if not isinstance(raw, dict):
        return expand(raw, known) if isinstance(raw, str) else raw
    filled = {}
    for key, item in raw.items():
        with inside(key):
            name = expand(key, known)
            if name in filled:
                raise BadValue(f"The key {quoted(name)} is given twice.", "Remove one of them.")
            filled[name] = filled_in(item, known)
    return filled


def _read(raw: Any, known: Values) -> Expected:
    value = filled_in(raw, known)
    (text,) = json_text.texts([value])
    as_json = json_text.expand(raw, known) if isinstance(raw, str) else ""
    return Expected(value, matchers.equals_matcher(text), as_json)


_SCHEMA: Schema = {
    "name": "value",
    "type": [*TEXT_TYPES, "null", "array", "object"],
    "role": "matched",
    "keeps_types": True,
}
_SCHEMA |= {"items": _SCHEMA, "additionalProperties": _SCHEMA}

EQUALS = field(
    Reader(_SCHEMA, _read),
    "The whole of it is this text. With json, yaml or toml, also this mapping or list.",
    "done\n",
)
