"""Run a command as on a lesser kernel:  without.py landlock,listener COMMAND...

An outer seccomp filter makes those calls fail. `restriction` makes Landlock claim success and do nothing.
`grants` makes it take each rule, and then deny all the same.
"""

import ctypes
import errno
import os
import struct
import sys

SECCOMP = {"x86_64": 317, "aarch64": 277}[os.uname().machine]
PRCTL = {"x86_64": 157, "aarch64": 167}[os.uname().machine]
SOCKET = {"x86_64": 41, "aarch64": 198}[os.uname().machine]
PTRACE = {"x86_64": 101, "aarch64": 117}[os.uname().machine]
# The call, its first argument if only that one is meant, and the answer.
ANSWERS = {
    "landlock": (444, None, errno.ENOSYS),
    "listener": (SECCOMP, None, errno.ENOSYS),
    "tracing": (PTRACE, None, errno.EPERM),
    "grants": (445, None, 0),
    "restriction": (446, None, 0),
    "subreaper": (PRCTL, 36, errno.EINVAL),
    "netlink": (SOCKET, 16, errno.EAFNOSUPPORT),
}

program = []
for name in sys.argv[1].split(","):
    number, first, error = ANSWERS[name]
    body = [(0x06, 0, 0, 0x50000 | error)]
    if first is not None:
        body = [(0x20, 0, 0, 16), (0x15, 0, 1, first), *body]
    program += [(0x20, 0, 0, 0), (0x15, 0, len(body), number), *body]
program.append((0x06, 0, 0, 0x7FFF0000))
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *each) for each in program))
libc, word = ctypes.CDLL(None), ctypes.c_ulong
assert libc.prctl(38, word(1), word(0), word(0), word(0)) == 0
assert libc.prctl(22, word(2), struct.pack("HP", len(program), ctypes.addressof(code)), word(0), word(0)) == 0
os.execvp(sys.argv[2], sys.argv[2:])
