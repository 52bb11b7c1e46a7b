"""All the allowances for Wine, under which the Windows code is tested."""

import ctypes
import sys

from mockrun.processes.windows import win32

assert sys.platform == "win32"

_IS_WINE = hasattr(ctypes.WinDLL("ntdll"), "wine_get_version")


def start_desktop() -> None:
    """Otherwise the first key starts it in the job, where it would count as the program's."""
    if _IS_WINE:
        ctypes.WinDLL("user32").GetDesktopWindow()


def lend_console_handles() -> None:
    """Wine gives a pseudoconsole's program no standard handles, but passes on unbound ones."""
    if not _IS_WINE:
        return
    devices = {
        win32.STD_INPUT_HANDLE: "Input",
        win32.STD_OUTPUT_HANDLE: "Output",
        win32.STD_ERROR_HANDLE: "Output",
    }
    for standard, name in devices.items():
        handle = win32.open_device(rf"\\?\GLOBALROOT\Device\ConDrv\{name}")
        win32.SetHandleInformation(handle, win32.HANDLE_FLAG_INHERIT, win32.HANDLE_FLAG_INHERIT)
        win32.SetStdHandle(standard, handle)
