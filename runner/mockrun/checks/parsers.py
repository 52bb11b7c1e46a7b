"""JSON, YAML and TOML as plain values. Each parser gives a list of documents."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

_MOST_YAML_VALUES = 1_000_000  # with aliases written out
_YAML_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_JSON_NUMBER = r"-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?"


class NotADocument(Exception):
    def __init__(self, reason: str, line: int, column: int) -> None:
        self.reason = reason[:1].lower() + reason[1:] if reason[1:2].islower() else reason
        self.line = line
        self.column = column


class Fraction(float):
    """A number that remembers its spelling, since version 1.10 is not version 1.1."""

    def __init__(self, written: str) -> None:
        self.written = written


def read_json(text: str) -> list[Any]:
    def refuse(word: str) -> None:
        bare_word = re.compile(rf'"(?:\\.|[^"\\])*"|({word})')
        place = next(found.start() for found in bare_word.finditer(text) if found[1])
        raise json.JSONDecodeError(f"JSON has no {word}", text, place)

    try:
        return [json.loads(text, parse_float=Fraction, parse_constant=refuse)]
    except json.JSONDecodeError as error:
        reason = error.msg.removesuffix(" at").removesuffix(" starting")
        if error.pos >= len(text.rstrip()):
            reason = "it ends too early"
        raise NotADocument(reason, error.lineno, error.colno) from error


def _toml(text: str) -> list[Any]:
    import tomllib

    try:
        document = tomllib.loads(text, parse_float=_toml_fraction)
    except tomllib.TOMLDecodeError as error:
        reason, _, place = str(error).rpartition(" (at ")
        line, column = re.findall(r"\d+", place) or (text.count("\n") + 1, 1)
        raise NotADocument(reason, int(line), int(column)) from error
    # Python keeps six digits of a second's fraction, however many were written.
    times = {
        f"{time}.{fraction[:6]:0<6}".removesuffix(".000000"): f"{time}.{fraction}"
        for time, fraction in re.findall(r"(\d\d:\d\d:\d\d)\.(\d+)", text)
    }
    return [_with_times_as_text(document, times)]


def _toml_fraction(written: str) -> Fraction:
    return Fraction(written.replace("_", "").removeprefix("+"))


def _with_times_as_text(value: Any, times: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _with_times_as_text(item, times) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_times_as_text(item, times) for item in value]
    if not hasattr(value, "isoformat"):
        return value
    text = value.isoformat().replace("+00:00", "Z")
    return re.sub(r"\d\d:\d\d:\d\d[.\d]*", lambda time: times.get(time[0], time[0]), text)


def _yaml(text: str) -> list[Any]:
    import yaml

    events = yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    try:
        return _YamlValues(events).documents()
    except yaml.MarkedYAMLError as error:
        raise _not_yaml(str(error.problem), error.problem_mark) from error
    except yaml.YAMLError as error:
        before = re.split("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f]", text)[0].split("\n")
        raise NotADocument("a control character", len(before), len(before[-1]) + 1) from error


def _not_yaml(reason: str, mark: Any) -> NotADocument:
    return NotADocument(reason, mark.line + 1, mark.column + 1)


class _YamlValues:
    """PyYAML's own loader would turn `on`, `no` and `12:30` into flags and numbers."""

    def __init__(self, events: Iterator[Any]) -> None:
        self._events = events
        self._anchors: dict[str, tuple[Any, int]] = {}  # the value, and how many values it holds
        self._count = 0

    def documents(self) -> list[Any]:
        starts = (event for event in self._events if _kind(event) == "DocumentStart")
        return [self._value(next(self._events)) for _ in starts]

    def _value(self, event: Any) -> Any:
        before = self._count
        self._count += 1
        value: Any
        if _kind(event) == "Alias":
            if event.anchor not in self._anchors:
                raise _not_yaml("an alias that no anchor defines", event.start_mark)
            value, size = self._anchors[event.anchor]
            self._count += size
        elif _kind(event) == "Scalar":
            self._count += len(event.value) // 16
            value = _scalar(event)
        elif _kind(event) == "SequenceStart":
            value = [self._value(item) for item in self._until("SequenceEnd")]
        else:
            value = self._mapping()
        if self._count > _MOST_YAML_VALUES:
            raise ValueError("too many values")
        if event.anchor and _kind(event) != "Alias":
            self._anchors[event.anchor] = (value, self._count - before)
        return value

    def _mapping(self) -> dict[str, Any]:
        own = {}
        merged: dict[str, Any] = {}
        for event in self._until("MappingEnd"):
            key = self._value(event)
            key = event.value if _kind(event) == "Scalar" else str(key)
            value = self._value(next(self._events))
            others = value if isinstance(value, list) else [value]
            if key == "<<" and all(isinstance(other, dict) for other in others):
                for other in others:
                    merged = other | merged
            else:
                own[key] = value
        return merged | own

    def _until(self, end: str) -> Iterator[Any]:
        while _kind(event := next(self._events)) != end:
            yield event


def _kind(event: Any) -> str:
    return type(event).__name__.removesuffix("Event")


def _scalar(event: Any) -> Any:
    text: str = event.value
    if event.style or event.tag == "tag:yaml.org,2002:str":
        return text
    if text.lower() in _YAML_WORDS:
        return _YAML_WORDS[text.lower()]
    if re.fullmatch(_JSON_NUMBER, text, re.ASCII):
        return json.loads(text, parse_float=Fraction)
    return text


# Each with the most bytes that it takes.
PARSERS: dict[str, tuple[Callable[[str], list[Any]], int]] = {
    "JSON": (read_json, 16 << 20),
    "YAML": (_yaml, 4 << 20),
    "TOML": (_toml, 4 << 20),
}
