"""What a program's end means."""

import sys

from mockrun.model.scenario import CRASHES
from mockrun.processes.executables import SHELL
from mockrun.processes.messages import Exited, signal_name
from mockrun.terminal.program import Program

# On Windows a crash is an exit status: an NTSTATUS error, or the code of an exception.
_NT_ERRORS = range(0xC000_0000, 0xC001_0000)
_CONTROL_C_EXIT = 0xC000_013A
_EXCEPTIONS = (0x8000_0003, 0xE06D_7363, 0xE043_4352)  # a breakpoint, C++'s and .NET's
NOT_FOUND = 9009 if sys.platform == "win32" else 127


def has_ended_badly(program: Program) -> bool:
    """And neither did a step look at that, nor did the scenario bring it about."""
    if not program.has_unexplained_exit or ending_signal(program) in program.intent.signals_sent:
        return False
    return bool(crash_of(program)) or not program.intent.was_interrupted


def was_not_found(program: Program) -> bool:
    return is_shell(program) and program.exit == Exited(NOT_FOUND)


def is_shell(program: Program) -> bool:
    return program.launch.argv[: len(SHELL)] == SHELL


def ending_signal(program: Program) -> int | None:
    """By custom, a status of 128 plus its number stands for a signal."""
    assert program.exit
    if program.exit.code is not None and program.exit.code > 128:
        return program.exit.code - 128
    return program.exit.signal


def crash_of(program: Program) -> str | None:
    """What it crashed with, if it did."""
    assert program.exit
    if program.exit.code is not None:
        return crash_behind(program.exit.code, is_shell(program))
    return signal_name(program.exit.signal or 0) if is_crash(program.exit.signal) else None


def is_crash(signal: int | None) -> bool:
    return signal_name(signal or 0).removeprefix("SIG") in CRASHES


def crash_behind(code: int, is_script: bool) -> str | None:
    """The exception or the signal that an exit status stands for, if that is a crash."""
    if code in _EXCEPTIONS or (code in _NT_ERRORS and code != _CONTROL_C_EXIT):
        return f"the exception 0x{code:08X}"
    if is_script and sys.platform != "win32" and is_crash(code - 128):
        return signal_name(code - 128)
    return None
