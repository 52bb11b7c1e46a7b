"""Naming the process that holds a server which a scenario was kept from.

Only the main process can see it: a worker is shielded from other processes.
"""

import dataclasses

from mockrun.model.quoting import visible
from mockrun.model.result import ScenarioResult, Server


def name_holders(result: ScenarioResult) -> ScenarioResult:
    if result.failure is None or not result.strangers:
        return result
    lines = [result.failure.message]
    for server in result.strangers:
        if holder := _holder(server):
            lines.append(visible(f"{server.address} is held by {holder}."))
    failure = dataclasses.replace(result.failure, message="\n".join(lines))
    return dataclasses.replace(result, failure=failure)


def _holder(server: Server) -> str:
    """Empty if it is another user's, or has ended."""
    import psutil  # most runs never get here

    try:
        if server.port:
            sockets = psutil.net_connections(server.protocol.lower())
            found = [each for each in sockets if not each.raddr and server.port in each.laddr]
        else:
            sockets = psutil.net_connections("unix")
            found = [each for each in sockets if str(each.laddr).rstrip("@") == server.address]
        for each in found:
            if each.pid:
                return f"{psutil.Process(each.pid).name()} (PID {each.pid})"
    except (psutil.Error, OSError):
        pass
    return ""
