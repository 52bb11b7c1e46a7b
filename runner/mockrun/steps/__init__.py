"""The steps, a module for each family. A family is imported when it is first searched."""

from collections.abc import Iterator, Mapping
from importlib import import_module

from mockrun.language.spec import REGISTRY, StepSpec

# The most used come first. This is also their order in the reference.
FAMILIES = (
    *("programs", "input", "output", "processes", "screen", "files", "snapshot"),
    *("waiting", "isolation", "folders", "changes", "mouse", "stopping", "stand_ins"),
)


class _Steps(Mapping[str, StepSpec]):
    def __getitem__(self, name: str) -> StepSpec:
        for family in FAMILIES:
            if name in REGISTRY:
                break
            import_module(f"{__name__}.{family}")
        return REGISTRY[name]

    def __iter__(self) -> Iterator[str]:
        for family in FAMILIES:
            module = import_module(f"{__name__}.{family}").__name__
            yield from [
                name for name, spec in REGISTRY.items() if spec.function.__module__ == module
            ]

    def __len__(self) -> int:
        return sum(1 for _ in self)


STEPS = _Steps()
