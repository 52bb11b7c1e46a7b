"""`serve` under a host's name."""

import subprocess
import sys

import pytest

from mockrun.model import events
from support import python, said, steps

GET = """
import urllib.request
def get(url):
    return urllib.request.urlopen(url).read()
"""
PROXY = """
import http.client, os
def proxy():
    return http.client.HTTPConnection(os.environ["HTTPS_PROXY"].removeprefix("http://"))
"""


def serve(host="api.example.test", routes="GET /: ok", more=""):
    return f"serve: {{host: {host}, routes: {{{routes}}}, {more}}}"


def exchanges(result):
    return [each for each in result.events if isinstance(each, events.Exchange)]


def test_hosts_are_told_apart_and_loopback_goes_direct(play):
    play(
        steps(
            serve("A.example.test.", "GET /: a"),
            serve("bücher.test", "GET /: b"),
            "serve: {port: '${port.api}', routes: {GET /: c}}",
            python(
                GET + "assert get('https://a.example.test/') == get('http://A.example.test:8080/') == b'a'\n"
                "assert get('https://xn--bcher-kva.test:8443/') == b'b'\n"
                "assert get('http://localhost:${port.api}/') == b'c'",
                "run",
            ),
            "request: {url: 'https://bücher.test/', body: b}",
            "expect_request: {host: a.example.test, route: GET /, count: 2}",
            "expect_changes: {}",
            env="{HTTPS_PROXY: 'http://127.0.0.1:${port.unused}'}",
        )
    )


@pytest.mark.parametrize(
    ("kind", "words"), [("untrusted", "local issuer"), ("expired", "has expired"), ("wrong_host", "mismatch")]
)
def test_each_bad_certificate_has_its_one_fault(play, kind, words):
    asked = "request: https://api.example.test/"
    result = play(steps(serve(), asked, serve(more=f"certificate: {kind}"), asked), "failed", step_screens=True)
    assert result.failure.line == 5 and words in said(result) and "SSL_CERT_FILE" not in said(result)
    assert f"hung up at the {kind} certificate" in result.failure.detail
    assert any(each.title == "HTTPS to api.example.test" for each in exchanges(result))


def test_a_client_that_checks_no_certificate_is_caught(play):
    careless = "import ssl; ssl._create_default_https_context = ssl._create_unverified_context"
    asking = python(f"{careless}{GET}get('https://api.example.test/')", "run", exit="nonzero")
    assert "status 0" in said(play(steps(serve(more="certificate: untrusted"), asking), "failed"))


def test_a_client_with_its_own_authorities_is_told_which_file(play):
    own = "import ssl; ssl._create_default_https_context = lambda: ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)"
    result = play(steps(serve(), python(f"{own}{GET}get('https://api.example.test/')", "run")), "failed")
    assert "SSL_CERT_FILE" in result.failure.hint and "unknown ca" in result.failure.detail


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_host_that_is_not_served_fails_even_if_the_program_does_not_mind(play, scheme):
    asking = python(f"{GET}get('{scheme}://apy.example.test/')", "run", exit="any")
    result = play(steps(serve(), asking), "failed")
    assert "apy.example.test, which is not served" in said(result) and "nearest host is api" in said(result)


@pytest.mark.linux
@pytest.mark.parametrize(
    ("network", "exit", "status"), [("offline", 0, "failed"), ("offline", 1, "failed"), ("none", 1, "unsafe")]
)
def test_a_client_that_ignores_the_proxy_is_told_so(play, network, exit, status):
    direct = python("import socket; socket.create_connection(('api.example.test', 443))", "run", exit=exit)
    result = play(steps(serve(), direct, isolation=f"{{network: {network}}}"), status)
    assert "ignore the proxy" in result.failure.hint
    assert "network: open" not in result.failure.hint or status == "unsafe"


@pytest.mark.linux
@pytest.mark.parametrize("later", [[], [serve(more="certificate: expired")]])
def test_an_earlier_request_does_not_hide_that(play, later):
    direct = python("import socket; socket.gethostbyname('api.example.test')", "run", exit=len(later))
    result = play(steps(serve(), "request: http://api.example.test/", *later, direct), "failed")
    assert "ignore the proxy" in result.failure.hint


@pytest.mark.linux
@pytest.mark.parametrize(("network", "status"), [("open", "passed"), ("offline", "failed")])
def test_other_hosts_are_passed_on_only_if_the_network_is_open(play, network, status):
    """The proxy does not know 127.1 for this machine, so it stands for another."""
    asking = (
        "plain = proxy(); plain.request('POST', 'http://127.1:${port.api}/a?b', 'sent')\n"
        "assert plain.getresponse().read() == b'far'\n"
        "tunnel = proxy(); tunnel.set_tunnel('127.1', ${port.api}); tunnel.request('POST', '/a?b', 'sent')\n"
        "assert tunnel.getresponse().read() == b'far'"
    )
    far = "serve: {port: '${port.api}', routes: {POST /a: far}}"
    counted = "expect_request: {route: POST /a, query: b, body: sent, count: 2}"
    trusted = "request: https://api.example.test/"
    lines = [far, serve(), python(PROXY + asking, "run"), counted, trusted]
    result = play(steps(*lines, isolation=f"{{network: {network}}}"), status)
    assert status == "passed" or "127.1, which is not served" in said(result)


def test_a_trace_shows_the_exchange_without_its_secret(play):
    served = serve(routes="POST /login: {stream: ['${key}', {drop: true}]}")
    asked = "request: {url: 'https://ada:${key}@api.example.test/login?key=${key}', send: {key: '${key}'}}"
    result = play(steps(served, asked, vars="{key: hunter2/hunter2}", secrets="[key]"), "failed", step_screens=True)
    served, asked = exchanges(result)
    assert (served.title, served.outcome) == ("POST api.example.test/login?key=***", "200, then dropped")
    assert ("Request body", '{"key":"***"}') in served.parts and ("Response body", "***") in served.parts
    assert asked.is_bad and "closed the connection" in said(result)
    assert "hunter2" not in repr(result) and "aHVudGVy" not in repr(result)


def test_a_scenario_without_a_host_loads_nothing_for_one(project):
    project.write("case.yaml", steps("serve: {port: '${port.api}', routes: {GET /: ok}}"))
    command = [sys.executable, "-X", "importtime", "-m", "mockrun", "case.yaml"]
    done = subprocess.run(command, cwd=project.path, env=project.env, capture_output=True, text=True, check=True)
    assert "steps.http.servers" in done.stderr
    assert [name for name in ("trustme", "cryptography", "http.hosts", "http.client") if name in done.stderr] == []
