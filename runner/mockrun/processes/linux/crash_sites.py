"""Where in its own code a process has crashed. See proc_pid_syscall(5) and proc_pid_maps(5)."""

import os


def faulting_address(thread: int) -> int | None:
    """Of a thread that is stopped for a signal. None inside a call, such as that of abort()."""
    try:
        with open(f"/proc/{thread}/syscall", "rb") as file:
            words = file.read().split()
    except OSError:
        return None
    return int(words[-1], 16) if words[:1] == [b"-1"] else None


def site_of(thread: int, address: int) -> str:
    """As in "app+0x11a9". Empty in a library, since many different mistakes end in strlen()."""
    try:
        program = os.readlink(f"/proc/{thread}/exe")
        with open(f"/proc/{thread}/maps", errors="surrogateescape") as maps:
            rows = [line.rstrip("\n").split(None, 5) for line in maps]
    except OSError:
        return ""
    for span, _, offset, _, _, *path in rows:
        start, end = (int(each, 16) for each in span.split("-"))
        if start <= address < end and path == [program]:
            return f"{os.path.basename(program)}+{address - start + int(offset, 16):#x}"
    return ""
