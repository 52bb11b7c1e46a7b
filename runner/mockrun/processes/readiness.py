"""Waiting for descriptors."""

import select
import sys
import time
from collections.abc import Collection

_LONGEST_WAIT = 3600.0  # callers loop; a longer one can overflow the system's own unit


def wait_ready(
    readers: Collection[int], writers: Collection[int] = (), timeout: float | None = None
) -> tuple[list[int], list[int]]:
    """Those that can be read (or have ended), and those that can be written."""
    timeout = _LONGEST_WAIT if timeout is None else min(max(timeout, 0), _LONGEST_WAIT)
    if sys.platform == "win32" and not (readers or writers):  # there, that is an error
        time.sleep(timeout)
        return [], []
    try:
        return select.select(readers, writers, (), timeout)[:2]
    except ValueError:  # it takes no descriptor above 1023
        if sys.platform != "linux":  # macOS cannot poll a terminal, and Windows has no poll
            raise
    poller = select.poll()  # only the second choice, since it waits in whole milliseconds
    for descriptor in readers:
        poller.register(descriptor, select.POLLIN)
    for descriptor in writers:
        poller.register(
            descriptor, select.POLLOUT | (select.POLLIN if descriptor in readers else 0)
        )
    events = poller.poll(timeout * 1000)
    readable = [each for each, event in events if event & ~select.POLLOUT and each in readers]
    writable = [each for each, event in events if event & ~select.POLLIN and each in writers]
    return readable, writable
