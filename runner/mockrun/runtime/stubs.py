"""A scenario's stubs: putting them on PATH, and answering their calls."""

import os
import sys
import time

from mockrun.checks.content import Value
from mockrun.checks.misses import Miss
from mockrun.checks.reading import CHECK
from mockrun.language.commands import Command, shell_command
from mockrun.mock_bin import write_stub
from mockrun.model import events
from mockrun.model.problem import BadValue, StepFailed
from mockrun.model.quoting import as_yaml
from mockrun.model.scenario import Stub
from mockrun.model.variables import UnknownVariable
from mockrun.processes.executables import SHELL
from mockrun.runtime import checking
from mockrun.runtime.arrivals import Arrivals, Call, shown
from mockrun.runtime.launching import find_program, refuse_unless_allowed_unblocked
from mockrun.runtime.link import Answer, Refused, link_of
from mockrun.runtime.run import ScenarioRun
from mockrun.runtime.stub_rules import RULE, Rule

_DEEPEST_NESTING = 16
_CANNOT_ANSWER = 127


class _Calls(dict[str, Arrivals[Call]]):
    pass


def calls_of(run: ScenarioRun, stub: str) -> list[Call]:
    return run.scope.get(_Calls)[stub].all


def install(run: ScenarioRun, path: str) -> None:
    """`path` is the scenario's PATH."""
    link = link_of(run)
    stubs = _Stubs(run)
    link.answerers[b"call"] = stubs.answer
    for name, stub in run.scenario.stubs.items():
        if any("shell" in rule for rule in stub.rules):
            refuse_unless_allowed_unblocked(run, shell_command(""))
        run.scope.get(_Calls)[name] = Arrivals()
        real = find_program(run, name, path)
        stubs.real_commands[name] = real
        if sys.platform == "win32" and real and real.lower().endswith(".exe"):
            run.note(f"A program that starts {name} without a shell gets {real}, not the stub.")
        write_stub(run.sandbox.scratch.bin, name, link.address)


class _Stubs:
    def __init__(self, run: ScenarioRun) -> None:
        self.real_commands: dict[str, str | None] = {}
        self._run = run

    def answer(self, question: bytes) -> Answer:
        run = self._run
        encoded_name, depth, *words = question.split(b"\0")
        call = Call(os.fsdecode(encoded_name), b" ".join(words))
        stub = run.scenario.stubs[call.stub]
        try:
            run.scope.get(_Calls)[call.stub].add(call)
            self._refuse_endless_nesting(call, int(depth))
            rule = self._rule_for(call, stub)
        except (StepFailed, BadValue) as failure:
            self._emit(call, fits=False)
            failure.location = stub.location
            refusal = Rule(b"", b"mockrun: this call has no answer\n", _CANNOT_ANSWER, 0, None)
            raise Refused(self._as_an_answer(call, refusal), failure) from failure
        self._emit(call, fits=True)
        return self._as_an_answer(call, rule)

    def _emit(self, call: Call, fits: bool) -> None:
        if self._run.log.is_traced:
            arguments = shown(self._run, call.arguments.decode(errors="replace"))
            self._run.log.emit(events.StubCalled(time.monotonic(), call.stub, arguments, fits))

    def _refuse_endless_nesting(self, call: Call, depth: int) -> None:
        if depth >= _DEEPEST_NESTING:
            real = self.real_commands[call.stub]
            raise StepFailed(
                f"The stub {call.stub} calls itself: it is {depth} levels deep.",
                "To pass the call on, give the real command's full path"
                + (f": {real}" if real else "."),
            )

    def _rule_for(self, call: Call, stub: Stub) -> Rule:
        run = self._run
        for written in stub.rules:
            captures = self._captures_if_it_fits(call, written.get("args"))
            if captures is not None:
                run.note_secrets(captures)
                rule: Rule = RULE.read(written, run.values | captures)
                return rule
        arguments = shown(run, call.arguments.decode(errors="replace"))
        example = as_yaml({"args": {"equals": arguments.replace("${", "$${")}})
        raise StepFailed(
            f"No rule of the stub {call.stub} fits this call: {shown(run, str(call))}",
            f"If the call is right, add a rule for it, such as:  - {example}",
        )

    def _captures_if_it_fits(self, call: Call, args: object) -> dict[str, str] | None:
        if args is None:
            return {}
        subject = Value("the arguments", call.arguments)
        try:
            check = CHECK.read(args, self._run.values)
            evidence = checking.judge_once(self._run, lambda judge: judge.require(check, subject))
        except (Miss, UnknownVariable):  # a rule cannot fit before its variables are captured
            return None
        return evidence.captures

    def _as_an_answer(self, call: Call, rule: Rule) -> Answer:
        script = self._script_command(call.stub, rule.shell) if rule.shell else None
        return rule._replace(shell=None)._asdict() | {"script": script}

    def _script_command(self, name: str, script: Command) -> list[str]:
        if sys.platform == "win32":  # only a batch file can take arguments
            path = os.path.join(self._run.sandbox.scratch.path, f".stub-{os.urandom(4).hex()}.cmd")
            code_page = "" if str(script).isascii() else "chcp 65001 >nul\n"
            with open(path, "x", encoding="utf-8") as file:
                file.write(f"@echo off\n{code_page}{script}\n")
            return [SHELL[0], path]
        return script.called(name)
