"""What `serve` sends: JSON, streams, drops and their framing, and which route is chosen."""

import gzip

import pytest

from support import python, said, steps

RAW = """
import socket
def raw(data):
    with socket.create_connection(("127.0.0.1", ${port.api})) as connection:
        connection.sendall(data)
        connection.shutdown(socket.SHUT_WR)
        return connection.makefile("rb").read()
def twice(path, version="1.1"):
    return raw(f"GET {path} HTTP/{version}\\r\\n\\r\\n".encode() * 2)
"""


def serve(routes):
    return f"serve: {{port: '${{port.api}}', routes: {{{routes}}}}}"


def ask(target, fields=""):
    return f"request: {{url: 'http://127.0.0.1:${{port.api}}{target}', {fields}}}"


def client(*lines):
    return python(RAW + "\n".join(lines), "run")


def test_a_json_body_keeps_its_types_and_a_value_is_text(play):
    body = "{n: 36, f: 1.10, t: true, z: null, q: '36', zip: 007, no: no, v: '${v}', w: '${n}', l: [é, -2.5e3, {}]}"
    sent = '{"n":36,"f":1.10,"t":true,"z":null,"q":"36","zip":"007","no":"no","v":"a\\"b","w":"7","l":["é",-2.5e3,{}]}'
    play(
        steps(
            serve(f"GET /a: {{body: {body}}}, GET /list: {{body: []}}, GET /text: {{body: 1.10}}, GET /no: {{body: }}"),
            ask("/a", f"body: {{exactly: '{sent}'}}, headers: {{content-type: {{equals: application/json}}}}"),
            ask("/list", "body: {exactly: '[]'}"),
            ask("/text", "body: {exactly: '1.10'}, headers: {content-type: text/plain}"),
            ask("/no", "body: {empty: true}"),
            vars="""{v: 'a"b', n: 7}""",
        ),
        step_screens=True,
    )


def test_a_route_with_parameters_wins_and_fits_in_any_order(play):
    routes = (
        "GET /i: none, 'GET /i?page=*': some, 'GET /i?page=2': two, 'GET /i?page=2&all': both, "
        "'GET /i?q=${q}': value, 'GET /i?q=a+b%2A': written, 'GET /i?${whole}': whole"
    )
    answers = {
        "": "none",
        "?page=20": "some",
        "?size=5&page=2": "two",
        "?all=1&page=2": "both",
        "?subpage=2": "none",
        "?q=${q}": "value",
        "?q=C%2B%2B+%26+*": "value",
        "?q=C%2B%2B+%26+x": "none",
        "?q=C+++%26+*": "none",
        "?q=a%20b*": "written",
        "?q=a%20bc": "none",
        "?y=2&x=1": "whole",
    }
    asked = [ask(f"/i{query}", f"body: {{equals: {text}}}") for query, text in answers.items()]
    counted = "expect_request: {route: 'GET /i?page=2', count: 2}"
    play(steps(serve(routes), *asked, counted, vars="{q: 'C++ & *', whole: x=1&y=2}"))


def test_head_is_answered_from_get_and_takes_no_turn(play):
    play(
        steps(
            serve("GET /a: [{status: 503}, four], GET /b: x, HEAD /b*: {status: 202}, '* /*': {status: 418}"),
            ask("/a", "method: HEAD, status: 503"),
            ask("/a", "status: 503"),
            ask("/a", "method: head, headers: {content-length: {equals: 4}}"),
            ask("/b", "method: HEAD, status: 202"),
            "expect_request: {route: GET /a, count: 1}",
        )
    )


def test_the_framing_is_that_of_rfc_9112(play):
    routes = (
        "GET /right: {body: ab, headers: {Content-Length: 2}}, "
        "GET /wrong: {body: ab, headers: {Content-Length: 5, Connection: keep-alive}}, "
        "GET /chunked: {body: ab, headers: {Transfer-Encoding: chunked}}, "
        "GET /stream: {stream: [a, '', {wait: 1ms}, bc]}, GET /half: {stream: [a, {drop: true}]}, "
        "GET /none: {drop: true}, GET /: root, GET /events: {stream: 'data: a'}"
    )
    play(
        steps(
            serve(routes),
            client(
                "assert twice('/right').count(b'200 OK') == 2 and b'close' not in twice('/right')",
                "wrong = twice('/wrong')",
                "assert wrong.count(b'200 OK') == wrong.count(b'Connection') == wrong.count(b': close') == 1",
                r"assert twice('/chunked').count(b'\r\n\r\n2\r\nab\r\n0\r\n\r\n') == 2",
                r"assert twice('/stream').count(b'\r\n\r\n1\r\na\r\n2\r\nbc\r\n0\r\n\r\n') == 2",
                r"assert twice('/stream', '1.0').endswith(b'\r\n\r\nabc')",
                "assert b'chunked' not in twice('/chunked', '1.0')",
                r"assert twice('/half').endswith(b'\r\n\r\n1\r\na\r\n')",
                "assert twice('/none') == b''",
                "assert b'text/event-stream' in twice('/events')",
                r"assert raw(b'HEAD /stream HTTP/1.1\r\n\r\n').endswith(b'chunked\r\n\r\n')",
                r"assert raw(b'\r\nGET / HTTP/1.1\r\n\r\n').endswith(b'root')",
                "assert twice('http://example.com/right?a=1').endswith(b'ab')",
                "assert twice('HTTP://example.com:80?a=1').endswith(b'root')",
            ),
            "expect_request: {route: GET /right, query: {equals: a=1}, count: 2}",
        )
    )


def test_a_packed_file_has_its_own_type(play, inside):
    inside.write("a.json.gz", gzip.compress(b'{"id": 7}'))
    play(
        steps(
            serve("GET /file: {file: a.json.gz}, GET /json: {file: a.json.gz, headers: {Content-Encoding: gzip}}"),
            ask("/file", "headers: {content-type: {equals: application/gzip}}, body: {hex: 1f 8b}"),
            ask("/json", "headers: {content-type: {equals: application/json}}, body: {json: id, equals: 7}"),
        )
    )


@pytest.mark.parametrize(
    ("data", "check", "words"),
    [
        (gzip.compress(b"secret"), "count: 1", None),
        (gzip.compress(b"secret"), "count: 0", "1 request"),
        (b"secret", "count: 0", "is not gzip"),
        (gzip.compress(bytes(17 << 20)), "count: 0", "limit of 16 MiB"),
    ],
    ids=["found", "not ruled out", "broken", "too large"],
)
def test_a_gzipped_request_is_read(play, inside, data, check, words):
    inside.write("sent", data)
    sent = ask("/", "send_file: sent, send_headers: {Content-Encoding: gzip}")
    scenario = steps(serve("POST /: ok"), sent, f"expect_request: {{route: POST /, body: secret, {check}}}")
    result = play(scenario, "failed" if words else "passed")
    assert words is None or words in said(result)


def test_any_failure_shows_the_last_requests(play):
    asking = "run: mock request ${port.api} GET /a?key=${key}"
    served = serve("GET /a: {status: 503, body: 'Busy, ${key}'}")
    result = play(steps(served, asking, vars="{key: hunter2-hunter2}", secrets="[key]"), "failed")
    assert "GET /a?key=*** -> 503 Busy, ***" in result.failure.detail
