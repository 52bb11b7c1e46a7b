"""The step that checks which files a program has changed."""

import os

from mockrun.checks.judging import Judge
from mockrun.checks.listing import Glob, Listing, last_change, without_braces
from mockrun.checks.misses import Miss, listed
from mockrun.language.fields import field
from mockrun.language.spec import step
from mockrun.model.problem import BadValue
from mockrun.model.quoting import as_yaml
from mockrun.model.variables import escape_references
from mockrun.runtime.changes import Changes, changes, files_now
from mockrun.runtime.checking import await_check
from mockrun.runtime.run import ScenarioRun
from mockrun.runtime.sources import DiskSource
from mockrun.steps.folders import GLOBS, Globs
from mockrun.vt.masking import Masker


@step(
    "expect_changes",
    None,
    {"created": ["out/*.html", "~/.apprc"], "ignore": ["*.log"]},
    needs_program=True,
    asserts=True,
)
def expect_changes(
    run: ScenarioRun,
    created: Globs = field(
        GLOBS, "Globs of new files in ${work}, or with ~/ in ${home}.", ["new.db"], default=()
    ),
    modified: Globs = field(
        GLOBS, "Globs of files whose bytes or mode changed.", ["notes.txt"], default=()
    ),
    deleted: Globs = field(GLOBS, "Globs of files that are gone.", ["old.txt"], default=()),
    ignore: Globs = field(
        GLOBS, "Globs of files that may change or not.", ["**/*.log", "~/.cache/"], default=()
    ),
) -> None:
    """Check that these changes, and no others, happened since the last run or spawn began.

    The bare word means that nothing changed.
    """
    wanted = {"created": created, "modified": modified, "deleted": deleted}
    globs = {verb: _globs(run, written) for verb, written in wanted.items()}
    ignored = _globs(run, ignore)

    def test(judge: Judge, listing: Listing) -> None:
        judge.evidence.can_be_undone = True
        _require(changes(run, listing), globs, ignored, run.masker)

    await_check(
        run, DiskSource(run, run.sandbox.scratch.work, lambda: files_now(run), last_change), test
    )


def _globs(run: ScenarioRun, written: Globs) -> list[Glob]:
    return [_glob(run, each) for text in written for each in without_braces(text)]


def _glob(run: ScenarioRun, text: str) -> Glob:
    scratch = run.sandbox.scratch
    relative = text.removeprefix(scratch.work + "/")
    if relative.startswith(scratch.home + "/"):
        relative = "~" + relative.removeprefix(scratch.home)
    if os.path.isabs(relative):
        raise BadValue(
            f"The glob {text} lies outside ${{work}} and ${{home}}, which are all that is watched.",
            'For another place, use "expect_file" or "expect_folder".',
        )
    return Glob.of(relative).with_literal_brackets


def _covers(glob: Glob, path: str) -> bool:
    if path.startswith("~/") != (glob.parts[:1] == ("~",)):
        return False
    return glob.covers(path.removeprefix("./").rstrip("/"), is_folder=path.endswith("/"))


def _require(
    found: Changes, globs: dict[str, list[Glob]], ignored: list[Glob], masker: Masker
) -> None:
    sentences = []
    unlisted = {}
    for verb, paths in found._asdict().items():
        for glob in globs[verb]:
            if not any(_covers(glob, path) for path in paths if _can_count(glob, path)):
                sentences.append(_did_not_happen(verb, glob, found))
        counted = _counted(verb, paths, is_dry_run=not any(globs.values()))
        stray = [
            path
            for path in counted
            if not any(_covers(glob, path) for glob in (*globs[verb], *ignored))
        ]
        if stray:
            unlisted[verb] = [escape_references(path) for path in stray[:8]]
            sentences.append(f"{verb.capitalize()}, but not listed: {masker.names(listed(stray))}.")
    if not sentences:
        return
    hint = "Correct the step or the program."
    if unlisted and not masker.is_withholding:
        hint = f'If that is right, list it here, or under "ignore":  {as_yaml(unlisted)}'
    raise Miss.saying("\n".join(["The files did not change as expected.", *sentences]), hint)


def _can_count(glob: Glob, path: str) -> bool:
    """`out/*` asks for a file, which a new empty folder is not."""
    return not path.endswith("/") or glob.is_folder or "*" not in glob.parts[-1]


def _counted(verb: str, paths: list[str], is_dry_run: bool) -> list[str]:
    """Folders come and go with their files. A new, empty one counts where nothing may change."""
    if verb == "modified":
        return paths
    files = [path for path in paths if not path.endswith("/")]
    if verb == "created" and not is_dry_run:
        return files
    parents = {os.path.dirname(path.rstrip("/")) + "/" for path in paths}
    return files + [path for path in paths if path.endswith("/") and path not in parents]


def _did_not_happen(verb: str, glob: Glob, found: Changes) -> str:
    for other, paths in found._asdict().items():
        if other != verb and any(_covers(glob, path) for path in paths):
            return f"{glob.written} was {other}, not {verb}."
    return f"Nothing that matches {glob.written} was {verb}."
