"""Denial the mock, and writing the small launcher that starts it."""

import atexit
import functools
import os
import shutil
import sys
import sysconfig

_LONGEST_SHEBANG = 120  # older kernels cut the line at 127 bytes


@functools.cache
def mock_folder() -> str:
    from importlib.util import find_spec

    spec = find_spec("mockrun.mock")
    if spec is None or spec.origin is None:
        raise FileNotFoundError(
            "The mock is missing from this installation. Install mockrun again."
        )
    return os.path.dirname(os.path.realpath(spec.origin))


def mock_bootstrap() -> str:
    """Python source that runs the mock from its folder alone, so that it starts fast and reads nothing else."""
    # No double quote, which would end the argument in a batch file.
    folder = (
        mock_folder().encode("unicode_escape").decode().replace("'", r"\x27").replace('"', r"\x22")
    )
    return (
        f"import sys; sys.modules['mock'] = package = type(sys)('mock'); package.__path__ = ['{folder}']; "
        "from mock.commands import console; console()"
    )


def real_python() -> str:
    """In a virtual environment on Windows, `sys.executable` only starts the real one, which has another PID."""
    return (
        getattr(sys, "_base_executable", sys.executable)
        if sys.platform == "win32"
        else sys.executable
    )


def mock_command() -> list[str]:
    return [real_python(), "-ISB", "-c", mock_bootstrap()]


def write_launcher(folder: str, name: str = "mock") -> str:
    path = os.path.join(folder, name)
    if sys.platform == "win32":
        path, script = path + ".cmd", batch_launcher(real_python())
    elif len(os.fsencode(sys.executable)) < _LONGEST_SHEBANG and not any(
        map(str.isspace, sys.executable)
    ):
        script = f"#!{sys.executable} -ISB\n{mock_bootstrap()}\n"
    else:
        from shlex import join

        script = f'#!/bin/sh\nexec {join(mock_command())} "$@"\n'
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o755), "wb") as file:
        file.write(os.fsencode(script))
    return path


def batch_launcher(python: str) -> str:
    # cmd reads a batch file in the console's code page.
    code_page = "" if python.isascii() else "@chcp 65001 >nul\r\n"
    command = f'"{python}" -ISB -c "{mock_bootstrap()}"'.replace("%", "%%")
    return f"{code_page}@{command} %*\r\n@exit /b %errorlevel%\r\n"


def get_mock_bin() -> str:
    """The path of an executable mock: `MOCKRUN_MOCK_BIN`, else the installed one, else one built on demand."""
    if chosen := os.environ.get("MOCKRUN_MOCK_BIN"):
        if not (os.path.isfile(chosen) and os.access(chosen, os.X_OK)):
            raise FileNotFoundError(
                f"MOCKRUN_MOCK_BIN is {chosen}, which is not an executable file."
            )
        return os.path.abspath(chosen)
    name = "mockrun-mock.exe" if sys.platform == "win32" else "mockrun-mock"
    if installed := shutil.which(os.path.join(sysconfig.get_path("scripts"), name)):
        return installed
    if not os.path.exists(_built_launcher()):
        _built_launcher.cache_clear()
    return _built_launcher()


@functools.cache
def _built_launcher() -> str:
    from tempfile import mkdtemp

    folder = mkdtemp(prefix="mockrun-mock-")
    owner = os.getpid()
    atexit.register(
        lambda: shutil.rmtree(folder, ignore_errors=True) if os.getpid() == owner else None
    )
    return write_launcher(folder, "mockrun-mock")
