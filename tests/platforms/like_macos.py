"""For `.ci/like-macos`: every Python that starts with this on its path waits as it does on macOS."""

import os

from mockrun.processes import executables, proc_monitor, status_monitor

proc_monitor.is_available = lambda: False
status_monitor.STATUS_SHOWS_SLEEP = False
executables.SHELL = (os.environ["LIKE_MACOS_SHELL"], "-c")
