"""The `request` step, against servers that the scenario starts."""

import socket

import pytest
import trustme

from support import python, said, steps, words_of

WEB = "http://127.0.0.1:${port.web}"
# It takes one connection, so a trial connection would use it up.
ONCE = """
import socket, time
listener = socket.create_server(("127.0.0.1", ${port.web}))
connection, _ = listener.accept()
connection.recv(9999)
send = connection.sendall
"""


def serve(routes):
    return f"serve: {{port: '${{port.web}}', routes: {{{routes}}}}}"


def ask(target="/", fields=""):
    return f"request: {{url: '{WEB}{target}', {fields}}}"


def test_what_is_sent(play, inside):
    inside.write("photo.png", bytes(range(256)))
    play(
        steps(
            serve("'* /*': ok"),
            ask("/json", "send: {price: 9.5, id: '${id}'}, send_headers: {X-Name: é, Cookie: [a=1, b=2]}"),
            ask("/text", "method: put, send: a=1, send_headers: {content-type: a/b}"),
            ask("/file", "send_file: photo.png"),
            ask("/empty", "send: ''"),
            ask("/é x/${id}?q=${id}#part"),
            "request: http://ada:p%40ss@localhost:${port.web}",
            """expect_request: {route: POST /json, body: {exactly: '{"price":9.5,"id":"a#&b"}'}}""",
            "expect_request: {route: POST /json, headers: {content-type: json, x-name: é, cookie: a=1; b=2}}",
            "expect_request: {route: PUT /text, body: {equals: a=1}, headers: {content-type: {equals: a/b}}}",
            "expect_request: {route: POST /file, body: {same_as: '${here}/photo.png'}, headers: {content-type: png}}",
            "expect_request: POST /empty",
            "expect_request: {route: 'GET /é x/${id}', query: {equals: q=a%23%26b}}",
            "expect_request: {route: GET /, headers: {authorization: Basic YWRhOnBAc3M=}}",
            vars="{id: 'a#&b'}",
        )
    )


def test_redirects_are_followed_only_on_request(play):
    routes = (
        "POST /a: {status: 307, headers: {Location: b}}, POST /b: {status: 303, headers: {Location: 'https://b.test'}}"
    )
    sent = "send: x, send_headers: {Authorization: k}"
    result = play(
        steps(
            serve(routes),
            "serve: {host: b.test, routes: {GET /: end}}",
            ask("/a", f"{sent}, follow: true, body: end"),
            "expect_request: {route: POST /b, body: x, headers: {authorization: k}}",
            "expect_request: {route: GET /, body: {empty: true}, headers: {authorization: {empty: true}}}",
            ask("/a", sent),
        ),
        "failed",
    )
    assert result.failure.line == 7 and '"follow: true"' in said(result)


@pytest.mark.parametrize(("location", "words"), [("/", "more than 20 times"), ("file:///a", "no HTTP URL")])
def test_a_redirect_that_leads_nowhere_fails(play, location, words):
    served = serve(f"GET /: {{status: 302, headers: {{Location: '{location}'}}}}")
    assert words in said(play(steps(served, ask("/", "follow: true")), "failed"))


def test_it_asks_again_only_with_retry(play):
    served = serve("GET /: [{drop: true}, {status: 503}, busy, done, {status: 500, body: Broken}]")
    lines = [served, ask("/", "retry: true, body: done"), "expect_request: {route: GET /, count: 4}"]
    result = play(steps(*lines, ask("/", "status: 500"), "expect_request: {route: GET /, count: 5}", ask()), "failed")
    assert result.failure.line == 7 and "status 500, not 2xx" in said(result)
    assert "Broken" in result.failure.detail and "content-length: 6" in result.failure.detail


def test_retry_ends_with_the_last_real_answer(play):
    served = serve("GET /: [{status: 503}, {delay: 1 hour}]")
    assert "status 503" in said(play(steps(served, ask("/", "retry: true, timeout: 1s")), "failed"))


@pytest.mark.linux
def test_it_waits_for_the_port_and_reads_the_terminals_meanwhile(play):
    flood = "print('x' * 300_000); print('served'); send(b'HTTP/1.0 200 OK\\r\\n\\r\\nok')"
    server = python(f"import time; time.sleep(0.2){ONCE}{flood}")
    play(steps(server, ask("/", "body: ok"), "expect: served", "expect_no_orphans"))


@pytest.mark.linux
@pytest.mark.parametrize(
    ("answer", "timeout", "words"),
    [
        (r"send(b'HTTP/1.1 200 OK\r\nContent-Length: 16777217\r\n\r\n'); time.sleep(99)", "90s", "limit of 16 MiB"),
        (r"send(b'HTTP/1.1 200 OK\r\n\r\n' + bytes(17 << 20)); time.sleep(99)", "90s", "limit of 16 MiB"),
        (r"send(b'HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nab')", "90s", "closed the connection"),
        (r"send(b'+PONG\r\n')", "90s", "not HTTP: +PONG"),
        (r"send(b'HTTP/1.1 200 OK\r\n\r\nab'); time.sleep(99)", "1s", "did not end within 1s"),
        ("time.sleep(99)", "300ms", "no answer within 300ms"),
    ],
)
def test_an_answer_that_is_not_whole_fails(play, answer, timeout, words):
    server = python(ONCE.replace("connection, _", "print('up'); connection, _") + answer)
    assert words in said(play(steps(server, "expect: up", ask("/", f"timeout: {timeout}")), "failed"))


def test_a_port_that_never_opens_is_named(play):
    assert "Nothing listened on port" in said(play(steps(ask("/", "timeout: 50ms")), "failed"))


@pytest.mark.parametrize(("env", "status"), [("{SSL_CERT_FILE: ca.pem}", "passed"), ("{}", "failed")])
def test_a_server_with_a_certificate_of_its_own(play, inside, env, status):
    authority = trustme.CA()
    inside.write("ca.pem", authority.cert_pem.bytes())
    inside.write("key.pem", authority.issue_cert("localhost").private_key_and_cert_chain_pem.bytes())
    server = """
        import http.server, ssl
        server = http.server.HTTPServer(("127.0.0.1", ${port.web}), http.server.SimpleHTTPRequestHandler)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(r"${here}/key.pem")
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.serve_forever()
    """
    asked = "request: https://localhost:${port.web}/ca.pem"
    result = play(steps(python(server), asked, env=env, files="{ca.pem: {from: ca.pem}}"), status)
    assert status == "passed" or "env: {SSL_CERT_FILE: ca.pem}" in said(result)


@pytest.mark.linux
@pytest.mark.parametrize("is_redirected", [False, True])
def test_a_strangers_server_is_not_reached(project, is_redirected):
    with socket.create_server(("127.0.0.1", 0)) as stranger:
        url = f"http://127.0.0.1:{stranger.getsockname()[1]}/all"
        lines = [f"request: {{url: '{url}', method: DELETE}}"]
        if is_redirected:
            lines = [serve(f"GET /: {{status: 302, headers: {{Location: '{url}'}}}}"), ask("/", "follow: true")]
        entry = project.run(steps(*lines))
        assert entry["status"] == "unsafe" and "connect" in words_of(entry)
        stranger.setblocking(False)
        with pytest.raises(BlockingIOError):
            stranger.accept()


def test_a_private_file_is_not_sent(play, inside):
    play(steps(serve("POST /: ok"), ask("/", f"send_file: '{inside.home / 'diary.txt'}'")), "unsafe")
