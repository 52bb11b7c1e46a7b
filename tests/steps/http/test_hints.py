"""A slip is invalid at its line, and the YAML that a hint suggests loads."""

import re

import pytest

from mockrun import InvalidScenarios, parse_scenarios
from support import python, said, steps

ROUTES = "routes: {GET /: ok}"
URL = "url: 'http://127.0.0.1:${port.web}/'"


def answer(text):
    return ["serve:", "  port: ${port.api}", "  routes:", f"    GET /: {text}"]


# The lines of a step, of which the last is at fault, and words of the message.
SLIPS = [
    (["serve:", f"  {ROUTES}", "  host: https://api.example.test/v1"], "host: api.example.test"),
    (["serve:", f"  {ROUTES}", "  host: api.example.test:8443"], "on every port"),
    (["serve:", f"  {ROUTES}", "  host: my api"], "not the name of a host"),
    (["serve:", f"  {ROUTES}", "  host: '*.example.test'"], "not the name of a host"),
    (["serve:", f"  {ROUTES}", "  host: localhost"], "this machine"),
    (["serve:", f"  {ROUTES}", "  host: a.test", "  certificate: revoked"], "wrong_host"),
    ([f"serve: {{{ROUTES}}}"], "port, host"),
    ([f"serve: {{{ROUTES}, port: 80, host: a.test}}"], "only one"),
    ([f"serve: {{{ROUTES}, port: 80, certificate: expired}}"], "no certificate"),
    (["serve:", "  host: a.test", "  routes:", "    GET https://a.test/: ok"], '"host"'),
    (["serve:", "  host: a.test", "  routes:", "    GET /?a=1&: ok"], "no name"),
    (answer("{stream: []}"), "empty"),
    ([*answer(""), "      stream:", "        - a", "        - {drop: false}"], "says nothing"),
    (answer("{stream: [{drop: true}, a]}"), "last"),
    (answer("{stream: [{wait: 1}]}"), "no unit"),
    (answer("{stream: [{data: a}]}"), "needs quotes"),
    (answer("{stream: [a], body: b}"), "both"),
    (answer("{drop: true, status: 500}"), "no answer"),
    (answer("{body: {a: '${nothing}'}}"), "no value"),
    (["request: 127.0.0.1:${port.web}/a"], "http://"),
    (["request: ftp://a.test/${work}"], "http://"),
    (["request: http:///${port.web}"], "not a URL"),
    (["request: http://127.0.0.1:99999/"], "not a URL"),
    (["request: http://a b/"], "not a URL"),
    (["request:", f"  {URL}", "  status: ok"], "4xx"),
    (["request:", f"  {URL}", "  status: 42"], "not the status"),
    (["request:", f"  {URL}", "  method: GET /"], "not a method"),
    (["request:", f"  {URL}", "  json: {a: 1}"], '"send"'),
    (["request:", f"  {URL}", '  send_headers: {a: "b\\nc: d"}'], "line break"),
    ([f"request: {{{URL}, send: a, send_file: b}}"], "only one"),
    ([f"request: {{{URL}, method: HEAD, body: {{not: a}}}}"], "no body"),
]


def suggestions(hint):
    """A hint gives YAML after a colon and two spaces, up to the end of its line."""
    return re.findall(r"(?m):  (\S.*)$", hint)


def as_a_scenario(suggestion):
    key = suggestion.partition(":")[0]
    if suggestion.startswith("- "):
        return steps(suggestion[2:])
    if key in ("isolation", "env"):
        return f"{suggestion}\n{steps('run: mock exit')}"
    if key in ("host", "port"):
        return steps(f"serve:\n      {ROUTES}\n      {suggestion}")
    if key == "url":
        return steps(f"request:\n      {suggestion}")
    if key == "status":
        return steps(f"request:\n      {URL}\n      {suggestion}")
    route = f"GET /: {{{suggestion}}}" if key == "stream" else suggestion
    return steps(f"serve:\n      port: ${{port.api}}\n      routes:\n        {route}")


@pytest.mark.parametrize(("lines", "words"), SLIPS, ids=[lines[-1].strip() for lines, _ in SLIPS])
def test_a_slip_is_invalid_at_its_line(lines, words):
    with pytest.raises(InvalidScenarios) as raised:
        parse_scenarios(steps("\n    ".join(lines)))
    (problem,) = raised.value.problems
    assert problem.location.line == len(lines) + 1 and words in f"{problem.message} {problem.hint}"
    for suggestion in suggestions(problem.hint):
        assert parse_scenarios(as_a_scenario(suggestion))


@pytest.mark.parametrize(
    "start",
    [
        "GET http://example.com/a?b=1",
        "OPTIONS *",
        "get /a",
        "V1.X /a:b,{c}#d'e",
        r"GET /\x24{a}/\x01\xc3\xa9",
        "GET /" + "a" * 2000,
    ],
    ids=lambda start: start[:30],
)
def test_the_route_that_a_hint_suggests_answers_the_request(play, start):
    sent = python(
        "import socket; connection = socket.create_connection(('127.0.0.1', ${port.api}))\n"
        f'connection.sendall(b"{start} HTTP/1.0\\r\\n\\r\\n"); connection.recv(1)',
        "run",
    )
    (route,) = suggestions(said(play(as_a_scenario("PUT /other: ok") + f"  - {sent}\n", "failed")))
    play(as_a_scenario(route) + f"  - {sent}\n")


@pytest.mark.parametrize("url", ["https://other.example.test/", "https://a_b.test/", "https://a.test/"])
def test_the_hints_of_a_failed_request_load(play, url):
    served = "serve: {host: a.test, routes: {GET /: {status: 404}}}"
    found = suggestions(play(steps(served, f"request: {url}"), "failed").failure.hint)
    assert found and all(parse_scenarios(as_a_scenario(each)) for each in found)
