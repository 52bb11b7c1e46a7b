"""The kernel's interface for tracing. See ptrace(2).

A request raises ProcessLookupError if its thread has been killed meanwhile.
"""

import ctypes
import errno
import signal
import struct
import sys

from mockrun.isolation.linux import kernel
from mockrun.isolation.linux.seccomp import CallRequest

assert sys.platform == "linux"

_POKEDATA = 5
_POKEUSER = 6
_CONT = 7
_SYSCALL = 24
_GETEVENTMSG = 0x4201
_GETREGSET = 0x4204
_SETREGSET = 0x4205
_SEIZE = 0x4206
_LISTEN = 0x4208
_GET_SYSCALL_INFO = 0x420E

# Why a thread has stopped. Without an event, a signal is about to reach it.
EVENT_FORK = 1
EVENT_VFORK = 2
EVENT_CLONE = 3
EVENT_EXEC = 4
EVENT_EXIT = 6
EVENT_SECCOMP = 7
EVENT_STOP = 128  # it is new, or job control has stopped or continued it
BIRTHS = (EVENT_FORK, EVENT_VFORK, EVENT_CLONE)
AT_A_CALL = signal.SIGTRAP | 0x80  # in place of a signal: a call begins or returns

_TRACESYSGOOD = 1
_EXITKILL = 1 << 20
_EVENTS = (*BIRTHS, EVENT_EXEC, EVENT_EXIT, EVENT_SECCOMP)
_OPTIONS = _TRACESYSGOOD | _EXITKILL | sum(1 << event for event in _EVENTS)

# Places in struct user_regs_struct
_X86_ARGUMENTS = (14, 13, 12, 7, 9, 8)
_X86_RESULT = 10
_X86_NUMBER = 15
_X86_GENERAL_COUNT = 27
# epoll_wait, epoll_pwait, epoll_pwait2 and rt_sigtimedwait: the timeout's position, and its "never"
_X86_TIMEOUTS = {232: (3, 0xFFFFFFFF), 281: (3, 0xFFFFFFFF), 441: (3, 0), 128: (2, 0)}
_ERESTARTNOHAND = 514  # the kernel's own: EINTR if a handler runs, and otherwise a restart
# Register sets. On aarch64 the arguments come first, and the result replaces the first of them.
_GENERAL = 1
_ARM_NUMBER = 0x404
_ARM_GENERAL_COUNT = 34

_INFO_ENTRY = 1
_WORD = 8
_RED_ZONE = 128  # a function may use this much below its stack pointer
_CALL_INFO = struct.Struct("=4xI8xQq6Q")  # struct ptrace_syscall_info

_ptrace = kernel.libc.ptrace
_ptrace.argtypes = (ctypes.c_int, ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
_ptrace.restype = ctypes.c_long
_info = ctypes.create_string_buffer(_CALL_INFO.size)
_info_address = ctypes.addressof(_info)


def seize(pid: int) -> None:
    """Trace it and all that it starts. They are killed when this thread ends."""
    kernel.checked(_ptrace(_SEIZE, pid, 0, _OPTIONS))


def resume(thread: int, signal_number: int = 0) -> None:
    kernel.checked(_ptrace(_CONT, thread, 0, signal_number))


def step(thread: int, signal_number: int = 0) -> None:
    """Resume it until any call begins or returns."""
    kernel.checked(_ptrace(_SYSCALL, thread, 0, signal_number))


def leave_stopped(thread: int) -> None:
    """Until a SIGCONT, as without a tracer."""
    kernel.checked(_ptrace(_LISTEN, thread, 0, 0))


def event_message(thread: int) -> int:
    """The new thread of a birth, or the wait status of an exit."""
    message = ctypes.c_ulong()
    kernel.checked(_ptrace(_GETEVENTMSG, thread, 0, ctypes.byref(message)))
    return message.value


def request_of(thread: int) -> CallRequest:
    """The call that it is about to make."""
    fields = _call_info(thread)
    return CallRequest(thread, fields[2], fields[0], fields[3:])


def is_beginning_a_call(thread: int) -> bool:
    _call_info(thread)
    return _info.raw[0] == _INFO_ENTRY


def _call_info(thread: int) -> tuple[int, ...]:
    kernel.checked(_ptrace(_GET_SYSCALL_INFO, thread, _CALL_INFO.size, _info_address))
    return _CALL_INFO.unpack(_info)


def skip_call(thread: int, result: int) -> None:
    """It returns `result`, which for an error is the negative errno."""
    if kernel.MACHINE == "x86_64":
        kernel.checked(_ptrace(_POKEUSER, thread, _X86_NUMBER * _WORD, -1))
        kernel.checked(_ptrace(_POKEUSER, thread, _X86_RESULT * _WORD, result))
    else:
        _transfer(_SETREGSET, thread, _ARM_NUMBER, (ctypes.c_int * 1)(-1))
        set_argument(thread, 0, result)


def restart_endless_wait(thread: int) -> None:
    """For a thread that a signal is about to reach. Without a handler, its wait then goes on.

    A traced thread is woken even by a signal that it ignores. Most calls restart by themselves, but
    these would fail with EINTR. One with a timeout is left to, since a restart would lengthen it.
    """
    if kernel.MACHINE != "x86_64":
        return  # elsewhere the kernel has decided before the thread stops
    registers = (ctypes.c_long * _X86_GENERAL_COUNT)()
    _transfer(_GETREGSET, thread, _GENERAL, registers)
    timeout = _X86_TIMEOUTS.get(registers[_X86_NUMBER])
    if timeout and registers[_X86_RESULT] == -errno.EINTR:
        position, endless = timeout
        if registers[_X86_ARGUMENTS[position]] & 0xFFFFFFFF == endless:
            kernel.checked(_ptrace(_POKEUSER, thread, _X86_RESULT * _WORD, -_ERESTARTNOHAND))


def set_argument(thread: int, position: int, value: int) -> None:
    if kernel.MACHINE == "x86_64":
        kernel.checked(_ptrace(_POKEUSER, thread, _X86_ARGUMENTS[position] * _WORD, value))
    else:
        registers = (ctypes.c_long * _ARM_GENERAL_COUNT)()
        _transfer(_GETREGSET, thread, _GENERAL, registers)
        registers[position] = value
        _transfer(_SETREGSET, thread, _GENERAL, registers)


def _transfer(
    request: int,
    thread: int,
    register_set: int,
    registers: "ctypes.Array[ctypes.c_int] | ctypes.Array[ctypes.c_long]",
) -> None:
    span = struct.pack("PN", ctypes.addressof(registers), ctypes.sizeof(registers))  # struct iovec
    kernel.checked(_ptrace(request, thread, register_set, ctypes.create_string_buffer(span)))


def put_below_stack(thread: int, text: bytes) -> int:
    """The address of a C string, in memory that the thread does not use during this call."""
    text += bytes(_WORD - len(text) % _WORD)
    address = _call_info(thread)[1] - _RED_ZONE - len(text)
    for index, (word,) in enumerate(struct.iter_unpack("=Q", text)):
        kernel.checked(_ptrace(_POKEDATA, thread, address + index * _WORD, word))
    return address
