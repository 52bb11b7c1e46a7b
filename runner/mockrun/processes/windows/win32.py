"""The Win32 interfaces that mockrun uses. The Windows API reference has each under its name."""

import ctypes
import sys
from ctypes.wintypes import BOOL, DWORD, HANDLE, LARGE_INTEGER, LPCWSTR, LPVOID, UINT
from typing import Any

assert sys.platform == "win32"

CTRL_C_EVENT = 0
CURRENT_PROCESS = -1
DUPLICATE_SAME_ACCESS = 0x2
ERROR_MORE_DATA = 234
FILE_SHARE_READ_WRITE = 0x3
GENERIC_READ_WRITE = 0xC0000000
HANDLE_FLAG_INHERIT = 0x1
INVALID_HANDLE_VALUE = -1
JOB_OBJECT_BASIC_PROCESS_ID_LIST = 3
JOB_OBJECT_EXTENDED_LIMIT_INFORMATION = 9
JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE = 0x2000
OPEN_EXISTING = 3
PROCESS_DUP_HANDLE = 0x40
PROCESS_QUERY_INFORMATION = 0x400
PROCESS_TERMINATE = 0x1
SEM_FAILCRITICALERRORS = 0x1
SEM_NOGPFAULTERRORBOX = 0x2
STD_ERROR_HANDLE = -12
STD_INPUT_HANDLE = -10
STD_OUTPUT_HANDLE = -11
SYNCHRONIZE = 0x100000
WAIT_OBJECT_0 = 0


class BasicLimits(ctypes.Structure):
    """JOBOBJECT_BASIC_LIMIT_INFORMATION"""

    _fields_ = (
        ("PerProcessUserTimeLimit", LARGE_INTEGER),
        ("PerJobUserTimeLimit", LARGE_INTEGER),
        ("LimitFlags", DWORD),
        ("MinimumWorkingSetSize", ctypes.c_size_t),
        ("MaximumWorkingSetSize", ctypes.c_size_t),
        ("ActiveProcessLimit", DWORD),
        ("Affinity", ctypes.c_size_t),
        ("PriorityClass", DWORD),
        ("SchedulingClass", DWORD),
    )


class ExtendedLimits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION"""

    _fields_ = (
        ("BasicLimitInformation", BasicLimits),
        ("IoInfo", ctypes.c_ulonglong * 6),
        ("ProcessMemoryLimit", ctypes.c_size_t),
        ("JobMemoryLimit", ctypes.c_size_t),
        ("PeakProcessMemoryUsed", ctypes.c_size_t),
        ("PeakJobMemoryUsed", ctypes.c_size_t),
    )


class ProcessIdList(ctypes.Structure):
    """JOBOBJECT_BASIC_PROCESS_ID_LIST"""

    _fields_ = (
        ("NumberOfAssignedProcesses", DWORD),
        ("NumberOfProcessIdsInList", DWORD),
        ("ProcessIdList", ctypes.c_size_t * 4096),
    )


_kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)


def _function(name: str, result: Any, *arguments: Any, raises: bool = True) -> Any:
    """With `raises`, a result of zero is an OSError."""

    def check(value: Any, *_: object) -> Any:
        if not value:
            raise ctypes.WinError(ctypes.get_last_error())
        return value

    function = _kernel32[name]
    function.restype = result
    function.argtypes = arguments
    if raises:
        function.errcheck = check
    return function


AssignProcessToJobObject = _function("AssignProcessToJobObject", BOOL, HANDLE, HANDLE)
AttachConsole = _function("AttachConsole", BOOL, DWORD)
CloseHandle = _function("CloseHandle", BOOL, HANDLE, raises=False)
CreateJobObject = _function("CreateJobObjectW", HANDLE, LPVOID, LPCWSTR)
CreatePipe = _function("CreatePipe", BOOL, LPVOID, LPVOID, LPVOID, DWORD)
CreateTimerQueueTimer = _function(
    "CreateTimerQueueTimer", BOOL, LPVOID, HANDLE, LPVOID, LPVOID, DWORD, DWORD, DWORD
)
DeleteTimerQueueTimer = _function("DeleteTimerQueueTimer", BOOL, HANDLE, HANDLE, HANDLE)
DuplicateHandle = _function(
    "DuplicateHandle", BOOL, HANDLE, HANDLE, HANDLE, LPVOID, DWORD, BOOL, DWORD
)
FreeConsole = _function("FreeConsole", BOOL, raises=False)
GenerateConsoleCtrlEvent = _function("GenerateConsoleCtrlEvent", BOOL, DWORD, DWORD)
GetConsoleMode = _function("GetConsoleMode", BOOL, HANDLE, LPVOID)
GetExitCodeProcess = _function("GetExitCodeProcess", BOOL, HANDLE, LPVOID)
GetNumberOfConsoleInputEvents = _function("GetNumberOfConsoleInputEvents", BOOL, HANDLE, LPVOID)
IsProcessInJob = _function("IsProcessInJob", BOOL, HANDLE, HANDLE, LPVOID)
OpenProcess = _function("OpenProcess", HANDLE, DWORD, BOOL, DWORD)
PeekNamedPipe = _function("PeekNamedPipe", BOOL, HANDLE, LPVOID, DWORD, LPVOID, LPVOID, LPVOID)
QueryInformationJobObject = _function(
    "QueryInformationJobObject", BOOL, HANDLE, ctypes.c_int, LPVOID, DWORD, LPVOID
)
SetConsoleCtrlHandler = _function("SetConsoleCtrlHandler", BOOL, LPVOID, BOOL, raises=False)
SetErrorMode = _function("SetErrorMode", UINT, UINT, raises=False)
SetHandleInformation = _function("SetHandleInformation", BOOL, HANDLE, DWORD, DWORD)
SetInformationJobObject = _function(
    "SetInformationJobObject", BOOL, HANDLE, ctypes.c_int, LPVOID, DWORD
)
SetStdHandle = _function("SetStdHandle", BOOL, DWORD, HANDLE)
TerminateJobObject = _function("TerminateJobObject", BOOL, HANDLE, UINT)
TerminateProcess = _function("TerminateProcess", BOOL, HANDLE, UINT)
WaitForSingleObject = _function("WaitForSingleObject", DWORD, HANDLE, DWORD, raises=False)
_CreateFile = _function(
    "CreateFileW", ctypes.c_ssize_t, LPCWSTR, DWORD, DWORD, LPVOID, DWORD, DWORD, HANDLE
)


def open_device(name: str) -> int:
    handle: int = _CreateFile(
        name, GENERIC_READ_WRITE, FILE_SHARE_READ_WRITE, None, OPEN_EXISTING, 0, None
    )
    if handle == INVALID_HANDLE_VALUE:
        raise ctypes.WinError(ctypes.get_last_error())
    return handle


def exit_code(process: int) -> int | None:
    """None while it runs. GetExitCodeProcess alone cannot tell that from the status 259."""
    if WaitForSingleObject(process, 0) != WAIT_OBJECT_0:
        return None
    code = DWORD()
    GetExitCodeProcess(process, ctypes.byref(code))
    return code.value
