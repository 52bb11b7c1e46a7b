"""The server's tools. Their docstrings are what an agent reads."""

import asyncio
import contextlib
import itertools
import signal
import textwrap
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from mockrun import waits
from mockrun.live import SESSION_NAME, Data
from mockrun.live.answers import without_a_repeated_screen
from mockrun.live.draft import read_draft, split_steps
from mockrun.live.exploration import Exploration
from mockrun.loading import reference
from mockrun.loading.loader import Loaded
from mockrun.loading.source import Source
from mockrun.mcp_server.project import Project
from mockrun.model.problem import BadValue
from mockrun.model.quoting import as_yaml, step_as_yaml
from mockrun.model.result import RunResult, ScenarioResult
from mockrun.model.scenario import Scenario
from mockrun.pool.pool import Stop
from mockrun.pool.selection import Selection
from mockrun.report.as_json import check_data, run_data
from mockrun.report.compact import compact_data

MOST_SESSIONS = 8
_NOT_IN_A_SETUP = ("matrix", "cases", "skip", "platforms", "known_failure")

Result = TypeVar("Result")


class Tools:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._sessions: dict[str, Exploration] = {}
        self._numbers = itertools.count(1)
        self._threads = ThreadPoolExecutor(4 * MOST_SESSIONS)

    async def reference(self, name: str | None = None) -> str:
        """List the steps, or explain one step ("expect") or one top-level key ("files")."""
        if name:
            return reference.explanation(name)
        return reference.overview()

    async def validate(
        self,
        scenario: str | None = None,
        paths: list[str] | None = None,
        variables: dict[str, str] | None = None,
    ) -> Data:
        """Check a scenario's YAML text, or files, folders and globs, without running it."""
        return check_data(await self._load(scenario, paths, variables))

    async def run(
        self,
        scenario: str | None = None,
        paths: list[str] | None = None,
        variables: dict[str, str] | None = None,
        keyword: str | None = None,
        compact: bool = False,
    ) -> Data:
        """Run a scenario's YAML text, or files, folders and globs of the project.

        "keyword" chooses scenarios by a part of their name. "exit_code" is 0 when all passed.
        Prefer "compact": it lists only the scenarios that did not pass or have doubts.
        """
        loaded = await self._load(scenario, paths, variables)
        if loaded.problems:
            run = RunResult(tuple(map(ScenarioResult.of_problem, loaded.problems)))
        else:
            chosen = _chosen(loaded, keyword)
            run = await self._stoppable(lambda stop: self._project.run(chosen, stop))
        if compact:
            return compact_data(run)
        return run_data(run)

    async def falsify(
        self,
        scenario: str | None = None,
        paths: list[str] | None = None,
        variables: dict[str, str] | None = None,
        keyword: str | None = None,
    ) -> Data:
        """Show whether passing scenarios can fail: each is replayed with one fault at a time.

        It names each fault that went unnoticed, and the step to add. Arguments are as for "run".
        """
        from mockrun.falsify.falsify import falsify
        from mockrun.falsify.findings import findings_data

        chosen = _chosen(await self._load(scenario, paths, variables), keyword)

        def work(stop: Stop) -> Data:
            with self._project.pool_for(chosen) as pool:
                return findings_data(falsify(pool, chosen, self._project.settings, stop))

        return await self._stoppable(work)

    async def review(
        self,
        paths: list[str],
        variables: dict[str, str] | None = None,
        keyword: str | None = None,
    ) -> Data:
        """After a program's wording has changed: list the changes that its checks need.

        It only proposes, and writes nothing. Arguments are as for "run".
        """
        from mockrun.review.presenting import proposals_data
        from mockrun.review.search import propose

        project = self._project
        chosen = _chosen(await self._load(None, paths, variables), keyword)

        def load(files: list[str]) -> Loaded:
            return project.paths(files, variables or {})

        def work(stop: Stop) -> Data:
            with project.pool_for(chosen) as pool:
                return proposals_data(propose(pool, chosen, project.settings, paths, load, stop))

        return await self._stoppable(work)

    async def fuzz(
        self,
        command: list[str] | None = None,
        scenario: str | None = None,
        file: str | None = None,
        seconds: float = 30,
        seed: int | None = None,
    ) -> Data:
        """Give a program random input, and find crashes, uncaught errors, hangs and the like.

        Give a "command", or a scenario whose steps lead to the start: its text, or a "file".
        It searches for "seconds", at most 300, and may take a minute more to finish.
        Each finding has a "scenario" that fails until the fault is mended. No file is written:
        save it beside "file", or else in the project's folder.
        """
        from mockrun.fuzz.findings import Report
        from mockrun.fuzz.search import FaultSearch, Follower
        from mockrun.fuzz.start import starting_draft

        project = self._project
        if not 0 < seconds <= waits.LONGEST_SEARCH:
            raise BadValue(f'"seconds" must be above 0, and at most {waits.LONGEST_SEARCH:g}.')
        if (scenario and file) or not (command or scenario or file):
            raise BadValue('Give a "command", or one of "scenario" and "file", or both.')

        def work(stop: Stop) -> Data:
            source = project.read(file) if file else Source("<fuzz>", scenario or "", project.path)
            start = starting_draft(project, source, command or [], source.folder, light_watch=False)
            report = Report.with_seed(seed)
            FaultSearch(project, start, report, stop, Follower()).run(seconds)
            return report.data()

        return await self._stoppable(work)

    async def open(
        self,
        setup: str = "",
        variables: dict[str, str] | None = None,
        file: str | None = None,
        until: int | None = None,
    ) -> Data:
        """Open a live session in a new scratch root.

        "setup" is a scenario's YAML without "steps": files, env, size, stubs.
        Or "file" is a scenario of the project, whose steps are done: all, or those before the line
        "until". If one fails, the session stays open there.
        """
        exploration = await self._in_thread(
            lambda: Exploration(
                self._project, self._source(setup, file, until), until, variables or {}
            )
        )
        if sum(each.result is None for each in self._sessions.values()) >= MOST_SESSIONS:
            raise BadValue(
                f"{MOST_SESSIONS} sessions are open, which is the limit.", 'End one with "close".'
            )
        name = f"s{next(self._numbers)}"
        self._sessions[name] = exploration
        try:
            answer = await self._in_thread(exploration.open, exploration.abandon)
        except BaseException:
            exploration.abandon()
            del self._sessions[name]
            raise
        if answer["ended"]:
            del self._sessions[name]
            return answer
        return {"session": name, **answer}

    async def step(
        self, session: str, step: str | Data | None = None, steps: list[str | Data] | None = None
    ) -> Data:
        """Do one "step", such as "press: [down, enter]" or {"press": "enter"}, or several "steps".

        The answer has the screen once the program has settled, or says "screen_unchanged".
        A step that fails stops the rest and is left out of the export, and the session goes on.
        An unsafe one ends the session.
        """
        exploration = self._session(session)
        if (step is None) == (steps is None):
            raise BadValue('Give either "step" or "steps".')
        texts = [_as_text(each) for each in ([step] if step is not None else steps or [])]
        if step is not None and len(split_steps(texts[0])) != 1:
            raise BadValue(
                'Give exactly one step, such as "expect: Welcome".', 'Several go in "steps".'
            )
        # Half a step leaves a state that no scenario describes, so cancelling ends the session.
        answer = await self._in_thread(lambda: exploration.step(texts), exploration.abandon)
        return without_a_repeated_screen(answer)

    async def undo(self, session: str, count: int = 1) -> Data:
        """Drop the last "count" steps that passed, and play the rest again in a new scratch root.

        Use it after a false start. With 0 it only undoes what failed steps did.
        """
        exploration = self._session(session)
        return await self._in_thread(lambda: exploration.undo(count), exploration.abandon)

    async def screen(
        self,
        session: str,
        terminal: str | None = None,
        scrollback: bool = False,
        styles: bool = False,
    ) -> Data:
        """Give the screen of that terminal, or of the one spawned last, even while a step waits.

        "scrollback" adds the lines that scrolled off, and "styles" every colour and attribute.
        """
        exploration = self._session(session)
        return await self._in_thread(lambda: exploration.screen(terminal, scrollback, styles))

    async def export(self, session: str, replay: bool = True, checks: bool = False) -> Data:
        """Give the steps that passed as a scenario. "replay" runs it once, afresh.

        "checks" replays it several times, and adds checks of the programs' answers, their exits
        and the files that they wrote.
        """
        exploration = self._session(session)
        return await self._stoppable(lambda stop: exploration.export(replay, checks, stop))

    async def close(self, session: str) -> Data:
        """End a session: its programs are killed and its scratch root is removed. Export first."""
        exploration = self._session(session)
        answer = await self._in_thread(exploration.close, exploration.abandon)
        self._sessions.pop(session, None)
        return answer

    def shut_down(self) -> None:
        for exploration in self._sessions.values():
            exploration.abandon()
        for exploration in self._sessions.values():
            exploration.close()
        self._threads.shutdown()

    def _session(self, name: str) -> Exploration:
        if name not in self._sessions:
            hint = f"Open now: {', '.join(self._sessions) or 'none'}."
            raise BadValue(f'There is no session "{name}".', hint)
        return self._sessions[name]

    def _source(self, setup: str, file: str | None, until: int | None) -> Source:
        if file is not None and setup:
            raise BadValue('Give either "setup" or "file".')
        if file is not None:
            return self._project.read(file)
        if until is not None:
            raise BadValue('"until" is a line of "file", which was not given.')
        source = Source(SESSION_NAME, textwrap.dedent(setup).strip("\r\n"), self._project.path)
        _check_setup(source)
        return source

    async def _load(
        self, text: str | None, paths: list[str] | None, variables: dict[str, str] | None
    ) -> Loaded:
        project = self._project
        if text is not None and not paths:
            loader = project.loader(variables or {})
            return await self._in_thread(lambda: loader.text(text, "<scenario>", project.path))
        if text is None and paths:
            return await self._in_thread(lambda: project.paths(paths, variables or {}))
        raise BadValue('Give either "scenario" or "paths".')

    async def _stoppable(self, work: Callable[[Stop], Result]) -> Result:
        stop = Stop()

        def work_and_close() -> Result:
            with contextlib.closing(stop):
                return work(stop)

        def cancel() -> None:
            with contextlib.suppress(OSError):  # The work has just ended.
                stop.request(signal.SIGINT)

        return await self._in_thread(work_and_close, cancel)

    async def _in_thread(
        self, work: Callable[[], Result], cancel: Callable[[], None] = lambda: None
    ) -> Result:
        try:
            return await asyncio.wrap_future(self._threads.submit(work))
        except asyncio.CancelledError:
            cancel()
            raise


def _chosen(loaded: Loaded, keyword: str | None) -> list[Scenario]:
    chosen = Selection([keyword] if keyword else []).of(loaded.valid())
    if not chosen:
        raise BadValue("There is nothing to run.", '"validate" lists the names of the scenarios.')
    return chosen


def _check_setup(source: Source) -> None:
    if any(line.startswith(("{", "---", "...")) for line in source.lines):
        raise BadValue(
            "The setup must be lines of top-level keys.",
            'For example "size: 100x30", without braces.',
        )
    draft, _ = read_draft(source)
    if draft.steps:
        raise BadValue('The setup of a session cannot hold "steps".', 'Give each step to "step".')
    for key in _NOT_IN_A_SETUP:
        if draft.section(key):
            raise BadValue(f'The setup of a session cannot hold "{key}".', "Leave it out.")


def _as_text(step: str | Data) -> str:
    """An agent may give a step as the mapping that its YAML would be."""
    if isinstance(step, str):
        return step
    if len(step) == 1:
        return step_as_yaml(*next(iter(step.items())))
    return as_yaml(step)
