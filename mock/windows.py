"""The mock on Windows. See SetConsoleMode, ReadConsoleW and HandlerRoutine in the API reference."""

import codecs
import ctypes
import os
import sys
from collections.abc import Callable
from ctypes.wintypes import BOOL, DWORD, HANDLE

assert sys.platform == "win32"

STD_INPUT_HANDLE = -10
STD_OUTPUT_HANDLE = -11
ENABLE_VIRTUAL_TERMINAL_INPUT = 0x200
ENABLE_PROCESSED_OUTPUT = 0x1
ENABLE_VIRTUAL_TERMINAL_PROCESSING = 0x4
DISABLE_NEWLINE_AUTO_RETURN = 0x8
CTRL_CLOSE_EVENT = 2
SYNCHRONIZE = 0x100000
WAIT_TIMEOUT = 0x102
ERROR_ACCESS_DENIED = 5
STATUS_CONTROL_C_EXIT = 0xC000013A - 2**32
_MOST_AT_ONCE = 8192

_kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel32.GetStdHandle.restype = HANDLE
_kernel32.OpenProcess.restype = HANDLE
_input = HANDLE(_kernel32.GetStdHandle(STD_INPUT_HANDLE))
_output = HANDLE(_kernel32.GetStdHandle(STD_OUTPUT_HANDLE))
# A character may be split between two reads, or two writes.
_from_console = codecs.getincrementaldecoder("utf-16-le")("replace")
_to_console = codecs.getincrementaldecoder("utf-8")("replace")


def _mode(handle: HANDLE) -> int | None:
    """None for all but a console. `isatty` would count NUL as one."""
    mode = DWORD()
    return mode.value if _kernel32.GetConsoleMode(handle, ctypes.byref(mode)) else None


def is_terminal(descriptor: int) -> bool:
    return _mode(_output if descriptor else _input) is not None


def read_some() -> bytes:
    if not is_terminal(0):
        return os.read(0, 65536)
    units = ctypes.create_string_buffer(2 * _MOST_AT_ONCE)
    count = DWORD()
    text = ""
    while not text:
        has_read = _kernel32.ReadConsoleW(_input, units, _MOST_AT_ONCE, ctypes.byref(count), None)
        if not (has_read and count.value):
            break
        text = _from_console.decode(units.raw[: 2 * count.value])
    return text.encode()


def write_some(data: memoryview) -> int:
    before = _mode(_output)
    if before is None:
        return os.write(1, data)
    # Without VT processing the console draws an escape sequence instead of passing it on.
    _kernel32.SetConsoleMode(
        _output, before | ENABLE_PROCESSED_OUTPUT | ENABLE_VIRTUAL_TERMINAL_PROCESSING
    )
    try:
        units = _to_console.decode(bytes(data[:_MOST_AT_ONCE])).encode("utf-16-le")
        if units and not _kernel32.WriteConsoleW(
            _output, units, len(units) // 2, ctypes.byref(DWORD()), None
        ):
            raise BrokenPipeError
    finally:
        _kernel32.SetConsoleMode(_output, before)
    return min(len(data), _MOST_AT_ONCE)


def _on_event(event: int) -> bool:
    # A hang-up is the end of input, not a death. A child gets the event too.
    if event == CTRL_CLOSE_EVENT:
        os._exit(0)
    return False


_handler = ctypes.WINFUNCTYPE(BOOL, DWORD)(_on_event)


def make_raw() -> Callable[[], None]:
    input_before = _mode(_input)
    output_before = _mode(_output)
    _kernel32.SetConsoleCtrlHandler(_handler, True)
    _kernel32.SetConsoleMode(_input, ENABLE_VIRTUAL_TERMINAL_INPUT)
    if output_before is not None:
        _kernel32.SetConsoleMode(_output, output_before | DISABLE_NEWLINE_AUTO_RETURN)

    def restore() -> None:
        for handle, mode in ((_input, input_before), (_output, output_before)):
            if mode is not None:
                _kernel32.SetConsoleMode(handle, mode)

    return restore


def die_of_interrupt() -> None:
    os._exit(STATUS_CONTROL_C_EXIT)


def is_alive(pid: int) -> bool:
    """`os.kill(pid, 0)` would send Ctrl-C here."""
    process = HANDLE(_kernel32.OpenProcess(SYNCHRONIZE, False, DWORD(pid)))
    if not process:
        return ctypes.get_last_error() == ERROR_ACCESS_DENIED
    is_running: bool = _kernel32.WaitForSingleObject(process, 0) == WAIT_TIMEOUT
    _kernel32.CloseHandle(process)
    return is_running
