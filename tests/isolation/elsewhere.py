"""Run a command on a small network of its own:  unshare -rnm python elsewhere.py FOLDER RESOLVER COMMAND...

The other machine is a second network namespace, with a web server and a name server. This one has a
name server and the sockets of three name services. Whatever any of them is asked goes into FOLDER/asked.
With REDIRECT set, the local port 7000 leads to the port 7001, for TCP and for UDP.
"""

import contextlib
import ctypes
import os
import socket
import subprocess
import sys
import threading
from pathlib import Path

OTHER = "192.0.2.2"
SERVICES = ("nscd/socket", "systemd/resolve/io.systemd.Resolve", "avahi-daemon/socket")
# mockrun itself asks nscd for its account, with these types of request.
ABOUT_ACCOUNTS = [number.to_bytes(4, sys.byteorder) for number in (0, 1, 11)]
CLONE_NEWNET = 0x40000000
REDIRECT = "table ip nat { chain out { type nat hook output priority -100; %s }; }"

folder, resolver, *command = sys.argv[1:]
os.environ["PATH"] += ":/usr/sbin:/sbin"


def run(line):
    subprocess.run(line.split(), check=True)


def serve(name, family, kind, address):
    server = socket.socket(family, kind)
    server.bind(address)

    def note():
        with Path(folder, "asked").open("a") as asked:
            asked.write(name + "\n")

    def answer_connections():
        while True:
            with server.accept()[0] as client:
                if client.recv(4096)[4:8] not in ABOUT_ACCOUNTS:
                    note()
                with contextlib.suppress(OSError):
                    client.sendall(b"hello")

    def answer_queries():
        """Every name has the other machine's IPv4 address, and no other."""
        while True:
            query, client = server.recvfrom(512)
            note()
            question = query[12 : query.find(b"\0", 12) + 5]
            has_answer = question.endswith(b"\0\1\0\1")
            record = bytes.fromhex("c00c 0001 0001 00000000 0004") + socket.inet_aton(OTHER)
            header = query[:2] + bytes([0x81, 0x80, 0, 1, 0, has_answer, 0, 0, 0, 0])
            server.sendto(header + question + record * has_answer, client)

    if kind == socket.SOCK_STREAM:
        server.listen()
    threading.Thread(target=answer_connections if kind == socket.SOCK_STREAM else answer_queries, daemon=True).start()


def make_the_other_machine():
    """A namespace belongs to a thread, and a socket stays where it was made."""
    assert ctypes.CDLL(None).unshare(CLONE_NEWNET) == 0
    run(f"ip link add there type veth peer name here netns {os.getpid()}")
    run(f"ip address add {OTHER}/24 dev there")
    run("ip link set there up")
    serve("web", socket.AF_INET, socket.SOCK_STREAM, (OTHER, 8080))
    serve("remote names", socket.AF_INET, socket.SOCK_DGRAM, (OTHER, 53))


assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == [], "this is no new namespace"
maker = threading.Thread(target=make_the_other_machine)
maker.start()
maker.join()
for line in ("link set lo up", "address add 192.0.2.1/24 dev here", "link set here up"):
    run(f"ip {line}")
serve("local names", socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.53", 53))

texts = {
    "resolv.conf": f"nameserver {resolver}\n",
    "hosts": "127.0.0.1 localhost\n::1 localhost\n",
    "nsswitch.conf": "passwd: files\nhosts: files dns\n",
}
targets = {name: os.path.realpath(f"/etc/{name}") for name in texts}
run("mount -t tmpfs run /run")
for name, target in targets.items():
    if target.startswith("/run/"):
        Path(target).parent.mkdir(parents=True, exist_ok=True)
        Path(target).touch()
    Path(folder, name).write_text(texts[name])
    run(f"mount --bind {folder}/{name} {target}")
for service in SERVICES:
    Path("/run", service).parent.mkdir(parents=True, exist_ok=True)
    serve(service, socket.AF_UNIX, socket.SOCK_STREAM, f"/run/{service}")

if os.environ.get("REDIRECT"):
    rules = "tcp dport 7000 redirect to 7001; udp dport 7000 redirect to 7001;"
    subprocess.run(["nft", REDIRECT % rules], check=True)
    for kind in (socket.SOCK_STREAM, socket.SOCK_DGRAM):
        serve("redirected", socket.AF_INET, kind, ("127.0.0.1", 7001))

# The command must not take these servers' sockets along, so it is a child.
sys.exit(subprocess.call(command))
