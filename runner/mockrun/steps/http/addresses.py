"""Host names and URLs."""

import contextlib
import re
from ipaddress import ip_address
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urlsplit

from mockrun.language import values
from mockrun.language.fields import Reader, Values
from mockrun.model.problem import BadValue
from mockrun.model.quoting import quoted
from mockrun.model.variables import expand, references

_PLAIN_NAME = re.compile(r"[a-z0-9]+([.-][a-z0-9]+)*")
_LONGEST_LABEL = 63
_SIGNS_OF_A_URL = "%/:=&?@[]!$'()*+,;"
_EXAMPLE = "http://127.0.0.1:${port.web}/users"


class Url(NamedTuple):
    is_secure: bool
    host: str
    port: int
    target: str  # the path and the query, encoded
    login: str | None = None  # as NAME:PASSWORD

    def __str__(self) -> str:
        return f"{'https' if self.is_secure else 'http'}://{self.authority}{self.target}"

    @property
    def authority(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port == _usual_port(self.is_secure) else f"{host}:{self.port}"


def _usual_port(is_secure: bool) -> int:
    return 443 if is_secure else 80


def is_loopback(host: str) -> bool:
    with contextlib.suppress(ValueError):
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    return host == "localhost"


def as_sent(host: str) -> str | None:
    """The name in ASCII and lower case, or None if no certificate could hold it."""
    host = host.lower().removesuffix(".")
    if _PLAIN_NAME.fullmatch(host) and len(host) <= _LONGEST_LABEL:
        return host
    import idna  # its tables are slow to load

    try:
        return idna.encode(host, uts46=True).decode()
    except UnicodeError:
        return None


def _host(text: str) -> str:
    text = text.strip()
    bare = re.sub(r"^\w+://|(:\d*)?(/.*)?$", "", text)
    if is_loopback(bare.lower()) or is_loopback(text):
        raise BadValue(
            f"{quoted(text)} is this machine, which programs reach directly.",
            'In place of "host", write:  port: ${port.api}',
        )
    if name := as_sent(text):
        return name
    hint = f"Write the name alone, as in:  host: {as_sent(bare) or 'api.example.test'}"
    if as_sent(bare):
        hint = f"A host is served over HTTP and HTTPS, on every port. {hint}"
    raise BadValue(f"{quoted(text)} is not the name of a host.", hint)


def _require_a_scheme(text: str) -> None:
    if not re.match(r"(?i)https?://", text):
        raise BadValue(
            f"{quoted(text)} does not start with http:// or https://.",
            f"Write the whole URL, as in:  url: {_EXAMPLE}",
        )


def url(text: str) -> Url:
    text = text.strip()
    _require_a_scheme(text)
    try:
        parts = urlsplit(text)
        port = parts.port
    except ValueError:
        raise _not_a_url(text, "its host or its port cannot be read") from None
    host: str | None = parts.hostname or ""
    if not re.fullmatch(r"[a-z0-9_:-]{1,63}(\.[a-z0-9_-]{1,63})*", host or ""):
        host = as_sent(host or "")
    if not host or port == 0:
        raise _not_a_url(text, "its host or its port cannot be read")
    if re.search(r"[\0-\x1f]", text):
        raise _not_a_url(text, "it holds a line break or another control character")
    target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    login = None
    if parts.username is not None:
        login = unquote(f"{parts.username}:{parts.password or ''}")
    is_secure = parts.scheme == "https"
    target = quote(values.encoded(target), _SIGNS_OF_A_URL)
    return Url(is_secure, host, port or _usual_port(is_secure), target, login)


def _not_a_url(text: str, why: str) -> BadValue:
    return BadValue(f"{quoted(text)} is not a URL: {why}.", f"For example:  url: {_EXAMPLE}")


def _put_in(written: str, known: Values) -> str:
    """A value at the start may be a whole URL. In a login or a parameter, it is only text."""
    found = re.fullmatch(r"(?s)([^/?]*)(//[^/?]*@)?([^?]*)(.*)", written)
    assert found
    first, login, path, query = found.groups("")
    pieces = [expand(first, known), expand(login, known, _escaped)]
    pieces.append(expand(path, known, lambda text: text.replace("#", "%23")))
    for piece in re.split(r"(=[^&]*)", query):
        pieces.append(expand(piece, known, _escaped if piece.startswith("=") else str))
    return "".join(pieces)


def _escaped(text: str) -> str:
    return quote(values.encoded(text), safe="")


_URL = values.parsed(url, put_in=_put_in)


def _read_url(raw: Any, known: Values) -> Url:
    """The loader excuses a fault in a text whose variables have no value yet, such as a port."""
    written = str(raw).strip()
    if not written.startswith("${"):
        _require_a_scheme(written)
    if all(name.startswith("port.") for name in references(written)):
        return url(_put_in(written, known))
    address: Url = _URL.read(written, known)
    return address


HOST = values.parsed(_host)
URL = Reader(_URL.schema, _read_url)
