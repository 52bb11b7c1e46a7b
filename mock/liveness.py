"""Whether a process is alive. A zombie is dead: it has exited and only waits to be reaped."""

import os
import sys


def is_alive(pid: int) -> bool:
    if sys.platform == "linux":
        try:
            with open(f"/proc/{pid}/stat", "rb") as file:
                fields = file.read().rpartition(b")")[2].split()
        except OSError:
            return _answers_signal_zero(pid)  # /proc may hide other users' processes
        state, threads = fields[0], int(fields[17])
        return state not in (b"Z", b"X") or threads > 1
    import subprocess

    listed = subprocess.run(["/bin/ps", "-o", "stat=", "-p", str(pid)], capture_output=True, check=False)
    return _answers_signal_zero(pid) and not listed.stdout.strip().startswith(b"Z")


def _answers_signal_zero(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except PermissionError:
        return True
    except (ProcessLookupError, OverflowError):
        return False
    return True
