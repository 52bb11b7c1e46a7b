"""Naming the process that holds a server which a scenario reached. Only the main process can."""

import dataclasses
import re

from mockrun.isolation import foreign
from mockrun.model.quoting import visible
from mockrun.model.result import ScenarioResult

_MENTION = r"(?:(?P<name>@.*?)|:(?P<port>\d+)(?P<udp>/udp)?), which is held by "


def name_holders(result: ScenarioResult) -> ScenarioResult:
    if result.failure and foreign.UNNAMED_HOLDER in result.failure.message:
        failure = dataclasses.replace(result.failure, message=_named(result.failure.message))
        result = dataclasses.replace(result, failure=failure)
    if any(doubt.kind == "server" for doubt in result.doubts):
        doubts = [dataclasses.replace(each, message=_named(each.message)) for each in result.doubts]
        result = dataclasses.replace(result, doubts=tuple(doubts))
    return result


def _named(message: str) -> str:
    unnamed = foreign.UNNAMED_HOLDER
    pattern = _MENTION + re.escape(unnamed)
    return re.sub(pattern, lambda found: found[0].replace(unnamed, _holder(found)), message)


def _holder(mention: re.Match[str]) -> str:
    import psutil  # most runs never get here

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
    return foreign.UNNAMED_HOLDER
