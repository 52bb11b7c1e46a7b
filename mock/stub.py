"""A command that stands in for another, and answers as the scenario's `stubs` say."""

import _signal  # type: ignore[import-not-found]  # `signal` would double the start-up time
import os
import sys
import time

from .link import ask

# How many stubs' scripts are above this call. The worker ends a stub that calls itself for ever.
DEPTH_VARIABLE = "MOCKRUN_STUB_DEPTH"
CANNOT_ANSWER = 127


def main(link: str, name: str) -> None:
    _restore_signals()
    arguments = sys.argv[1:]
    depth = len(os.environ.get(DEPTH_VARIABLE, ""))
    question = b"\0".join(os.fsencode(word) for word in (name, str(depth), *arguments))
    try:
        answer = ask(link, b"call", question)
    except OSError as error:
        sys.stderr.write(f"{name}: this stub works only while its scenario runs ({error})\n")
        sys.exit(CANNOT_ANSWER)
    time.sleep(answer["delay"])
    if answer["script"]:
        os.environ[DEPTH_VARIABLE] = "x" * (depth + 1)
        _run_script(answer["script"], arguments)
    for stream, output in ((sys.stdout, answer["stdout"]), (sys.stderr, answer["stderr"])):
        if stream:  # None if the caller has closed it
            stream.buffer.write(output)
            stream.flush()
    sys.exit(answer["exit"])


def _restore_signals() -> None:
    """Python changes these. A stub and its script must end by them as other commands do."""
    if _signal.getsignal(_signal.SIGINT) is _signal.default_int_handler:
        _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
    if sys.platform != "win32":
        _signal.signal(_signal.SIGPIPE, _signal.SIG_DFL)
        _signal.signal(_signal.SIGXFSZ, _signal.SIG_DFL)


def _run_script(command: list[str], arguments: list[str]) -> None:
    if sys.platform == "win32":
        import subprocess

        # The script is a batch file. Without quotes, cmd would act on & or | in an argument.
        shell, script = command
        words = [_quoted_for_cmd(word) for word in (script, *arguments)]
        sys.exit(subprocess.call(f'"{shell}" /d /s /c "{" ".join(words)}"'))
    os.execv(command[0], [*command, *arguments])


def _quoted_for_cmd(word: str) -> str:
    if word and not any(character in word for character in ' \t"&|<>^(),;='):
        return word
    return '"' + word.replace('"', '""') + '"'
