"""Sending a request through the mock's client, and waiting for the answer."""

from __future__ import annotations

import json
import socket
from base64 import b64encode
from dataclasses import dataclass, field
from typing import NamedTuple

from mockrun.engine.hooks import Hooks
from mockrun.engine.launching import refuse_if_unguarded
from mockrun.engine.run import Run
from mockrun.language import values
from mockrun.language.commands import Command
from mockrun.model.problem import Trouble
from mockrun.steps.http import helpers, messages
from mockrun.steps.http.addresses import Url, is_loopback
from mockrun.steps.http.servers import Servers
from mockrun.steps.shared import ports
from mockrun.steps.shared.link import Answer, Link
from mockrun.terminal.piped import PipedProgram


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
        self._order: Answer = {}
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

    def _give_the_order(self, _: bytes) -> Answer:
        order, self._order = self._order, {}
        return order

    def _take_news(self, question: bytes) -> Answer:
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
