"""The session of the fixture `mockrun_session`."""

from collections.abc import Generator, Iterator

import pytest

from mockrun.api.calls import PythonCall
from mockrun.api.session import Session


class SessionOfATest(Session):
    def __init__(self, test: pytest.Item) -> None:
        __tracebackhide__ = True
        keys = {"name": test.name}
        for marker in reversed(list(test.iter_markers("mockrun_session"))):
            if marker.args:
                raise TypeError("The marker mockrun_session takes a scenario's keys, by name.")
            keys |= marker.kwargs
        _, line, _ = test.location
        self._open(keys, None, PythonCall(str(test.path), (line or 0) + 1))
        self.error: BaseException | None = RuntimeError("The test has not run.")

    def conclude(self) -> None:
        __tracebackhide__ = True
        if self._result is None:
            self._ask(self._remote.conclude)


class _Witness:
    def __init__(self, session: SessionOfATest) -> None:
        self._session = session

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Generator[None, object, object]:
        """A late crash fails the test itself. Other fixtures may use the session until teardown."""
        __tracebackhide__ = True
        session = self._session
        try:
            result = yield
            session.conclude()
        except BaseException as error:
            session.error = error
            session._add_screen_to(error)
            raise
        session.error = None
        return result


def session_for(request: pytest.FixtureRequest) -> Iterator[Session]:
    __tracebackhide__ = True
    session = SessionOfATest(request.node)
    witness = _Witness(session)
    request.config.pluginmanager.register(witness)
    try:
        yield session
    finally:
        request.config.pluginmanager.unregister(witness)
    if session.error:
        session._close_after(session.error)
    else:
        session.close()
