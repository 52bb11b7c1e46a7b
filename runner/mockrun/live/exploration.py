"""A live session with its history: all that the agent server and `mockrun session` can ask."""

import itertools
import threading
import time
from collections.abc import Iterable, Mapping, Sequence

from mockrun import waits
from mockrun.live import Data
from mockrun.live.answers import answer_data, result_data
from mockrun.live.draft import Continuation, Draft, History, read_draft, split_steps, steps_of
from mockrun.live.messages import Pause, Progress
from mockrun.live.workspace import Workspace
from mockrun.loading.open_scenario import Addition, OpenScenario
from mockrun.loading.source import Source
from mockrun.model.problem import BadValue, Trouble
from mockrun.model.result import ScenarioResult
from mockrun.pool.pool import Stop
from mockrun.pool.remote import RemoteSession

Latest = Progress | ScenarioResult  # the second once the session has ended


class Exploration:
    """Any thread may call it."""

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
        self._loader = workspace.loader(variables)
        scenarios = self._loader.text(draft.text_in_place(), draft.name, draft.folder).valid()
        self._scenario = scenarios[0]
        self._combinations = len(scenarios)
        if skip := self._scenario.skip:
            raise BadValue(f"This scenario is {skip}.", 'To try it here, take out "platforms".')
        self._history = History(draft)
        self._open_scenario, self._from_file = self._load_anew(draft, self._first_steps)
        self._session = self._new_session()
        self._screen_told: object = None
        self._is_abandoned = False
        self._stepping = threading.Lock()
        self._looking = threading.Lock()  # An undo has no session to look at for a while.
        self._noting = threading.Lock()

    @property
    def result(self) -> ScenarioResult | None:
        return self._session.result

    def open(self) -> Data:
        """If one of the file's steps fails, the session stays open at that step."""
        if refusal := self._workspace.refusal(self._scenario):
            return result_data(self._session.end(refusal))
        history = self._history
        data = self._start()
        data = self._play(data, history.unplayed[: self._first_steps], self._from_file, {})
        history.unplayed = history.unplayed[len(history.steps) :]
        self._screen_told = None  # The command prints only the id.
        if self._combinations > 1 and not data["ended"]:
            note = f"Of {self._combinations} combinations this is the first: {self._scenario.name}."
            data["notes"] = [note, *data.get("notes", [])]
        return data

    def step(self, texts: Iterable[str]) -> Data:
        """If any step is invalid, none is done. Otherwise they are done until one fails."""
        steps = [step for text in texts for step in split_steps(text)]
        if not steps:
            raise BadValue("Give at least one step.", 'For example "expect: Welcome".')
        with self._stepping:
            history = self._history
            told, before = self._screen_told, len(history.steps)
            source = Continuation(history.keys, steps, history.next_line)
            data = self._do(steps, self._open_scenario.take(self._open_scenario.parse(source)))
            self._open_scenario.keep(len(history.steps) - before)
            if data["ended"]:
                return data
            if len(steps) > 1:
                data["steps_passed"] = len(history.steps) - before
            if data["status"] == "passed" and data["screen"] and told == self._screen_told:
                data["screen_unchanged"] = True
            return data

    def undo(self, count: int) -> Data:
        """If a step fails as it is played again, the session stays open at that step."""
        with self._stepping:
            old = self._history
            kept = len(old.steps) - count
            if not 0 <= kept <= len(old.steps):
                raise BadValue(
                    f"That is too many: the number of steps that passed is {len(old.steps)}.",
                    "A step that failed does not count. Undoing 0 drops only what such steps did.",
                )
            if self.result:
                return result_data(self._session.close())
            draft = old.keys.with_steps([*old.steps, *old.unplayed])
            self._open_scenario, addition = self._load_anew(draft, kept)
            with self._looking:
                result = self._session.close()
                if result.status not in ("passed", "failed"):
                    return result_data(result)
                self._history = History(old.keys.with_steps(old.unplayed))
                self._session = self._new_session()
                if self._is_abandoned:
                    self._session.abandon()
                data = self._start()
            data = self._play(data, old.steps[:kept], addition, old.pauses)
            return data | {"undone": old.steps[len(self._history.steps) :]}

    def screen(self, terminal: str | None, scrollback: bool, styles: bool) -> Data:
        with self._looking:
            done = len(self._history.steps)
            answer = self._session.look(terminal, scrollback)
            if not self._stepping.locked() and len(self._history.steps) == done:
                self._note_pause(done, answer)
            return self._data(answer, styles)

    def export(self, replay: bool, checks: bool, stop: Stop, path: str | None = None) -> Data:
        from mockrun.live.export import Export  # It loads the engine, for its trials.

        with self._noting:
            history = self._history.copy()
        export = Export(self._workspace, history, self._variables, self._scenario.secrets, path)
        lock = self._scenario.lock
        if not (replay or checks):
            export.add_plain_waits()
        elif lock and not self._session.ended.is_set():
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
        self._is_abandoned = True
        self._session.abandon()

    def _new_session(self) -> RemoteSession[Progress]:
        return RemoteSession("mockrun.live.worker:LiveServer", self._workspace.settings)

    def _load_anew(self, draft: Draft, count: int) -> tuple[OpenScenario, Addition]:
        """Its first steps. The whole text is parsed, since they may hold aliases."""
        scenario = OpenScenario(self._loader, self._scenario)
        steps = steps_of(scenario.parse(Source(draft.name, draft.text_in_place(), draft.folder)))
        assert steps
        return scenario, scenario.take(steps.with_value(steps.value[:count]))

    def _start(self) -> Data:
        scenario = self._scenario
        captures = {name for step in scenario.steps for name in step.captures}
        answer = self._session.open(scenario, frozenset(captures.intersection(scenario.secrets)))
        if isinstance(answer, Progress) and answer.status != "passed":
            answer = self._session.close()
        return self._data(answer)

    def _play(
        self, data: Data, steps: Sequence[str], addition: Addition, pauses: Mapping[int, Pause]
    ) -> Data:
        """The first steps of a session that has given `data`. It waits where their author did."""
        late = {number for number, pause in pauses.items() if pause.is_late and number < len(steps)}
        for start, stop in itertools.pairwise(sorted({0, *late, len(steps)})):
            if start in late and data["status"] == "passed":
                data = _joined(data, self._data(self._await_screen(pauses[start])))
            if data["status"] == "passed":
                part = addition._replace(written=addition.written[start:stop])
                data = _joined(data, self._do(steps[start:stop], part))
        passed = len(self._history.steps)
        self._open_scenario.keep(passed)
        with self._noting:
            self._history.pauses |= {key: pauses[key] for key in pauses if key <= passed}
        if len(steps) > 1 and not data["ended"]:
            data["steps_passed"] = passed
        return data

    def _await_screen(self, pause: Pause) -> Latest:
        deadline = time.monotonic() + pause.seconds + waits.LATE_ANSWER_AGAIN
        while True:
            answer = self._session.look(None)
            if not isinstance(answer, Progress) or answer.status != "passed":
                return answer
            has_come = answer.pause and answer.pause.screen == pause.screen
            if has_come or time.monotonic() > deadline:
                return answer
            time.sleep(waits.POLL_SLOWEST)

    def _do(self, steps: Sequence[str], addition: Addition) -> Data:
        answer = self._session.do(addition)
        if isinstance(answer, Progress) and answer.passed:
            self._note_pause(len(self._history.steps), answer)
            with self._noting:
                self._history.add(steps[: answer.passed])
        return self._data(answer)

    def _note_pause(self, steps_before: int, answer: Latest) -> None:
        if isinstance(answer, Progress) and answer.pause:
            with self._noting:
                self._history.pauses[steps_before] = answer.pause

    def _data(self, answer: Latest, styles: bool = False) -> Data:
        if answer.status not in ("passed", "failed"):
            return result_data(self._session.close())
        if isinstance(answer, Progress) and not answer.waiting_step:
            self._history.unchecked_exits = answer.unchecked_exits
        data = answer_data(answer, styles)
        self._screen_told = (data.get("screen"), data.get("highlighted"))
        return data


def _joined(earlier: Data, later: Data) -> Data:
    """One answer, in which nothing is lost of what the first had to tell."""
    if later["ended"]:
        return later
    later["variables"] = earlier["variables"] | later["variables"]
    later["doubts"] = earlier["doubts"] + later["doubts"]
    return later
