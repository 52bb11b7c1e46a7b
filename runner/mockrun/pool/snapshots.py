"""An update that stores two texts under one name must fail, because the next run would."""

import dataclasses
import os

from mockrun.model.result import Failure, ScenarioResult, StoredSnapshot


class Snapshots:
    def __init__(self) -> None:
        self._first: dict[str, tuple[StoredSnapshot, str]] = {}

    def judge(self, result: ScenarioResult) -> ScenarioResult:
        for snapshot in result.snapshots:
            first, name = self._first.setdefault(snapshot.path, (snapshot, result.name))
            if first.text != snapshot.text and result.ok:
                file = os.path.basename(snapshot.path)
                failure = Failure(
                    snapshot.location,
                    f'The snapshot {file} was also stored with another screen, by "{name}".',
                    "Give each screen its own name, in a matrix with the variable in it. "
                    'Or "mask" what changes.',
                )
                result = dataclasses.replace(result, status="failed", failure=failure, reason="")
        return result
