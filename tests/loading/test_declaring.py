"""A step is one declaration, and a wrong one is refused when it is registered."""

import gzip

import pytest

from mockrun.engine.verdict import verdict_so_far
from mockrun.language import values
from mockrun.language.fields import field
from mockrun.language.registry import STEPS
from mockrun.language.spec import step
from mockrun.model import events
from mockrun.model.problem import Location
from mockrun.model.result import Doubt, Failure
from mockrun.text.masking import Masker
from support import REPOSITORY, blocks, steps, words_of

TEXT = field(values.NAME, "A text.", "a")


def undeclared(run, text: str = "plain"): ...
def without_a_default(run, text): ...
def twice(run, text=TEXT, other=field(values.NAME, "Another.", "b", key="text")): ...
def sound(run, text=TEXT): ...


@pytest.mark.parametrize(
    ("name", "function", "words"),
    [
        ("new", undeclared, "must be declared"),
        ("new", without_a_default, "must be declared"),
        ("new", twice, "field text is declared twice"),
        ("spawn", sound, "spawn is declared twice"),
    ],
)
def test_a_wrong_declaration_is_refused(name, function, words):
    assert "spawn" in STEPS
    with pytest.raises(TypeError, match=words):
        step(name, "a")(function)


@pytest.mark.linux  # Its sitecustomize would replace that of .ci/like-macos.
def test_the_architecture_pages_new_step_needs_nothing_but_its_declaration(project):
    (source,) = [text for _, language, text in blocks(REPOSITORY / "docs/architecture.md") if language == "python"]
    project.write("site/sitecustomize.py", source)
    packed = gzip.compress(b'{"id": "x7"}')
    write = f"write_file: {{path: a.gz, hex: {packed.hex()}}}"

    def report(*lines):
        project.write("a.yaml", steps(write, *lines))
        (entry,) = project.report("a.yaml", env={"PYTHONPATH": str(project.path / "site")})["scenarios"]
        return entry

    saved = report("expect_gzip: {path: a.gz, content: [x, {json: id, save: id}]}", "run: test ${id} = x7")
    assert saved["status"] == "passed"
    assert "Check 2 of 2" in words_of(report("expect_gzip: {path: a.gz, content: [x, {not: x7}]}"))
    assert report("expect_gzip: {path: a.gz, content: {json: 'a['}}")["status"] == "invalid"
    assert 'does not mean "or"' in words_of(report("expect_gzip: {path: a.gz, content: {not: a|b}}"))


def failed(status, line, phase="steps"):
    return events.Failed(0, status, Failure(Location("a", line), f"at {line}"), phase)


def test_the_verdict_follows_from_the_events_alone():
    doubted = events.Doubted(0, Doubt("slip", Location("a", 9), "weak", "mend it"))
    assert verdict_so_far([doubted], is_strict=False).status == "passed"
    assert verdict_so_far([doubted], is_strict=True).failure.line == 9
    verdict = verdict_so_far([failed("failed", 1), failed("unsafe", 2), failed("failed", 3, "cleanup")], False)
    assert (verdict.status, verdict.failure.line) == ("unsafe", 2)
    assert verdict.notes == ("Before that, line 1 failed: at 1", "Line 3 failed too: at 3")
    assert verdict_so_far([failed("failed", 1), events.FailureCleared(0)], False).status == "passed"


def test_masking_reaches_into_every_container_and_refuses_an_unknown_type():
    masker = Masker(["hunter2"])
    assert masker.everywhere([{"hunter2": (b"hunter2", {"a hunter2"})}]) == [{"***": (b"*******", {"a ***"})}]
    with pytest.raises(TypeError, match="cannot be masked"):
        masker.everywhere([object()])
