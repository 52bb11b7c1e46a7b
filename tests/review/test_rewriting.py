import codecs
import random

import pytest
import yaml

from mockrun.checks.diffs import with_closest
from mockrun.checks.rewording import has_gone
from mockrun.loading.loader import Loader
from mockrun.model.problem import StepFailed
from mockrun.model.variables import escape_references
from mockrun.review.changes import Change, Kind, hunks_of
from mockrun.review.questions import questions_about
from mockrun.review.saving import Files
from mockrun.review.templates import respelt
from mockrun.text.masking import Masker
from mockrun.text.matcher import Matcher

SPELLINGS = [
    "  - expect: <OLD text>\n",
    "  - expect:   <'OLD text'>   # why\n",
    '  - expect: <"OLD text\\n">\n',
    "  - expect: {text: <OLD text>, timeout: 1s}\n",
    "  - expect: {any: [é😀, <OLD text>]}\n",
    "  - Expect:\n      Text: !!str <OLD text>\n",
    "  - expect: <OLD\n      text>\n",
    "  - expect: <| # why\n      OLD text\n        kept>\n\n",
    "  - expect: <|-\n      OLD text>\n",
    "  - expect: <>\n      OLD\n      text>\n",
]
WORDS = ["new", " ", "  ", "#4", " #", ": ", ",", "1,250", "[", "}", "'", '"', "\\", "C:\\new", "“", "”", "\n", "\t"]
WORDS += ["é", "😀", "\xa0", "\u2028", "- ", "*", "&a", "!", "%", "|", "true", "36", "null", "${x}", "---", "<Enter>"]
ENCODINGS = [(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_BE, "utf-16-be"), (b"", "utf-16-le")]


def proposed(path, new):
    (scenario,) = Loader().paths([str(path)]).valid()
    step = scenario.steps[1]
    inside = ("any", 1, "text") if "any" in step.fields else ("text",)
    old = step.fields["any"][1]["text"] if "any" in step.fields else step.fields["text"]
    files = Files([step.location.file])
    return files, hunks_of(Change(Kind.CHECK, step.location, old, new, files.span_of(step.location, inside)))


def test_nothing_but_the_value_changes(tmp_path):
    chance = random.Random(24)
    path = tmp_path / "a.yaml"
    for _ in range(200):
        before, rest = chance.choice(SPELLINGS).split("<", 1)
        old, after = rest.rsplit(">", 1)
        before = "# é OLD text\nsteps:\n  - spawn: cat\n" + before
        after += chance.choice(["", "  # OLD text\n  - write: OLD text\n"])
        after = chance.choice([after, after.rstrip("\n")])
        new = escape_references("".join(chance.choices(WORDS, k=chance.randint(1, 5))) + chance.choice(["", "\n"]))
        mark, encoding = chance.choice(ENCODINGS)
        ending = chance.choice(["\n", "\r\n", "\r"])
        start, middle, end = (each.replace("\n", ending).encode(encoding) for each in (before, old, after))
        path.write_bytes(mark + start + middle + end)
        files, hunks = proposed(path, new)
        assert files.save(hunks)[1] == [], (old, new)
        saved = path.read_bytes()
        assert saved.startswith(mark + start) and saved.endswith(end), (old, new)
        text = saved.removeprefix(mark).decode(encoding)
        assert not {"\r", "\n"} & set(text.replace(ending, "")) and ("# why" in text) == ("# why" in old + after)
        assert proposed(path, new)[1] == [], (old, new)  # it loads without a slip, and reads back
        assert len(yaml.safe_load(text)["steps"]) == 2 + ("write" in after)


def test_a_file_that_changed_meanwhile_is_left_alone(tmp_path):
    path = tmp_path / "a.yaml"
    path.write_text("steps:\n  - spawn: cat\n  - expect: old\n")
    files, hunks = proposed(path, "new")
    path.write_text(edited := path.read_text() + "# mine\n")
    made, (problem,) = files.save(hunks)
    assert not made and "has changed since" in problem.message and path.read_text() == edited


@pytest.mark.parametrize(
    ("written", "found", "new"),
    [
        ("Step 1 of ${n}", "Part 1 of 1", "Part 1 of ${n}"),
        ("Hi ${who}", "Hi Ada, or Adam: 1", "Hi ${who}, or Adam: 1"),
        ("Saved", "Saved /r/work/a for ${x}", "Saved ${work}/a for $${x}"),
        ("Order * placed", "Order 2026-01-02 10:00 accepted", "Order * accepted"),
        ("Total: * EUR", "Sum due: 5 EUR", "Sum due: * EUR"),
        ("At *\nold\n* left\n", "At 3\nnew\nmore\n4 left\n", "At *\nnew\nmore\n* left\n"),
        ("item${n} old", "item1 new", "item${n} new"),
    ],
)
def test_references_and_stars_stay(written, found, new):
    values = {"n": "1", "who": "Ada", "root": "/r", "work": "/r/work"}
    assert respelt(written, found, values, has_stars=True) == new


def test_the_same_change_is_one_question():
    pairs = [
        ("Your name?", "What is your name?"),
        ("Your name", "your name"),
        ("a saved", "a kept"),
        ("b saved", "b kept"),
    ]
    pairs += [("Sum 3", "Sum 4"), ("Age 3", "Age 4")]
    questions = questions_about(Change(Kind.CHECK, None, *pair) for pair in pairs)
    assert [len(each.hunks) for each in questions] == [2, 2, 1, 1]


@pytest.mark.parametrize(
    ("wanted", "line", "found"),
    [
        ("Your name?", "Hi. Your first name? ", "Your first name?"),
        ("Welcome to the shop", "Welcome to our little store   menu", "Welcome to our little store"),
        ("Do you want it?", "> Do you want to buy? [y/n]", "Do you want to buy?"),
        ("Order * placed", "> Order 5605 accepted at 04:38", "Order 5605 accepted"),
        ("Order * placed", "Order 2026-01-02 10:00 accepted (3)", "Order 2026-01-02 10:00 accepted"),
        (
            "Job * done",
            "Job 5f3a9c01-77ab-4e0d-9c3b finished.",
            "Job 5f3a9c01-77ab-4e0d-9c3b finished",
        ),
        ("Item saved", "1 Item stored 12:01", "Item stored"),
    ],
)
def test_a_check_gets_no_weaker(wanted, line, found):
    matcher = Matcher("like", wanted, pieces=tuple(wanted.split("*")))
    assert with_closest(StepFailed(""), Masker(), matcher, f"Menu\n{line}\n").rewording.found == found


def test_output_that_has_gone():
    assert has_gone("a\nb\nc\n", "a\nc\n") and has_gone("a", "\n")
    assert not has_gone("a\nb\nc\n", "a b\nc\n") and not has_gone("a\nb\n", "b\nc\n")
