"""Writing the snapshots of an update, once the verdict on their scenario is final.

1. Only a scenario that passes writes any.
2. One that stores a second text under a name fails, because the next run would.
"""

import os

from mockrun.checks import snapshot_layout, snapshots
from mockrun.model.problem import Trouble, Unsafe
from mockrun.model.result import Failure, ScenarioResult, Status, StoredSnapshot


class SnapshotWriter:
    def __init__(self) -> None:
        self._first: dict[str, tuple[str, str]] = {}  # by path: its text, and the scenario's name

    def judge(self, result: ScenarioResult) -> ScenarioResult:
        if not result.snapshots:
            return result
        if _has_passed(result) and (failure := self._conflict(result)):
            result = result._replace(status="failed", failure=failure)
        for snapshot in {each.path: each for each in result.snapshots}.values():
            try:
                result = self._store(snapshot, result)
            except (Trouble, Unsafe, OSError) as error:
                status: Status = "unsafe" if isinstance(error, Unsafe) else "error"
                failure = Failure.of(snapshot.location, error)
                return result._replace(status=status, failure=failure)
        return result

    def _conflict(self, result: ScenarioResult) -> Failure | None:
        own: dict[str, tuple[str, str]] = {}
        for snapshot in result.snapshots:
            first = own.setdefault(snapshot.path, (snapshot.text, result.name))
            text, name = self._first.get(snapshot.path, first)
            if not snapshot_layout.fits(text, snapshot.text, {}):
                file = os.path.basename(snapshot.path)
                return Failure(
                    snapshot.location,
                    f'The snapshot {file} was also stored with another screen, by "{name}".',
                    "Give each screen its own name, in a matrix with the variable in it. "
                    'Or "mask" what changes.',
                )
        return None

    def _store(self, snapshot: StoredSnapshot, result: ScenarioResult) -> ScenarioResult:
        is_first = snapshot.path not in self._first
        if _has_passed(result):
            self._first.setdefault(snapshot.path, (snapshot.text, result.name))
        snapshots.refuse_links(snapshot.path)
        stored = snapshots.read(snapshot.path)
        if stored == snapshot.text or not is_first:
            return result
        shown = snapshots.shown_path(snapshot.path)
        if _has_passed(result):
            snapshots.write(snapshot.path, snapshot.text.encode())
            note = f"{'Wrote' if stored is None else 'Updated'} the snapshot {shown}."
        else:
            note = f"The snapshot {shown} was not stored, because the scenario did not pass."
        return result._replace(notes=(*result.notes, note))


def _has_passed(result: ScenarioResult) -> bool:
    return result.status in ("passed", "flaky")
