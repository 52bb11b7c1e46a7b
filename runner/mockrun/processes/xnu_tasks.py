"""What macOS tells of a process's threads. See XNU's sys/proc_info.h and kern/bsd_kern.c."""

import ctypes
import sys

assert sys.platform == "darwin"

PROC_PIDTASKINFO = 4


class TaskInfo(ctypes.Structure):
    """struct proc_taskinfo"""

    _fields_ = (
        ("sizes_and_times", ctypes.c_uint64 * 6),
        ("policy_and_counts", ctypes.c_int32 * 9),
        ("pti_threadnum", ctypes.c_int32),
        ("pti_numrunning", ctypes.c_int32),
        ("pti_priority", ctypes.c_int32),
    )


_proc_pidinfo = ctypes.CDLL(None).proc_pidinfo
_proc_pidinfo.argtypes = (
    ctypes.c_int,
    ctypes.c_int,
    ctypes.c_uint64,
    ctypes.c_void_p,
    ctypes.c_int,
)


def runnable_threads(pid: int) -> int:
    """Those that wait for a processor count too. It is 0 for a process that cannot be asked."""
    info = TaskInfo()
    _proc_pidinfo(pid, PROC_PIDTASKINFO, 0, ctypes.byref(info), ctypes.sizeof(info))
    return int(info.pti_numrunning)
