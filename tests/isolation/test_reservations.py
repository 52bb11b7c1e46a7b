import contextlib
import socket
import subprocess
import sys

import pytest

from mockrun.isolation import reservations
from mockrun.model.problem import Trouble


@pytest.fixture
def few_ports(monkeypatch):
    """A range of three ports that is free now, and that no real run chooses from."""
    for start in range(12_000, 19_000, 10):
        if all(reservations._is_free(port) for port in range(start, start + 6)):
            monkeypatch.setattr(reservations, "PORTS", range(start, start + 3))
            return reservations.PORTS
    pytest.fail("no ports are free")


def test_a_port_is_given_once_until_its_claim_is_closed(few_ports):
    with contextlib.ExitStack() as stack:
        given = {port: stack.enter_context(claim) for port, claim in (reservations.claim_port() for _ in few_ports)}
        assert sorted(given) == list(few_ports)
        with pytest.raises(Trouble, match="No port from"):
            reservations.claim_port()
        given[few_ports[1]].close()
        port, claim = reservations.claim_port()
        claim.close()
        assert port == few_ports[1]


def test_another_process_gets_only_the_port_that_is_left(few_ports):
    source = f"import {reservations.__name__} as r; r.PORTS = {few_ports!r}; print(r.claim_port()[0])"
    first, first_claim = reservations.claim_port()
    second, second_claim = reservations.claim_port()
    with first_claim, second_claim:
        third = int(subprocess.check_output([sys.executable, "-c", source]))
    assert sorted([first, second, third]) == list(few_ports)


def test_a_port_in_use_is_passed_over_and_the_given_one_is_usable(few_ports):
    with socket.create_server(("127.0.0.1", few_ports[0])), socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", few_ports[2]))
        port, claim = reservations.claim_port()
        with claim, socket.create_server(("127.0.0.1", port)):
            assert port == few_ports[1]
            with pytest.raises(Trouble):
                reservations.claim_port()


@pytest.mark.parametrize("platform", sorted({sys.platform, "darwin"}))
def test_a_lock_has_one_holder(monkeypatch, platform, tmp_path):
    name = str(tmp_path)
    monkeypatch.setattr(sys, "platform", platform)
    with reservations.claim_lock(name):
        assert reservations.claim_lock(name) is None
    with reservations.claim_lock(name) as again:
        assert again
