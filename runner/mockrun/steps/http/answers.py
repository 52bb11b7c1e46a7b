"""The answers of a `serve` step's routes."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from mockrun.language import values
from mockrun.language.fields import (
    Fields,
    Reader,
    Values,
    annotated,
    field,
    inside,
    list_of,
    mapping,
    named,
    one_of,
)
from mockrun.model.problem import BadValue
from mockrun.steps.http.messages import BODY, HEADERS, Headers, has_header
from mockrun.steps.http.routes import ROUTE, Route
from mockrun.steps.shared.fields import DELAY

_EVENT = re.compile(rb"(data|event|id|retry)?:")  # how a stream of server-sent events begins

Chunk = bytes | float  # what to send, or the seconds to wait


class Response(NamedTuple):
    status: int
    headers: Headers = ()
    body: bytes = b""
    file: str | None = None
    delay: float = 0.0
    stream: tuple[Chunk, ...] | None = None
    drops: bool = False  # after its stream, or else in place of any answer

    @property
    def is_silent(self) -> bool:
        return self.drops and self.stream is None

    @property
    def outcome(self) -> str:
        if self.is_silent:
            return "dropped"
        return f"{self.status}, then dropped" if self.drops else str(self.status)

    @property
    def whole_body(self) -> bytes:
        return self.body + b"".join(each for each in self.stream or () if isinstance(each, bytes))


Routes = Mapping[Route, Sequence[Response]]


def _piece(
    text: bytes | None = field(
        values.parsed(values.encoded, values.ANY_TEXT), "Send this text.", "data: a\n\n"
    ),
    wait: float | None = field(values.DURATION, "Wait this long.", "1s"),
    drop: bool | None = field(values.FLAG, "Break the connection here.", True),
) -> Chunk | None:
    """None for a drop."""
    if drop is False:
        raise BadValue('"drop: false" says nothing.', "Leave it out.")
    return wait if text is None else text


_NEEDS_QUOTES = r'A text with a colon needs quotes, as in "data: a\n\n".'
_PIECES = list_of(
    annotated(one_of(_piece, short=True), refusals=dict.fromkeys(("data", "event"), _NEEDS_QUOTES))
)


def _read_stream(raw: Any, known: Values) -> tuple[Chunk | None, ...]:
    pieces: tuple[Chunk | None, ...] = _PIECES.read(raw, known)
    if not pieces:
        raise BadValue("This stream is empty.", 'Give it a text, or leave "stream" out.')
    if None in pieces[:-1]:
        with inside(pieces.index(None)):
            raise BadValue("Nothing can be sent after a drop.", "Put it last in the stream.")
    return pieces


def _response(
    body: bytes | None = field(
        BODY, "The body: a text, or a mapping or list to send as JSON.", "ok", {"name": "Ada"}
    ),
    status: int | None = field(
        values.whole_number("the status of an answer", 200, 999),
        "The default is 200.",
        404,
    ),
    headers: Headers = field(
        HEADERS, "Headers to send. A list sends one several times.", {"Retry-After": 1}, default=()
    ),
    file: str | None = field(
        values.PATH,
        "A file to send as the body, from ${work} or from beside the scenario.",
        "users.json",
    ),
    stream: tuple[Chunk | None, ...] | None = field(
        _PIECES._replace(read=_read_stream),
        "A body that is sent piece by piece: texts, waits, and perhaps a drop at the end.",
        ["data: a\n\n", {"wait": "1s"}, {"drop": True}],
    ),
    drop: bool = field(values.FLAG, "Close the connection with no answer.", True, default=False),
    delay: float = DELAY,
) -> Response:
    bodies = {"body": body, "file": file, "stream": stream}
    given = [f'"{name}"' for name, value in bodies.items() if value is not None]
    if len(given) > 1:
        raise BadValue(f"An answer cannot have both {given[0]} and {given[1]}.", "Keep one.")
    if drop and (given or status or headers):
        raise BadValue(
            '"drop: true" closes the connection with no answer, so nothing else would be sent.',
            "To break off in the middle, write:  stream: [half, {drop: true}]",
        )
    if status is None and body and re.fullmatch(rb"4[0-2]\d|50\d", body):
        number = body.decode()
        raise BadValue(
            f"This would answer with the status 200, and {number} as its body.",
            f"For the status, write {{status: {number}}}. "
            f"If the body is meant, write {{status: 200, body: {number}}}.",
        )
    response = Response(status or 200, headers, body or b"", file, delay, drops=drop)
    return _streaming(response, stream) if stream else response


def _streaming(response: Response, stream: tuple[Chunk | None, ...]) -> Response:
    pieces = tuple(each for each in stream if each is not None)
    response = response._replace(stream=pieces, drops=stream[-1] is None)
    if _EVENT.match(response.whole_body) and not has_header(response.headers, "content-type"):
        return response._replace(headers=(*response.headers, ("Content-Type", "text/event-stream")))
    return response


_RESPONSE = mapping(_response, short=True)
_RESPONSE.schema["type"].remove("array")  # a bare list is answers in turn, and no JSON body
_RESPONSES = list_of(_RESPONSE)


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
