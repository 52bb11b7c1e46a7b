"""The step that looks at what is in a folder."""

import os
import re
import stat
from functools import partial

from mockrun.checks.check import Check
from mockrun.checks.content import Content, Value
from mockrun.checks.diffs import difference
from mockrun.checks.judging import Judge, Weakness
from mockrun.checks.listing import Glob, Listing, last_change, list_folder
from mockrun.checks.misses import Miss, listed, plural
from mockrun.checks.snapshots import MASKS, SNAPSHOT_NAME
from mockrun.language import values
from mockrun.language.amounts import COUNT, Amount
from mockrun.language.fields import REQUIRED, annotated, field, list_of
from mockrun.language.spec import Arguments, step
from mockrun.model.problem import BadValue, Unsafe, did_you_mean
from mockrun.model.quoting import as_yaml, visible
from mockrun.runtime import files
from mockrun.runtime.checking import await_check
from mockrun.runtime.run import ScenarioRun
from mockrun.runtime.sources import DiskSource

Globs = tuple[str, ...]


def _glob(text: str) -> str:
    if ".." in values.path(text).split("/"):
        raise BadValue(f"The glob {text} leads out of its folder.", "Leave out the two dots.")
    if not Glob.of(text).parts:
        raise BadValue(f"The glob {text} names no file.", 'For every file, write "**".')
    return text


_GLOB = values.parsed(_glob, values.SOME_TEXT | {"role": "glob"})
GLOBS = list_of(_GLOB)
_SOME_GLOBS = list_of(_GLOB, may_be_empty=False)


def _masks_need_a_snapshot(arguments: Arguments) -> None:
    if arguments["mask"] and arguments["snapshot"] is None:
        raise BadValue('"mask" works only beside "snapshot".', "Use a * in a glob instead.")


@step(
    "expect_folder",
    {"path": "app", "has": ["src/*.py"], "lacks": ["**/*.pyc"]},
    {"path": "app", "only": ["README.md", "src/*.py"]},
    asserts=True,
    validate=_masks_need_a_snapshot,
)
def expect_folder(
    run: ScenarioRun,
    path: str = field(
        values.PATH, "The folder, relative to ${work}. ~ is ${home}.", "app", default=REQUIRED
    ),
    has: Globs = field(
        _SOME_GLOBS, "Globs, each of which matches something.", ["src/*.py"], default=()
    ),
    lacks: Globs = field(
        annotated(_SOME_GLOBS, negates=True), "Globs that match nothing.", ["**/*.pyc"], default=()
    ),
    only: Globs | None = field(
        GLOBS, "Globs that cover every file, and each match one.", ["README.md", "src/"]
    ),
    count: Amount | None = field(COUNT, "How many files it holds, at any depth.", 3),
    same_as: str | None = field(
        values.PATH, "A folder with the same files, byte for byte.", "${here}/expected"
    ),
    snapshot: str | None = field(
        SNAPSHOT_NAME, "The name of a stored listing that it must equal.", "tree"
    ),
    mask: tuple[re.Pattern[str], ...] = MASKS,
) -> None:
    """Wait until a folder exists, and holds what it should."""
    name = f"the folder {path}"

    def test(judge: Judge, listing: Listing | None) -> None:
        if listing is None:
            raise _no_folder(run, path, "did not appear")
        folder = run.sandbox.readable(path)
        undoable = (lacks or None, only, count, same_as)
        judge.evidence.can_be_undone = any(each is not None for each in undoable)
        _require_each(name, listing, _inside(run, folder, has))
        _require_none(judge, name, listing, _inside(run, folder, lacks))
        if only is not None:
            _require_only(name, listing, _inside(run, folder, only))
        if count and not count.allows(len(found := _files(listing))):
            words = f"{name} holds {plural(len(found), 'file')}, not {count.spoken()}"
            raise Miss.saying(f"{words}: {listed(found)}." if found else f"{words}.")
        if same_as is not None:
            _require_same(run, path, listing, same_as)
        if snapshot is not None:
            text = Value.of(f"the listing of {path}", _as_text(folder, listing))
            judge.require(Check(snapshot=snapshot, masks=mask), text)

    def changed_at(listing: Listing | None) -> int:
        return last_change(listing or {})

    source = DiskSource(run, run.sandbox.readable(path), lambda: _listing(run, path), changed_at)
    await_check(run, source, test)


def _listing(run: ScenarioRun, path: str) -> Listing | None:
    folder = run.sandbox.readable(path)
    if run.sandbox.caller.covers_a_home(folder):
        raise Unsafe(f"{path} holds your real home, so it is not listed.", "Name a smaller folder.")
    return list_folder(folder) if os.path.isdir(folder) else None


def _no_folder(run: ScenarioRun, path: str, words: str) -> Miss:
    if os.path.exists(run.sandbox.readable(path)):
        return Miss.saying(f"The path {path} is a file, not a folder.", 'Use "expect_file".')
    return files.not_there(run, path, "folder", words)


def _inside(run: ScenarioRun, folder: str, written: Globs) -> list[Glob]:
    globs = []
    for text in written:
        whole = run.sandbox.scratch.home + text[1:] if text.startswith("~/") else text
        relative = whole.removeprefix(os.path.join(folder, ""))
        if os.path.isabs(relative):
            raise BadValue(
                f"The glob {text} lies outside the folder.", "Write it from that folder on."
            )
        globs.append(Glob.of(relative)._replace(written=text))
    return globs


def _files(listing: Listing) -> list[str]:
    return [path for path, entry in listing.items() if not entry.is_folder]


def _matching(glob: Glob, listing: Listing) -> list[str]:
    return [path for path, entry in listing.items() if glob.matches(path, entry.is_folder)]


def _at_any_depth(glob: Glob, listing: Listing) -> list[str]:
    """What a bare name or pattern would match, if it were looked for in every folder."""
    if "/" in glob.written.rstrip("/"):
        return []
    return _matching(Glob.of(f"**/{glob.written}"), listing)


def _nothing_matches(name: str, listing: Listing, glob: Glob) -> Miss:
    hint = did_you_mean(glob.written, list(listing)[:2000], "")
    if _at_any_depth(glob, listing):
        hint = f"To look in every folder, write {as_yaml('**/' + glob.written, in_flow=True)}."
    holds = f"It holds {listed(_files(listing), 20) or 'no files'}."
    return Miss.saying(f"{name} has nothing that matches {glob.written}.\n{holds}", hint)


def _require_each(name: str, listing: Listing, globs: list[Glob]) -> None:
    for glob in globs:
        if not _matching(glob, listing):
            raise _nothing_matches(name, listing, glob)


def _require_none(judge: Judge, name: str, listing: Listing, globs: list[Glob]) -> None:
    for glob in globs:
        if found := _matching(glob, listing):
            raise Miss.saying(f"{name} must lack {glob.written}, but it has {listed(found)}.")
        if "*" in glob.written and (deeper := _at_any_depth(glob, listing)):
            message = (
                f"{glob.written} looks only at the top of {name}, but it has {listed(deeper)}."
            )
            hint = f'Write "**/{glob.written}" to look everywhere, or "./{glob.written}" if not.'
            judge.evidence.weaknesses.append(Weakness("slip", message, hint))


def _require_only(name: str, listing: Listing, globs: list[Glob]) -> None:
    stray = [path for path in _files(listing) if not any(glob.covers(path) for glob in globs)]
    if stray:
        raise Miss.saying(
            f"{name} also holds {listed(stray)}.", 'If that is right, add it under "only".'
        )
    for glob in globs:
        is_a_folder_name = glob.is_folder or "*" not in glob.parts[-1]
        if not any(
            is_a_folder_name or not listing[each].is_folder for each in _matching(glob, listing)
        ):
            raise _nothing_matches(name, listing, glob)


def _require_same(run: ScenarioRun, path: str, listing: Listing, other: str) -> None:
    """Empty folders do not count, since git does not keep them."""
    expected = _listing(run, other)
    if expected is None:
        raise _no_folder(run, other, "does not exist")
    start = f"The folder {path} differs from {other}"
    ours = set(_files(listing))
    theirs = set(_files(expected))
    sentences = []
    if missing := sorted(theirs - ours):
        sentences.append(f"It lacks {listed(missing)}.")
    if extra := sorted(ours - theirs):
        sentences.append(f"It also has {listed(extra)}.")
    if sentences:
        raise Miss.saying(f"{start}. {' '.join(sentences)}")
    for name in _files(listing):
        wanted = _comparable(run, other, name, expected[name].mode)
        actual = _comparable(run, path, name, listing[name].mode)
        if differing := difference(wanted.bytes_reader(), actual.bytes_reader()):
            message = f"{start} in {visible(name)}."
            raise Miss(partial(differing.failure, run.masker, message))


def _comparable(run: ScenarioRun, folder: str, name: str, mode: int) -> Content:
    path = os.path.join(run.sandbox.readable(folder), name)
    if stat.S_ISREG(mode):
        return files.content_at(path, f"the file {name}")
    if stat.S_ISLNK(mode):
        return Value.of(name, f"(a link to {os.readlink(path)})")
    return Value.of(name, "(not an ordinary file)")


def _as_text(folder: str, listing: Listing) -> str:
    lines = []
    for path, entry in listing.items():
        if stat.S_ISLNK(entry.mode):
            lines.append(f"{path} -> {os.readlink(os.path.join(folder, path))}")
        else:
            lines.append(f"{path}/" if entry.is_folder else path)
    return "".join(f"{visible(line)}\n" for line in lines)
