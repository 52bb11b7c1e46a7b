"""Starting a fresh Python for one of mockrun's modules, where threads make a fork unsafe."""

import os
import socket
import subprocess
import sys

from mockrun.processes.channel import Channel


def start_module(module: str) -> tuple["subprocess.Popen[bytes]", Channel]:
    """Run `module.main(channel)` in a session of its own, so Ctrl-C reaches only the caller."""
    ours, theirs = Channel.pair()
    # The current folder is left out, because a project's `signal.py` must not be imported.
    path = [folder for folder in sys.path if os.path.isabs(folder) and folder != os.getcwd()]
    # What imports make is never garbage. Frozen, it is not collected, so forks copy fewer pages.
    source = (
        "import gc, sys; gc.disable(); "
        f"sys.path += [each for each in {path!a} if each not in sys.path]; "
        f"from {__name__} import parent_channel; from {module} import main; "
        "gc.freeze(); gc.enable(); main(parent_channel())"
    )
    try:
        process = _start(["-P", "-X", "utf8", "-c", source], theirs.connection)
    except OSError:
        ours.close()
        raise
    finally:
        theirs.close()
    return process, ours


if sys.platform == "win32":
    from mockrun.mock_bin import real_python

    def _start(arguments: list[str], connection: socket.socket) -> "subprocess.Popen[bytes]":
        """A socket is shared with one PID, so no launcher may stand before the new Python."""
        env = dict(os.environ)
        if real_python() != sys.executable:
            env["__PYVENV_LAUNCHER__"] = sys.executable
        process = subprocess.Popen(
            [real_python(), *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            env=env,
            creationflags=subprocess.CREATE_NO_WINDOW,  # a console of its own, unseen
        )
        assert process.stdin
        with process.stdin:
            process.stdin.write(connection.share(process.pid))
        return process

    def parent_channel() -> Channel:
        return Channel(socket.fromshare(sys.stdin.buffer.read()))

else:

    def _start(arguments: list[str], connection: socket.socket) -> "subprocess.Popen[bytes]":
        return subprocess.Popen(
            [sys.executable, *arguments],
            stdin=connection.fileno(),
            stdout=subprocess.DEVNULL,
            start_new_session=True,
        )

    def parent_channel() -> Channel:
        channel = Channel(socket.socket(fileno=os.dup(0)))
        nothing = os.open(os.devnull, os.O_RDONLY)
        os.dup2(nothing, 0)
        os.close(nothing)
        return channel
