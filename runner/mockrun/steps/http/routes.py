"""The routes of a `serve` step, and their answers."""

import re
from fnmatch import fnmatchcase
from typing import Any, NamedTuple
from urllib.parse import unquote

from mockrun.language import values, wildcards
from mockrun.language.fields import Fields, Reader, Values, field, inside, list_of, mapping, named
from mockrun.model.problem import BadValue
from mockrun.model.quoting import quoted
from mockrun.steps.shared.fields import DELAY

_HEADER_NAME = r"^[A-Za-z0-9!#$%&'*+.^_`|~-]+$"  # a token of RFC 9110


class Route(NamedTuple):
    method: str
    path: str  # with the stand-ins of `wildcards`

    def __str__(self) -> str:
        return f"{self.method} {wildcards.plain(self.path)}"

    @property
    def has_wildcard(self) -> bool:
        return "*" in self.method or "*" in self.path

    def fits(self, method: str, target: str) -> bool:
        paths = [target.partition("?")[0]]
        if "?" in wildcards.plain(self.path):  # from a value, which may hold a whole query
            paths.append(target)
        pattern = wildcards.for_fnmatch(self.path.replace("[", "[[]"))  # only * is special
        is_same_path = any(fnmatchcase(each, pattern) for each in (*paths, *map(unquote, paths)))
        return is_same_path and fnmatchcase(method, self.method)


class Response(NamedTuple):
    status: int
    headers: tuple[tuple[str, str], ...] = ()
    body: bytes = b""
    file: str | None = None
    delay: float = 0.0


def _route(text: str) -> Route:
    text = text.strip()
    found = re.fullmatch(r"([A-Za-z*-]+) +([/*].*)", text)
    if not found:
        example = f"GET {text}" if text.startswith("/") else "GET /users/*"
        raise BadValue(
            f"{quoted(wildcards.plain(text))} is not a route.",
            f'Write METHOD /path, as in "{example}".',
        )
    if "?" in text:
        raise BadValue(
            "A route has no query: it fits whatever follows the ?.",
            f'Write "{text.partition("?")[0]}", and check the "query" with "expect_request".',
        )
    return Route(found[1].upper(), found[2])


def _header_value(text: str) -> str:
    text = text.rstrip("\n")  # YAML's | and > end in one
    if re.search(r"[\r\n\0]", text):
        raise BadValue("A header cannot hold a line break or a NUL.", "Put it on one line.")
    return text


def _response(
    body: bytes | None = field(
        values.parsed(values.encoded, values.ANY_TEXT),
        "The body. JSON needs quotes around it.",
        '{"ok": true}',
    ),
    status: int | None = field(
        values.whole_number("the status of an answer", 200, 999),
        "The default is 200.",
        404,
    ),
    headers: dict[str, tuple[str, ...]] | None = field(
        named(list_of(values.parsed(_header_value, values.ANY_TEXT)), _HEADER_NAME),
        "Headers to send. A list sends one several times.",
        {"Retry-After": 1},
    ),
    file: str | None = field(
        values.PATH,
        "A file to send as the body, from ${work} or from beside the scenario.",
        "users.json",
    ),
    delay: float = DELAY,
) -> Response:
    if body is not None and file is not None:
        raise BadValue('An answer has a "body" or a "file", never both.', "Keep one of them.")
    if status is None and body and re.fullmatch(rb"4[0-2]\d|50\d", body):
        number = body.decode()
        raise BadValue(
            f"This would answer with the status 200, and {number} as its body.",
            f"For the status, write {{status: {number}}}. "
            f"If the body is meant, write {{status: 200, body: {number}}}.",
        )
    pairs = [(name, text) for name, texts in (headers or {}).items() for text in texts]
    return Response(status or 200, tuple(pairs), body or b"", file, delay)


ROUTE = values.pattern(_route)
_RESPONSES = list_of(mapping(_response, short=True))


def _read_routes(raw: Fields, known: Values) -> dict[Route, Any]:
    routes = {}
    for name, answers in raw.items():
        with inside(name):
            route = ROUTE.read(name, known)
            if not answers:
                raise BadValue("This route's list of answers is empty.", "Give it one.")
            routes[route] = _RESPONSES.read(answers, known)
    return routes


ROUTES = Reader(named(_RESPONSES, r"\S").schema | {"role": "routes"}, _read_routes)


def header_checks(check: Reader) -> Reader:
    return named(check, _HEADER_NAME)
