"""A scenario's stubs: putting them on PATH, and answering their calls."""

import os
import sys
from typing import NamedTuple

from mockrun.checks.content import Value
from mockrun.checks.judging import Judge
from mockrun.checks.misses import Miss
from mockrun.checks.reading import CHECK
from mockrun.engine.hooks import Hooks
from mockrun.engine.launching import find_program, refuse_if_unguarded
from mockrun.engine.run import Run
from mockrun.language.commands import Command, shell_command
from mockrun.language.fields import Fields
from mockrun.mock_bin import literal, write_launcher
from mockrun.model.problem import BadValue, StepFailed
from mockrun.model.quoting import as_yaml, step_as_yaml
from mockrun.model.scenario import Entry
from mockrun.model.variables import UnknownVariable, escape_references
from mockrun.processes.executables import SHELL
from mockrun.steps.shared import checking
from mockrun.steps.shared.counting import CallLog, Parts, shown, trace_exchange
from mockrun.steps.shared.link import Link, LinkAnswer, Refused
from mockrun.steps.stubs.rules import ARGV, RULE, Rule, require_argv

_DEEPEST_NESTING = 16
_CANNOT_ANSWER = 127


class StubCall(NamedTuple):
    stub: str
    words: tuple[bytes, ...]

    def __str__(self) -> str:
        """Quotes show where an argument with a space in it begins and ends."""
        words = [word.decode(errors="replace") for word in self.words]
        return " ".join([self.stub, *(f'"{w}"' if w.split() != [w] else w for w in words)])

    @property
    def arguments(self) -> bytes:
        return b" ".join(self.words)

    @property
    def size(self) -> int:
        return len(self.arguments)


class Stubs(Hooks):
    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._stubs = {entry.name: entry for entry in run.scenario.entries["stubs"]}
        self.calls: dict[str, CallLog[StubCall]] = {name: CallLog() for name in self._stubs}
        self._real_commands: dict[str, str | None] = {}

    def set_up(self) -> None:
        run = self.run
        run.place = run.scenario.where("stubs")
        link = run.part(Link)
        link.answerers[b"call"] = self._answer
        for name, stub in self._stubs.items():
            if any("shell" in rule for rule in stub.value):
                refuse_if_unguarded(run, shell_command(""))
            real = find_program(run, name)
            self._real_commands[name] = real
            if sys.platform == "win32" and real and real.lower().endswith(".exe"):
                run.note(f"A program that starts {name} without a shell gets {real}, not the stub.")
            entry = f"from mock.stub import main; main({literal(link.address)}, {literal(name)})"
            write_launcher(run.sandbox.scratch.bin, name, entry)
            run.programs.harmless.add(name)

    def _answer(self, question: bytes) -> LinkAnswer:
        encoded_name, depth, *words = question.split(b"\0")
        call = StubCall(os.fsdecode(encoded_name), tuple(words))
        stub = self._stubs[call.stub]
        try:
            self.calls[call.stub].add(call)
            self._refuse_endless_nesting(call, int(depth))
            rule = self._rule_for(call, stub)
        except (StepFailed, BadValue) as failure:
            self._emit(call, None)
            failure.location = stub.location
            refusal = Rule(b"", b"mockrun: this call has no answer\n", _CANNOT_ANSWER, 0, None)
            raise Refused(self._as_an_answer(call, refusal), failure) from failure
        self._emit(call, rule)
        return self._as_an_answer(call, rule)

    def _emit(self, call: StubCall, rule: Rule | None) -> None:
        run = self.run
        if not run.log.is_traced:
            return
        arguments = shown(run, call.arguments.decode(errors="replace"))
        fields = {"stub": call.stub} | ({"args": escape_references(arguments)} if arguments else {})
        parts: Parts
        if rule is None:
            outcome, parts = "no rule fits", {}
        elif rule.shell:
            outcome, parts = "its script runs", {"Script": str(rule.shell)}
        else:
            outcome = f"status {rule.exit}"
            parts = {"Output": rule.stdout, "Error output": rule.stderr}
        title = f"{call.stub} {arguments}".strip()
        check = step_as_yaml("expect_call", fields)
        trace_exchange(run, "call", title, outcome, rule is None, parts, check)

    def _refuse_endless_nesting(self, call: StubCall, depth: int) -> None:
        if depth >= _DEEPEST_NESTING:
            real = self._real_commands[call.stub]
            raise StepFailed(
                f"The stub {call.stub} calls itself: it is {depth} levels deep.",
                "To pass the call on, give the real command's full path"
                + (f": {real}" if real else "."),
            )

    def _rule_for(self, call: StubCall, stub: Entry) -> Rule:
        run = self.run
        for written in stub.value:
            captures = self._captures_if_it_fits(call, written)
            if captures is not None:
                run.variables.note_secrets(captures)
                rule: Rule = RULE.read(written, run.values | captures)
                return rule
        arguments = shown(run, call.arguments.decode(errors="replace"))
        example = as_yaml({"args": {"equals": escape_references(arguments)}})
        if any("argv" in written for written in stub.value):
            words = (shown(run, word.decode(errors="replace")) for word in call.words)
            example = as_yaml({"argv": [escape_references(word) for word in words]})
        raise StepFailed(
            f"No rule of the stub {call.stub} fits this call: {shown(run, str(call))}",
            f"If the call is right, add a rule for it, such as:  - {example}",
        )

    def _captures_if_it_fits(self, call: StubCall, rule: Fields) -> dict[str, str] | None:
        known = self.run.values

        def require(judge: Judge) -> None:
            if "args" in rule:
                subject = Value("the arguments", call.arguments)
                judge.require(CHECK.read(rule["args"], known), subject)
            if "argv" in rule:
                require_argv(judge, ARGV.reader.read(rule["argv"], known), call.words)

        try:
            evidence = checking.judge_once(self.run, require)
        except (Miss, UnknownVariable):  # a rule cannot fit before its variables are captured
            return None
        return evidence.captures

    def _as_an_answer(self, call: StubCall, rule: Rule) -> LinkAnswer:
        script = self._script_command(call.stub, rule.shell) if rule.shell else None
        return rule._replace(shell=None)._asdict() | {"script": script}

    def _script_command(self, name: str, script: Command) -> list[str]:
        if sys.platform == "win32":  # only a batch file can take arguments
            path = os.path.join(self.run.sandbox.scratch.path, f".stub-{os.urandom(4).hex()}.cmd")
            code_page = "" if str(script).isascii() else "chcp 65001 >nul\n"
            with open(path, "x", encoding="utf-8") as file:
                file.write(f"@echo off\n{code_page}{script}\n")
            return [SHELL[0], path]
        return script.called(name)
