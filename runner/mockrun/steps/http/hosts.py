"""Standing in for hosts: the scenario's proxy, and the settings that lead programs to it."""

import json
from typing import NamedTuple

from mockrun.engine.hooks import Hooks
from mockrun.engine.run import Run
from mockrun.isolation import foreign
from mockrun.model.problem import Location, StepFailed, likely
from mockrun.model.quoting import step_as_yaml
from mockrun.steps.http import helpers
from mockrun.steps.http.addresses import as_sent, is_loopback
from mockrun.steps.shared.counting import shown, trace_exchange
from mockrun.steps.shared.link import Link, LinkAnswer, Refused

_DIRECT = "localhost,127.0.0.1,::1"
_IGNORES_THE_PROXY = (
    "It seems to ignore the proxy, through which a served host is reached. It must start after "
    'the "serve" step, and follow HTTPS_PROXY: Node does from 22.21, and aiohttp with trust_env. '
    'Otherwise serve a "port", and give the program that address.'
)


class _ServedHost(NamedTuple):
    certificate: str  # its kind
    location: Location
    first_observation: int  # since it is served


class Hosts(Hooks):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._served: dict[str, _ServedHost] = {}
        self._reached: set[str] = set()  # since their last `serve`
        self._was_used = False
        self._hung_up: dict[str, str] = {}  # how a client last did, if none has asked since
        self._proxy = helpers.start(run, "proxy")
        # Loading this takes about as long as the proxy's start, so the two overlap.
        from mockrun.steps.http.certificates import Authority

        self._authority = Authority(run)
        self.port = helpers.port_of(run, self._proxy)
        self._lead_programs_here()
        answerers = run.part(Link).answerers
        answerers[b"host"] = self._find_the_way
        answerers[b"certificate"] = self._give_a_certificate
        answerers[b"hung up"] = self._note_a_hang_up

    def serve(self, host: str, certificate: str, location: Location) -> None:
        self._served[host] = _ServedHost(certificate, location, len(self.run.observations))
        self.run.served_hosts.add(host)
        self._reached.discard(host)
        self._hung_up.pop(host, None)

    def was_asked(self, host: str) -> None:
        self._hung_up.pop(host, None)

    def _lead_programs_here(self) -> None:
        """The scenario's own choice of whom to trust stays. A proxy of its own would go round."""
        own = self.run.surroundings.env
        address = f"http://127.0.0.1:{self.port}"
        proxies = {"http_proxy": address, "https_proxy": address, "no_proxy": _DIRECT}
        proxies |= {name.upper(): value for name, value in proxies.items()}
        java = dict(self._authority.java_properties)
        for scheme in ("http", "https"):
            java |= {f"{scheme}.proxyHost": "127.0.0.1", f"{scheme}.proxyPort": str(self.port)}
        options = [f'-D{name}="{value}"' for name, value in java.items()]
        env = {**self._authority.variables, "NODE_USE_ENV_PROXY": "1", **own, **proxies}
        env["JAVA_TOOL_OPTIONS"] = " ".join([*options, own.get("JAVA_TOOL_OPTIONS", "")]).strip()
        self.run.surroundings = self.run.surroundings._replace(env=env)

    def _find_the_way(self, question: bytes) -> LinkAnswer:
        (host,) = json.loads(question)
        if host in self._served:
            self._reached.add(host)
            self._was_used = True
            return {"way": "served"}
        if is_loopback(host) or self.run.scenario.network == "open":
            return {"way": "passed on"}
        name = shown(self.run, host)
        trace_exchange(self.run, "request", f"Connect to {name}", "not served", True, {})
        line = "isolation: {network: open}"
        hints = [f"If it is meant to reach the real one, add this to the scenario:  {line}"]
        if as_sent(name):
            step = step_as_yaml("serve", {"host": name, "routes": {"GET /*": "ok"}})
            hints.insert(0, f"If the request is right, serve that host too:  {step}")
        served = ", ".join(self._served)
        nearest = likely(host, self._served)
        hints.insert(0, f"The nearest host is {nearest}." if nearest else f"Served: {served}.")
        message = f"A request went to {name}, which is not served, so it was refused."
        raise Refused({"way": "refused"}, StepFailed(message, "\n".join(hints)))

    def _give_a_certificate(self, question: bytes) -> LinkAnswer:
        (host,) = json.loads(question)
        return {"path": self._authority.certificate(host, self._served[host].certificate)}

    def _note_a_hang_up(self, question: bytes) -> LinkAnswer:
        host, alert = json.loads(question)
        kind = self._served[host].certificate
        how = f"hung up at the {kind} certificate"
        if alert:
            how += f" ({alert.lower().replace('_', ' ')})"
        self._hung_up[host] = how
        trace_exchange(self.run, "request", f"HTTPS to {host}", how, kind == "trusted", {})
        return {}

    def _bypassed(self) -> list[str]:
        """Hosts that a program tried to reach directly."""
        return [
            name
            for name, host in self._served.items()
            if any(
                foreign.host_of(each.finding) == name
                for each in self.run.observations[host.first_observation :]
            )
        ]

    def _hear_the_last(self) -> None:
        """A client can exit before the proxy has told of its hanging up."""
        if self._was_used:
            self.run.settle([self._proxy])

    def after_last_step(self) -> None:
        if self.run.log.is_traced:
            self._hear_the_last()
        # Its error could pass for the one that the scenario expects, such as a refused certificate.
        for name in self._bypassed():
            if name not in self._reached:
                message = f"{name} was never reached, so its answers were not tested."
                raise StepFailed(message, location=self._served[name].location)

    def explain(self) -> list[str]:
        self._hear_the_last()
        return [f"A client of {host} {how}." for host, how in self._hung_up.items()]

    def advise(self, output: str) -> str:
        hints = [
            f"A program tried to reach {name} directly. {_IGNORES_THE_PROXY}"
            for name in self._bypassed()
        ]
        is_seen = self.run.sandbox.enforcement.watched and self.run.scenario.network == "offline"
        if not self._was_used and not is_seen and self.run.programs.last_started:
            hints.append(f"No program has come to a served host. {_IGNORES_THE_PROXY}")
        for host in self._hung_up:
            if self._served[host].certificate == "trusted":
                hints.append(
                    f"The program may not trust the certificate of {host}. If it has its own list "
                    "of authorities, give it the file that SSL_CERT_FILE names."
                )
        return "\n".join(hints)
