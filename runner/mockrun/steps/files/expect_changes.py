"""The step that checks which files a program has changed."""

import os

from mockrun.checks.judging import Judge
from mockrun.checks.listing import Glob, Listing, Tree, last_change, without_braces
from mockrun.checks.misses import Miss, listed
from mockrun.engine.hooks import Hooks
from mockrun.engine.run import Run
from mockrun.language import wildcards
from mockrun.language.fields import field
from mockrun.language.registry import STEPS
from mockrun.language.spec import step
from mockrun.model.problem import BadValue, StepFailed, Unsafe
from mockrun.model.quoting import as_yaml
from mockrun.model.scenario import Step
from mockrun.processes.messages import Launch
from mockrun.steps.files.expect_folder import GLOBS, Globs
from mockrun.steps.shared.changes import (
    Changes,
    Contents,
    as_written,
    compare,
    files_now,
    fingerprints,
)
from mockrun.steps.shared.checking import await_check
from mockrun.steps.shared.sources import DiskSource
from mockrun.text.masking import Masker

_MOST_NAMED = 8


class Baseline(Hooks):
    """The files as they were when the last step began that starts a program."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._contents: Contents = {}
        self._problem: Exception | None = None
        self._is_due = False

    def before_step(self, step: Step) -> None:
        self._is_due = STEPS[step.kind].starts is not None

    def before_start(self, launch: Launch) -> Launch:
        if self._is_due:
            self._is_due = False  # a step that retries starts several
            try:
                self._contents = fingerprints(self.run, files_now(self.run))
                self._problem = None
            except (Miss, StepFailed, Unsafe) as problem:
                self._problem = problem  # it is the check's to report
            self.run.restart_clock()  # this was mockrun's own work
        return launch

    def changes(self, listing: Listing) -> Changes:
        if self._problem:
            raise self._problem
        return compare(self._contents, fingerprints(self.run, listing, self._contents))


@step(
    "expect_changes",
    None,
    {"created": ["out/*.html", "~/.apprc"], "ignore": ["*.log"]},
    needs_program=True,
    hooks=lambda: [Baseline],
    asserts=True,
)
def expect_changes(
    run: Run,
    created: Globs = field(
        GLOBS,
        "Globs of new files: in ${work}, with ~/ in ${home}, or with ${root}/ in the rest of it.",
        ["new.db"],
        default=(),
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
        _require(run.part(Baseline).changes(listing), globs, ignored, run.masker)

    await_check(
        run, DiskSource(run, run.sandbox.scratch.work, lambda: files_now(run), last_change), test
    )


def _globs(run: Run, written: Globs) -> list[Glob]:
    texts = dict.fromkeys(each for text in written for each in without_braces(text))
    return [_glob(run, text) for text in texts]


def _glob(run: Run, text: str) -> Glob:
    """Its first part is ., ~ or .., so that no wildcard leads from one place into another."""
    scratch = run.sandbox.scratch
    place, inside = ".", text
    if text.partition("/")[0] == "~":
        place, inside = "~", text[1:]
    elif os.path.isabs(text):
        for place, folder in ((".", scratch.work), ("~", scratch.home), ("..", scratch.path)):
            start = wildcards.protect(folder)
            if f"{text}/".startswith(f"{start}/"):
                inside = text.removeprefix(start)
                text = {".": "${work}", "~": "~", "..": "${root}"}[place] + inside
                break
        else:
            raise BadValue(
                f"The glob {wildcards.plain(text)} lies outside ${{root}}, "
                "which is all that is watched.",
                'For another place, use "expect_file" or "expect_folder".',
            )
    glob = Glob.of(inside).with_literal_brackets
    return glob._replace(text=text, parts=(place, *glob.parts))


def _with_its_place(path: str) -> str:
    return path if path.startswith(("./", "~/", "../")) else f"./{path}"


def _require(
    found: Changes, globs: dict[str, list[Glob]], ignored: list[Glob], masker: Masker
) -> None:
    trees = {verb: Tree(map(_with_its_place, paths)) for verb, paths in found._asdict().items()}
    sentences = []
    unlisted = {}
    hints = []
    for verb, paths in found._asdict().items():
        covered = {path for glob in ignored for path in trees[verb].covered(glob)}
        missing = []
        for glob in globs[verb]:
            own = trees[verb].covered(glob)
            covered.update(own)
            if not any(not path.endswith("/") or not glob.wants_a_file for path in own):
                missing.append(glob)
        sentences += [_did_not_happen(verb, glob, trees) for glob in missing[:_MOST_NAMED]]
        if missing[_MOST_NAMED:]:
            sentences.append(f"{len(missing) - _MOST_NAMED:,} more were not {verb}.")
        hints += [_hint(glob) for glob in missing]
        counted = _counted(verb, paths, is_dry_run=not any(globs.values()))
        stray = [as_written(path) for path in counted if _with_its_place(path) not in covered]
        if stray:
            unlisted[verb] = stray[:_MOST_NAMED]
            sentences.append(f"{verb.capitalize()}, but not listed: {masker.names(listed(stray))}.")
    if not sentences:
        return
    if unlisted:
        hints += [wildcards.hint(glob.text) for glob in ignored]
    if unlisted and not masker.is_withholding:
        hints.append(f'If that is right, list it here, or under "ignore":  {as_yaml(unlisted)}')
    hint = "\n".join(dict.fromkeys(filter(None, hints))) or "Correct the step or the program."
    raise Miss.saying("\n".join(["The files did not change as expected.", *sentences]), hint)


def _hint(missing: Glob) -> str:
    if missing.parts[:2] == ("..", "tmp"):
        return 'Changes in TMPDIR are not watched. Use "expect_file" or "expect_folder".'
    return wildcards.hint(missing.text)


def _counted(verb: str, paths: list[str], is_dry_run: bool) -> list[str]:
    """Folders come and go with their files. A new, empty one counts where nothing may change."""
    if verb == "modified":
        return paths
    files = [path for path in paths if not path.endswith("/")]
    if verb == "created" and not is_dry_run:
        return files
    parents = {os.path.dirname(path.rstrip("/")) + "/" for path in paths}
    return files + [path for path in paths if path.endswith("/") and path not in parents]


def _did_not_happen(verb: str, glob: Glob, trees: dict[str, Tree]) -> str:
    for other, tree in trees.items():
        if other != verb and tree.covered(glob):
            return f"{glob} was {other}, not {verb}."
    return f"Nothing that matches {glob} was {verb}."
