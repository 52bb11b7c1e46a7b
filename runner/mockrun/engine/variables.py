"""The values of a scenario's variables, as it goes."""

from collections.abc import Mapping, Sequence

from mockrun.model.scenario import Step
from mockrun.model.variables import define
from mockrun.text.masking import Masker


class Variables:
    def __init__(self, secrets: Sequence[str], masker: Masker) -> None:
        """The value of each name in `secrets` goes to the masker as soon as it is known."""
        self.values: dict[str, str] = {}
        self.captured: set[str] = set()  # the names that steps have given values
        self._secrets = secrets
        self._masker = masker
        self._of_includes: dict[int, dict[str, str]] = {}

    def for_step(self, step: Step) -> Mapping[str, str]:
        """With those of the includes that it stands in."""
        known = self.values
        for include in step.scopes:
            if include.number not in self._of_includes:
                self._of_includes[include.number] = define(include.values, known)
                self.note_secrets(self._of_includes[include.number])
            known = known | self._of_includes[include.number]
        return known

    def capture(self, captures: Mapping[str, str], step: Step | None) -> None:
        """A capture wins over every other value of its name."""
        self.values.update(captures)
        self.captured.update(captures)
        self.note_secrets(captures)
        for include in step.scopes if step else ():
            for name in captures:
                self._of_includes[include.number].pop(name, None)

    def note_secrets(self, values: Mapping[str, str]) -> None:
        if self._secrets:
            self._masker.add(values[name] for name in self._secrets if name in values)
