"""Checks for the files that a program wrote."""

import re
from collections.abc import Sequence
from typing import Any

from mockrun.checks.content import Value
from mockrun.model.observed import Outcome, WrittenFile
from mockrun.model.variables import escape_references
from mockrun.steps.shared.changes import as_written
from mockrun.trials.writing.checks import Checks, Snapshot
from mockrun.trials.writing.lines import MOST_LINES, whole_check
from mockrun.trials.writing.masks import masks_for
from mockrun.trials.writing.spelling import literal
from mockrun.trials.writing.steady import ANY, as_shown
from mockrun.trials.written_files import housekeeping

_MOST_BYTES_IN_HEX = 32
_MOST_NAMES = 12  # of one folder, in `expect_changes`
_NOT_PLAIN = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ufffd]")


def add_file_checks(
    checks: Checks, runs: Sequence[tuple[Outcome, str]], after: int, lists_changes: bool
) -> None:
    """`runs` has each run's outcome and scratch root."""
    by_path = [{file.path: file for file in outcome.files} for outcome, _ in runs]
    steady = []
    for file in runs[0][0].files:
        is_in_all = all(_same_change(file, files) for files in by_path)
        has_steady_name = ANY not in checks.rules.apply(file.path, runs[0][1])
        if is_in_all and has_steady_name and not housekeeping(file.path):
            steady.append(file)
    steady_paths = {file.path for file in steady}
    others = [sorted(files.keys() - steady_paths) for files in by_path]
    changes = _changes(checks, steady, others)
    if lists_changes and changes.keys() - {"ignore"}:
        checks.add(after, "expect_changes", changes)
    unread = 0
    for file in steady:
        path = as_written(file.path)
        contents = [files[file.path].data for files in by_path]
        if file.data is not None and None not in contents:
            versions = [(data or b"", root) for data, (_, root) in zip(contents, runs, strict=True)]
            checks.add(after, "expect_file", {"path": path, **_content(checks, file, versions)})
        elif file.change == "deleted":
            if not lists_changes:
                checks.add(after, "expect_file", {"path": path, "absent": True})
        else:
            unread += 1
            if unread <= _MOST_NAMES and not lists_changes:
                checks.add(after, "expect_file", path)
    named_anew = [path for paths in others for path in paths if not housekeeping(path)]
    for glob in sorted(set(map(_any_name, named_anew))):
        if not _add_by_glob(checks, glob, runs, steady_paths, after):
            checks.leave_out(f"what is in {glob}, whose name changes")
    if unread:
        checks.leave_out(f"what is in {unread:,} of the files: they are links, large or too many")


def _add_by_glob(
    checks: Checks, glob: str, runs: Sequence[tuple[Outcome, str]], steady: set[str], after: int
) -> bool:
    """For one file whose name changes. `expect_file` takes no glob, so a shell reads it."""
    names = []
    versions = []
    for outcome, root in runs:
        files = [file for file in outcome.files if file.path not in steady]
        files = [file for file in files if _any_name(file.path) == glob]
        if (
            len(files) != 1
            or not files[0].data
            or _NOT_PLAIN.search(files[0].data.decode(errors="replace"))
        ):
            return False
        names.append((files[0].path, root))
        versions.append((files[0].data, root))
    name = checks.steady_lines(names)[0]
    if not checks.folder or not name or not re.fullmatch(rf"[\w~/.{ANY}][^*$\x00-\x1f]*", name):
        return False
    shown = as_shown(name)
    stdout = _content(checks, WrittenFile(shown, "created"), versions)
    checks.add(after, "run", {"shell": f"cat {_for_a_shell(shown)}", "stdout": stdout})
    return True


def _for_a_shell(glob: str) -> str:
    return as_written(re.sub(r"[^\w/.~*-]", r"\\\g<0>", glob))


def _same_change(file: WrittenFile, files: dict[str, WrittenFile]) -> bool:
    return file.path in files and files[file.path].change == file.change


def _changes(
    checks: Checks, steady: list[WrittenFile], others: list[list[str]]
) -> dict[str, list[str]]:
    """`others` has each run's paths that are housekeeping, or that not every run has."""
    changes: dict[str, list[str]] = {}
    for change in ("created", "modified", "deleted"):
        paths = [file.path for file in steady if file.change == change]
        if paths:
            changes[change] = _globs(paths)
    ignored = {housekeeping(path) for paths in others for path in paths} - {None}
    for path in sorted(map(str, ignored)):
        checks.leave_out(f"{path}, which is a cache, a history or a tool's own")
        changes.setdefault("ignore", []).append(_glob(path))
    named_anew = [[path for path in paths if not housekeeping(path)] for paths in others]
    for glob in sorted({_any_name(path) for paths in named_anew for path in paths}):
        is_in_all = all(glob in map(_any_name, paths) for paths in named_anew)
        written = re.sub(r"^\.\./", "${root}/", glob)
        changes.setdefault("created" if is_in_all else "ignore", []).append(written)
    return changes


def _glob(path: str) -> str:
    return re.sub(r"[\[\]]", "?", as_written(path))


def _globs(paths: list[str]) -> list[str]:
    """A folder with many files stands for them."""
    by_folder: dict[str, list[str]] = {}
    for path in paths:
        top = re.match(r"(?:~/|\.\./)?(?:[^/]*/)?", path)
        by_folder.setdefault(top.group() if top else "", []).append(path)
    globs = []
    for folder, inside in by_folder.items():
        if len(inside) > _MOST_NAMES:
            globs.append(_glob(folder) + "**")
        else:
            globs += map(_glob, inside)
    return globs


def _any_name(path: str) -> str:
    """Its folders stay as far as they have no digit, and so does its extension."""
    *folders, name = path.split("/")
    extension = re.search(r"(?<=.)\.[a-z]{1,5}\Z", name)
    kept = ["*" if re.search(r"\d|^\.?tmp.", folder) else _glob(folder) for folder in folders]
    return "/".join([*kept, "*" + (extension.group() if extension else "")])


def _content(
    checks: Checks, file: WrittenFile, versions: list[tuple[bytes, str]]
) -> dict[str, Any]:
    if not any(data for data, _ in versions):
        return {"empty": True}
    texts = [(data.decode(errors="replace").replace("\r\n", "\n"), root) for data, root in versions]
    if any(_NOT_PLAIN.search(text) for text, _ in texts):
        return _binary(checks, file, [data for data, _ in versions])
    steady = checks.steady_lines(texts)
    masks = masks_for(steady, texts)
    text, root = texts[0]
    if len(steady) > MOST_LINES and checks.folder and masks is not None:
        checks.note_changes(steady, text)
        name = _stored_name(checks, file)
        checks.snapshots.append(Snapshot(name, masks, Value.of(file.path, text), root))
        return (
            {"snapshot": name, "mask": [each.written() for each in masks]}
            if masks
            else {"snapshot": name}
        )
    whole = "\n".join(ANY if line is None else line for line in steady)
    has_one_length = len({text.count("\n") for text, _ in texts}) == 1
    endings = {each.decode() for data, _ in versions for each in re.findall(rb"\r?\n", data)}
    if ANY not in whole and has_one_length and len(steady) <= MOST_LINES and len(endings) < 2:
        return {"equals": literal(whole).replace("\n", endings.pop() if endings else "\n")}
    return whole_check(checks, texts)


def _binary(checks: Checks, file: WrittenFile, versions: list[bytes]) -> dict[str, Any]:
    data = versions[0]
    # A secret cannot be found in a file that is packed or hashed, so no copy is safe to keep.
    is_steady = len(set(versions)) == 1 and not checks.rules.has_secrets
    if is_steady and len(data) <= _MOST_BYTES_IN_HEX:
        return {"hex": data.hex(" "), "size": len(data)}
    if is_steady and checks.folder:
        name = _stored_name(checks, file)
        checks.copies[name] = data
        return {"same_as": "${here}/" + escape_references(f"__snapshots__/{checks.folder}/{name}")}
    checks.leave_out(f"most of {file.path}, which is not a text")
    words = re.findall(r"[A-Za-z]{3,}", checks.rules.typed)
    kept = [
        word for word in dict.fromkeys(words) if all(word.encode() in each for each in versions)
    ]
    return {"all": [{"bytes": word} for word in kept[:MOST_LINES]]} if kept else {"empty": False}


def _stored_name(checks: Checks, file: WrittenFile) -> str:
    name = re.sub(r"[^\w.-]+", "-", file.path).strip(".-")[-60:].removesuffix(".txt")
    return checks.free_name(name.lstrip(".") or "file")
