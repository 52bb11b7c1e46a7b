"""Fuzz the loader and the tokenizer for a bounded time:  python tests/fuzzing.py [SECONDS]

It prints each input that crashes, to be kept as a test. The test suite runs a small, seeded part of it.
"""

import contextlib
import functools
import random
import re
import sys
import time
from pathlib import Path

from mockrun import InvalidScenarios
from mockrun.loading.loader import Loader
from mockrun.loading.schemas import scenario_schema, step_schemas
from mockrun.model.result import ScenarioResult
from mockrun.report.lines import plain, scenario_lines
from mockrun.text.text_view import TextView, as_text
from mockrun.vt.display import Display

SCENARIOS = Path(__file__).parent.parent / "scenarios"
ODDITIES = [
    *"[]{},:-#&*!|>'\"%@`?~\t\n\xa0\ufeff\x85\u2028é",
    *("${", "${pid}", "${x}", "${env.X}", "$${", "&a ", "*a", "<<: ", "---\n", "...\n", "!!str ", "!!binary ", "null"),
    *(
        "true",
        "-1",
        "1e999",
        "9" * 5000,
        '"\\0"',
        '"\\ud800"',
        '"\\U99999999"',
        "[]",
        "{}",
        "[[a]]",
        "{a: b}",
        '""',
        "(?P<",
    ),
]
SEQUENCE_PARTS = [
    b"\x1b",
    b"\x1b[",
    b"\x1b]",
    b"\x1bP",
    b"\x1b\\",
    b"?",
    b";",
    b":",
    b"99999",
    b"1",
    b"52;c;",
    b"\r\n",
    "世".encode(),
]


@functools.cache
def material():
    texts = [path.read_text(encoding="utf-8") for path in sorted(SCENARIOS.rglob("*.yaml"))]
    fields = [name for schema in step_schemas().values() for name in schema["properties"]]
    return texts, [*step_schemas(), *scenario_schema()["properties"], *fields]


def mangled(chance):
    texts, words = material()
    if chance.random() < 0.3:
        return invented(chance, words)
    parts = re.findall(r"\w+|\s+|.", re.sub(r"(?m)^ *#.*\n", "", chance.choice(texts)))
    for _ in range(chance.randint(1, 3)):
        index = chance.randrange(len(parts))
        parts[index : index + chance.choice([0, 1, 1, 5])] = [chance.choice(chance.choice([ODDITIES, words, [""]]))]
    return "".join(parts)


def invented(chance, words):
    """Well-formed YAML, with the language's words in all the wrong places."""

    def value(depth, names=words):
        kind = chance.randrange(5 if depth else 2)
        if kind < 2:
            return chance.choice(["a", "1", "", "true", "1s", '"${pid}"', '"${x}"', '""', "~", chance.choice(words)])
        if kind == 2:
            return f"[{', '.join(value(depth - 1) or 'a' for _ in range(chance.randrange(3)))}]"
        return f"{{{', '.join(f'{chance.choice(names)}: {value(depth - 1)}' for _ in range(chance.randrange(4)))}}}"

    step, schema = chance.choice(list(step_schemas().items()))
    key = chance.choice(list(scenario_schema()["properties"]))
    return f"{key}: {value(2)}\nsteps:\n  - spawn: a\n  - {step}: {value(2, list(schema['properties']))}\n"


def try_loader(text):
    with contextlib.suppress(InvalidScenarios):
        loaded = Loader(lints=True).text(text, "fuzz.yaml", str(SCENARIOS))
        for problem in loaded.problems + loaded.warnings:
            plain(scenario_lines(ScenarioResult.of_problem(problem)))


def noise(chance):
    return b"".join(
        chance.choice([chance.randbytes(1), bytes([chance.randrange(32, 127)]), *chance.sample(SEQUENCE_PARTS, 2)])
        for _ in range(80)
    )


def try_tokenizer(data):
    view, text, bytewise, whole = TextView(), "", Display(20, 5), Display(20, 5)
    for index in range(len(data)):
        more, view = view.read(data[index : index + 1])
        text = text[: len(text) - view.taken_back] + more
        bytewise.feed(data[index : index + 1])
        bytewise.frame()
    whole.feed(data)
    assert text + view.rest == as_text(data)
    assert bytewise.frame(unfinished=True) == whole.frame(unfinished=True)


def main(seconds):
    chance, faults = random.Random(), {}
    for make, attempt in ((mangled, try_loader), (noise, try_tokenizer)):
        deadline, count = time.monotonic() + seconds / 2, 0
        while time.monotonic() < deadline:
            count, sample = count + 1, make(chance)
            try:
                attempt(sample)
            except Exception as error:
                faults.setdefault(repr(error)[:60], sample)
        print(f"{attempt.__name__}: {count} inputs")
    for error, sample in faults.items():
        print(f"{error}\n  {sample!r:.600}")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(float(sys.argv[1]) if sys.argv[1:] else 60))
