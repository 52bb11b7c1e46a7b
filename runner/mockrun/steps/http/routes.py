"""Routes, and choosing the one that answers a request."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote

from mockrun.language import values, wildcards
from mockrun.language.fields import Reader, Values
from mockrun.model.problem import BadValue
from mockrun.model.quoting import quoted
from mockrun.model.variables import escape_references
from mockrun.text.matcher import fits_around

_METHOD = r"[A-Za-z*][A-Za-z0-9_*-]*"


class Route(NamedTuple):
    """Its texts hold the stand-ins of `wildcards`."""

    method: str
    path: str
    parameters: tuple[tuple[str, str], ...] = ()  # decoded

    def __str__(self) -> str:
        query = "&".join(f"{name}={value}" for name, value in self.parameters)
        return wildcards.plain(f"{self.method} {self.path}{'?' * bool(query)}{query}")

    @property
    def vagueness(self) -> tuple[bool, bool, int, bool]:
        """Of the routes that fit, the least vague answers."""
        has_query = bool(self.parameters) or "?" in wildcards.plain(self.path)
        has_any_value = any("*" in name + value for name, value in self.parameters)
        return not has_query, "*" in self.method + self.path, -len(self.parameters), has_any_value

    def fits(self, method: str, target: str) -> bool:
        path, _, query = target.partition("?")
        paths = [path]
        if "?" in wildcards.plain(self.path):  # from a value, which may hold a whole query
            paths.append(target)
        is_same_path = any(_fits(self.path, each) for each in (*paths, *map(unquote, paths)))
        return is_same_path and fnmatchcase(method, self.method) and self._is_among(query)

    def _is_among(self, query: str) -> bool:
        sent = parse_qsl(query, keep_blank_values=True) if self.parameters else []
        return all(
            any(_fits(name, each[0]) and _fits(value, each[1]) for each in sent)
            for name, value in self.parameters
        )


def _fits(pattern: str, text: str) -> bool:
    return fits_around([wildcards.plain(piece) for piece in pattern.split("*")], text)


def answering(routes: Iterable[Route], method: str, target: str) -> Route | None:
    fitting = [each for each in routes if each.fits(method, target)]
    if method == "HEAD" and not any(each.method == "HEAD" for each in fitting):
        fitting = [each for each in routes if each in fitting or each.fits("GET", target)]
    return min(fitting, key=lambda each: each.vagueness, default=None)


def written_for(method: str, path: str) -> str:
    """The route that a scenario would write for such a request."""
    method = method if re.fullmatch(_METHOD, method) and method.isupper() else "*"
    path = "".join(each if each.isprintable() else "*" for each in path)
    return escape_references(f"{method} {path}")


def _without_a_query(text: str) -> Route:
    text = text.strip()
    if found := re.fullmatch(rf"({_METHOD}) +([/*].*)", text):
        return Route(found[1].upper(), found[2])
    example = f"GET {text}" if re.fullmatch("/.*", text) else "GET /users/*"
    hint = f'Write METHOD /path, as in "{example}".'
    if "://" in text:
        hint += ' The name of the server goes in "host".'
    raise BadValue(f"{quoted(wildcards.plain(text))} is not a route.", hint)


def _decoded(written: str, known: Values) -> str:
    """What is written may be encoded, as in a URL. A variable's value is plain text."""
    decoded = re.sub(
        r"(%[0-9A-Fa-f]{2})+",
        lambda found: wildcards.protect(unquote(found[0])),
        written.replace("+", " "),
    )
    return wildcards.expand(decoded, known)


def _parameters(written: str, known: Values) -> list[tuple[str, str]]:
    name, equals, value = written.partition("=")
    if not name:
        raise BadValue(
            "After its ?, this route has a parameter with no name.",
            'Write NAME=VALUE with & between them, as in "GET /items?page=2&size=5".',
        )
    if equals:
        return [(_decoded(name, known), _decoded(value, known))]
    text = wildcards.expand(name, known)
    if "=" in text:  # from a value that holds a whole query
        pairs = parse_qsl(wildcards.plain(text), keep_blank_values=True)
        return [(wildcards.protect(name), wildcards.protect(value)) for name, value in pairs]
    return [(_decoded(name, known), "*")]


_METHOD_AND_PATH = values.pattern(_without_a_query)


def _read(raw: Any, known: Values) -> Route:
    start, has_query, query = str(raw).strip().partition("?")
    pieces = query.split("&") if has_query else []
    parameters = tuple(pair for piece in pieces for pair in _parameters(piece, known))
    route: Route = _METHOD_AND_PATH.read(start, known)
    return route._replace(parameters=parameters)


ROUTE = Reader(_METHOD_AND_PATH.schema, _read)
