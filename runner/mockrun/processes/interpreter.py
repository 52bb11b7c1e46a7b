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
    source = (
        f"import sys; sys.path += [each for each in {path!a} if each not in sys.path]; "
        f"from {__name__} import parent_channel; from {module} import main; main(parent_channel())"
    )
    try:
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", source],
            stdin=theirs.fileno(),
            stdout=subprocess.DEVNULL,
            start_new_session=True,
        )
    except OSError:
        ours.close()
        raise
    finally:
        theirs.close()
    return process, ours


def parent_channel() -> Channel:
    channel = Channel(socket.socket(fileno=os.dup(0)))
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    return channel
