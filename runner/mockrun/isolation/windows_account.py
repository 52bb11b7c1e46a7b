"""The account's profile folder, as Windows records it. See GetUserProfileDirectoryW."""

import ctypes
import sys
from ctypes.wintypes import DWORD, HANDLE

assert sys.platform == "win32"

_CURRENT_PROCESS = HANDLE(-1)
_TOKEN_QUERY = 0x8
_LONGEST_PATH = 32768


def profile_folder() -> str | None:
    token = HANDLE()
    open_token = ctypes.WinDLL("advapi32").OpenProcessToken
    if not open_token(_CURRENT_PROCESS, _TOKEN_QUERY, ctypes.byref(token)):
        return None
    folder = ctypes.create_unicode_buffer(_LONGEST_PATH)
    size = DWORD(_LONGEST_PATH)
    found = ctypes.WinDLL("userenv").GetUserProfileDirectoryW(token, folder, ctypes.byref(size))
    ctypes.WinDLL("kernel32").CloseHandle(token)
    return str(folder.value) if found else None
