"""The account's profile folder, as Windows records it. See GetUserProfileDirectoryW and OpenProcessToken."""

import ctypes
import sys
from ctypes.wintypes import DWORD, HANDLE

assert sys.platform == "win32"

_CURRENT_PROCESS = HANDLE(-1)
_TOKEN_QUERY = 0x8
_LONGEST_PATH = 32768


def profile_folder() -> str | None:
    token, folder = HANDLE(), ctypes.create_unicode_buffer(_LONGEST_PATH)
    if not ctypes.WinDLL("advapi32").OpenProcessToken(
        _CURRENT_PROCESS, _TOKEN_QUERY, ctypes.byref(token)
    ):
        return None
    found = ctypes.WinDLL("userenv").GetUserProfileDirectoryW(
        token, folder, ctypes.byref(DWORD(_LONGEST_PATH))
    )
    ctypes.WinDLL("kernel32").CloseHandle(token)
    return str(folder.value) if found else None
