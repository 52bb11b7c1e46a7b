"""What a `request` step says of its reply, in a failure and in a trace."""

import time

from mockrun.engine import explaining
from mockrun.engine.run import Run
from mockrun.model import events
from mockrun.model.problem import StepFailed
from mockrun.steps.http.client import HttpReply
from mockrun.steps.http.messages import LARGEST_BODY, as_lines
from mockrun.steps.http.servers import Servers
from mockrun.steps.shared import hints
from mockrun.steps.shared.counting import part, shown

_BODY_SHOWN = 1 << 16
_SEE_THE_SERVER = "See in what the server printed whether it failed."
# For each kind of error, what follows the request's name, and a hint. {} is the system's words.
_ERRORS = {
    "too large": (
        f"got an answer over the limit of {LARGEST_BODY >> 20} MiB.",
        'Fetch it with a program such as curl, and check it with "expect_file".',
    ),
    "packed": ("got a body that {}.", "Correct the server."),
    "certificate": (
        "was not sent, because the server's certificate is refused: {}.",
        "To trust an authority of your own, add this to the scenario:  "
        "env: {SSL_CERT_FILE: ca.pem}",
    ),
    "tls": (
        "could not set up HTTPS: {}.",
        "If the server speaks plain HTTP, start the URL with http://.",
    ),
    "closed": ("got no whole answer: the server closed the connection.", _SEE_THE_SERVER),
    "unreachable": ("could not reach its server: {}.", "Check the host and the port in the URL."),
    "not http": ("got an answer that is not HTTP: {}.", "Check the port in the URL."),
}


def name_of(run: Run, reply: HttpReply) -> str:
    return shown(run, str(reply.question))


def require_it_whole(run: Run, reply: HttpReply) -> None:
    name = name_of(run, reply)
    if reply.error:
        kind, cause = reply.error
        words, hint = _ERRORS[kind]
        if kind == "certificate" and reply.question.url.host in run.part(Servers).by_place:
            hint = 'This step accepts only a host that is served with "certificate: trusted".'
        raise StepFailed(f"{name} {words.format(shown(run, cause.rstrip('.')))}", hint)
    if reply.status is None:
        raise StepFailed(f"{name} got no answer {run.within}.", hints.WAIT_LONGER)
    if reply.body is None:
        raise StepFailed(
            f"The answer to {name} began, but did not end {run.within}.",
            f'To read a stream that stays open, "spawn" a client. {hints.WAIT_LONGER}',
        )


def described(run: Run, reply: HttpReply) -> str:
    question = reply.question
    lines = ["[the request]", name_of(run, reply)]
    lines += _message(run, as_lines(question.headers), question.body)
    if reply.status is not None:
        lines += ["[the answer]", str(reply.status)]
        lines += _message(run, as_lines(reply.headers.items()), reply.body)
    return "\n".join(lines)


def _message(run: Run, headers: bytes, body: bytes | None) -> list[str]:
    lines = [explaining.last_lines(run, headers.decode())] if headers else []
    if body:
        lines += ["", explaining.last_lines(run, body[:_BODY_SHOWN].decode(errors="replace"))]
    if body and len(body) > _BODY_SHOWN:
        lines.append(f"(only the start of {len(body):,} bytes is shown)")
    return lines


def trace(run: Run, reply: HttpReply, is_bad: bool) -> None:
    if not run.log.is_traced:
        return
    question = reply.question
    parts = (
        *part(run, "Request headers", as_lines(question.all_headers())),
        *part(run, "Request body", question.body or b""),
        *part(run, "Request file", (question.file or "").encode(errors="replace")),
        *part(run, "Response headers", as_lines(reply.headers.items())),
        *part(run, "Response body", reply.body or b""),
        *part(run, "Error", reply.error[1].encode(errors="replace") if reply.error else b""),
    )
    facts = (name_of(run, reply), str(reply.status or "no answer"), is_bad, parts)
    run.log.emit(events.Exchange(time.monotonic(), "request", *facts))
