"""The step that checks how a stub was called."""

from mockrun.checks.check import Check
from mockrun.checks.content import Value
from mockrun.checks.judging import Judge
from mockrun.checks.misses import plural
from mockrun.checks.reading import CHECK
from mockrun.engine.run import Run
from mockrun.language import values
from mockrun.language.amounts import Amount
from mockrun.language.fields import REQUIRED, Fields, annotated, field
from mockrun.language.spec import Earlier, step
from mockrun.model.variables import references
from mockrun.steps.shared.counting import HOW_MANY, NONE_IS_WANTED, Wanted, await_calls, similarity
from mockrun.steps.stubs.answering import StubCall, Stubs
from mockrun.steps.stubs.rules import ARGV, no_such_stub, require_argv


def _needs_its_stub(fields: Fields, earlier: Earlier) -> None:
    """A count of 0 would hold for a stub that does not exist."""
    stubs = earlier.names.get("stubs", ())
    if fields["stub"] not in stubs and not references(fields["stub"]):
        raise no_such_stub(fields["stub"], stubs)


@step(
    "expect_call",
    "git",
    {"stub": "git", "args": "push", "count": 0},
    asserts=True,
    follows=_needs_its_stub,
    negated_by=NONE_IS_WANTED,
)
def expect_call(
    run: Run,
    stub: str = field(
        annotated(values.NAME, role="stub"), "A name under stubs.", "git", default=REQUIRED
    ),
    args: Check | None = field(
        CHECK, "A check on the arguments, joined by spaces.", {"equals": "push origin main"}
    ),
    argv: tuple[Check, ...] | None = ARGV,
    count: Amount = HOW_MANY,
) -> None:
    """Wait until a stub has been called. Every call since the scenario began counts."""
    if "stubs" not in run.scenario.entries or stub not in run.part(Stubs).calls:
        raise no_such_stub(stub, [entry.name for entry in run.scenario.entries.get("stubs", ())])
    calls = run.part(Stubs).calls[stub].all

    def require(judge: Judge, call: StubCall) -> None:
        if args:
            judge.require(args, Value("the argument list", call.arguments))
        if argv is not None:
            require_argv(judge, argv, call.words)

    def likeness(call: StubCall) -> tuple[int, float]:
        checks = [args] if args else argv or ()
        return 0, similarity(" ".join(str(each.written) for each in checks), str(call))

    def wording(fitting: int) -> str:
        if not calls:
            return f"{stub} was never called."
        such = " with such arguments" if args or argv is not None else ""
        return f"{stub} was called {plural(fitting, 'time')}{such}, not {count.spoken()}."

    await_calls(run, calls, Wanted(count, require, likeness, wording))
