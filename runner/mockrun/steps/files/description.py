"""How `files` and `write_file` describe a file, a folder or a link."""

import re
import stat
from typing import NamedTuple

from mockrun.language import values
from mockrun.language.fields import annotated, beside, field, mapping
from mockrun.model.problem import BadValue
from mockrun.model.quoting import quoted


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


MOMENT = values.parsed(_moment)
MODE = values.parsed(_mode, {"type": ["string", "number"]})


def _description(
    text: str = field(values.TEXT, "What it holds.", "hello\n", default=""),
    hex: bytes | None = field(values.HEX, "What it holds, in hexadecimal.", "00 ff"),
    link_to: str | None = field(values.PATH, "Make it a link to this path.", "notes.txt"),
    executable: bool = field(values.FLAG, "Make it runnable.", True, default=False),
    mode: int | None = field(MODE, "Its permissions, in octal.", 600),
    modified: float | None = field(MOMENT, "When it was last changed, in UTC.", "2024-01-31 14:30"),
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
