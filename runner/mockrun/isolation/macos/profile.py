"""A policy, written in the sandbox profile language.

Of the rules for one operation the last that matches decides, so paths go from the shortest to the
longest, as in `Policy.zone`. A rule for `file-read-data` outranks any for `file-read*`, so every
rule spells operations alike.
"""

from collections.abc import Iterable, Iterator

from mockrun.isolation.macos.ports import Port
from mockrun.isolation.paths import is_within_any
from mockrun.isolation.policy import MACOS_FOLDERS, SYSTEM_FOLDERS, Policy, Zone

_READ = "file-read-data file-read-xattr"  # not the metadata: `stat` never counts as a read
_WRITE = "file-write* file-link"
_CONNECT = "network-outbound"  # with a path, it means Unix sockets alone
_DEVICES = (
    "/dev/null",
    "/dev/zero",
    "/dev/random",
    "/dev/urandom",
    "/dev/tty",
    "/dev/ptmx",
    "/dev/dtracehelper",
)
_CLIPBOARD = "com.apple.pasteboard.1"
_SYSLOG = "/private/var/run/syslog"
RESOLVER = "/private/var/run/mDNSResponder"  # names are looked up through this socket
_RESOLVER_SERVICE = "com.apple.dnssd.service"  # and by Apple's newer frameworks through this


def quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def zone(policy: Policy, path: str) -> Zone:
    """The policy's own answer, with the folders that only macOS has."""
    found = policy.zone(path)
    if found == "outside" and is_within_any(path, MACOS_FOLDERS):
        return "read"
    return found


def profile(policy: Policy, strangers: Iterable[Port] = ()) -> str:
    """`strangers` are the ports on this machine that others hold."""
    rules = [
        "(version 1)",
        "(allow default)",
        # The system would do these for the program, outside the sandbox.
        "(deny user-preference-write)",
        "(deny lsopen)",
        "(deny appleevent-send)",
        "(deny job-creation)",
        f"(deny mach-lookup (global-name {quoted(_CLIPBOARD)}))",
        "(deny signal)",
        "(allow signal (target same-sandbox))",
    ]
    paths = {*SYSTEM_FOLDERS, *MACOS_FOLDERS, *policy.real_home, *policy.readable, *policy.writable}
    for path in sorted({"/", *paths}):  # a folder sorts before all that is in it
        kind = zone(policy, path)
        reading = "deny" if kind in ("home", "outside") else "allow"
        writing = "allow" if kind == "write" else "deny"
        where = f"(subpath {quoted(path)})"
        rules.append(f"({reading} {_READ} {where})")
        rules.append(f"({writing} {_WRITE} {where})")
        rules.append(f"({writing} {_CONNECT} {where})")
    rules.append(f'(allow {_READ} (literal "/"))')  # the dynamic loader aborts without it
    rules += [f"(allow {_WRITE} (literal {quoted(device)}))" for device in _DEVICES]
    rules.append(f'(allow {_WRITE} (regex #"^/dev/(ttys|fd/)[0-9]+$"))')
    rules.append(f"(allow {_CONNECT} (literal {quoted(_SYSLOG)}))")
    return "\n".join([*rules, *_network_rules(policy, strangers)])


def _network_rules(policy: Policy, strangers: Iterable[Port]) -> Iterator[str]:
    """A host can only be "*" or "localhost". A rule for the local end would match every socket."""
    if policy.rules.network == "open":
        yield f"(allow {_CONNECT} (literal {quoted(RESOLVER)}))"
    else:
        yield f"(deny mach-lookup (global-name {quoted(_RESOLVER_SERVICE)}))"
        yield f'(deny {_CONNECT} (remote ip "*:*"))'
        yield f'(allow {_CONNECT} (remote ip "localhost:*"))'
    for protocol, number in strangers:
        if str(number) not in policy.rules.connect:
            yield f'(deny {_CONNECT} (remote {protocol} "localhost:{number}"))'
