"""A job object. The keeper joins it before it starts anything, so it holds every descendant."""

import contextlib
import ctypes
import sys
from ctypes.wintypes import BOOL, HANDLE

import psutil

from mockrun import waits
from mockrun.processes.windows import win32

assert sys.platform == "win32"

KILLED = 0x6D6B0009  # an exit status that no program chooses by accident


class JobObject:
    """The worker and the keeper each hold a handle. When both have gone, Windows ends the job."""

    def __init__(self, handle: int) -> None:
        self._handle = handle
        self.own: tuple[int, ...] = ()  # the keeper and its console host

    @classmethod
    def create(cls) -> "JobObject":
        handle = win32.CreateJobObject(None, None)
        limits = win32.ExtendedLimits()
        limits.BasicLimitInformation.LimitFlags = win32.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
        kind = win32.JOB_OBJECT_EXTENDED_LIMIT_INFORMATION
        win32.SetInformationJobObject(handle, kind, ctypes.byref(limits), ctypes.sizeof(limits))
        return cls(handle)

    def share(self, pid: int) -> int:
        """A handle that is valid in that process."""
        process = win32.OpenProcess(win32.PROCESS_DUP_HANDLE, False, pid)
        copy = HANDLE()
        try:
            win32.DuplicateHandle(
                win32.CURRENT_PROCESS,
                self._handle,
                process,
                ctypes.byref(copy),
                0,
                False,
                win32.DUPLICATE_SAME_ACCESS,
            )
        finally:
            win32.CloseHandle(process)
        return copy.value or 0

    def join(self) -> None:
        win32.AssignProcessToJobObject(self._handle, win32.CURRENT_PROCESS)

    def take_all_as_own(self) -> None:
        """In the keeper, just before the program starts."""
        self.own = tuple(self._processes())
        for pid in self.own:
            # The handle stays open, so that the PID is never given out again.
            win32.OpenProcess(win32.SYNCHRONIZE, False, pid)

    def programs(self) -> list[int]:
        """A program may open a console of its own. Its host ends with it, and is no orphan."""
        return [
            pid for pid in self._processes() if pid not in self.own and not _is_console_host(pid)
        ]

    def _processes(self) -> list[int]:
        listed = win32.ProcessIdList()
        kind = win32.JOB_OBJECT_BASIC_PROCESS_ID_LIST
        try:
            win32.QueryInformationJobObject(
                self._handle, kind, ctypes.byref(listed), ctypes.sizeof(listed), None
            )
        except OSError as error:
            # A full list will do: killing repeats until it is empty.
            if error.winerror != win32.ERROR_MORE_DATA:
                raise
        return list(listed.ProcessIdList[: listed.NumberOfProcessIdsInList])

    def kill(self, pid: int) -> None:
        rights = win32.PROCESS_TERMINATE | win32.PROCESS_QUERY_INFORMATION | win32.SYNCHRONIZE
        with contextlib.suppress(OSError):  # it has ended by itself
            process = win32.OpenProcess(rights, False, pid)
            try:
                is_ours = BOOL()  # the PID may have been reused
                win32.IsProcessInJob(process, self._handle, ctypes.byref(is_ours))
                if is_ours:
                    win32.TerminateProcess(process, KILLED)
                    win32.WaitForSingleObject(process, int(waits.WINDOWS_KILL * 1000))
            finally:
                win32.CloseHandle(process)

    def close(self) -> None:
        """End all that is in it, the keeper too."""
        with contextlib.suppress(OSError):
            win32.TerminateJobObject(self._handle, KILLED)
        win32.CloseHandle(self._handle)


def _is_console_host(pid: int) -> bool:
    try:
        return psutil.Process(pid).name().lower() == "conhost.exe"
    except (psutil.Error, OSError):  # it is only just starting, or has ended
        return False
