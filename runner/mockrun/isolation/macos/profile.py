"""A policy, written in the sandbox profile language.

Of the rules for one operation the last that matches decides, so paths go from the shortest to the
longest, as in `Policy.zone`. A rule for `file-read-data` outranks any for `file-read*`, so every
rule spells operations alike.
"""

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
_SERVICES = ("/private/var/run/mDNSResponder", "/private/var/run/syslog")


def quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def zone(policy: Policy, path: str) -> Zone:
    """The policy's own answer, with the folders that only macOS has."""
    found = policy.zone(path)
    if found == "outside" and is_within_any(path, MACOS_FOLDERS):
        return "read"
    return found


def profile(policy: Policy) -> str:
    rules = [
        "(version 1)",
        "(allow default)",
        "(deny user-preference-write)",  # a daemon would write those for the program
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
    rules += [f"(allow {_CONNECT} (literal {quoted(service)}))" for service in _SERVICES]
    return "\n".join(rules)
