"""The step that asks a server, and checks its answer."""

from __future__ import annotations

import re
import time
from typing import NamedTuple
from urllib.parse import urljoin

from mockrun import waits
from mockrun.checks.check import Check
from mockrun.checks.content import Content
from mockrun.checks.diffs import reader_of
from mockrun.checks.judging import Judge
from mockrun.checks.misses import Miss
from mockrun.checks.reading import CHECK
from mockrun.engine import explaining
from mockrun.engine.run import Run
from mockrun.language import values
from mockrun.language.fields import REQUIRED, Reader, field, list_of
from mockrun.language.spec import Arguments, step
from mockrun.model.problem import BadValue, StepFailed
from mockrun.model.quoting import quoted
from mockrun.steps.http import addresses, client, messages
from mockrun.steps.shared import checking
from mockrun.steps.shared.counting import shown

_MOST_REDIRECTS = 20
_REDIRECTS = (301, 302, 303, 307, 308)
_FOR_ONE_SERVER = ("authorization", "cookie", "host")
_STATUS_PATTERN = r"[1-9](\d\d|[xX][xX])"


class _WantedAnswer(NamedTuple):
    statuses: tuple[str, ...]
    headers: dict[str, Check]
    body: Check | None


def _method(text: str) -> str:
    if not re.fullmatch(messages.TOKEN, text):
        raise BadValue(f"{quoted(text)} is not a method.", "Write one word, such as GET or DELETE.")
    return text.upper()


def _status(text: str) -> str:
    if not re.fullmatch(_STATUS_PATTERN, text.strip(), re.ASCII):
        raise BadValue(
            f"{quoted(text)} is not the status of an answer.",
            "Write a number such as 404, a class such as 4xx, or a list such as [200, 204].",
        )
    return text.strip().lower()


_STATUS = {
    "type": ["integer", "string"],
    "minimum": 100,
    "pattern": f"^{_STATUS_PATTERN}$|{values.HAS_A_VARIABLE}",
}
_STATUSES = Reader(
    _STATUS | {"type": ["integer", "string", "array"], "items": _STATUS, "minItems": 1},
    list_of(values.parsed(_status, _STATUS)).read,
)


def _refuse_a_body_for_head(arguments: Arguments) -> None:
    if arguments["method"] == "HEAD" and arguments["body"]:
        raise BadValue("The answer to HEAD has no body to check.", 'Use GET, or check "headers".')


@step(
    "request",
    "http://127.0.0.1:${port.web}/health",
    {
        "url": "http://127.0.0.1:${port.web}/users",
        "send": {"name": "Ada"},
        "status": 201,
        "body": {"json": "id", "save": "id"},
    },
    asserts=True,
    exclusive=[("send", "send_file")],
    validate=_refuse_a_body_for_head,
    refusals={
        **dict.fromkeys(("json", "data"), 'What is sent goes in "send", and a check in "body".'),
        **dict.fromkeys(("query", "params"), 'Write parameters in "url", after a ?.'),
    },
)
def request(
    run: Run,
    url: addresses.Url = field(
        addresses.URL, "Where to send it.", "http://127.0.0.1:${port.web}/users", default=REQUIRED
    ),
    method: str | None = field(
        values.parsed(_method), "The default is GET, or POST with something to send.", "DELETE"
    ),
    send: bytes | None = field(
        messages.BODY, "What to send: a text, or a mapping or list as JSON.", {"name": "Ada"}
    ),
    send_file: str | None = field(
        values.PATH, "A file to send, from ${work} or from beside the scenario.", "photo.png"
    ),
    send_headers: messages.Headers = field(
        messages.HEADERS, "Headers to send.", {"Authorization": "Bearer t1"}, default=()
    ),
    follow: bool = field(
        values.FLAG, "Follow redirects, and check the last answer.", True, default=False
    ),
    retry: bool = field(
        values.FLAG,
        "Ask again and again until the checks hold, or the time is up.",
        True,
        default=False,
    ),
    status: tuple[str, ...] = field(
        _STATUSES,
        "The status that the answer must have: a number, a class or a list. The default is 2xx.",
        201,
        "4xx",
        default=("2xx",),
    ),
    headers: dict[str, Check] | None = field(
        messages.HEADER_CHECKS,
        "A check on each of these headers of the answer. A missing one fits only empty: true.",
        {"Content-Type": "json"},
    ),
    body: Check | None = field(
        CHECK, "A check on the body of the answer.", {"json": "name", "equals": "Ada"}
    ),
) -> None:
    """Send an HTTP request, and check the answer. It waits for a port on this machine to open."""
    run.let_react(run.programs.owing_an_answer())
    file = send_file and messages.file_to_send(run, send_file)
    method = method or ("GET" if send is None and file is None else "POST")
    question = client.HttpQuestion(method, url, send_headers, send, file)
    wanted = _WantedAnswer(status, headers or {}, body)
    run.part(client.Client).start()
    run.restart_clock()  # starting the client is mockrun's own work
    pause = waits.RETRY_FIRST
    earlier = None
    while True:
        reply = _ask(run, question, follow)
        failure = _judge(run, reply, wanted)
        is_last = not failure or not retry or time.monotonic() + pause >= run.deadline
        if is_last or not earlier:  # the tries between would flood the trace
            client.trace(run, reply, is_bad=is_last and failure is not None)
        if failure is None:
            return
        if is_last:
            # A try that the clock cut short says less than the one before.
            raise earlier if earlier and not reply.is_over else failure
        earlier = failure
        run.pause(pause)
        pause = min(pause * 2, waits.RETRY_SLOWEST)


def _ask(run: Run, question: client.HttpQuestion, follows: bool) -> client.HttpReply:
    for _ in range(_MOST_REDIRECTS + 1):
        reply = run.part(client.Client).ask(question)
        if not follows or reply.body is None or not _is_a_redirect(reply):
            return reply
        client.trace(run, reply, is_bad=False)
        question = _redirected(run, reply)
    raise StepFailed(
        f"The request was redirected more than {_MOST_REDIRECTS} times.",
        "See whether the server's redirects go in a circle.",
        detail=client.described(run, reply),
    )


def _is_a_redirect(reply: client.HttpReply) -> bool:
    return reply.status in _REDIRECTS and "location" in reply.headers


def _redirected(run: Run, reply: client.HttpReply) -> client.HttpQuestion:
    """As section 15.4 of RFC 9110 has it."""
    method, before, headers, body, file = reply.question
    location = reply.headers["location"]
    try:
        url = addresses.url(urljoin(str(before), location))
    except (BadValue, ValueError):
        raise StepFailed(
            f"The redirect to {shown(run, location)} cannot be followed: it is no HTTP URL.",
            'Leave "follow" out, and check its "status" and "headers".',
            detail=client.described(run, reply),
        ) from None
    if (url.is_secure, url.authority) == (before.is_secure, before.authority):
        url = url._replace(login=url.login or before.login)
    else:
        headers = tuple(each for each in headers if each[0].lower() not in _FOR_ONE_SERVER)
    is_to_look = reply.status == 303 and method != "HEAD"
    if is_to_look or (reply.status in (301, 302) and method == "POST"):
        headers = tuple(each for each in headers if not each[0].lower().startswith("content-"))
        return client.HttpQuestion("GET", url, headers, None, None)
    return client.HttpQuestion(method, url, headers, body, file)


def _judge(run: Run, reply: client.HttpReply, wanted: _WantedAnswer) -> StepFailed | None:
    def test(judge: Judge) -> None:
        for name, check in wanted.headers.items():
            judge.require(check, messages.header_to_check(reply.headers, name, check, "The answer"))
        if wanted.body:
            data = reply.body or b""
            judge.require(wanted.body, Content("the answer's body", reader_of(data), len(data)))

    try:
        client.require_it_whole(run, reply)
        _require_the_status(run, reply, wanted.statuses)
        evidence = checking.judge_once(run, test)
    except Miss as miss:
        failure = checking.explained(run, miss)
    except StepFailed as error:
        failure = error
    else:
        checking.accept(run, evidence)
        return None
    failure.hint = failure.hint or explaining.COMPARE
    failure.detail = client.described(run, reply)
    return failure


def _require_the_status(run: Run, reply: client.HttpReply, statuses: tuple[str, ...]) -> None:
    status = str(reply.status)
    if status in statuses or f"{status[0]}xx" in statuses:
        return
    hint = f"If that is right, write:  status: {status}"
    if _is_a_redirect(reply):
        hint = f'To go where it leads, add "follow: true". {hint}'
    name = client.name_of(run, reply)
    raise StepFailed(f"{name} got the status {status}, not {' or '.join(statuses)}.", hint)
