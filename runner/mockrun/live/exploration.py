"""A live session with its draft: all that the agent server and `mockrun session` can ask of one."""

import threading
from collections.abc import Iterable, Mapping, Sequence

from mockrun.live import Data
from mockrun.live.answers import answer_data, result_data
from mockrun.live.draft import Draft, own_line, read_draft, split_steps
from mockrun.live.export import Export, History
from mockrun.live.messages import Progress
from mockrun.live.session import Answer, Session
from mockrun.live.workspace import Workspace
from mockrun.loading.source import Source
from mockrun.model.problem import BadValue, Trouble
from mockrun.model.result import ScenarioResult
from mockrun.model.scenario import Scenario, Step
from mockrun.pool.pool import Stop


class Exploration:
    """Any thread may call it.

    Each step is loaded after those before it, so it is checked as it would be in a file.
    """

    def __init__(
        self,
        workspace: Workspace,
        source: Source,
        until: int | None,
        variables: Mapping[str, str],
    ) -> None:
        """Raises if the text is invalid. Nothing starts before `open`."""
        self._workspace = workspace
        self._variables = variables
        draft, self._first_steps = read_draft(source, until)
        # Whoever opens a scenario that is skipped or known to fail wants to see why.
        draft = draft.with_blank("skip", "known_failure")
        # Steps that are not played are loaded all the same: `secrets` and `cleanup` may name
        # what they capture.
        self._history = History(draft.with_steps([]), unplayed=draft.steps)
        self._scenarios = self._load(draft)
        if skip := self._scenarios[0].skip:
            raise BadValue(f"This scenario is {skip}.", 'To try it here, take out "platforms".')
        self._session = Session(workspace.settings)
        self._stepping = threading.Lock()
        self._noting = threading.Lock()
        self.ended = self._session.ended

    @property
    def result(self) -> ScenarioResult | None:
        return self._session.result

    def open(self) -> Data:
        """If one of the file's steps fails, the session stays open at that step."""
        scenario = self._scenarios[0]
        if refusal := self._workspace.refusal(scenario):
            return result_data(self._session.end(refusal))
        captures = {name for step in scenario.steps for name in step.captures}
        answer = self._session.open(scenario, frozenset(captures.intersection(scenario.secrets)))
        if isinstance(answer, Progress) and answer.status != "passed":
            answer = self._session.close()
        data = self._data(answer)
        if data["ended"]:
            return data
        if self._first_steps:
            unplayed = self._history.unplayed
            data = _joined(data, self._perform(unplayed[: self._first_steps], is_from_file=True))
        if len(self._scenarios) > 1:
            note = f"Of {len(self._scenarios)} combinations this is the first: {scenario.name}."
            data["notes"] = [note, *data.get("notes", [])]
        return data

    def step(self, texts: Iterable[str]) -> Data:
        """If any step is invalid, none is done. Otherwise they are done until one fails."""
        steps = [step for text in texts for step in split_steps(text)]
        if not steps:
            raise BadValue("Give at least one step.", 'For example "expect: Welcome".')
        with self._stepping:
            return self._perform(steps, is_from_file=False)

    def screen(self, terminal: str | None, scrollback: bool, styles: bool) -> Data:
        done = len(self._history.draft.steps)
        answer = self._session.look(terminal, scrollback)
        if not self._stepping.locked() and len(self._history.draft.steps) == done:
            self._note_pause(done, answer)
        return self._data(answer, styles)

    def export(self, replay: bool, checks: bool, stop: Stop) -> Data:
        export = Export(self._workspace, self._history, self._variables, self._scenarios[0].secrets)
        lock = self._scenarios[0].lock
        if not (replay or checks):
            export.add_plain_waits()
        elif lock and not self.ended.is_set():
            export.add_plain_waits()
            export.skip_replay(f'It cannot be replayed while this session holds the lock "{lock}".')
        else:
            export.complete(checks, stop)
        if stop.signal and (replay or checks):
            raise Trouble("The export was interrupted, because its session has ended.")
        return export.data()

    def close(self, interrupts: bool = False) -> Data:
        """Unless it `interrupts`, it waits for a step that is in progress."""
        if interrupts and self._stepping.locked():
            self.abandon()
        with self._stepping:
            return result_data(self._session.close())

    def abandon(self) -> None:
        self._session.abandon()

    def _perform(self, steps: Sequence[str], is_from_file: bool) -> Data:
        before = self._history.draft
        unplayed = self._history.unplayed
        if is_from_file:
            unplayed = unplayed[len(steps) :]
        draft = before.with_steps([*before.steps, *steps, *unplayed])
        scenario = self._load(draft)[0]
        lines = draft.lines_of_steps()[len(before.steps) :][: len(steps)]
        flat = [
            step for step in scenario.steps if lines[0].start <= own_line(step) < lines[-1].stop
        ]
        answer = self._session.perform(scenario, flat)
        passed = _passed(answer, flat, lines)
        if is_from_file:
            unplayed = (*steps[passed:], *unplayed)
        if passed:
            self._note_pause(len(before.steps), answer)
        draft = before.with_steps([*before.steps, *steps[:passed]])
        with self._noting:
            self._history = self._history._replace(draft=draft, unplayed=unplayed)
        data = self._data(answer)
        if len(steps) > 1:
            data["steps_passed"] = passed
        return data

    def _note_pause(self, steps_before: int, answer: Answer) -> None:
        if isinstance(answer, Progress) and answer.pause:
            with self._noting:
                pauses = {**self._history.pauses, steps_before: answer.pause}
                self._history = self._history._replace(pauses=pauses)

    def _data(self, answer: Answer, styles: bool = False) -> Data:
        if answer.status not in ("passed", "failed"):
            return result_data(self._session.close())
        if isinstance(answer, Progress) and not answer.waiting_step:
            with self._noting:
                self._history = self._history._replace(unchecked_exits=answer.unchecked_exits)
        return answer_data(answer, styles)

    def _load(self, draft: Draft) -> list[Scenario]:
        return self._workspace.load(draft, self._variables).valid()


def _passed(answer: Answer, flat: list[Step], lines: list[range]) -> int:
    """How many of the steps as written passed. An include is one, however many it brings."""
    if isinstance(answer, ScenarioResult):
        return 0
    if answer.status == "passed":
        return len(lines)
    # What fails while the programs settle, such as a crash, is the last step's doing.
    failed = flat[min(answer.passed, len(flat) - 1)]
    return sum(each.stop <= own_line(failed) for each in lines)


def _joined(opened: Data, performed: Data) -> Data:
    """One answer, in which nothing is lost of what the set-up had to tell."""
    if performed["ended"]:
        return performed
    performed["variables"] = opened["variables"] | performed["variables"]
    performed["doubts"] = opened["doubts"] + performed["doubts"]
    return performed
