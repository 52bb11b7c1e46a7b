"""Sending a request through the mock's client, and what a failure or a trace says of the reply."""

from __future__ import annotations

import json
import socket
from base64 import b64encode
from dataclasses import dataclass, field
from typing import NamedTuple

from mockrun.engine import explaining
from mockrun.engine.hooks import Hooks
from mockrun.engine.launching import refuse_if_unguarded
from mockrun.engine.run import Run
from mockrun.language import values
from mockrun.language.commands import Command
from mockrun.model.problem import StepFailed, Trouble
from mockrun.steps.http import helpers, messages
from mockrun.steps.http.addresses import Url, is_loopback
from mockrun.steps.http.servers import Servers
from mockrun.steps.shared import hints, ports
from mockrun.steps.shared.counting import Parts, shown, trace_exchange
from mockrun.steps.shared.link import Link, LinkAnswer
from mockrun.terminal.piped import PipedProgram

_BODY_SHOWN = 1 << 16
_SEE_THE_SERVER = "See in what the server printed whether it failed."
# For each kind of error, what follows the request's name, and a hint. {} is the system's words.
_ERRORS = {
    "too large": (
        f"got an answer over the limit of {messages.LARGEST_BODY >> 20} MiB.",
        'Fetch it with a program such as curl, and check it with "expect_file".',
    ),
    "packed": ("got a body that {}.", "Correct the server."),
    "certificate": (
        "was not sent, because the server's certificate is refused: {}.",
        "To trust an authority of your own, add this to the scenario:  "
        "env: {SSL_CERT_FILE: ca.pem}",
    ),
    "tls": (
        "could not set up HTTPS: {}.",
        "If the server speaks plain HTTP, start the URL with http://.",
    ),
    "closed": ("got no whole answer: the server closed the connection.", _SEE_THE_SERVER),
    "unreachable": ("could not reach its server: {}.", "Check the host and the port in the URL."),
    "not http": ("got an answer that is not HTTP: {}.", "Check the port in the URL."),
}


class HttpQuestion(NamedTuple):
    method: str
    url: Url
    headers: messages.Headers
    body: bytes | None
    file: str | None

    def __str__(self) -> str:
        return f"{self.method} {self.url}"

    def all_headers(self) -> list[tuple[str, str]]:
        usual = {"host": self.url.authority, "user-agent": "mockrun", "accept": "*/*"}
        if self.url.login is not None:
            usual["authorization"] = f"Basic {b64encode(values.encoded(self.url.login)).decode()}"
        own: dict[str, list[str]] = {}
        for name, text in messages.with_content_type(self.headers, self.body or b"", self.file):
            usual.pop(name.lower(), None)
            own.setdefault(name, []).append(text)
        pairs = [(name.title(), text) for name, text in usual.items()]
        for name, texts in own.items():
            pairs.append((name, ("; " if name.lower() == "cookie" else ", ").join(texts)))
        return pairs


@dataclass
class HttpReply:
    """As far as it has come."""

    question: HttpQuestion
    status: int | None = None
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes | None = None
    error: tuple[str, str] | None = None  # a kind of mock/client.py, and the system's words

    @property
    def is_over(self) -> bool:
        return self.body is not None or self.error is not None


class Client(Hooks):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._program: PipedProgram | None = None
        self._port = 0
        self._number = 0  # of the request in progress
        self._order: LinkAnswer = {}
        self._reply: HttpReply | None = None
        answerers = run.part(Link).answerers
        answerers[b"order"] = self._give_the_order
        answerers[b"news"] = self._take_news

    def start(self) -> PipedProgram:
        if self._program is None or self._program.exit:
            self._program = helpers.start(self.run, "client")
            self._port = helpers.port_of(self.run, self._program)
        return self._program

    def ask(self, question: HttpQuestion) -> HttpReply:
        """The reply is not over if the step's time ran out."""
        run = self.run
        url = question.url
        proxy = self._prepare_the_way(url)
        program = self.start()
        self._number += 1
        self._order = url._asdict() | {
            "number": self._number,
            "proxy": proxy,
            "authorities": run.surroundings.env.get("SSL_CERT_FILE"),
            "method": question.method,
            "headers": question.all_headers(),
            "body": question.body,
            "file": question.file,
        }
        self._reply = reply = HttpReply(question)
        socket.create_connection(("127.0.0.1", self._port)).close()
        run.loop.wait_until(lambda: reply.is_over or program.exit, run.deadline)
        if program.exit:
            raise Trouble(
                f"mockrun's own HTTP client {program.exit}.",
                "See whether a program of the scenario ends other processes.",
                detail=program.stderr.recent_text(),
            )
        if not reply.is_over:
            run.kill([program])  # so that the request cannot go on during later steps
        return reply

    def _prepare_the_way(self, url: Url) -> int | None:
        """Return the port of the proxy, if the request goes through it."""
        servers = self.run.part(Servers)
        is_local = is_loopback(url.host)
        if (url.port if is_local else url.host) not in servers.by_place:
            refuse_if_unguarded(self.run, Command(("request",)))
        if not is_local:
            return servers.hosts.port if servers.hosts else None
        is_either = url.host in ("localhost", "0.0.0.0", "::")
        hosts = ports.LOOPBACKS if is_either else (url.host,)
        if url.port not in servers.by_place:
            ports.wait_for_port(self.run, url.port, hosts, always_tries=False)
        return None

    def _give_the_order(self, _: bytes) -> LinkAnswer:
        order, self._order = self._order, {}
        return order

    def _take_news(self, question: bytes) -> LinkAnswer:
        head, _, body = question.partition(b"\n")
        number, news, facts = json.loads(head)
        reply = self._reply
        if reply is None or number != self._number:
            return {}
        if news == "head":
            reply.status = facts[0]
            reply.headers = messages.merged(facts[1])
        elif news == "error":
            reply.error = (facts[0], facts[1])
        else:
            try:
                reply.body = messages.unpacked(body, reply.headers)
            except messages.CannotUnpack as error:
                reply.error = ("packed", str(error))
        return {}


def name_of(run: Run, reply: HttpReply) -> str:
    return shown(run, str(reply.question))


def require_it_whole(run: Run, reply: HttpReply) -> None:
    name = name_of(run, reply)
    if reply.error:
        kind, cause = reply.error
        words, hint = _ERRORS[kind]
        if kind == "certificate" and reply.question.url.host in run.part(Servers).by_place:
            hint = 'This step accepts only a host that is served with "certificate: trusted".'
        raise StepFailed(f"{name} {words.format(shown(run, cause.rstrip('.')))}", hint)
    if reply.status is None:
        raise StepFailed(f"{name} got no answer{run.within}.", hints.WAIT_LONGER)
    if reply.body is None:
        raise StepFailed(
            f"The answer to {name} began, but did not end{run.within}.",
            f'To read a stream that stays open, "spawn" a client. {hints.WAIT_LONGER}',
        )


def described(run: Run, reply: HttpReply) -> str:
    question = reply.question
    lines = ["[the request]", name_of(run, reply)]
    lines += _message(run, messages.as_lines(question.headers), question.body)
    if reply.status is not None:
        lines += ["[the answer]", str(reply.status)]
        lines += _message(run, messages.as_lines(reply.headers.items()), reply.body)
    return "\n".join(lines)


def _message(run: Run, headers: bytes, body: bytes | None) -> list[str]:
    lines = [explaining.last_lines(run, headers.decode())] if headers else []
    if body:
        lines += ["", explaining.last_lines(run, body[:_BODY_SHOWN].decode(errors="replace"))]
    if body and len(body) > _BODY_SHOWN:
        lines.append(f"(only the start of {len(body):,} bytes is shown)")
    return lines


def trace(run: Run, reply: HttpReply, is_bad: bool) -> None:
    if not run.log.is_traced:
        return
    question = reply.question
    parts: Parts = {
        "Request headers": messages.as_lines(question.all_headers()),
        "Request body": question.body,
        "Request file": question.file,
        "Response headers": messages.as_lines(reply.headers.items()),
        "Response body": reply.body,
        "Error": reply.error[1] if reply.error else None,
    }
    trace_exchange(
        run, "request", name_of(run, reply), str(reply.status or "no answer"), is_bad, parts
    )
