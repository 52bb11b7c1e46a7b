"""Trial accesses that must be denied. They prove that a confinement is in force."""

import os
from collections.abc import Callable

from mockrun.model.problem import Unsafe


def list_the_top_folder() -> None:
    os.close(os.open("/", os.O_RDONLY | os.O_DIRECTORY))


def make_and_remove(folder: str) -> None:
    os.mkdir(folder)
    os.rmdir(folder)


def expect_denial(canary: Callable[[], object]) -> None:
    try:
        canary()
    except PermissionError:
        return
    except OSError:
        pass
    raise Unsafe(
        "A trial access outside the scratch root was not denied, so the program was not started.",
        'Run "mockrun doctor" to see what this machine can enforce.',
    )
