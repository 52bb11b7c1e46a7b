import random

import pytest

from mockrun import InvalidScenarios, load_scenarios
from mockrun.steps.examples import dots
from mockrun.steps.examples.outcomes import ExampleOutcome, renewed_page
from mockrun.steps.examples.page import parse_page, trimmed
from support import said, steps

pytestmark = pytest.mark.posix

TRY = steps("try_examples: page.md")


def block(text):
    return f"```console\n{text}\n```\n"


RIGHT = {
    "one shell": block("$ mkdir d; cd d; export A=1; f() { echo $A; }") + block("$ f; basename $PWD\n1\nd"),
    "here-document": block("$ cat <<EOF\n> a\n>\n> b\n> EOF\na\n\nb\n$ cat <<'END'\n$ x\nEND\n... x"),
    "backslash": block("$ echo a \\\n    b\na b\n$ echo $((1<<A))\n1"),
    "input": block("$ cat\n$ read x\n[1]\n$ echo $?\n1"),
    "streams": block("$ printf a; printf '\\033[31mb\\033[m \\r\\n' >&2; printf c\nab\nc\n\n$"),
    "variables": block("$ echo \"[${work}]\" '${work}'\n[] ${work}"),
    "syntax error": block("$ echo 'open\n...\n[2]\n$ echo on\non"),
    "like a status": block("$ echo [2]\n[2]\n[0]\n$ echo [2024]\n[2024]"),
    "redirected": block("$ exec >log 8>a 9>b\n$ echo hidden\n$ exit 3\n[3]"),
    "background": block("# a comment\n$ sleep 60 &\n$ sh -c 'kill -SEGV $$'\n...\n[139]"),
    "shown only": "````md\n" + block("$ false") + "````\n```sh\n$ false\n```\n" + block("$ true"),
    "skipped": "<!-- mockrun: skip -->\n" + block("$ false") + block("$ true"),
}
# The page, the line at fault, and words of the failure.
WRONG = {
    "in a list": ("- a\n  > ```console\n  > $ seq 2\n  > 1\n  > 3\n  > ```\n", 5, "does not print"),
    "indented": (block("  $ echo '  a'\n  a"), 3, "does not print"),
    "after dots": (block("$ seq 5\n1\n...\n4"), 5, "does not print"),
    "a line more": (block("$ seq 2\n1"), 3, "does not print"),
    "an error more": (block("$ echo oops >&2"), 2, "does not print"),
    "status": (block("$ true\n$ (exit 2)\n[1]"), 3, "the line:  [2]"),
    "no failure": (block("$ true\n[1]"), 2, "remove the line [1]"),
    "skip is used up": ("<!-- mockrun: skip -->\n```sh\nx\n```\n" + block("$ false"), 6, "status 1"),
    "skip is quoted": ("`<!-- mockrun: skip -->`\n" + block("$ false"), 3, "status 1"),
    "shell ended": (block("$ exit\n$ true"), 3, "ended the shell"),
    "flood": (block("$ yes\n..."), 2, "10 MiB"),
    "beside the page": (block("$ cat page.md"), 2, "empty folder"),
}


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_page_passes(play, project, name):
    project.write("page.md", RIGHT[name])
    assert not play(TRY).doubts


@pytest.mark.parametrize("name", WRONG)
def test_a_failure_points_at_the_line(play, project, name):
    page, line, words = WRONG[name]
    project.write("page.md", page)
    result = play(TRY, "failed")
    assert str(result.failure.location) == f"page.md:{line}"
    assert words in said(result)


@pytest.mark.parametrize(("encoding", "ending"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")])
def test_however_it_was_saved(play, project, encoding, ending):
    project.write("page.md", block("$ echo é\né\n$ echo 2\n1").replace("\n", ending).encode(encoding))
    assert play(TRY, "failed").failure.location.line == 5


def test_a_command_that_stays_fails(play, project):
    project.write("page.md", block("$ while sleep 0.1; do true; done"))
    assert "did not finish within 200ms" in said(play("timeout: 200ms\n" + TRY, "failed"))


@pytest.mark.linux
def test_a_hidden_crash_fails(play, project):
    project.write("page.md", block("$ sh -c 'kill -SEGV $$' | cat\n..."))
    assert "crashed with SIGSEGV" in said(play(TRY, "failed"))


def test_the_scenarios_own_page_wins(play, project):
    project.write("page.md", "No example.")
    play(steps("try_examples: page.md", files='{page.md: "```console\\n$ false\\n```"}'), "failed")


@pytest.mark.parametrize(
    ("page", "words"),
    [
        (None, "does not exist"),
        ("Prose.", "no example"),
        ("<!-- mockrun: skip -->\n" + block("$ true"), "no example"),
        ("<!-- mockrun: skipp -->\n" + block("$ true"), "page.md:1: mockrun has no instruction"),
        (block("$ true") + block("% false"), "page.md:5: This line"),
        (block("$ echo é").encode("latin-1"), "not in UTF-8"),
    ],
)
def test_a_bad_page_is_invalid(inside, page, words):
    inside.write("case.yaml", TRY)
    if page:
        inside.write("page.md", page)
    for named in ("case.yaml", "page.md"):
        with pytest.raises(InvalidScenarios, match=words):
            load_scenarios(named)


def test_a_page_is_a_scenario(project):
    project.write("docs/_a: ${b}.md", block("$ echo 2\n1"))
    (entry,) = project.report("docs/*.md")["scenarios"]
    assert (entry["status"], entry["failure"]["line"]) == ("failed", 3)


@pytest.mark.parametrize(
    ("expected", "printed", "renewed"),
    [
        ("took ... ms, 3 files", "took 12 ms, 4 files", "took ... ms, 4 files"),
        ("took ... ms", "no such file", "no such file"),
        ("v1|...|id ...|end", "v2|a|b|id 7|end", "v2|...|id ...|end"),
        ("...|3 files saved|...", "a|b|4 files saved|c", "...|4 files saved|..."),
        ("a|...|z", "a|b|c|y", "a|...|y"),
        ("id ...", "new|id 7", "new|id ..."),
    ],
)
def test_renewing_keeps_the_dots(expected, printed, renewed):
    assert not dots.fits(expected.split("|"), printed.split("|"))
    assert "|".join(dots.renewed(expected.split("|"), printed.split("|"))) == renewed


def test_a_renewed_page_fits_and_nothing_else_changes():
    chance = random.Random(1)
    usual = ["a", "b c", "", "...", "b ...", "  a"]
    for _ in range(500):
        margin, ending = chance.choice(["", "  ", "> "]), chance.choice(["\n", "\r\n"])
        old = chance.choices(usual, k=chance.randrange(5)) + chance.choice([[], ["[3]"]])
        printed = trimmed(chance.choices([*usual, "$ x", "> y", "```", "[2]", "b d"], k=chance.randrange(5)))
        head = f"Text {ending}{margin}```console{ending}{margin}$ one{ending}"
        tail = f"{margin}$ two{ending}{margin}kept  {ending}{margin}```"
        page = parse_page("", "", head + "".join(margin + line + ending for line in old) + tail)
        text = renewed_page(page, [ExampleOutcome(page, page.examples[0], printed, 0)])
        first, second = parse_page("", "", text).examples
        assert text.startswith(head)
        assert text.endswith(tail)
        assert text.count("\n") == text.count(ending)
        assert (first.command, first.status, second.expected) == ("one", page.examples[0].status, ("kept",))
        assert dots.fits(first.expected, printed), text
