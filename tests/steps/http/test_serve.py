import json
import socket

import pytest

from support import python, said, steps, words_of

CLIENT = """
import http.client, socket
def ask(method, path, body=None, headers={}, host="127.0.0.1"):
    connection = http.client.HTTPConnection(host, ${port.api})
    connection.request(method, path, body, headers)
    response = connection.getresponse()
    return response.status, response.read(), response.headers
def raw(data):
    with socket.create_connection(("127.0.0.1", ${port.api})) as connection:
        connection.sendall(data)
        return connection.makefile("rb").read()
"""


def serve(routes):
    return f"serve: {json.dumps({'port': '${port.api}', 'routes': routes})}"


def client(*lines):
    return python(CLIENT + "\n".join(lines), "run", timeout="2 minutes")


def request(words, **fields):
    return f"run: {json.dumps({'command': 'mock request ${port.api} ' + words, **fields})}"


def test_answers_take_turns_and_an_exact_route_wins(play):
    routes = {"GET /u/*": "any", "get /u/me": [{"status": 503}, "one", "two"], "* /é x": "odd", "GET /[a]": "plain"}
    play(
        steps(
            serve(routes),
            client(
                "assert ask('GET', '/u/me')[:2] == (503, b'')",
                "assert [ask('GET', '/u/me?a=1')[1] for _ in range(3)] == [b'one', b'two', b'two']",
                "assert ask('GET', '/u/a/b')[1] == b'any'",
                "assert ask('PURGE', '/%C3%A9%20x')[1] == b'odd'",
                "assert ask('GET', '/[a]')[1] == b'plain'",
            ),
            serve({"GET /u/me": "new"}),
            request("GET /u/me", stdout="new"),
            "expect_request: {route: GET /u/*, count: 6}",
        )
    )


def test_headers_types_and_files(play, inside):
    inside.write("beside.png", bytes(range(256)) * 4096)
    routes = {
        "GET /json": '{"a": 1}',
        "* /text": "é",
        "GET /own": {"headers": {"content-type": "a/b", "X-Note": "$(x) %s 日本", "Set-Cookie": ["a=1", "b=2"]}},
        "GET /beside": {"file": "beside.png"},
        "GET /made": {"file": "made.html"},
        "GET /none": {"status": 204},
    }
    play(
        steps(
            serve(routes),
            "write_file: {path: made.html, text: later}",
            client(
                "assert ask('GET', '/json')[2]['content-type'] == 'application/json'",
                "assert ask('GET', '/text')[2]['content-type'] == 'text/plain; charset=utf-8'",
                r"assert raw(b'HEAD /text HTTP/1.0\r\n\r\n').endswith(b'Content-Length: 2\r\n\r\n')",
                "own = ask('GET', '/own')[2]",
                "assert own.get_all('content-type') == ['a/b'] and own.get_all('set-cookie') == ['a=1', 'b=2']",
                "assert own['x-note'].encode('latin-1').decode() == '$(x) %s 日本'",
                "_, body, headers = ask('GET', '/beside')",
                "assert body == bytes(range(256)) * 4096 and headers['content-type'] == 'image/png'",
                "assert ask('GET', '/made')[1] == b'later'",
                "assert 'content-length' not in ask('GET', '/none')[2]",
            ),
        )
    )


def test_chunked_and_large_bodies_are_read_whole(play):
    play(
        steps(
            serve({"POST /*": ""}),
            client(
                """ask('POST', '/chunks', iter([b'{"a"', b': "', b'x' * 70000, b'", "b": 2}']))""",
                "ask('POST', '/large', b'x' * ((16 << 20) - 3) + b'END')",
                r"head = b'POST /t HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n'",
                r"assert b' 200 ' in raw(head + b'2;x=y\r\nhi\r\n0\r\nA: b\r\n\r\n')",
            ),
            "expect_request: {route: POST /chunks, body: {json: b, equals: 2}}",
            "expect_request: {route: POST /large, body: xEND}",
            "expect_request: {route: POST /t, body: {exactly: hi}}",
        )
    )


def test_parallel_requests_pass_a_slow_one(play):
    play(
        steps(
            serve({"GET /slow": {"delay": "1 hour"}, "GET /n": [str(n) for n in range(80)]}),
            "spawn: mock request ${port.api} GET /slow",
            "expect_request: GET /slow",
            client(
                "from concurrent.futures import ThreadPoolExecutor",
                "answers = ThreadPoolExecutor(80).map(lambda _: int(ask('GET', '/n')[1]), range(80))",
                "assert sorted(answers) == list(range(80))",
            ),
            "check_pid: ${pid}",
        )
    )


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (r"POST /a HTTP/1.1\r\nContent-Length: 16777217\r\n\r\n", "limit of 16 MiB"),
        (r"POST /a HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1000001\r\n", "limit of 16 MiB"),
        (r"POST /a HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n-1\r\n", "size of a chunk"),
        (r"POST /a HTTP/1.1\r\nContent-Length: -1\r\n\r\n", "Content-Length"),
        (r"\x16\x03\x01", "https"),
        (r"POST /a HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n", "Content-Length"),
        (r"POST /a HTTP/1.1\r\nTransfer-Encoding: chunked, gzip\r\n\r\n", "does not end in chunked"),
        (r"CONNECT api.example.test:443 HTTP/1.1\r\n\r\n", 'serve a "host"'),
        (r"hello\r\n", "hello"),
        (r"POST /b?x=1 HTTP/1.0\r\n\r\n", "POST /b"),
        (r"GET /a HTTP/1.0\r\n\r\n", "GET /a"),
    ],
)
def test_a_request_that_cannot_be_answered_fails_the_scenario(play, data, words):
    result = play(steps(serve({"POST /a": ""}), client(f"raw(b'{data}')")), "failed")
    assert words in said(result) and result.failure.line == 2


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ("route: POST /logon", '2. POST /login?next=1 {"user": "ada"}'),
        ("route: GET /login", "Nearest: POST /login?next=1"),
        ("route: POST /login, body: {json: user, equals: bob}", '"ada"'),
        ("route: POST /login, query: next=2", "query"),
        ("route: POST /login, headers: {X-Key: other}", "x-key"),
        ("route: POST /login, headers: {x-kye: k}", "no header x-kye"),
        ("route: POST /login, count: 0", "1 request"),
        ("route: POST /login, count: 2", "1 request"),
    ],
)
def test_expect_request_fails_and_lists_what_came(play, fields, words):
    sent = client("""ask('GET', '/')""", """ask('POST', '/login?next=1', '{"user": "ada"}', {'x-key': 'k'})""")
    result = play(steps(serve({"* /*": ""}), sent, f"expect_request: {{{fields}, timeout: 50ms}}"), "failed")
    assert result.failure.line == 4 and words in said(result) + result.failure.detail


@pytest.mark.parametrize(
    ("route", "is_doubted"),
    [
        ("POST /v1/release", True),
        ("POST /v1/Releases/", True),
        ("POST /v1/releases", False),
        ("POST /v1/*", False),
        ("POST /v2/releases", False),
        ("POST /v1/users", False),
        ("DELETE /v1/releases", False),
    ],
)
def test_no_request_for_a_misspelt_route_is_a_doubt(play, route, is_doubted):
    check = f"expect_request: {{route: {route}, count: 0}}"
    result = play(steps(serve({"POST /v1/releases": ""}), check, strict="false"))
    assert [('"POST /v1/releases"' in doubt.hint) for doubt in result.doubts] == [True] * is_doubted


def test_a_request_counts_even_if_its_sender_does_not_wait(play):
    sent = client(r"socket.create_connection(('127.0.0.1', ${port.api})).sendall(b'GET / HTTP/1.0\r\n\r\n')")
    play(steps(serve({"GET /": ""}), sent, "expect_request: {route: GET /, count: 1}"))


def test_two_servers_are_told_apart(play):
    other = "serve: {port: '${port.other}', routes: {GET /: x}}"
    check = "expect_request: {route: GET /, port: '${port.other}'}"
    assert (
        "it went to port" in said(play(steps(serve({"GET /": ""}), other, request("GET /"), check), "failed")).lower()
    )


def test_a_bare_status_is_invalid(project, play):
    play(steps(serve({"GET /b": {"status": 200, "body": 404}, "GET /c": 42})))
    project.write("case.yaml", steps(serve({"GET /a": [503, "ok"]})))
    done = project.mockrun("case.yaml")
    assert done.returncode == 2
    assert "{status: 503}" in done.stdout + done.stderr


def test_a_header_can_be_expected_to_be_absent(play):
    check = "expect_request: {route: GET /, headers: {authorization: {empty: true}}}"
    play(steps(serve({"GET /": ""}), request("GET /"), check))


def test_a_captured_line_break_cannot_add_a_header(play):
    capture = r'run: {command: mock echo, stdin: "a\nEvil: b", stdout: {save: note}}'
    result = play(steps(capture, serve({"GET /": {"headers": {"X-Note": "${note}"}}})), "failed")
    assert "line break" in said(result)


def test_a_file_that_is_missing_or_private_is_not_served(play, inside):
    assert "gone.txt" in said(play(steps(serve({"GET /": {"file": "gone.txt"}}), request("GET /")), "failed"))
    play(steps(serve({"GET /": {"file": str(inside.home / "diary.txt")}}), request("GET /")), "unsafe")


def test_a_port_that_is_taken_is_named(inside, pools):
    with socket.create_server(("127.0.0.1", 0)) as stranger:
        port = stranger.getsockname()[1]
        entry = inside.run(steps(f"serve: {{port: {port}, routes: {{GET /: x}}}}"))
    assert entry["status"] == "failed" and f"Port {port} cannot be served" in words_of(entry)


def test_the_server_is_no_orphan_and_ends_with_the_scenario(project):
    lines = ("serve: {port: '${port.api}', routes: {GET /: x}}", "wait_for: {port: '${port.api}'}", "expect_no_orphans")
    entry = project.run(steps(*lines, "expect_request: {route: 'GET /${port.api}', timeout: 10ms}", strict="true"))
    port = int(entry["failure"]["message"].partition("GET /")[2][:5])
    socket.create_server(("127.0.0.1", port)).close()


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (serve({"/users": "x"}), "GET /users"),
        (serve({"GET users": "x"}), "METHOD /path"),
        (serve({"GET /a?=1": "x"}), "no name"),
        (serve({"GET /": {"status": 99}}), "200"),
        (serve({"GET /": {"body": "x", "file": "y"}}), '"file"'),
        (serve({"GET /": {"headers": {"a b": "x"}}}), "a b"),
        (serve({"GET /": {"headers": {"a": "x\r\ny"}}}), "line break"),
        (serve({"GET /": []}), "empty"),
        ("expect_request: GET /", '"serve"'),
    ],
)
def test_a_faulty_route_is_invalid(project, step, words):
    entry = project.run(steps(step))
    assert entry["status"] == "invalid" and words in words_of(entry)


@pytest.mark.parametrize("route", ["GET /users/:id", "GET /users/{id}"])
def test_a_placeholder_in_a_route_is_explained(play, route):
    assert "only * stands" in said(play(steps(serve({route: "Ada"}), client("ask('GET', '/users/7')")), "failed"))
