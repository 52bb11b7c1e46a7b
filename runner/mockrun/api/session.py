"""`mockrun.Session`: a scenario whose steps are calls."""

import sys
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from types import MappingProxyType, TracebackType
from typing import Any, Self, TypeVar, Unpack

from mockrun.api.calls import PythonCall
from mockrun.api.company import has_company
from mockrun.api.harness import current_harness
from mockrun.api.results import CallOutcome, Finished, StepFailed, gives_output
from mockrun.api.steps import Keys, Steps
from mockrun.loading.loader import STAND_IN_STEP, Loader
from mockrun.loading.open_scenario import Addition, OpenScenario
from mockrun.model.problem import InvalidScenarios
from mockrun.model.result import Failure, ScenarioResult
from mockrun.model.scenario import Settings
from mockrun.report.ci_commands import for_a_log
from mockrun.report.lines import plain, safe, scenario_lines, screen_lines

REFUSED_KEYS = {
    "matrix": "Use a loop, or pytest.mark.parametrize.",
    "cases": "Use a loop, or pytest.mark.parametrize.",
    "known_failure": "Use pytest.mark.xfail.",
    "setup": "Put it in mockrun.yaml.",
}

Value = TypeVar("Value")


class Session(Steps):
    """Drives programs in a new scratch root. It takes a scenario's keys, and each step is a method.

    A step returns what it captured. It raises `StepFailed` if it fails, and `InvalidScenarios`
    if it makes no sense. Use `with`, or call `close`. Any thread may call it.
    """

    def __init__(self, *, settings: Settings | None = None, **keys: Unpack[Keys]) -> None:
        __tracebackhide__ = True
        self._open(keys, settings, PythonCall.made_by(sys._getframe(1)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: TracebackType | None) -> None:
        __tracebackhide__ = True
        if error is None:
            self.close()
        else:
            self._add_screen_to(error)
            self._close_after(error)

    def __repr__(self) -> str:
        return f"<mockrun.Session of {self._scenario.location}>"

    @property
    def root(self) -> Path:
        return Path(self._values["root"])

    @property
    def home(self) -> Path:
        return Path(self._values["home"])

    @property
    def work(self) -> Path:
        """Programs start here."""
        return Path(self._values["work"])

    @property
    def variables(self) -> Mapping[str, str]:
        """What `${name}` would be in a scenario, such as `project`, `shared` or `pid`."""
        return MappingProxyType(self._values)

    def port(self, name: str) -> int:
        """A free port, which is the same for the same name."""
        __tracebackhide__ = True
        variable = f"port.{name}"
        with self._stepping:
            if variable not in self._values:
                self._ask(lambda: self._remote.do(Addition(ports=(variable,))))
        return int(self._values[variable])

    def screen(self, terminal: str | None = None, *, scrollback: bool = False) -> str:
        """The text of that terminal, or of the last one, once its program has settled."""
        __tracebackhide__ = True
        outcome = self._ask(lambda: self._remote.look(terminal, scrollback))
        if outcome.masked_screen is None:
            named = f' named "{terminal}"' if terminal else ""
            call = PythonCall.made_by(sys._getframe(1))
            raise call.invalid(f"No terminal{named} has been started.", 'Call "spawn" first.')
        return outcome.screen

    def close(self) -> None:
        """Run the cleanup, end everything, and raise for what no step has yet reported."""
        __tracebackhide__ = True
        if self._result is not None:
            return
        result = self._end(self._interruptible(self._remote.close))
        if not result.ok:
            raise self._failed(result)
        if self._awaits_a_secret:
            raise self._call.invalid(
                '"secrets" names a variable that never got a value, so that was not masked.',
                'It takes names:  vars={"token": TOKEN}, secrets=["token"]',
            )

    def _open(self, keys: Mapping[str, Any], settings: Settings | None, call: PythonCall) -> None:
        __tracebackhide__ = True
        for key in REFUSED_KEYS.keys() & keys.keys():
            raise call.invalid(f'A session has no "{key}".', REFUSED_KEYS[key])
        self._call = call
        self._harness = current_harness()
        loader = Loader(self._harness.overrides)
        steps = keys.get("steps")
        node = call.scenario({**keys, "steps": steps or [STAND_IN_STEP]})
        self._scenario = _without_a_traceback(lambda: loader.keys(node, str(Path.cwd())))
        if self._scenario.skip:
            raise self._harness.skipped(self._scenario.skip)
        self._open_scenario = OpenScenario(loader, self._scenario)
        own_secrets = node.value["secrets"].plain() if "secrets" in node.value else ()
        given = self._open_scenario.names()
        coming_secrets = frozenset(self._scenario.secrets).intersection(own_secrets) - given
        self._awaits_a_secret = bool(coming_secrets)
        self._values: dict[str, str] = {}
        self._result: ScenarioResult | None = None
        self._stepping = threading.Lock()
        self._ending = threading.Lock()
        self._remote = self._harness.new_session(
            self._scenario, settings or self._harness.settings()
        )
        try:
            self._ask(lambda: self._remote.open(self._scenario, coming_secrets, is_patient=True))
            if steps:
                self._do(steps, call)
        except BaseException as error:
            self._close_after(error)
            raise

    def _step(self, name: str, fields: dict[str, Any], call: PythonCall) -> Any:
        __tracebackhide__ = True
        outcome = self._do([{name: fields}], call)
        captured = {each: outcome.values[each] for each in outcome.captured}
        if outcome.printed and gives_output(name):
            return Finished(captured, outcome.printed)
        return captured

    def _do(self, steps: list[Any], call: PythonCall) -> CallOutcome:
        __tracebackhide__ = True
        with self._stepping:
            addition = _without_a_traceback(lambda: self._open_scenario.take(call.steps(steps)))
            addition = addition._replace(has_company=has_company())
            outcome = self._ask(lambda: self._remote.do(addition))
            self._open_scenario.keep(len(steps))
        return outcome

    def _ask(self, request: Callable[[], CallOutcome | ScenarioResult]) -> CallOutcome:
        """Raises unless all is well."""
        __tracebackhide__ = True
        if self._result and self._result.ok:
            raise RuntimeError("This session is closed.")
        answer = self._result or self._interruptible(request)
        if not isinstance(answer, ScenarioResult) and answer.status not in ("passed", "failed"):
            answer = self._interruptible(self._remote.close)
        if isinstance(answer, ScenarioResult):
            result = self._end(answer)
            if result.status == "skipped":
                raise self._harness.skipped(result.reason)
            raise RuntimeError("This session is closed.") if result.ok else self._failed(result)
        self._values |= answer.values
        self._awaits_a_secret &= answer.awaits_a_secret
        if answer.failure:
            raise self._failed(self._as_result(answer))
        return answer

    def _interruptible(self, request: Callable[[], Value]) -> Value:
        """Half a step leaves a state that no test describes, so Ctrl-C ends the session."""
        __tracebackhide__ = True
        try:
            return request()
        except BaseException:
            self._end(self._remote.interrupt())
            raise

    def _end(self, result: ScenarioResult) -> ScenarioResult:
        with self._ending:
            if self._result is None:
                self._result = self._harness.with_snapshots_stored(result)
                self._harness.ended(self._result)
            return self._result

    def _close_after(self, error: BaseException) -> None:
        """The test has not passed. Only what is graver than that is raised."""
        __tracebackhide__ = True
        if self._result is not None:
            return
        if isinstance(error, KeyboardInterrupt):
            self._end(self._remote.interrupt())
            return
        failure = Failure(self._call.location, f"The test ended with {type(error).__name__}.")
        if isinstance(error, StepFailed):
            failure = error.failure
        result = self._end(self._interruptible(lambda: self._remote.close(failure)))
        if result.status in ("unsafe", "error"):
            raise self._failed(result)

    def _add_screen_to(self, error: BaseException) -> None:
        """A plain `assert` that fails has no report of its own."""
        if self._result or isinstance(error, StepFailed) or not isinstance(error, Exception):
            return
        try:
            outcome = self._ask(lambda: self._remote.look(None))
        except StepFailed as late:
            error.add_note(str(late))
        else:
            if outcome.masked_screen:
                error.add_note(for_a_log(plain(screen_lines(outcome.masked_screen))))

    def _as_result(self, outcome: CallOutcome) -> ScenarioResult:
        name, file = self._scenario.name, self._scenario.file
        status, failure, notes = outcome[:3]
        return ScenarioResult(name, file, status, failure=failure, notes=notes)

    def _failed(self, result: ScenarioResult) -> StepFailed:
        assert result.failure
        failure = result.failure
        if failure.wants_update:
            hint = failure.hint.replace("--update", self._harness.update_option)
            failure = failure._replace(hint=hint)
        # Without steps, the report does not say how `mockrun` would run it again.
        heading, *rest = scenario_lines(result._replace(failure=failure, steps=()))
        summary = failure.message.partition("\n")[0]  # pytest's list of failures shows one line
        error = StepFailed(for_a_log(plain([[(safe(summary), "")], [], heading, *rest])).rstrip())
        error.status = result.status
        error.failure = failure
        return error


def _without_a_traceback(load: Callable[[], Value]) -> Value:
    """The problem is in the caller's line, and the loader's own frames would bury that."""
    __tracebackhide__ = True
    try:
        return load()
    except InvalidScenarios as invalid:
        problems = invalid.problems
    raise InvalidScenarios(problems)
