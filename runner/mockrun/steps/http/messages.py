"""What requests and answers have in common: headers and a body."""

import io
import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from mockrun.checks import json_text
from mockrun.checks.check import Check
from mockrun.checks.content import Value
from mockrun.checks.expected import filled_in
from mockrun.checks.misses import Miss, listed
from mockrun.checks.reading import CHECK
from mockrun.engine.run import Run
from mockrun.language import values
from mockrun.language.fields import TEXT_TYPES, Reader, Values, list_of, named
from mockrun.model.problem import BadValue, StepFailed

LARGEST_BODY = 16 << 20  # as in mock/server.py
TOKEN = r"^[A-Za-z0-9!#$%&'*+.^_`|~-]+$"  # of RFC 9110
_PACKED_TYPES = {
    "gzip": "application/gzip",
    "bzip2": "application/x-bzip2",
    "xz": "application/x-xz",
}

Headers = tuple[tuple[str, str], ...]


class CannotUnpack(Exception):
    """Its text says why, and goes after "the body"."""


def _header_value(text: str) -> str:
    text = text.rstrip("\n")  # YAML's | and > end in one
    if re.search(r"[\r\n\0]", text):
        raise BadValue("A header cannot hold a line break or a NUL.", "Put it on one line.")
    return text


_LISTS_BY_NAME = named(list_of(values.parsed(_header_value, values.ANY_TEXT)), TOKEN)


def _read_headers(raw: Any, known: Values) -> Headers:
    lists = _LISTS_BY_NAME.read(raw, known)
    return tuple((name, text) for name, texts in lists.items() for text in texts)


def _read_body(raw: Any, known: Values) -> bytes:
    (text,) = json_text.texts([filled_in(raw, known)])
    return values.encoded(text)


HEADERS = Reader(_LISTS_BY_NAME.schema, _read_headers)
HEADER_CHECKS = named(CHECK, TOKEN)
BODY = Reader(
    {"type": [*TEXT_TYPES, "null", "object", "array"], "keeps_types": "as_json"}, _read_body
)


def has_header(headers: Headers, name: str) -> bool:
    return any(each.lower() == name for each, _ in headers)


def header_to_check(headers: Mapping[str, str], name: str, check: Check, owner: str) -> Value:
    name = name.lower()
    if name not in headers and not check.empty:
        raise Miss.saying(f"{owner} has no header {name}, only: {listed(list(headers))}.")
    return Value.of(f"the header {name}", headers.get(name, ""))


def as_lines(headers: Iterable[tuple[str, str]]) -> bytes:
    return "\n".join(f"{name}: {text}" for name, text in headers).encode(errors="replace")


def from_latin1(text: str) -> str:
    """HTTP's bytes come as Latin-1, but programs send UTF-8."""
    return text.encode("latin-1").decode(errors="replace")


def merged(headers: Iterable[Sequence[str]]) -> dict[str, str]:
    """By name in lower case. A header that comes several times is one list, as in RFC 9110."""
    lists: dict[str, list[str]] = {}
    for name, text in headers:
        lists.setdefault(name.lower(), []).append(from_latin1(text).strip())
    return {name: ", ".join(texts) for name, texts in lists.items()}


def with_content_type(headers: Headers, body: bytes, file: str | None) -> Headers:
    if has_header(headers, "content-type") or not (body or file):
        return headers
    kind = _type_of_file(file, headers) if file else _type_of_text(body)
    return (*headers, ("Content-Type", kind))


def _type_of_file(path: str, headers: Headers) -> str:
    import mimetypes

    kind, packing = mimetypes.guess_type(path)
    if packing and not has_header(headers, "content-encoding"):  # else the client unpacks it
        kind = _PACKED_TYPES.get(packing)
    return kind or "application/octet-stream"


def _type_of_text(body: bytes) -> str:
    try:
        is_json = isinstance(json.loads(body), dict | list)
    except (ValueError, RecursionError):
        is_json = False
    return "application/json" if is_json else "text/plain; charset=utf-8"


def unpacked(body: bytes, headers: Mapping[str, str]) -> bytes:
    if headers.get("content-encoding", "").lower() not in ("gzip", "x-gzip"):
        return body
    import gzip
    import zlib

    try:
        plain = gzip.GzipFile(fileobj=io.BytesIO(body)).read(LARGEST_BODY + 1)
    except (OSError, EOFError, zlib.error):
        raise CannotUnpack("is not gzip, although its Content-Encoding says so") from None
    if len(plain) > LARGEST_BODY:
        raise CannotUnpack(f"is over the limit of {LARGEST_BODY >> 20} MiB once it is unpacked")
    return plain


def file_to_send(run: Run, path: str) -> str:
    beside = os.path.join(run.scenario.here, path)
    if not os.path.exists(run.sandbox.resolve(path)) and os.path.exists(beside):
        path = beside
    resolved = run.sandbox.readable(path)
    if not (os.path.isfile(resolved) and os.access(resolved, os.R_OK)):
        raise StepFailed(
            f"The file {path} cannot be sent: it is not there, or cannot be read.",
            "It is looked for in ${work}, then beside the scenario.",
        )
    return resolved
