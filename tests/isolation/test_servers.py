"""Servers that are not the scenario's. Each stand-in is made by the test, and listens on this machine."""

import contextlib
import os
import socket

import psutil
import pytest

from support import python, said, steps, words_of

pytestmark = pytest.mark.linux
STREAM, DGRAM = socket.SOCK_STREAM, socket.SOCK_DGRAM
SERVER = (
    "import socket, sys; sys.tracebacklimit = 0; "
    "s = socket.create_server(('127.0.0.1', {})); print('up', s.getsockname()[1]); input()"
)
UP = r"expect: {regex: 'up (?P<n>\d+)\n'}"


def swallowing(source):
    return python(f"from socket import *\ntry: {source}\nexcept OSError: pass", "run")


@pytest.fixture
def stand_in():
    with contextlib.ExitStack() as opened:

        def listen(host="127.0.0.1", kind=STREAM, options=()):
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            address = (host, 0)
            if host == "@":
                family, address = socket.AF_UNIX, f"\0stand-in-{os.urandom(4).hex()}"
            server = opened.enter_context(socket.socket(family, kind))
            for option in options:
                server.setsockopt(*option)
            try:
                server.bind(address)
            except OSError:
                pytest.skip(f"needs the address {host}")
            if kind == STREAM:
                server.listen()
            server.setblocking(False)
            return server

        yield listen


def port_of(server):
    return server.getsockname()[1]


def declaration(server):
    return f"@{server.getsockname()[1:].decode()}" if server.family == socket.AF_UNIX else str(port_of(server))


def was_reached(server):
    try:
        if server.type == STREAM:
            server.accept()[0].close()
        else:
            server.recv(1)
    except BlockingIOError:
        return False
    return True


# Where the stand-in listens, and how a program reaches it at A.
CONTACTS = {
    "TCP": ("127.0.0.1", STREAM, "create_connection(('127.0.0.1', A))"),
    "TCP by name": ("127.0.0.1", STREAM, "create_connection(('localhost', A))"),
    "TCP to the unspecified address": ("127.0.0.1", STREAM, "create_connection(('0.0.0.0', A))"),
    "TCP to a mapped address": ("127.0.0.1", STREAM, "create_connection(('::ffff:127.0.0.1', A))"),
    "TCP to another loopback address": ("0.0.0.0", STREAM, "create_connection(('127.0.0.2', A))"),
    "TCP over IPv6": ("::1", STREAM, "create_connection(('::1', A))"),
    "IPv4 to an IPv6 server": ("::", STREAM, "create_connection(('127.0.0.1', A))"),
    "UDP": ("127.0.0.1", DGRAM, "socket(type=SOCK_DGRAM).sendto(b'x', ('127.0.0.1', A))"),
    "UDP by sendmsg": ("127.0.0.1", DGRAM, "socket(type=SOCK_DGRAM).sendmsg([b'x'], [], 0, ('127.0.0.1', A))"),
    "connected UDP": ("127.0.0.1", DGRAM, "s = socket(type=SOCK_DGRAM); s.connect(('127.0.0.1', A)); s.send(b'x')"),
    "an abstract socket": ("@", STREAM, "socket(AF_UNIX).connect(A)"),
    "abstract datagrams": ("@", DGRAM, "socket(AF_UNIX, SOCK_DGRAM).sendto(b'x', A)"),
}


@pytest.mark.parametrize("way", CONTACTS)
def test_a_stranger_is_blocked_and_free_once_declared(play, stand_in, way):
    host, kind, source = CONTACTS[way]
    server = stand_in(host, kind)
    address = server.getsockname() if host == "@" else port_of(server)
    scenario = steps(swallowing(f"A = {address!r}; {source}"))
    holder = f"held by {psutil.Process().name()} (PID {os.getpid()})"

    blocked = play(scenario, "unsafe")
    assert declaration(server) in blocked.isolation.violations[0].path
    assert holder in said(blocked)
    assert not was_reached(server)

    hint = blocked.failure.hint
    declared = play(scenario + hint[hint.index("isolation:") :])
    assert declared.isolation.connect == (declaration(server),)
    assert was_reached(server)


def test_an_address_of_this_machine_is_local_too(play, stand_in):
    everywhere = [each for addresses in psutil.net_if_addrs().values() for each in addresses]
    own = [each.address for each in everywhere if each.family == socket.AF_INET and each.address[:4] != "127."]
    if not own:
        pytest.skip("needs an address other than loopback")
    server = stand_in(own[0])
    scenario = steps(swallowing(f"create_connection({server.getsockname()})"))
    assert "held by" in said(play(scenario + "isolation: {network: none}", "unsafe"))
    assert not was_reached(server)


def test_a_stranger_on_the_same_number_elsewhere_raises_no_alarm(play, stand_in):
    only_ipv6 = stand_in("::", options=[(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)])
    others = [only_ipv6, stand_in("127.0.0.2"), stand_in(kind=DGRAM)]
    for other in others:
        with socket.socket() as reserved:  # bound, so that nobody else listens there
            reserved.bind(("127.0.0.1", port_of(other)))
            play(steps(swallowing(f"create_connection({reserved.getsockname()})")))


OWN = """
    from socket import *
    import os
    unbound = socket(); unbound.listen()
    create_connection(("127.0.0.1", unbound.getsockname()[1]))
    server, client = socket(type=SOCK_DGRAM), socket(type=SOCK_DGRAM)
    server.bind(("127.0.0.1", 0))
    client.sendto(b"ask", server.getsockname())
    server.sendto(b"answer", server.recvfrom(9)[1])
    assert client.recv(9) == b"answer"
    for name in ("", f"\\0own-{os.urandom(4).hex()}"):
        abstract = socket(AF_UNIX); abstract.bind(name); abstract.listen()
        socket(AF_UNIX).connect(abstract.getsockname())
    getaddrinfo("localhost", 80)
"""


@pytest.mark.parametrize("watch", ["full", "light"])
def test_its_own_servers_are_free_to_reach(play, watch):
    client = python("import socket; socket.create_connection(('localhost', ${n}))", "run")
    scenario = steps(python(OWN, "run"), python(SERVER.format(0)), UP, "wait_for: {port: '${n}'}", client)
    play(scenario + f"isolation: {{watch: {watch}, network: none}}")


@pytest.mark.parametrize("start", ["", "import time; time.sleep(0.3); "])
def test_a_port_that_its_server_could_not_take_is_unsafe(play, stand_in, start):
    server = stand_in()
    port = port_of(server)
    result = play(steps(python(start + SERVER.format(port)), f"wait_for: {{port: {port}}}"), "unsafe")
    assert f"127.0.0.1:{port} is held by {psutil.Process().name()} (PID {os.getpid()})" in said(result)
    assert "${port." in result.failure.hint
    assert not was_reached(server)


def test_a_client_is_kept_from_a_port_that_its_server_could_not_take(play, stand_in):
    server = stand_in()
    address = server.getsockname()
    play(steps(swallowing(f"create_server({address})"), swallowing(f"create_connection({address})")), "unsafe")
    assert not was_reached(server)


def test_a_strangers_port_is_not_shared(play, stand_in):
    server = stand_in(options=[(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)])
    result = play(
        steps(python(f"import socket; socket.create_server({server.getsockname()}, reuse_port=True)", "run")), "failed"
    )
    assert f"tried to listen on 127.0.0.1:{port_of(server)}" in result.failure.hint


def test_waiting_for_a_stranger_follows_the_same_rules(play, stand_in):
    port = port_of(stand_in())
    scenario = steps(f"wait_for: {{port: {port}}}")
    assert f"(PID {os.getpid()})" in said(play(scenario, "unsafe"))
    play(scenario + f"isolation: {{connect: [{port}]}}")


@pytest.mark.parametrize("step", ["wait_for: {port: '${n}'}", swallowing("create_connection(('127.0.0.1', ${n}))")])
def test_another_scenarios_server_is_unsafe(project, step):
    out = project.path / "out"
    project.write("mockrun.yaml", f"isolation: {{write: [{out}]}}\ntimeout: 60s")
    serving = [
        python(SERVER.format(0)),
        UP,
        f"write_file: {{path: {out}/n, text: '${{n}}.'}}",
        f"expect_file: {out}/done",
    ]
    project.write("a.yaml", steps(*serving))
    reading = rf"expect_file: {{path: {out}/n, regex: '(?P<n>\d+)\.'}}"
    project.write("b.yaml", steps(reading, step, cleanup=f"[write_file: {out}/done]"))
    first, second = project.report(".", "-j", "2")["scenarios"]
    assert (first["status"], second["status"]) == ("passed", "unsafe")
    assert "held by another scenario" in words_of(second)


def test_without_a_watcher_the_summary_says_so_and_a_wait_still_asks_who_listens(project, stand_in):
    level = ("--isolation", "checked")
    own = steps(python(SERVER.format(0)), UP, "wait_for: {port: '${n}'}")
    assert not project.passes(own, *level)["doubts"]
    assert "Not protected: files, local servers" in project.mockrun("case.yaml", *level).stdout
    port = port_of(stand_in())
    waiting = f"wait_for: {{port: {port}}}"
    assert f"(PID {os.getpid()})" in words_of(project.run(steps(waiting), *level))
    assert project.run(steps(python(SERVER.format(port)), waiting), *level)["status"] == "unsafe"


@pytest.mark.parametrize("way", ["TCP", "TCP over IPv6", "IPv4 to an IPv6 server", "UDP"])
def test_without_sock_diag_servers_are_still_guarded(project, without, stand_in, way):
    host, kind, source = CONTACTS[way]
    server = stand_in(host, kind)
    scenario = steps(python(OWN, "run"), swallowing(f"A = {port_of(server)}; {source}"))
    entry = project.run(scenario, prefix=without("netlink"))
    assert [each["line"] for each in entry["isolation"]["violations"]] == [3]
    assert not was_reached(server)


@pytest.mark.parametrize("entry", ["localhost:80", "0", "70000", "@", "/run/app.sock"])
def test_a_declaration_that_names_no_server_is_refused(play, entry):
    result = play(steps("run: mock exit", vars=f"{{a: '{entry}'}}", isolation="{connect: ['${a}']}"), "failed")
    assert "neither a port nor an abstract socket" in said(result)
