"""Starting a fresh Python for one of mockrun's modules. It works under a threaded host, where a fork would not."""

import os
import socket
import subprocess
import sys

from mockrun.processes.channel import Channel


def start_module(module: str) -> tuple["subprocess.Popen[bytes]", Channel]:
    """Run `module.main(channel)` in a session of its own, so that Ctrl-C and a group kill reach only the caller."""
    ours, theirs = Channel.pair()
    # The caller's own search path, but never the current folder: a project's `signal.py` must not be imported.
    path = [folder for folder in sys.path if os.path.isabs(folder) and folder != os.getcwd()]
    # What imports make is never garbage: frozen, it costs no collection, and fewer pages for each fork to copy.
    source = (
        f"import gc, sys; gc.disable(); sys.path += [each for each in {path!a} if each not in sys.path]; "
        f"from {__name__} import parent_channel; from {module} import main; gc.freeze(); gc.enable(); "
        "main(parent_channel())"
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
        """A socket is shared with one PID, so no launcher may stand between us and the new Python."""
        process = subprocess.Popen(
            [real_python(), *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            env=os.environ
            | ({} if real_python() == sys.executable else {"__PYVENV_LAUNCHER__": sys.executable}),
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
