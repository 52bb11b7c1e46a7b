"""Waiting for descriptors."""

import select
import sys
import time
from collections.abc import Collection

_LONGEST_WAIT = 3600.0  # callers loop; a longer one can overflow the system's own unit
_POLL_UNIT = 0.001  # poll rounds a shorter wait up to this


def wait_ready(
    readers: Collection[int], writers: Collection[int] = (), timeout: float | None = None
) -> tuple[list[int], list[int]]:
    """Those that can be read (or have ended), and those that can be written."""
    timeout = _LONGEST_WAIT if timeout is None else min(max(timeout, 0), _LONGEST_WAIT)
    if sys.platform == "win32" and not (readers or writers):  # there, that is an error
        time.sleep(timeout)
        return [], []
    if sys.platform != "linux":  # macOS cannot poll a terminal, and Windows has no poll
        return select.select(list(readers), list(writers), [], timeout)[:2]
    poller = select.poll()
    for descriptor in readers:
        poller.register(descriptor, select.POLLIN)
    for descriptor in writers:
        poller.register(
            descriptor, select.POLLOUT | (select.POLLIN if descriptor in readers else 0)
        )
    if 0 < timeout < _POLL_UNIT:
        time.sleep(timeout)
        timeout = 0
    events = poller.poll(timeout * 1000)
    return (
        [
            descriptor
            for descriptor, event in events
            if event & ~select.POLLOUT and descriptor in readers
        ],
        [
            descriptor
            for descriptor, event in events
            if event & ~select.POLLIN and descriptor in writers
        ],
    )
