"""The HTTP servers of `serve`: starting one, and answering its requests."""

from __future__ import annotations

import json
import re
from collections import Counter, deque
from typing import NamedTuple

from mockrun.checks.content import Content
from mockrun.engine.hooks import Hooks
from mockrun.engine.run import Run
from mockrun.language import wildcards
from mockrun.model.problem import Location, StepFailed, Trouble, likely
from mockrun.model.quoting import as_yaml, step_as_yaml
from mockrun.steps.http import helpers, hosts, messages
from mockrun.steps.http.answers import Response, Routes
from mockrun.steps.http.routes import Route, answering, written_for
from mockrun.steps.shared.counting import CallLog, Parts, shown, trace_exchange
from mockrun.steps.shared.link import Link, LinkAnswer, Refused
from mockrun.terminal.spool import ON_DISK, Spool

_NOT_FOUND = Response(404, body=b"mockrun: no route fits this request\n")
_MOST_RECALLED = 5

PortOrHost = int | str


class Request(NamedTuple):
    place: PortOrHost
    method: str
    target: str  # the path and the query
    headers: dict[str, str]  # by name in lower case
    body_start: int  # in the scenario's spool of bodies
    body_size: int
    body_fault: str  # why it could not be unpacked

    def __str__(self) -> str:
        return f"{self.method} {self.place if isinstance(self.place, str) else ''}{self.target}"

    @property
    def size(self) -> int:
        return len(self.target) + sum(len(name + text) for name, text in self.headers.items())


def spoken(place: PortOrHost) -> str:
    return place if isinstance(place, str) else f"port {place}"


class _Served:
    def __init__(self, routes: Routes, location: Location) -> None:
        self.routes = routes
        self.location = location
        self._turns: Counter[Route] = Counter()

    def response_to(self, request: Request) -> Response | None:
        route = answering(self.routes, request.method, request.target)
        if route is None:
            return None
        responses = self.routes[route]
        turn = min(self._turns[route], len(responses) - 1)
        if route.fits(request.method, request.target):  # a HEAD only looks at what GET would get
            self._turns[route] += 1
        return responses[turn]


class Servers(Hooks):
    """Those of one scenario, and all that they were sent."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.requests: CallLog[Request] = CallLog()
        self.by_place: dict[PortOrHost, _Served] = {}
        self.hosts: hosts.Hosts | None = None
        self._recent: deque[tuple[Request, Response]] = deque(maxlen=_MOST_RECALLED)
        self._bodies = Spool(run.sandbox.scratch.path)
        run.resources.callback(self._bodies.close)
        link = run.part(Link)
        link.answerers[b"request"] = self._answer
        link.answerers[b"bad request"] = self._refuse

    def serve(self, place: PortOrHost, routes: Routes, certificate: str) -> None:
        """At a place that is served already, the routes are replaced."""
        run = self.run
        assert run.step
        is_new = place not in self.by_place
        self.by_place[place] = _Served(routes, run.step.location)
        try:
            if isinstance(place, str):
                self.hosts = run.part(hosts.Hosts)
                self.hosts.serve(place, certificate, run.step.location)
            elif is_new:
                _start_server(run, place)
        except StepFailed:
            del self.by_place[place]  # a live session may try again
            raise

    def body_of(self, request: Request) -> Content:
        def read(offset: int, size: int) -> bytes:
            size = max(0, min(size, request.body_size - offset))
            return self._bodies.read(request.body_start + offset, size)

        return Content("the body", read, request.body_size)

    def is_open_to_others(self) -> bool:
        """Anyone can know a port that the scenario gives as a number."""
        chosen = [self.run.values[name] for name in self.run.scenario.ports]
        return any(isinstance(each, int) and str(each) not in chosen for each in self.by_place)

    def explain(self) -> list[str]:
        run = self.run
        if not self._recent or (run.step and run.step.kind in ("expect_request", "request")):
            return []  # these two show what they are about
        lines = ["[the last requests that were served]"]
        for request, response in self._recent:
            body = "" if response.is_silent else response.whole_body[:4096].decode(errors="replace")
            answer = shown(run, f"{response.outcome} {response.file or body}".strip())
            lines.append(f"{shown(run, str(request))} -> {answer}")
        return ["\n".join(lines)]

    def _answer(self, question: bytes) -> LinkAnswer:
        head, _, body = question.partition(b"\n")
        place, method, target, pairs = json.loads(head)
        headers = messages.merged(pairs)
        fault = ""
        try:
            body = messages.unpacked(body, headers)
        except messages.CannotUnpack as error:
            fault = str(error)
        target = messages.from_latin1(target)
        request = Request(place, method, target, headers, self._bodies.end, len(body), fault)
        server = self.by_place[place]
        if self.hosts:
            self.hosts.was_asked(place)
        try:
            self._keep(request, body)
            response = server.response_to(request)
            if response is None:
                raise self._no_route(server, request)
            response = self._completed(response)
        except StepFailed as failure:
            self._record(request, body, _NOT_FOUND)
            failure.location = server.location
            raise Refused(self._completed(_NOT_FOUND)._asdict(), failure) from failure
        self._record(request, body, response)
        return response._asdict()

    def _keep(self, request: Request, body: bytes) -> None:
        if self._bodies.end + len(body) > ON_DISK:
            raise StepFailed(
                f"The requests' bodies are over the limit of {ON_DISK >> 30} GiB.", "Send less."
            )
        self.requests.add(request)
        self._bodies.append(body)

    def _record(self, request: Request, body: bytes, response: Response) -> None:
        run = self.run
        self._recent.append((request, response))
        if not run.log.is_traced:
            return
        parts: Parts = {
            "Request headers": messages.as_lines(request.headers.items()),
            "Request body": body,
            "Response headers": messages.as_lines(response.headers),
            "Response body": response.whole_body,
            "Response file": response.file,
        }
        fields = {"route": self._route_for(request)}
        if isinstance(request.place, str):
            fields["host"] = request.place
        check = step_as_yaml("expect_request", fields)
        title, is_bad = shown(run, str(request)), response is _NOT_FOUND
        trace_exchange(run, "request", title, response.outcome, is_bad, parts, check)

    def _route_for(self, request: Request) -> str:
        path = self.run.masker.excerpt(request.target.partition("?")[0])
        if not path.startswith("/") or len(path) > 200:  # it is withheld, or too long to show
            path = path[:200] + "*" if path.startswith("/") else "*"
        return written_for(request.method, path)

    def _no_route(self, server: _Served, request: Request) -> StepFailed:
        route = self._route_for(request)
        hint = f"If the request is right, add a route for it, such as:  {as_yaml(route)}: ok"
        asked = shown(self.run, f"{request.method} {request.target}")
        nearest = likely(route, map(str, server.routes)) or likely(asked, map(str, server.routes))
        if nearest:
            hint = f'The nearest route is "{nearest}". {hint}'
        if any(re.search(r"/[:{<]", each.path) for each in server.routes):
            hint = f"In a route, only * stands for any text, and :id or {{id}} does not. {hint}"
        if about_a_value := wildcards.hint("".join(each.path for each in server.routes)):
            hint = f"{about_a_value} {hint}"
        message = f"No route fits this request, so it got 404: {shown(self.run, str(request))}"
        return StepFailed(message, hint)

    def _refuse(self, question: bytes) -> LinkAnswer:
        place, fault = json.loads(question)
        hint = "Make the program send HTTP/1.1."
        server = self.by_place.get(place)
        if server and isinstance(place, int):
            hint = (
                f"Make the program send plain HTTP to http://127.0.0.1:{place}. "
                'For HTTPS, serve a "host" in place of the port.'
            )
        who = f"The server on {spoken(place)}" if server else "The proxy"
        message = f"{who} could not read a request: {shown(self.run, fault)}."
        raise Refused({}, StepFailed(message, hint, location=server.location if server else None))

    def _completed(self, response: Response) -> Response:
        file = response.file and messages.file_to_send(self.run, response.file)
        headers = messages.with_content_type(response.headers, response.whole_body, file)
        return response._replace(file=file, headers=headers)


def _start_server(run: Run, port: int) -> None:
    server = helpers.start(run, "serve", str(port))
    try:
        helpers.port_of(run, server)
    except Trouble:
        if server.exit is None:
            raise
        raise StepFailed(
            f"Port {port} cannot be served: another program has it, or it is reserved.",
            "Use a free one:  port: ${port.api}",
            detail=server.stderr.recent_text(),
        ) from None
