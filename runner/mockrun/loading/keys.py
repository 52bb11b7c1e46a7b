"""The keys of a scenario, declared as a step's fields are."""

from typing import Any

from mockrun.checks.streams import STREAM_CHECK
from mockrun.language import values
from mockrun.language.commands import ENV, UNSET
from mockrun.language.exits import CRASH
from mockrun.language.fields import (
    REQUIRED,
    TEXT_TYPES,
    Field,
    Reader,
    Schema,
    annotated,
    field,
    list_of,
    mapping,
    named,
)
from mockrun.language.registry import FAMILY_KEYS

PLATFORMS = {
    "linux": ("linux", "posix"),
    "darwin": ("macos", "darwin", "posix"),
    "win32": ("windows", "win32"),
}
STEP_LISTS = ("steps", "cleanup")
IN_DEFAULTS = (
    *("version", "timeout", "size", "env", "unset", "vars", "isolation", "secrets", "collect"),
    *("strict", "allow", "emulate", "theme", "requires", "cleanup", "setup"),
)
IN_AN_INCLUDED_FILE = ("$schema", "version", "name", "description", "tags", "vars", "steps")

_TEXTS = list_of(values.NAME)
_GRANTS = list_of(annotated(values.NAME, role="grant"))
_VARS = field(values.VARIABLES, "Values for ${name}.", {"user": "Alice"})


def _as_it_is(schema: Schema) -> Reader:
    return Reader(schema, lambda raw, _: raw)


def _one_of(*words: str) -> Reader:
    return _as_it_is({"type": "string", "enum": list(words)})


def _isolation(
    read: Any = field(
        _GRANTS,
        "Further folders or files to read. Never all of the real home.",
        ["${env.HOME}/.sdkman"],
    ),
    write: Any = field(
        _GRANTS,
        "Further folders to write, or a name in /dev/shm. "
        "In the real home, only strictly inside ${project}.",
        ["${project}/build/coverage"],
    ),
    tolerate: Any = field(
        _TEXTS,
        "Globs, relative to the real home or absolute. "
        "Attempts there stay blocked, but are notes and not violations.",
        [".sqlite*"],
    ),
    connect: Any = field(
        _TEXTS,
        "Ports on this machine, and abstract sockets as @name, that are not the scenario's own.",
        [5432, "@name"],
    ),
    network: Any = field(
        _one_of("offline", "open", "none"),
        "The default is offline: other machines cannot be reached. open lets programs reach them. "
        "none also makes an attempt unsafe.",
        "open",
    ),
    watch: Any = field(
        _one_of("full", "light"),
        "light is for programs that trace, such as gdb and sanitizers. It sees less. "
        "The default is full.",
        "light",
    ),
) -> None:
    """The builder merges these with the project's, so they are not read as one value."""


def _allow(
    never: Any = field(
        list_of(STREAM_CHECK),
        'Entries of the project\'s "never" that do not apply here.',
        ["Panic"],
    ),
    crash: Any = field(
        list_of(CRASH), "Signals that its processes may die of, such as SEGV or ABRT.", ["SEGV"]
    ),
) -> None:
    """The builder merges these with the project's, so they are not read as one value."""


def _include(
    file: str = field(
        values.PATH, "The file, relative to this one.", "_login.yaml", default=REQUIRED
    ),
    vars: Any = _VARS,
) -> None:
    """The loader puts the file's steps in its place, so it never runs."""


INCLUDE: Field = field(
    mapping(_include, short=True),
    "Do the steps of another file here. A file whose name starts with _ is not run by itself.",
    {"file": "_login.yaml", "vars": {"user": "Alice"}},
)
LABEL: Field = field(values.NAME, "Beside any step: its label in reports.", "Log in as Alice")

CORE_KEYS: dict[str, Field] = {
    "$schema": field(
        values.NAME,
        "Where an editor finds this schema. mockrun ignores it.",
        "scenario.schema.json",
    ),
    "version": field(
        _as_it_is({"type": "integer", "enum": [1]}), "The version of the scenario language.", 1
    ),
    "name": field(
        values.NAME, "The name in reports. The default is the file's stem.", "Greets by name"
    ),
    "description": field(
        values.TEXT, "What the scenario shows.", "A new user is asked for a name."
    ),
    "tags": field(_TEXTS, "Words to choose it by, with --tag and --skip-tag.", ["slow"]),
    "strict": field(
        values.FLAG, "false lets a weak pass stand, with a doubt. The default is true.", False
    ),
    "allow": field(
        mapping(_allow, needs_one_of=("never", "crash")),
        "What is no failure in this scenario, though it is in others.",
        {"never": ["Panic"]},
        {"crash": ["SEGV"]},
    ),
    "timeout": field(
        values.DURATION,
        "How long each step may wait. The default is 10s.",
        "30s",
        "500ms",
        "2 minutes",
    ),
    "size": field(values.SIZE, "Each terminal's columns by rows. The default is 80x24.", "100x30"),
    "emulate": field(
        _one_of("xterm", "modern"),
        "modern also answers the kitty keyboard query, keeps a joined emoji in one cell, and wraps "
        "lines again at a resize. The default is xterm.",
        "modern",
    ),
    "theme": field(
        _one_of("dark", "light"),
        "What the terminal says of its colours. light is black on white. The default is dark.",
        "light",
    ),
    "env": ENV,
    "unset": UNSET,
    "vars": _VARS,
    "lock": field(
        values.NAME, "Scenarios with the same lock never run at the same time.", "port-8080"
    ),
    "isolation": field(
        mapping(_isolation),
        "What the programs may touch beyond the scratch root.",
        {"read": ["/srv/data"]},
    ),
    "collect": field(
        _TEXTS,
        "Globs of files in the scratch root to copy to --artifacts at the end.",
        [".coverage*"],
    ),
    "requires": field(
        _TEXTS,
        "Programs that must exist. "
        "A missing one fails the scenario, unless --skip-missing is given.",
        ["git"],
    ),
    "platforms": field(
        _as_it_is(
            {
                "type": ["array", "string"],
                "minItems": 1,
                "items": _one_of("linux", "macos", "windows", "posix", "darwin", "win32").schema,
            }
        ),
        "Where it runs. Elsewhere it is skipped, and counted as such.",
        ["linux", "macos"],
    ),
    "skip": field(values.NAME, "Why it is skipped.", "The menu is being rewritten."),
    "known_failure": field(
        values.NAME, "Why it fails for now. If it passes, the run fails.", "Undo is not built yet."
    ),
    "matrix": field(
        named(
            _as_it_is({"type": "array", "minItems": 1, "items": {"type": TEXT_TYPES}}),
            values.VARIABLE_NAME,
        ),
        "Lists of values. The scenario runs once for each combination, up to 1,000.",
        {"shell": ["bash", "zsh"]},
    ),
    "cases": field(
        _as_it_is(
            {
                "type": ["array", "string"],
                "minItems": 1,
                "minLength": 1,
                "items": named(values.TEXT, r"\S").schema,
            }
        ),
        "Rows of variables, or a CSV or TSV file of them. The scenario runs once for each row, "
        "up to 10,000. A column called case names the row.",
        [{"status": 401, "says": "Please log in"}, {"status": 503, "says": "Try again"}],
        "people.csv",
    ),
    "secrets": field(
        _TEXTS, "Variables whose values are masked in all that mockrun prints or writes.", ["token"]
    ),
    # Each step is checked by the schema of its own kind.
    "steps": field(
        _as_it_is({"type": "array", "minItems": 1}),
        "What to do, in order. The first step that fails ends the scenario.",
        [{"spawn": "mock echo"}, {"write": "hello"}, {"expect": "hello"}],
    ),
    "cleanup": field(
        _as_it_is({"type": "array"}),
        "Steps that run afterwards, whatever the verdict.",
        [{"run": "mock exit 0"}],
    ),
    # The loader reads it as a scenario of its own.
    "setup": field(
        _as_it_is({"type": "object"}),
        "Only in mockrun.yaml: a scenario that runs once, before all others. "
        "Its ${work} becomes their ${shared}, whose bin is on PATH.",
        {"steps": [{"run": "cc -o bin/app ${project}/app.c"}]},
    ),
}


def all_keys() -> dict[str, Field]:
    """The steps come last, as they do in a file."""
    keys = CORE_KEYS | {name: spec.field for name, spec in FAMILY_KEYS.items()}
    return {name: keys[name] for name in sorted(keys, key=(*STEP_LISTS, "setup").__contains__)}


def reader_of(name: str) -> Reader:
    return (CORE_KEYS.get(name) or FAMILY_KEYS[name].field).reader
