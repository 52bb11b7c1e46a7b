"""The mock's commands. Each does the real thing; only the OSC 52 payload is fixed."""

import os
import sys
import time

from . import console as terminal

if terminal.TYPE_CHECKING:
    from typing import Any

USAGE = """\
usage: mockrun-mock COMMAND [ARGUMENT...]

  echo               copy input to output
  osc52              put "test" on the clipboard, and exit
  osc52_alive        the same, then stay until the end of input
  sleep [MS]         sleep (1000)
  exit [CODE]        exit with this status (0)
  spawn_child [MS]   start a child that sleeps (60000), print its PID, then echo
  check_pid PID      exit 0 if the process is alive, else 1
  capture            write MOUSE_OK: and each chunk of input, until "ping"
  pwd FILE           write the working folder to the file
  envvar NAME FILE   write NAME=value to the file
  paths              print the state folders, as key=value
  request PORT METHOD PATH [BODY]
                     ask the HTTP server on this port of 127.0.0.1, print the status
                     and the body, and exit 1 for a status of 400 or more
  serve PORT         the HTTP server that the "serve" step starts
  proxy              the proxy that the "serve" step starts for a host
  client             the HTTP client that the "request" step starts
"""
OSC52 = b"\x1b]52;c;dGVzdA==\x07"
LONGEST_SLEEP_MS = 2**31 - 1


class UsageError(Exception):
    pass


def number(text: str, lowest: int, highest: int) -> int:
    is_number = text.isascii() and text.isdigit() and len(text) < 20
    if not (is_number and lowest <= int(text) <= highest):
        raise UsageError(f"{text!r} is not a whole number from {lowest} to {highest}")
    return int(text)


def copy_input() -> None:
    while chunk := terminal.read():
        terminal.write(chunk)


def echo() -> None:
    with terminal.RawInput():
        copy_input()


def osc52() -> None:
    terminal.write(OSC52)


def osc52_alive() -> None:
    with terminal.RawInput():
        terminal.write(OSC52)
        while terminal.read():
            pass


def sleep(milliseconds: str = "1000") -> None:
    seconds = number(milliseconds, 0, LONGEST_SLEEP_MS) / 1000
    terminal.announce_ready()
    time.sleep(seconds)


def exit_with(code: str = "0") -> None:
    sys.exit(number(code, 0, 255))


def spawn_child(milliseconds: str = "60000") -> None:
    import subprocess

    number(milliseconds, 0, LONGEST_SLEEP_MS)
    sleeper = "import sys, time; time.sleep(int(sys.argv[2]) / 1000)"
    python = sys.executable
    if sys.platform == "win32":
        # In a virtual environment, `executable` only starts the real Python, under another PID.
        python = getattr(sys, "_base_executable", python)
    with terminal.RawInput() as raw:
        child = subprocess.Popen(
            [python, "-ISB", "-c", sleeper, "sleep", milliseconds], stdin=subprocess.DEVNULL
        )
        try:
            terminal.write(b"GRANDCHILD_PID:%d" % child.pid + raw.newline)
            copy_input()
        finally:
            child.kill()
            child.wait()


def check_pid(pid: str) -> None:
    sys.exit(0 if terminal.is_alive(number(pid, 1, 2**32 - 1)) else 1)


def capture() -> None:
    with terminal.RawInput():
        seen = b""
        while b"ping" not in seen and (chunk := terminal.read()):
            terminal.write(b"MOUSE_OK:" + chunk)
            seen = seen[-3:] + chunk


def write_file(path: str, text: str) -> None:
    with open(path, "wb") as file:
        file.write(os.fsencode(text))


def pwd(path: str) -> None:
    write_file(path, os.getcwd())


def envvar(name: str, path: str) -> None:
    write_file(path, f"{name}={os.environ.get(name, '')}")


def paths() -> None:
    """Resolve state folders as an application would: by their variables, else under the home."""
    import tempfile

    home = os.environ.get("USERPROFILE" if sys.platform == "win32" else "HOME")
    if not home:
        raise OSError("no home folder is set in the environment")
    folders = {
        "fleet": ("FLEET_ROOT", ".fleet"),
        "config": ("XDG_CONFIG_HOME", ".config"),
        "data": ("XDG_DATA_HOME", ".local/share"),
        "state": ("XDG_STATE_HOME", ".local/state"),
        "cache": ("XDG_CACHE_HOME", ".cache"),
    }
    resolved = {"home": home}
    for key, (variable, usual) in folders.items():
        resolved[key] = os.environ.get(variable) or os.path.join(home, usual)
    resolved["temp"] = tempfile.gettempdir()
    for key, path in resolved.items():
        terminal.write(os.fsencode(f"{key}={os.path.abspath(path)}\n"))


def request(port: str, method: str, path: str, body: str = "") -> None:
    import http.client

    connection = http.client.HTTPConnection("127.0.0.1", number(port, 1, 65535))
    terminal.announce_ready()
    try:
        connection.request(method, path, os.fsencode(body) or None)
        response = connection.getresponse()
        answer = response.read()
    except (OSError, ValueError, http.client.HTTPException) as error:
        sys.exit(f"mockrun-mock: {error}")
    terminal.write(b"%d\n%s" % (response.status, answer))
    sys.exit(1 if response.status >= 400 else 0)


def serve(port: str) -> None:
    from . import server

    server.serve(number(port, 1, 65535))


def proxy() -> None:
    from .proxy import main

    main()


def client() -> None:
    from .client import main

    main()


COMMANDS = {
    "echo": echo,
    "osc52": osc52,
    "osc52_alive": osc52_alive,
    "sleep": sleep,
    "exit": exit_with,
    "spawn_child": spawn_child,
    "check_pid": check_pid,
    "capture": capture,
    "pwd": pwd,
    "envvar": envvar,
    "paths": paths,
    "request": request,
    "serve": serve,
    "proxy": proxy,
    "client": client,
}


def dispatch(words: list[str]) -> None:
    if not words:
        raise UsageError("a command is needed")
    name, *arguments = words
    if name not in COMMANDS:
        raise UsageError(f"unknown command {name!r}")
    command: Any = COMMANDS[name]
    most = command.__code__.co_argcount  # `inspect` is slow to import
    fewest = most - len(command.__defaults__ or ())
    if not fewest <= len(arguments) <= most:
        raise UsageError(f"wrong number of arguments for {name}")
    command(*arguments)


def console() -> None:
    if sys.argv[1:] in (["-h"], ["--help"]):
        sys.stdout.write(USAGE)
        return
    try:
        dispatch(sys.argv[1:])
    except UsageError as error:
        sys.stderr.write(f"mockrun-mock: {error}\n\n{USAGE}")
        sys.exit(2)
    except KeyboardInterrupt:
        terminal.die_of_interrupt()
    except OSError as error:
        if not terminal.has_hung_up(error):
            sys.exit(f"mockrun-mock: {error}")
