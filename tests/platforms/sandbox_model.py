"""Stand-ins for two of macOS's programs, for trying the proof on Linux.

sandbox_model.py netstat                                  prints this machine's sockets as Apple's does
sandbox_model.py WORDS -p PROFILE PYTHON -IS -c SOURCE…   runs the source under the profile's rules,
                                                          apart from those that hold the words
"""

import errno
import os
import re
import socket
import sys

import psutil


def netstat():
    print("Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)")
    for protocol in ("tcp", "udp"):
        for each in psutil.net_connections(protocol):
            local, remote = (".".join(map(str, address)) or "*.*" for address in (each.laddr, each.raddr))
            state = each.status if protocol == "tcp" else ""
            print(f"{protocol}4       0      0  {local:22} {remote:22} {state}")


def enforce(rules, operation, *filters):
    """The last rule that matches decides."""
    verdict = "allow"
    for rule in rules:
        action, operations, condition = re.fullmatch(r"\((\w+) ([^(]*?) ?(?:\((.*)\))?\)", rule).groups()
        if operation in operations.split() and condition in (None, *filters):
            verdict = action
    if verdict == "deny":
        raise PermissionError(errno.EPERM, os.strerror(errno.EPERM))


def path_filters(path):
    folders = ["/", path, *(path[:index] for index, letter in enumerate(path) if letter == "/")]
    return [f'literal "{path}"', *(f'subpath "{folder}"' for folder in folders)]


def connect(rules, client, address):
    if isinstance(address, str):
        enforce(rules, "network-outbound", *path_filters(address))
    else:
        hosts = ["*", "localhost"] if address[0] == "127.0.0.1" else ["*"]
        kinds = ("ip", "tcp" if client.type == socket.SOCK_STREAM else "udp")
        filters = [f'remote {kind} "{host}:{port}"' for kind in kinds for host in hosts for port in ("*", address[1])]
        enforce(rules, "network-outbound", *filters)
    if address[0] != "127.0.0.1":  # so that a rule that is left out lets nothing real be reached
        raise OSError(errno.ENETUNREACH, os.strerror(errno.ENETUNREACH))


def sandbox_exec(forgotten, profile, source, arguments):
    rules = [rule for rule in profile.splitlines() if forgotten not in rule]

    def judge(event, details):
        if event in ("os.mkdir", "os.rmdir"):
            enforce(rules, "file-write*", *path_filters(details[0]))
        elif event == "os.listdir":
            enforce(rules, "file-read-data", *path_filters(details[0]))
        elif event == "os.kill":
            enforce(rules, "signal", *["target same-sandbox"] * (details[0] == os.getpid()))
        elif event == "socket.connect":
            connect(rules, *details)

    sys.argv[1:] = arguments
    sys.addaudithook(judge)
    exec(source, {"__name__": "__main__"})


if sys.argv[1:] == ["netstat"]:
    netstat()
else:
    sandbox_exec(sys.argv[1], sys.argv[3], sys.argv[7], sys.argv[8:])
