"""The `mockrun` command.

Until `console` has taken over Ctrl-C, that key prints a traceback. So this module imports
only what Python has loaded already, and the rest when it is needed.
"""

import atexit
import gc
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

_INTERRUPTED = 130


def console() -> "NoReturn":
    try:
        _fill_standard_descriptors()
        code = main(sys.argv[1:])
        _flush()
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    threading = sys.modules.get("threading")
    if threading and threading.active_count() > 1:  # Python waits for them on its way out.
        gc.freeze()  # Otherwise it also searches all that is loaded for garbage.
        sys.exit(code)
    # Taking every module apart would be a twentieth of a short run.
    atexit._run_exitfuncs()
    os._exit(code)


def main(words: list[str]) -> int:
    try:
        with _ExitOnCtrlC():
            from mockrun.cli.arguments import module_of, parse

            if "_ARGCOMPLETE" in os.environ:
                module_of("completion").complete()
            options = parse(words)
        return int(module_of(options.command).main(options))
    except KeyboardInterrupt:
        return _INTERRUPTED
    except Exception as error:
        return _explain(error)


class _ExitOnCtrlC:
    """For imports, where Python may print a KeyboardInterrupt and go on, or wrap it in another."""

    def __enter__(self) -> None:
        import signal

        self._handler = signal.getsignal(signal.SIGINT)
        if self._handler is signal.default_int_handler:
            signal.signal(signal.SIGINT, lambda *_: os._exit(_INTERRUPTED))

    def __exit__(self, *_: object) -> None:
        import signal

        signal.signal(signal.SIGINT, self._handler)


def _explain(error: Exception) -> int:
    import contextlib

    from mockrun.model.problem import InvalidScenarios, explained
    from mockrun.model.result import EXIT_CODES, status_of

    if isinstance(error, InvalidScenarios):
        from mockrun.report.console import Printer, print_problems

        print_problems(Printer(sys.stderr), error.problems)
        return 2
    cause = explained(error)
    with contextlib.suppress(OSError):
        print(f"mockrun: {cause.message}\n{cause.hint}".rstrip(), file=sys.stderr)
    return EXIT_CODES[status_of(cause)]


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        try:
            if stream:
                stream.flush()
        except OSError:
            # Python would try again on its way out, complain, and change the exit code.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _fill_standard_descriptors() -> None:
    """If the caller closed one, the next file that we open would take its place."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
