"""Steps that write a file, and that look at one."""

import os
import stat
import time

from mockrun.checks.check import Check
from mockrun.checks.evidence import Weakness
from mockrun.checks.judging import Judge
from mockrun.checks.listing import FileStatus, entry_of
from mockrun.checks.misses import Miss, Unreadable, plural
from mockrun.checks.reading import CHECK, refuse_keeping
from mockrun.engine import explaining
from mockrun.engine.run import Run
from mockrun.language import values
from mockrun.language.amounts import COUNT, Amount
from mockrun.language.fields import REQUIRED, beside, field
from mockrun.language.spec import Arguments, step
from mockrun.model.problem import BadValue, StepFailed
from mockrun.steps.files import creation
from mockrun.steps.files.description import DESCRIPTION, MODE, MOMENT, Description
from mockrun.steps.shared import files
from mockrun.steps.shared.checking import await_check, compared_with_itself
from mockrun.steps.shared.sources import DiskSource

_FACTS = ("mode", "executable", "size", "link_to", "modified")
_PATH = field(
    values.PATH,
    "The file, relative to ${work}. ~ is ${home}. One that ends in / is a folder.",
    "notes.txt",
    default=REQUIRED,
)


@step(
    "write_file",
    {"path": "notes.txt", "text": "hello\n"},
    {"path": "token", "hex": "00 ff", "mode": 600},
    waits=False,
)
def write_file(
    run: Run,
    path: str = _PATH,
    description: Description = beside(DESCRIPTION, Description()),
) -> None:
    """Write a file in the scratch root, and the folders above it."""
    creation.make(run, path, description)


def _no_mode_on_windows(arguments: Arguments) -> None:
    if arguments["mode"] is not None or arguments["executable"] is not None:
        raise BadValue("A file on Windows has no mode.", 'Leave out "mode" and "executable".')


def _absent_stands_alone(arguments: Arguments) -> None:
    facts = [name for name in _FACTS if arguments[name] is not None]
    if arguments["absent"] and facts:
        raise BadValue(f'What is absent has no "{facts[0]}".', "Make two steps of it.")
    if arguments["absent"] and arguments["check"]:
        refuse_keeping(arguments["check"], "absent")
    if arguments["path"].endswith("/") and (arguments["check"] or arguments["size"]):
        raise BadValue("A folder has no text or size.", 'For what is in it, use "expect_folder".')


@step(
    "expect_file",
    "report.txt",
    {"path": "~/.config/app.toml", "toml": "theme", "equals": "dark"},
    {"path": "token", "mode": 600},
    asserts=True,
    validate=_absent_stands_alone,
    on_windows=_no_mode_on_windows,
    negated_by={"absent": True, "count": "0"},
)
def expect_file(
    run: Run,
    path: str = _PATH,
    check: Check | None = beside(CHECK),
    absent: bool = field(
        values.FLAG,
        "Wait until the file is gone, or with a check, until that no longer holds.",
        True,
        default=False,
    ),
    mode: int | None = field(MODE, "Its permissions, in octal.", 600),
    executable: bool | None = field(values.FLAG, "Its owner can run it, or cannot.", True),
    size: Amount | None = field(COUNT, "How many bytes it has.", {"at_least": 1}),
    link_to: str | None = field(values.PATH, "It is a link to this path.", "notes.txt"),
    modified: float | None = field(
        MOMENT, "The time of its last change, in UTC, to the second.", "2024-01-31 14:30"
    ),
) -> None:
    """Wait until a file exists, and the checks on it hold."""
    has_more_to_check = check or (mode, executable, size) != (None, None, None)
    looks_through = has_more_to_check or not (absent or (link_to and not path.endswith("/")))

    def place() -> str:
        if looks_through:
            return run.sandbox.readable(path)
        own = files.without_following(run, path)
        run.sandbox.readable(os.path.dirname(own) if os.path.islink(own) else own)
        return own

    def test(judge: Judge, entry: FileStatus | None) -> None:
        if absent:
            _require_absent(run, judge, path, entry, check)
            return
        if link_to is not None:
            _require_link(run, path, link_to)
        if entry is None:
            raise files.not_there(run, path, "folder" if path.endswith("/") else "file")
        if path.endswith("/") and not entry.is_folder:
            raise Miss.saying(f"The path {path} is a file, not a folder.", "Leave out its last /.")
        _require_facts(path, entry, mode, executable, size)
        if modified is not None:
            _require_time(path, place(), modified)
        judge.evidence.can_be_undone |= (size, modified) != (None, None)
        if check:
            judge.require(check, files.file_content(run, path))
            judge.evidence.weaknesses += compared_with_itself(run, check, path)

    source = DiskSource(run, place(), lambda: _entry(place()), _changed_at)
    try:
        await_check(run, source, test)
    except StepFailed as failure:
        if check and not failure.diff:
            failure.detail = _end_of(run, path)
        raise


def _entry(resolved: str) -> FileStatus | None:
    try:
        return entry_of(os.lstat(resolved))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        message = f"The path {resolved} cannot be looked at: {error.strerror}."
        raise Unreadable.saying(message, "Check it, and the permissions of its folder.") from error


def _changed_at(entry: FileStatus | None) -> int:
    return entry.changed_at if entry else 0


def _require_absent(
    run: Run, judge: Judge, path: str, entry: FileStatus | None, check: Check | None
) -> None:
    judge.evidence.can_be_undone = True
    if entry and check:
        judge.require(Check(negated=check), files.file_content(run, path))
    elif entry:
        kind = "link" if stat.S_ISLNK(entry.mode) else "folder" if entry.is_folder else "file"
        raise Miss.saying(f"The {kind} {path} was not removed: it is there.")
    elif check:
        judge.evidence.weaknesses.append(
            Weakness(
                "missing",
                f"The text is absent only because the file {path} does not exist.",
                f"{files.where_to_look(run, path)} If the file must not exist, "
                'keep only "path" and "absent".',
            )
        )


def _require_link(run: Run, path: str, wanted: str) -> None:
    own = files.without_following(run, path)
    folder = run.sandbox.readable(os.path.dirname(own))
    try:
        target = os.readlink(own)
    except FileNotFoundError as error:
        raise files.not_there(run, path, "link") from error
    except OSError as error:
        raise Miss.saying(f"The file {path} is not a link.") from error
    spelt_out = wanted if wanted.startswith("~/") else os.path.join(folder, wanted)
    leads_to = files.without_following(run, os.path.join(folder, target))
    if target != wanted and leads_to != files.without_following(run, spelt_out):
        raise Miss.saying(f"The link {path} leads to {run.masker.names(target)}, not to {wanted}.")


def _require_facts(
    path: str, entry: FileStatus, mode: int | None, executable: bool | None, size: Amount | None
) -> None:
    actual = stat.S_IMODE(entry.mode)
    if mode is not None and actual != mode:
        raise Miss.saying(f"The file {path} has the mode {actual:03o}, not {mode:03o}.")
    if entry.is_folder and (executable or size):
        raise Miss.saying(f"The path {path} is a folder, not a file.")
    if executable is not None and bool(actual & stat.S_IXUSR) != executable:
        words = "is not executable" if executable else "is executable, which it must not be"
        raise Miss.saying(f"The file {path} {words}. Its mode is {actual:03o}.")
    if size and not size.allows(entry.size):
        raise Miss.saying(f"The file {path} has {plural(entry.size, 'byte')}, not {size.spoken()}.")


def _require_time(path: str, resolved: str, wanted: float) -> None:
    def spelt(seconds: float) -> str:
        return time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(seconds))

    try:
        actual = os.lstat(resolved).st_mtime
    except FileNotFoundError as error:
        raise Miss.saying(f"The file {path} was removed.") from error
    if spelt(actual) != spelt(wanted):
        raise Miss.saying(
            f"The file {path} was last changed at {spelt(actual)}, not at {spelt(wanted)}.",
            'Both are in UTC. To give a file its time before the program runs, use "modified" '
            'under "files".',
        )


def _end_of(run: Run, path: str) -> str:
    try:
        content = files.file_content(run, path)
        if not content.bytes_reader()(0, 1):
            return "(the file is empty)"
        text = content.tail()
    except (Miss, StepFailed):
        return ""
    return explaining.last_lines(run, text) or "(the file has bytes, but no text that can be shown)"
