"""Every step and key that a family declares. Modules are imported as they are searched."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from enum import Enum, auto
from importlib import import_module
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from mockrun.language.spec import KeySpec, StepSpec

# The packages in steps/. The most used come first, here and in the reference.
FAMILIES = (
    "programs",
    "input",
    "output",
    "screen",
    "files",
    "waiting",
    "isolation",
    "mouse",
    "stubs",
    "http",
    "examples",
    "faults",
    "never",
)


class Need(Enum):
    """What the engine can find lacking. Under ADVICE, a family says how a scenario provides it."""

    TERMINAL = auto()
    DIRECT_START = auto()
    GENTLE_END = auto()
    FOLDER = auto()
    PROGRAM_FILE = auto()
    PERMISSION = auto()
    SMALLER_ARGUMENTS = auto()


Spec = TypeVar("Spec", "StepSpec", "KeySpec")


class Registry(Mapping[str, Spec]):
    def __init__(self, listed_as: str) -> None:
        """Under the name `listed_as`, a family lists its modules that declare these."""
        self._listed_as = listed_as
        self._specs: dict[str, Spec] = {}

    def add(self, spec: Spec) -> None:
        if spec.name in self._specs:
            raise TypeError(f"{spec.name} is declared twice")
        self._specs[spec.name] = spec

    def __getitem__(self, name: str) -> Spec:
        if name not in self._specs:
            for module in self._modules():
                import_module(module)
                if name in self._specs:
                    break
        return self._specs[name]

    def __iter__(self) -> Iterator[str]:
        for module in self._modules():
            import_module(module)
            yield from [name for name, spec in self._specs.items() if spec.module == module]

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def _modules(self) -> Iterator[str]:
        for family in FAMILIES:
            package = import_module(f"mockrun.steps.{family}")
            for name in vars(package).get(self._listed_as, ()):
                yield f"{package.__name__}.{name}"


def advice(need: Need) -> str:
    for family in FAMILIES:
        if need in (own := vars(import_module(f"mockrun.steps.{family}")).get("ADVICE", {})):
            return str(own[need])
    return ""


def position(spec: StepSpec | KeySpec) -> int:
    """The place of its family. What is declared outside any family comes last."""
    family = spec.module.removeprefix("mockrun.steps.").partition(".")[0]
    return FAMILIES.index(family) if family in FAMILIES else len(FAMILIES)


STEPS: Registry[StepSpec] = Registry("STEPS_IN")
FAMILY_KEYS: Registry[KeySpec] = Registry("KEYS_IN")
