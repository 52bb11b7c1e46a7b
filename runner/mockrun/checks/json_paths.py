"""Reading a JSONPath (RFC 9535), and saying how to correct one."""

import functools
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from mockrun.model.problem import BadValue
from mockrun.model.quoting import in_quotes, quoted

_FILTER_HINT = (
    "In a filter, @ is the item, == compares, and a text has quotes, as in:  "
    "items[?@.name == 'Ada']"
)
_REGEX_HINT = (
    "Here a regex is an I-Regexp (RFC 9485): write [0-9] for \\d, and [ ] for \\s. "
    'For any other, select the values and check them with "regex".'
)


class Selector(NamedTuple):
    language: str
    path: str  # as it was written
    query: Any


def selector(language: str, path: str) -> Selector:
    query, error = compiled(path)
    if query is None:
        raise BadValue(f"{quoted(path)} is not a JSONPath: {error}.", _path_hint(language, path))
    if pattern := next(_bad_patterns(query), None):
        raise BadValue(f"In this path, {quoted(pattern)} is not a regex.", _REGEX_HINT)
    return Selector(language, path, query)


@functools.lru_cache(256)
def compiled(path: str) -> tuple[Any, str]:
    """The query, or None and why."""
    import jsonpath  # it takes as long to import as a short scenario takes to run

    if path == ".":
        whole = "$"
    elif path.startswith("$"):
        whole = path
    elif path.startswith((".", "[")):
        whole = "$" + path
    else:
        whole = "$." + path
    try:
        return jsonpath.JSONPathEnvironment(strict=True).compile(whole), ""
    except (jsonpath.JSONPathError, ValueError, OverflowError, RecursionError) as error:
        return None, str(error).partition("\n")[0]


def _bad_patterns(query: Any) -> Iterator[str]:
    """The RFC lets a bad pattern in `match` or `search` select nothing, which `not` would pass."""
    from jsonpath.filter import FunctionExtension, StringLiteral

    waiting = [
        each.expression
        for segment in query.segments
        for each in segment.selectors
        if hasattr(each, "expression")
    ]
    while waiting:
        expression = waiting.pop()
        waiting += expression.children()
        if isinstance(expression, FunctionExtension) and expression.name in ("match", "search"):
            pattern = expression.args[1]
            function = query.env.function_extensions[expression.name]
            if isinstance(pattern, StringLiteral) and function.check_cache(pattern.value) is None:
                yield pattern.value


def _path_hint(language: str, path: str) -> str:
    def in_brackets(name: re.Match[str]) -> str:
        if name[1] is None or name[1].isidentifier():
            return name[0]
        return f"[{name[1] if name[1].isdigit() else json.dumps(name[1])}]"

    # What already stands in brackets stays as it is.
    names = r"\[[^\]]*\]?|(?:^(?!\$\W)|\.)([^.\[\]*]+)"
    corrected = re.sub(names, in_brackets, path).replace("[]", "[*]")
    if compiled(corrected)[0] is not None and not re.search(r"[|(=]", re.sub(r"\[.*\]", "", path)):
        return f"Write it as:  {language.lower()}: {in_quotes(corrected)}"
    if re.search(r"[?=]", path):
        return _FILTER_HINT
    return "Write a path such as items[0].name, items[*].name or items[?@.size > 1]."
