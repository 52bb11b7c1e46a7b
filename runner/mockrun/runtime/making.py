"""Making a file, a folder or a link, as `files` or `write_file` describes it."""

from __future__ import annotations

import os
import re
import stat
from typing import TYPE_CHECKING, NamedTuple

from mockrun.isolation.paths import is_within
from mockrun.language import values
from mockrun.language.fields import annotated, beside, field, mapping
from mockrun.model.problem import BadValue, StepFailed
from mockrun.model.quoting import quoted
from mockrun.runtime import files

if TYPE_CHECKING:
    from mockrun.runtime.run import ScenarioRun


class Description(NamedTuple):
    data: bytes = b""
    link_to: str | None = None
    executable: bool = False
    mode: int | None = None
    modified: float | None = None
    fixture: str | None = None


def _mode(text: str) -> int:
    digits = re.fullmatch(r"(?:0o|0)?([0-7]{3,4})", text.strip())
    if not digits:
        raise BadValue(
            f"{quoted(text)} is not a mode.", "Write three digits from 0 to 7, such as 600 or 755."
        )
    return int(digits[1], 8)


def _moment(text: str) -> float:
    from datetime import UTC, datetime

    try:
        moment = datetime.fromisoformat(text.strip())
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError) as error:
        raise BadValue(
            f"{quoted(text)} is not a date.",
            "Write the year first, as in 2024-01-31 or 2024-01-31 14:30. The time is UTC.",
        ) from error


MODE = values.parsed(_mode, {"type": ["string", "number"]})


def _description(
    text: str = field(values.TEXT, "What it holds.", "hello\n", default=""),
    hex: bytes | None = field(values.HEX, "What it holds, in hexadecimal.", "00 ff"),
    link_to: str | None = field(values.PATH, "Make it a link to this path.", "notes.txt"),
    executable: bool = field(values.FLAG, "Make it runnable.", True, default=False),
    mode: int | None = field(MODE, "Its permissions, in octal.", 600),
    modified: float | None = field(
        values.parsed(_moment), "When it was last changed, in UTC.", "2024-01-31 14:30"
    ),
) -> Description:
    if link_to is not None and (executable or mode is not None):
        raise BadValue(
            "A link has no permissions of its own.", "Give them to the file it leads to."
        )
    if executable and mode is not None and not mode & stat.S_IXUSR:
        raise BadValue(f"A file with the mode {mode:o} is not executable.", "Keep one of them.")
    if mode is not None:
        values.refuse_on_windows("A file on Windows has no mode.", 'Leave out "mode".')
    if link_to is not None:
        values.refuse_on_windows(
            "Windows lets only some accounts make a link.", "Make a copy of the file."
        )
    return Description(hex or values.encoded(text), link_to, executable, mode, modified)


_CONTENTS = ("text", "hex", "link_to")
DESCRIPTION = mapping(_description, exclusive=[_CONTENTS])


def _entry(
    description: Description = beside(DESCRIPTION, Description()),
    fixture: str | None = field(
        annotated(values.PATH, role="fixture"),
        "A file or folder to copy, relative to the scenario.",
        "fixtures/app.sh",
        key="from",
    ),
) -> Description:
    return description._replace(fixture=fixture)


ENTRY = mapping(
    _entry,
    short=True,
    needs_one_of=(*_CONTENTS, "from", "mode", "modified"),
    exclusive=[(*_CONTENTS, "from")],
)


def make(run: ScenarioRun, path: str, wanted: Description, folder: str = "") -> None:
    """`folder` is where the path of a fixture starts."""
    if wanted.link_to is not None:
        made = _link(run, path, wanted.link_to)
    else:
        made = run.sandbox.writable(path)
        _fill(run, path, wanted, folder)
    with files.writing(path):
        if wanted.mode is not None:
            os.chmod(made, wanted.mode)
        elif wanted.executable:
            os.chmod(made, 0o755)
        if wanted.modified is not None:
            follows = wanted.link_to is None
            os.utime(made, (wanted.modified, wanted.modified), follow_symlinks=follows)


def _fill(run: ScenarioRun, path: str, wanted: Description, folder: str) -> None:
    if wanted.fixture is not None:
        _copy(run, wanted.fixture, folder, path, wanted.executable)
    elif path.endswith("/") and not wanted.data:
        with files.writing(path):
            files.make_folders(run.sandbox.writable(path))
    else:
        with files.create(run, path) as file:
            file.write(wanted.data)


def _link(run: ScenarioRun, path: str, target: str) -> str:
    link = files.without_following(run, path)
    parent = run.sandbox.writable(os.path.dirname(link))
    if target.startswith("~/"):
        target = run.sandbox.scratch.home + target[1:]
    leads_to = run.sandbox.readable(os.path.join(parent, target))
    with files.writing(path):
        files.make_folders(parent)
        if os.path.islink(link) or os.path.isfile(link):
            os.unlink(link)
        os.symlink(target, link, target_is_directory=os.path.isdir(leads_to))
    return link


def _copy(run: ScenarioRun, fixture: str, folder: str, path: str, executable: bool) -> None:
    """A link is copied as what it leads to, so that no write can reach the original."""
    waiting: list[tuple[str, str, tuple[str, ...]]] = [(fixture, path, ())]
    while waiting:
        name, target, above = waiting.pop()
        source = run.sandbox.fixture(name, folder)
        target = run.sandbox.writable(target)
        try:
            if not os.path.isdir(source):
                _copy_file(run, name, source, target, executable)
                continue
            if source in above or is_within(target, source):
                raise StepFailed(
                    f"The fixture {name} holds itself.",
                    "Remove the link, or name a smaller folder.",
                )
            files.make_folders(target)
            for child in os.listdir(source):
                paths = (os.path.join(name, child), os.path.join(target, child))
                waiting.append((*paths, (*above, source)))
        except (FileNotFoundError, PermissionError, FileExistsError, NotADirectoryError) as error:
            raise StepFailed(
                f"The fixture {name} cannot be copied: {error.strerror}.", "Check its path."
            ) from error


def _copy_file(run: ScenarioRun, name: str, source: str, target: str, executable: bool) -> None:
    mode = os.stat(source).st_mode
    if not stat.S_ISREG(mode):
        raise StepFailed(
            f"The fixture {name} is neither a file nor a folder.", "Remove it from the fixture."
        )
    from shutil import copyfileobj

    with open(source, "rb") as original, files.create(run, target) as copy:
        copyfileobj(original, copy)
    os.chmod(target, 0o755 if executable or mode & stat.S_IXUSR else 0o644)
