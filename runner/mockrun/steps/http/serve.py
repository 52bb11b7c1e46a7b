"""The steps that run a server, and check what it was sent."""

import re

from mockrun.checks.check import Check
from mockrun.checks.content import Value
from mockrun.checks.judging import Judge
from mockrun.checks.misses import Miss, Unreadable, plural
from mockrun.checks.reading import CHECK
from mockrun.engine.run import Run
from mockrun.language import values, wildcards
from mockrun.language.amounts import Amount
from mockrun.language.fields import REQUIRED, Fields, annotated, field
from mockrun.language.spec import Arguments, Earlier, step
from mockrun.model.problem import BadValue, StepFailed, did_you_mean
from mockrun.steps.http.addresses import HOST
from mockrun.steps.http.answers import ROUTES, Routes
from mockrun.steps.http.messages import HEADER_CHECKS, header_to_check
from mockrun.steps.http.routes import ROUTE, Route
from mockrun.steps.http.servers import Request, Servers, spoken
from mockrun.steps.shared.counting import HOW_MANY, NONE_IS_WANTED, Wanted, await_calls, similarity

_LIKELY_A_SLIP = 0.9
_PORT = values.whole_number("a port", 1, 65535)
_BODY_LISTED = 4096  # more than is shown, so that a secret at the cut is still recognised


def _needs_a_host(arguments: Arguments) -> None:
    if arguments["certificate"] and not arguments["host"]:
        raise BadValue(
            'A server on a "port" speaks plain HTTP, so it has no certificate.',
            'In place of "port", write:  host: api.example.test',
        )


@step(
    "serve",
    {"port": "${port.api}", "routes": {"GET /users/*": "Ada"}},
    {"host": "api.example.test", "routes": {"GET /user": {"body": {"name": "Ada"}}}},
    waits=False,
    needs_one_of=("port", "host"),
    exclusive=[("port", "host")],
    validate=_needs_a_host,
)
def serve(
    run: Run,
    port: int | None = field(_PORT, "The port on this machine.", "${port.api}"),
    routes: Routes = field(
        ROUTES,
        "METHOD /path, in which * is any text, and its answer. Parameters may follow a ?. "
        "A list of answers is used in turn, and its last repeats.",
        {"POST /login": [{"status": 503}, {"body": {"token": "t1"}}]},
        default=REQUIRED,
    ),
    host: str | None = field(
        HOST,
        "In place of port: the name by which later programs reach it, over HTTP and HTTPS.",
        "api.example.test",
    ),
    certificate: str | None = field(
        values.word("trusted", "untrusted", "expired", "wrong_host"),
        "The host's certificate. The default is trusted; a client must refuse the others.",
        "expired",
    ),
) -> None:
    """Run an HTTP server until the end. A request that no route fits fails the scenario."""
    place = host or port
    assert place
    run.part(Servers).serve(place, routes, certificate or "trusted")


def _needs_a_server(fields: Fields, earlier: Earlier) -> None:
    """A count of 0 would hold for a server that does not exist."""
    if "serve" not in earlier.kinds:
        raise BadValue(
            '"expect_request" looks at a server, but none has been started.',
            'Put a "serve" step before it.',
        )


@step(
    "expect_request",
    "GET /users/7",
    {"route": "POST /login", "body": {"json": "user", "equals": "ada"}, "count": 2},
    asserts=True,
    follows=_needs_a_server,
    exclusive=[("port", "host")],
    negated_by=NONE_IS_WANTED,
)
def expect_request(
    run: Run,
    route: Route = field(
        annotated(ROUTE, role="route"),
        "METHOD /path, in which * is any text. Parameters may follow a ?.",
        "POST /login",
        default=REQUIRED,
    ),
    body: Check | None = field(
        CHECK, "A check on the body. A gzipped one is unpacked.", {"json": "user", "equals": "ada"}
    ),
    query: Check | None = field(CHECK, "A check on what follows the ?, as it was sent.", "page=2"),
    headers: dict[str, Check] | None = field(
        HEADER_CHECKS,
        "A check on each of these headers. One that was not sent fits only empty: true.",
        {"Authorization": "Bearer t1"},
    ),
    port: int | None = field(_PORT, "Only requests to this server.", "${port.api}"),
    host: str | None = field(HOST, "Only requests to this host.", "api.example.test"),
    count: Amount = HOW_MANY,
) -> None:
    """Wait until a server has got a request. Every request since the scenario began counts."""
    servers = run.part(Servers)
    place = host or port
    if not servers.by_place or (place and place not in servers.by_place):
        where = f" on {spoken(place)}" if place else ""
        hosts = [each for each in servers.by_place if isinstance(each, str)]
        hint = did_you_mean(host or "", hosts, 'Put a "serve" step before this.')
        raise StepFailed(f"No server has been started{where}.", hint)

    def require(judge: Judge, request: Request) -> None:
        if place and request.place != place:
            raise Miss.saying(f"it went to {spoken(request.place)}.")
        if not route.fits(request.method, request.target):
            others = "method, path or parameter" if route.parameters else "method or path"
            raise Miss.saying(f"it has another {others}.")
        if query:
            judge.require(query, Value.of("the query", request.target.partition("?")[2]))
        for name, check in (headers or {}).items():
            judge.require(check, header_to_check(request.headers, name, check, "it"))
        if body and request.body_fault:
            raise Unreadable.saying(f"its body {request.body_fault}.")
        if body:
            judge.require(body, servers.body_of(request))

    def likeness(request: Request) -> tuple[int, float]:
        if route.fits(request.method, request.target):
            return 2, 0.0
        if Route("*", route.path).fits(request.method, request.target):
            return 1, 0.0
        return 0, similarity(str(route), f"{request.method} {request.target}")

    def wording(fitting: int) -> str:
        such = " with such contents" if body or query or headers else ""
        return (
            f"The server got {plural(fitting, 'request')} for {route}{such}, not {count.spoken()}."
        )

    def describe(request: Request) -> str:
        return f"{request} {servers.body_of(request).beginning(_BODY_LISTED)}".rstrip()

    await_calls(run, servers.requests.all, Wanted(count, require, likeness, wording, describe))
    if count.allows(0):
        served = [each for server in servers.by_place.values() for each in server.routes]
        _doubt_a_misspelt_route(run, route, served)


def _doubt_a_misspelt_route(run: Run, route: Route, served: list[Route]) -> None:
    if any(_includes(route, each) or _includes(each, route) for each in served):
        return
    for each in served:
        has_same_numbers = re.findall(r"\d+", each.path) == re.findall(r"\d+", route.path)
        is_close = similarity(each.path.lower(), route.path.lower()) >= _LIKELY_A_SLIP
        if each.method == route.method and has_same_numbers and is_close:
            run.doubt(
                "slip",
                f"No server has the route {route}, so this step would never find a request.",
                f'Did you mean "{each}"? If not, leave the step out: '
                "a request that no route fits fails the scenario anyway.",
            )
            return


def _includes(route: Route, other: Route) -> bool:
    return route._replace(parameters=()).fits(other.method, wildcards.plain(other.path))
