"""The `mockrun` command. Each subcommand is a module with `main(options)`, imported only when it is asked for."""

import contextlib
import gc
import os
import sys
from importlib import import_module
from typing import NoReturn

from mockrun.cli.arguments import parse
from mockrun.model.problem import BadValue, InvalidScenarios, Unsafe, explained

_MODULES = {"steps": "reference", "schema": "reference"}


def main(words: list[str]) -> int:
    try:
        command, options = parse(words)
        options.command = command
        return int(import_module(f"mockrun.cli.{_MODULES.get(command, command)}").main(options))
    except KeyboardInterrupt:
        return 130
    except InvalidScenarios as invalid:
        from mockrun.cli.check import print_problems

        print_problems(invalid.problems, sys.stderr)
        return 2
    except Exception as error:
        cause = explained(error)
        with contextlib.suppress(OSError):
            print(f"mockrun: {cause.message}\n{cause.hint}".rstrip(), file=sys.stderr)
        return 2 if isinstance(cause, BadValue) else 3 if isinstance(cause, Unsafe) else 4


def console() -> NoReturn:
    _fill_standard_descriptors()
    code = main(sys.argv[1:])
    for stream in (sys.stdout, sys.stderr):
        try:
            if stream:
                stream.flush()
        except OSError:  # Python would try again on its way out, complain, and change the exit code
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    gc.freeze()  # or Python would search all that is loaded for garbage on its way out
    sys.exit(code)


def _fill_standard_descriptors() -> None:
    """If the caller closed one, the next file that we open would take its place."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
