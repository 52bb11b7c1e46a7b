"""Resolving a path as the program that named it would. See path_resolution(7)."""

import re

from mockrun.isolation.linux.calling_thread import link_target

NOT_A_FILE = re.compile(r"\w+:|/memfd:")  # how /proc shows pipes, sockets and the like

_MOST_LINKS = 40


def resolve(resolved: str, path: str, thread: int, follows: bool) -> str | None:
    """Like realpath, from a folder that is resolved already, but /proc/self is the caller.

    None when the path leads to no file system, or in a circle.
    """
    waiting = path.split("/")[::-1]
    links = 0
    while waiting:
        name = waiting.pop()
        if name == "..":
            resolved = resolved.rpartition("/")[0]
        elif resolved == "/proc" and name in ("self", "thread-self"):
            resolved = f"/proc/{thread}"
        elif name and name != ".":
            target = link_target(f"{resolved}/{name}") if waiting or follows else ""
            if not target:
                resolved = f"{resolved}/{name}"
                continue
            links += 1
            if links > _MOST_LINKS or (resolved.startswith("/proc/") and NOT_A_FILE.match(target)):
                return None
            if target.startswith("/"):
                resolved = ""
            waiting += target.split("/")[::-1]
    return resolved or "/"
