"""The HTTP servers of `serve`: starting one, and answering its requests."""

import json
import os
import re
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from mockrun import waits
from mockrun.checks.content import Content
from mockrun.engine.hooks import Hooks
from mockrun.engine.launching import start_helper
from mockrun.engine.run import Run
from mockrun.language import wildcards
from mockrun.language.commands import Command
from mockrun.model import events
from mockrun.model.problem import Location, StepFailed, Trouble, likely
from mockrun.model.quoting import as_yaml, step_as_yaml
from mockrun.model.variables import escape_references
from mockrun.steps.http.routes import Response, Route
from mockrun.steps.shared.counting import Arrivals, part, shown
from mockrun.steps.shared.link import Answer, Link, Refused
from mockrun.terminal.spool import ON_DISK, Spool

_LINK_VARIABLE = "MOCKRUN_LINK"
_NOT_FOUND = Response(404, body=b"mockrun: no route fits this request\n")

Routes = Mapping[Route, Sequence[Response]]


class Request(NamedTuple):
    port: int
    method: str
    target: str  # the path and the query
    headers: dict[str, str]  # by name in lower case
    body_start: int  # in the scenario's spool of bodies
    body_size: int

    def __str__(self) -> str:
        return f"{self.method} {self.target}"

    @property
    def size(self) -> int:
        return len(self.target) + sum(len(name + text) for name, text in self.headers.items())


class _Server:
    def __init__(self, routes: Routes, location: Location) -> None:
        self.routes = routes
        self.location = location
        self._turns: Counter[Route] = Counter()

    def response_to(self, request: Request) -> Response | None:
        fitting = [each for each in self.routes if each.fits(request.method, request.target)]
        if not fitting:
            return None
        route = min(fitting, key=lambda each: each.has_wildcard)
        responses = self.routes[route]
        turn = min(self._turns[route], len(responses) - 1)
        self._turns[route] += 1
        return responses[turn]


class Servers(Hooks):
    """Those of one scenario, and all that they were sent."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.requests: Arrivals[Request] = Arrivals()
        self.by_port: dict[int, _Server] = {}
        self._bodies = Spool(run.sandbox.scratch.path)
        run.resources.callback(self._bodies.close)

    def serve(self, port: int, routes: Routes) -> None:
        """On a port that is served already, the routes are replaced."""
        run = self.run
        assert run.step
        link = run.part(Link)
        link.answerers[b"request"] = self._answer
        link.answerers[b"bad request"] = self._refuse
        is_new = port not in self.by_port
        self.by_port[port] = _Server(routes, run.step.location)
        try:
            if is_new:
                _start_server(run, port, link.address)
        except StepFailed:
            del self.by_port[port]  # a live session may try again
            raise

    def body_of(self, request: Request) -> Content:
        def read(offset: int, size: int) -> bytes:
            size = max(0, min(size, request.body_size - offset))
            return self._bodies.read(request.body_start + offset, size)

        return Content("the body", read, request.body_size)

    def _answer(self, question: bytes) -> Answer:
        head, _, body = question.partition(b"\n")
        port, method, target, headers = json.loads(head)
        request = Request(
            port, method, _from_latin1(target), _merged(headers), self._bodies.end, len(body)
        )
        server = self.by_port[port]
        try:
            self._keep(request, body)
            response = server.response_to(request)
            if response is None:
                raise self._no_route(server, request)
            answer = self._as_an_answer(response)
        except StepFailed as failure:
            self._emit(request, body, _NOT_FOUND)
            failure.location = server.location
            raise Refused(self._as_an_answer(_NOT_FOUND), failure) from failure
        self._emit(request, body, response)
        return answer

    def _keep(self, request: Request, body: bytes) -> None:
        if self._bodies.end + len(body) > ON_DISK:
            raise StepFailed(
                f"The requests' bodies are over the limit of {ON_DISK >> 30} GiB.", "Send less."
            )
        self.requests.add(request)
        self._bodies.append(body)

    def _emit(self, request: Request, body: bytes, response: Response) -> None:
        run = self.run
        if not run.log.is_traced:
            return
        parts = [
            *part(run, "Request headers", _as_lines(request.headers.items())),
            *part(run, "Request body", body),
            *part(run, "Response headers", _as_lines(response.headers)),
            *part(run, "Response body", response.body),
        ]
        route = shown(run, str(request).partition("?")[0])
        check = step_as_yaml("expect_request", {"route": escape_references(route)})
        facts = (str(response.status), response is _NOT_FOUND, tuple(parts), check)
        run.log.emit(events.Exchange(time.monotonic(), "request", shown(run, str(request)), *facts))

    def _no_route(self, server: _Server, request: Request) -> StepFailed:
        route = shown(self.run, str(request).partition("?")[0])
        example = as_yaml(route.replace("${", "$${"))
        hint = f"If the request is right, add a route for it, such as:  {example}: ok"
        if nearest := likely(route, map(str, server.routes)):
            hint = f'The nearest route is "{nearest}". {hint}'
        if any(re.search(r"/[:{<]", each.path) for each in server.routes):
            hint = f"In a route, only * stands for any text, and :id or {{id}} does not. {hint}"
        if about_a_value := wildcards.hint("".join(each.path for each in server.routes)):
            hint = f"{about_a_value} {hint}"
        message = f"No route fits this request, so it got 404: {shown(self.run, str(request))}"
        return StepFailed(message, hint)

    def _refuse(self, question: bytes) -> Answer:
        port, fault = json.loads(question)
        failure = StepFailed(
            f"The server on port {port} could not read a request: {shown(self.run, fault)}.",
            f"Make the program send plain HTTP to http://127.0.0.1:{port}.",
            location=self.by_port[port].location,
        )
        raise Refused({}, failure)

    def _as_an_answer(self, response: Response) -> Answer:
        if response.file is not None:
            response = response._replace(file=self._find_file(response.file))
        names = [name.lower() for name, _ in response.headers]
        if "content-type" not in names and (response.body or response.file):
            headers = (*response.headers, ("Content-Type", _content_type(response)))
            response = response._replace(headers=headers)
        return response._asdict()

    def _find_file(self, path: str) -> str:
        run = self.run
        beside = os.path.join(run.scenario.here, path)
        if not os.path.exists(run.sandbox.resolve(path)) and os.path.exists(beside):
            path = beside
        resolved = run.sandbox.readable(path)
        if not (os.path.isfile(resolved) and os.access(resolved, os.R_OK)):
            raise StepFailed(
                f"The file {path} cannot be served: it is not there, or cannot be read.",
                "It is looked for in ${work}, then beside the scenario.",
            )
        return resolved


def _start_server(run: Run, port: int, link: str) -> None:
    command = Command((run.values["mock"], "serve", str(port)))
    server = start_helper(run, command, {_LINK_VARIABLE: link})
    deadline = time.monotonic() + waits.START
    if not run.loop.wait_until(lambda: server.stdout.spool.end or server.exit, deadline):
        raise Trouble("The server did not start.", "The machine may be overloaded.")
    if server.exit:
        raise StepFailed(
            f"Port {port} cannot be served: another program has it, or it is reserved.",
            "Use a free one:  port: ${port.api}",
            detail=server.stderr.recent_text(),
        )


def _as_lines(headers: Iterable[tuple[str, str]]) -> bytes:
    return "\n".join(f"{name}: {text}" for name, text in headers).encode(errors="replace")


def _from_latin1(text: str) -> str:
    """HTTP's bytes come as Latin-1, but programs send UTF-8."""
    return text.encode("latin-1").decode(errors="replace")


def _merged(headers: list[list[str]]) -> dict[str, str]:
    """A header that comes several times is one list, as RFC 9110 has it."""
    lists: dict[str, list[str]] = {}
    for name, text in headers:
        lists.setdefault(name.lower(), []).append(_from_latin1(text).strip())
    return {name: ", ".join(texts) for name, texts in lists.items()}


def _content_type(response: Response) -> str:
    if response.file:
        import mimetypes

        return mimetypes.guess_type(response.file)[0] or "application/octet-stream"
    try:
        is_json = isinstance(json.loads(response.body), dict | list)
    except (ValueError, RecursionError):
        is_json = False
    return "application/json" if is_json else "text/plain; charset=utf-8"
