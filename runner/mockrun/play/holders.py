"""Naming the process that holds a server which a scenario reached. Only the main process can."""

import dataclasses
import re

import psutil

from mockrun.isolation.foreign import UNNAMED_HOLDER
from mockrun.model.quoting import visible
from mockrun.model.result import ScenarioResult

_MENTION = re.compile(
    r"(?:(?P<name>@.*?)|:(?P<port>\d+)(?P<udp>/udp)?), which is held by "
    + re.escape(UNNAMED_HOLDER)
)


def name_holders(result: ScenarioResult) -> ScenarioResult:
    if result.failure and UNNAMED_HOLDER in result.failure.message:
        failure = dataclasses.replace(result.failure, message=_named(result.failure.message))
        result = dataclasses.replace(result, failure=failure)
    if any(doubt.kind == "server" for doubt in result.doubts):
        doubts = [dataclasses.replace(each, message=_named(each.message)) for each in result.doubts]
        result = dataclasses.replace(result, doubts=tuple(doubts))
    return result


def _named(message: str) -> str:
    return _MENTION.sub(lambda found: found[0].replace(UNNAMED_HOLDER, _holder(found)), message)


def _holder(mention: re.Match[str]) -> str:
    try:
        if mention["name"]:
            sockets = psutil.net_connections("unix")
            found = [each for each in sockets if str(each.laddr).rstrip("@") == mention["name"]]
        else:
            sockets = psutil.net_connections("udp" if mention["udp"] else "tcp")
            port = int(mention["port"])
            found = [each for each in sockets if not each.raddr and port in each.laddr]
        for each in found:
            if each.pid:
                return visible(f"{psutil.Process(each.pid).name()} (PID {each.pid})")
    except (psutil.Error, OSError):
        pass  # it is another user's, or has ended
    return UNNAMED_HOLDER
