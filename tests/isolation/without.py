"""Run a command as on a lesser kernel:  without.py landlock,listener COMMAND...

An outer seccomp filter makes those calls fail with ENOSYS. `restriction` makes Landlock claim success and do nothing.
"""

import ctypes
import errno
import os
import struct
import sys

SECCOMP = {"x86_64": 317, "aarch64": 277}[os.uname().machine]
ANSWERS = {"landlock": (444, errno.ENOSYS), "listener": (SECCOMP, errno.ENOSYS), "restriction": (446, 0)}

program = [(0x20, 0, 0, 0)]
for name in sys.argv[1].split(","):
    number, error = ANSWERS[name]
    program += [(0x15, 0, 1, number), (0x06, 0, 0, 0x50000 | error)]
program.append((0x06, 0, 0, 0x7FFF0000))
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *each) for each in program))
libc, word = ctypes.CDLL(None), ctypes.c_ulong
assert libc.prctl(38, word(1), word(0), word(0), word(0)) == 0
assert libc.prctl(22, word(2), struct.pack("HP", len(program), ctypes.addressof(code)), word(0), word(0)) == 0
os.execvp(sys.argv[2], sys.argv[2:])
