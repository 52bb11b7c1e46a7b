"""Other machines, names and redirected ports. Each test has a network of its own: see elsewhere.py."""

import functools
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import python, steps, words_of

pytestmark = [pytest.mark.linux, pytest.mark.needs("unshare", "ip")]
UNSHARE = ["unshare", "--map-root-user", "--net", "--mount"]
LOCAL, OTHER = "127.0.0.53", "192.0.2.2"
FETCH = "s = create_connection(('{}', {})); s.send(b'x'); assert s.recv(9) == b'hello'"
QUERY = rb"b'id\1\0\0\1\0\0\0\0\0\0\3api\7example\4test\0\0\1\0\1'".decode()


def doing(source):
    return python(f"from socket import *\nimport os, sys\nsys.tracebacklimit = 0\n{source}", "run")


def swallowing(source):
    return doing(f"try: {source}\nexcept OSError: pass")


@functools.cache
def can(*command):
    return subprocess.run([*UNSHARE, *command], capture_output=True, check=False).returncode == 0


@pytest.fixture
def network(project):
    """Runs a scenario there. Gives its entry, and the servers that were reached."""
    if not can("ip", "link", "add", "type", "veth"):
        pytest.skip("needs network namespaces")

    def run(scenario, resolver=LOCAL, **options):
        asked = project.base / "asked"
        asked.write_text("")
        prefix = [*UNSHARE, sys.executable, Path(__file__).with_name("elsewhere.py"), project.base, resolver]
        entry = project.run(scenario, prefix=prefix, **options)
        return entry, set(asked.read_text().splitlines())

    return run


def line_in(entry):
    return re.findall("isolation: .*", words_of(entry))[-1]


@pytest.mark.parametrize(
    ("host", "resolver", "reached"),
    [
        (OTHER, LOCAL, {"web"}),
        ("api.example.test", LOCAL, {"web", "local names"}),
        ("api.example.test", OTHER, {"web", "remote names"}),
    ],
)
def test_offline_is_the_default_and_the_hint_opens_the_network(network, host, resolver, reached):
    scenario = steps(doing(FETCH.format(host, 8080)))
    entry, asked = network(scenario, resolver)
    assert (entry["status"], asked, line_in(entry)) == ("failed", set(), "isolation: {network: open}")
    assert "exited with" in entry["failure"]["message"]  # and did not wait until the time was over
    assert [host in note for note in entry["notes"]] == [True]
    entry, asked = network(scenario + line_in(entry), resolver)
    assert (entry["status"], asked, entry["notes"]) == ("passed", reached, [])


@pytest.mark.parametrize(
    ("source", "watch", "word"),
    [
        ("getaddrinfo('api.example.test', 80)", "light", "api.example.test"),
        ("gethostbyname('api.example.test')", "full", "api.example.test"),
        (f"socket(type=SOCK_DGRAM).sendto({QUERY}, ('{LOCAL}', 53))", "full", "api.example.test"),
        (f"socket(type=SOCK_DGRAM).sendto({QUERY}, ('224.0.0.251', 5353))", "full", "api.example.test"),
        (
            f"s = socket(type=SOCK_DGRAM); s.connect(('{LOCAL}', 53)); os.write(s.fileno(), {QUERY})",
            "full",
            "api.example.test",
        ),
        (f"s = socket(type=SOCK_DGRAM); s.connect(('{LOCAL}', 53)); os.write(s.fileno(), {QUERY})", "light", LOCAL),
        (f"socket().sendto(b'x', MSG_FASTOPEN, ('{OTHER}', 8080))", "full", OTHER),
        (f"create_connection(('::ffff:{OTHER}', 8080))", "light", OTHER),
    ],
)
def test_a_program_that_does_without_passes_with_a_note(network, source, watch, word):
    entry, asked = network(steps(swallowing(source), isolation=f"{{watch: {watch}}}"))
    assert (entry["status"], asked) == ("passed", set())
    assert [word in note for note in entry["notes"]] == [True]


@pytest.mark.parametrize("service", ["nscd/socket", "systemd/resolve/io.systemd.Resolve", "avahi-daemon/socket"])
def test_a_name_service_seems_absent(network, service):
    scenario = steps(doing(f"s = socket(AF_UNIX); s.connect('/run/{service}'); s.send(b'x'); s.recv(9)"))
    entry, asked = network(scenario)
    assert (entry["status"], asked) == ("failed", set())
    assert "FileNotFoundError" in entry["failure"]["output"]
    if service != "nscd/socket":  # it would also tell of the real home
        assert network(scenario + "isolation: {network: open}")[1] == {service}


@pytest.mark.parametrize(
    ("source", "resolver", "address"),
    [
        (f"socket(type=SOCK_DGRAM).connect(('{OTHER}', 9))", LOCAL, f"{OTHER}:9/udp"),
        ("socket(AF_INET6).connect(('2001:db8::1', 80))", LOCAL, "[2001:db8::1]:80"),
        ("getaddrinfo('api.example.test', 80)", OTHER, f"{OTHER}:53/udp"),
        ("getaddrinfo('api.example.test', 80)", LOCAL, f"{LOCAL}:53/udp"),
    ],
)
def test_network_none_makes_the_attempt_unsafe(network, source, resolver, address):
    scenario = steps(swallowing(source))
    entry, asked = network(scenario + "isolation: {network: none}", resolver)
    assert (entry["status"], entry["isolation"]["violations"][0]["path"], asked) == ("unsafe", address, set())
    entry, asked = network(scenario + line_in(entry).replace("{", "{network: none, "), resolver)
    assert (entry["status"], asked) == ("passed", set())
    assert "blocked and tolerated" in entry["notes"][0]


OWN = """
for port in (53, 80): getaddrinfo("localhost", port)
assert socket(type=SOCK_DGRAM).sendto(b"lost", ("127.0.0.1", 8125)) == 4
client, server = socket(type=SOCK_DGRAM), socket(type=SOCK_DGRAM)
client.connect(("127.0.0.1", 5353))
server.bind(("127.0.0.1", 5353))
client.send(b"ask")
server.sendto(b"answer", server.recvfrom(9)[1])
assert client.recv(9) == b"answer"
with create_server(("192.0.2.1", 8000)) as once:
    client = create_connection(("192.0.2.1", 8000))
    served, address = once.accept()
assert os.strerror(client.connect_ex(("192.0.2.1", 8000))).endswith("already connected")
served.sendto(b"x", address)
"""


def test_what_stays_on_this_machine_is_unchanged(network):
    entry, _ = network(steps(doing(OWN), isolation="{network: none}"))
    assert (entry["status"], entry["notes"]) == ("passed", []), entry["failure"]


@pytest.mark.needs("nft")
@pytest.mark.parametrize(
    "source",
    [
        FETCH.format("127.0.0.1", 7000),
        f"s = socket(type=SOCK_DGRAM); s.connect(('127.0.0.1', 7000)); s.send({QUERY}); s.recv(99)",
    ],
)
def test_a_redirected_port_refuses_until_it_is_declared(network, source):
    if not can("nft", "table ip nat { chain out { type nat hook output priority 0; tcp dport 1 redirect; }; }"):
        pytest.skip("needs a kernel that can redirect ports")
    scenario = steps(doing(source))
    entry, asked = network(scenario, env={"REDIRECT": "1"})
    assert (entry["status"], asked, line_in(entry)) == ("failed", set(), "isolation: {connect: [7000]}")
    assert "ConnectionRefusedError" in entry["failure"]["output"]
    entry, asked = network(scenario + line_in(entry), env={"REDIRECT": "1"})
    assert (entry["status"], asked) == ("passed", {"redirected"})
