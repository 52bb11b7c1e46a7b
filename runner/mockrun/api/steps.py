"""A method for each step, made from its declaration. `stub.py` writes their types to steps.pyi."""

import inspect
import sys
from collections.abc import Callable
from typing import Any

from mockrun.api.calls import PythonCall, first_field, parameter_name
from mockrun.language.fields import Schema
from mockrun.loading.schemas import step_schemas
from mockrun.model.problem import did_you_mean

_NOT_GIVEN: Any = object()
_FROM_PEXPECT = {
    "send": "Use write(text).",
    "sendline": "Use write_line(text).",
    "expect_exact": "Use expect(text).",
    **dict.fromkeys(("sendcontrol", "sendintr", "sendeof"), 'Use press, as in press("ctrl+c").'),
    **dict.fromkeys(("before", "after", "match"), "Use screen(), or what expect() returns."),
    "exitstatus": "Use expect_exit(status).",
    "setwinsize": 'Use resize("100x30").',
}


class Keys(dict[str, Any]):
    """A scenario's keys."""


class Steps:
    def _step(self, name: str, fields: dict[str, Any], call: PythonCall) -> Any:
        raise NotImplementedError

    def __getattr__(self, name: str) -> Any:
        __tracebackhide__ = True
        hint = _FROM_PEXPECT.get(name) or did_you_mean(name, step_schemas(), "")
        raise AttributeError(f'A session has no "{name}". {hint}'.strip())


def _method(name: str, schema: Schema) -> Callable[..., Any]:
    def method(self: Steps, first: Any = _NOT_GIVEN, /, **fields: Any) -> Any:
        __tracebackhide__ = True
        if first is not _NOT_GIVEN:
            field = parameter_name(first_field(schema, first))
            if field in fields:
                raise TypeError(f"{name}() got multiple values for argument {field!r}")
            fields = {field: first, **fields}
        return self._step(name, fields, PythonCall.made_by(sys._getframe(1)))

    first, *others = map(parameter_name, schema["properties"])
    parameter = inspect.Parameter
    parameters = [parameter("self", parameter.POSITIONAL_ONLY)]
    parameters.append(parameter(first, parameter.POSITIONAL_OR_KEYWORD, default=None))
    parameters += [parameter(each, parameter.KEYWORD_ONLY, default=None) for each in others]
    method.__signature__ = inspect.Signature(parameters)
    method.__name__ = name
    method.__qualname__ = f"Session.{name}"
    method.__doc__ = schema["description"]
    return method


for _name, _schema in step_schemas().items():
    setattr(Steps, _name, _method(_name, _schema))
