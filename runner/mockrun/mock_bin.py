"""Finding the mock, and writing the small launchers that start it."""

import atexit
import functools
import os
import sys

_LONGEST_SHEBANG = 120  # older kernels cut the line at 127 bytes
_CONSOLE = "from mock.commands import console; console()"


@functools.cache
def mock_folder() -> str:
    from importlib.util import find_spec

    spec = find_spec("mockrun.mock")
    if spec is None or spec.origin is None:
        raise FileNotFoundError(
            "The mock is missing from this installation. Install mockrun again."
        )
    return os.path.dirname(os.path.realpath(spec.origin))


def mock_bootstrap(entry: str = _CONSOLE) -> str:
    """Python source that runs `entry`. It looks for the mock in one folder, which is fast."""
    return (
        "import sys; sys.modules['mock'] = package = type(sys)('mock'); "
        f"package.__path__ = [{literal(mock_folder())}]; {entry}"
    )


def literal(text: str) -> str:
    """As Python source without a double quote, which would end the argument in a batch file."""
    escaped = text.encode("unicode_escape").decode()
    return "'" + escaped.replace("'", r"\x27").replace('"', r"\x22") + "'"


def real_python() -> str:
    if sys.platform == "win32":
        # In a virtual environment, `executable` only starts the real Python, under another PID.
        return getattr(sys, "_base_executable", sys.executable)
    return sys.executable


def mock_command(entry: str = _CONSOLE) -> list[str]:
    return [real_python(), "-ISB", "-c", mock_bootstrap(entry)]


def write_launcher(folder: str, name: str = "mock", entry: str = _CONSOLE) -> str:
    path = os.path.join(folder, name)
    if sys.platform == "win32":
        path += ".cmd"
        script = batch_launcher(real_python(), entry)
    elif _fits_a_shebang(sys.executable):
        script = f"#!{sys.executable} -ISB\n{mock_bootstrap(entry)}\n"
    else:
        from shlex import join

        script = f'#!/bin/sh\nexec {join(mock_command(entry))} "$@"\n'
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o755), "wb") as file:
        file.write(os.fsencode(script))
    return path


def _fits_a_shebang(path: str) -> bool:
    has_space = any(character.isspace() for character in path)
    return len(os.fsencode(path)) < _LONGEST_SHEBANG and not has_space


def batch_launcher(python: str, entry: str = _CONSOLE) -> str:
    # cmd reads a batch file in the console's code page.
    code_page = "" if python.isascii() else "@chcp 65001 >nul\r\n"
    command = f'"{python}" -ISB -c "{mock_bootstrap(entry)}"'.replace("%", "%%")
    return f"{code_page}@{command} %*\r\n@exit /b %errorlevel%\r\n"


def get_mock_bin() -> str:
    """An executable mock: `MOCKRUN_MOCK_BIN`, else the installed one, else one built on demand."""
    if chosen := os.environ.get("MOCKRUN_MOCK_BIN"):
        if not (os.path.isfile(chosen) and os.access(chosen, os.X_OK)):
            raise FileNotFoundError(
                f"MOCKRUN_MOCK_BIN is {chosen}, which is not an executable file."
            )
        return os.path.abspath(chosen)
    from shutil import which
    from sysconfig import get_path

    name = "mockrun-mock.exe" if sys.platform == "win32" else "mockrun-mock"
    if installed := which(os.path.join(get_path("scripts"), name)):
        return installed
    if not os.path.exists(_built_launcher()):
        _built_launcher.cache_clear()
    return _built_launcher()


@functools.cache
def _built_launcher() -> str:
    from shutil import rmtree
    from tempfile import mkdtemp

    folder = mkdtemp(prefix="mockrun-mock-")
    owner = os.getpid()

    @atexit.register
    def remove() -> None:
        if os.getpid() == owner:  # a forked child inherits this handler
            rmtree(folder, ignore_errors=True)

    return write_launcher(folder, "mockrun-mock")
