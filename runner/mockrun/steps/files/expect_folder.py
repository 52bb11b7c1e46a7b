"""The step that looks at what is in a folder."""

import os
import re
import stat
from collections.abc import Iterator
from functools import partial

from mockrun.checks.check import Check
from mockrun.checks.content import Content, Value
from mockrun.checks.diffs import difference
from mockrun.checks.evidence import Weakness, same_as_itself
from mockrun.checks.judging import Judge
from mockrun.checks.listing import (
    Glob,
    Listing,
    Tree,
    last_change,
    list_folder,
    paths_of,
    without_braces,
)
from mockrun.checks.misses import Miss, listed, plural
from mockrun.checks.reading import MASKS, SNAPSHOT_NAME
from mockrun.engine.run import Run
from mockrun.language import values, wildcards
from mockrun.language.amounts import COUNT, Amount
from mockrun.language.fields import REQUIRED, annotated, field, list_of
from mockrun.language.spec import Arguments, step
from mockrun.model.problem import BadValue, Unsafe, did_you_mean
from mockrun.model.quoting import visible
from mockrun.steps.shared import files
from mockrun.steps.shared.checking import await_check
from mockrun.steps.shared.sources import DiskSource

Globs = tuple[str, ...]


def _glob(text: str) -> str:
    for each in without_braces(values.path(text)):
        parts = Glob.of(each).parts
        if ".." in parts:
            raise BadValue(f"The glob {text} leads out of its folder.", "Leave out the two dots.")
        if not parts:
            raise BadValue(f"The glob {text} names no file.", 'For every file, write "**".')
        if any("**" in part and part != "**" for part in parts):
            corrected = re.sub(r"(?<=[^/])\*\*", "*/**", re.sub(r"\*{2,}", "**", text))
            corrected = re.sub(r"\*\*(?=[^/])", "**/*", corrected)
            raise BadValue(
                f"In the glob {text}, ** means any folders only where it stands alone.",
                f'Write it as:  "{corrected}"',
            )
    return text


_GLOB = values.pattern(_glob, values.SOME_TEXT | {"role": "glob"})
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
    run: Run,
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

    def test(judge: Judge, listing: Listing | None) -> None:
        if listing is None:
            raise _no_folder(run, path, "did not appear")
        folder = _Folder(run, path, listing)
        undoable = (lacks or None, only, count, same_as)
        judge.evidence.can_be_undone = any(each is not None for each in undoable)
        folder.require_each(has)
        judge.evidence.weaknesses += folder.require_none(lacks)
        if only is not None:
            folder.require_only(only)
        if count:
            folder.require_count(count)
        if same_as is not None:
            _require_same(run, path, listing, same_as)
            if run.sandbox.resolve(same_as) == folder.resolved:
                judge.evidence.weaknesses.append(same_as_itself(same_as))
        if snapshot is not None:
            text = Value.of(f"the listing of {path}", _as_text(folder.resolved, listing))
            judge.require(Check(snapshot=snapshot, masks=mask), text)

    def changed_at(listing: Listing | None) -> int:
        return last_change(listing or {})

    source = DiskSource(run, run.sandbox.readable(path), lambda: _listing(run, path), changed_at)
    await_check(run, source, test)


def _listing(run: Run, path: str) -> Listing | None:
    folder = run.sandbox.readable(path)
    if run.sandbox.caller.covers_a_home(folder):
        raise Unsafe(f"{path} holds your real home, so it is not listed.", "Name a smaller folder.")
    return list_folder(folder) if os.path.isdir(folder) else None


def _no_folder(run: Run, path: str, words: str) -> Miss:
    if os.path.exists(run.sandbox.readable(path)):
        return Miss.saying(f"The path {path} is a file, not a folder.", 'Use "expect_file".')
    return files.not_there(run, path, "folder", words)


def _files(listing: Listing) -> list[str]:
    return [path for path, entry in listing.items() if not entry.is_folder]


class _Folder:
    """One look at a folder."""

    def __init__(self, run: Run, path: str, listing: Listing) -> None:
        self.resolved = run.sandbox.readable(path)
        self._run = run
        self._name = f"the folder {path}"
        self._listing = listing
        self._tree = Tree(paths_of(listing))

    def require_each(self, written: Globs) -> None:
        for glob in self._globs(written):
            if not self._tree.matching(glob):
                raise self._nothing_matches(glob)

    def require_none(self, written: Globs) -> list[Weakness]:
        weaknesses = []
        for glob in self._globs(written):
            if found := self._tree.matching(glob):
                message = f"{self._name} must lack {glob}, but it has {self._list(found)}."
                raise Miss.saying(message)
            found, hint = self._near_miss(glob)
            if found:
                message = f"{glob} matches nothing, but {self._name} has "
                weaknesses.append(Weakness("slip", f"{message}{self._list(found)}.", hint))
        return weaknesses

    def require_only(self, written: Globs) -> None:
        globs = self._globs(written)
        covered = {path for glob in globs for path in self._tree.covered(glob)}
        if stray := [path for path in _files(self._listing) if path not in covered]:
            hint = next(filter(None, map(wildcards.hint, written)), "")
            raise Miss.saying(
                f"{self._name} also holds {self._list(stray)}.",
                f'If that is right, add it under "only". {hint}'.rstrip(),
            )
        for glob in globs:
            found = self._tree.matching(glob)
            if not any(not path.endswith("/") or not glob.wants_a_file for path in found):
                raise self._nothing_matches(glob)

    def require_count(self, count: Amount) -> None:
        files = _files(self._listing)
        if not count.allows(len(files)):
            words = f"{self._name} holds {plural(len(files), 'file')}, not {count.spoken()}"
            raise Miss.saying(f"{words}: {self._list(files)}." if files else f"{words}.")

    def _globs(self, written: Globs) -> list[Glob]:
        home = wildcards.protect(self._run.sandbox.scratch.home)
        folder = wildcards.protect(os.path.join(self.resolved, ""))
        globs = []
        for text in dict.fromkeys(each for glob in written for each in without_braces(glob)):
            whole = home + text[1:] if text.startswith("~/") else text
            relative = whole.removeprefix(folder)
            glob = Glob.of(relative).with_literal_brackets._replace(text=text)
            if os.path.isabs(relative):
                raise BadValue(
                    f"The glob {glob} lies outside the folder.", "Write it from that folder on."
                )
            globs.append(glob)
        return globs

    def _list(self, paths: list[str], most: int = 8) -> str:
        return self._run.masker.names(listed(paths, most))

    def _near_miss(self, glob: Glob) -> tuple[list[str], str]:
        """What a glob would match if it meant what people often take it to, and a hint."""
        for reading, hint in self._other_readings(glob.text):
            if found := self._tree.matching(Glob.of(reading)):
                return found, wildcards.plain(hint)
        return [], ""

    def _other_readings(self, text: str) -> Iterator[tuple[str, str]]:
        if "[" in text:
            yield text, "Brackets around a word are part of the name. For a choice, write {a,b}."
        names = text.removeprefix("./").split("/")
        for count in range(1, len(names)):
            if os.path.normpath(self.resolved).endswith(os.sep.join(["", *names[:count]])):
                inside = "/".join(names[count:])
                yield inside, f'A glob starts inside {self._name}. Write "{inside}".'
        if "\\" in text:
            slashed = text.replace("\\", "/")
            yield slashed, f'On every system, a glob has / between its names. Write "{slashed}".'
        if text.startswith("./"):
            return
        yield f"**/{text}", f'Write "**/{text}" to look everywhere, or "./{text}" if not.'
        if re.fullmatch(r"\.\w+", text):
            yield f"**/*{text}", f'For names that end so, write "**/*{text}". If not, "./{text}".'

    def _nothing_matches(self, glob: Glob) -> Miss:
        hint = self._near_miss(glob)[1] or wildcards.hint(glob.text)
        if not hint and not self._run.masker.is_withholding:
            hint = did_you_mean(str(glob), list(self._listing)[:2000], "")
        holds = f"It holds {self._list(_files(self._listing), 20) or 'no files'}."
        return Miss.saying(f"{self._name} has nothing that matches {glob}.\n{holds}", hint)


def _require_same(run: Run, path: str, listing: Listing, other: str) -> None:
    """Empty folders do not count, since git does not keep them."""
    expected = _listing(run, other)
    if expected is None:
        raise _no_folder(run, other, "does not exist")
    start = f"The folder {path} differs from {other}"
    ours = set(_files(listing))
    theirs = set(_files(expected))
    sentences = []
    if missing := sorted(theirs - ours):
        sentences.append(f"It lacks {run.masker.names(listed(missing))}.")
    if extra := sorted(ours - theirs):
        sentences.append(f"It also has {run.masker.names(listed(extra))}.")
    if sentences:
        raise Miss.saying(f"{start}. {' '.join(sentences)}")
    for name in _files(listing):
        wanted = _comparable(run, other, name, expected[name].mode)
        actual = _comparable(run, path, name, listing[name].mode)
        if differing := difference(wanted.bytes_reader(), actual.bytes_reader()):
            message = f"{start} in {run.masker.names(visible(name))}."
            raise Miss(partial(differing.failure, run.masker, message))


def _comparable(run: Run, folder: str, name: str, mode: int) -> Content:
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
