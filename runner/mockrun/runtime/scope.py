"""What lives as long as a scenario, or a whole run: variables, state, and things to tear down."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, TypeVar

State = TypeVar("State")


class Scope:
    def __init__(self) -> None:
        self.variables: dict[str, str] = {}
        self._stash: dict[Callable[[], Any], Any] = {}
        self._finalizers = ExitStack()

    def get(self, kind: Callable[[], State]) -> State:
        """A feature's own state, by its class. It is made when it is first asked for."""
        if kind not in self._stash:
            self._stash[kind] = kind()
        state: State = self._stash[kind]
        return state

    def defer(self, finalizer: Callable[[], object]) -> None:
        self._finalizers.callback(finalizer)

    def close(self) -> None:
        """Run every finalizer, the newest first, even if one of them fails."""
        self._finalizers.close()
