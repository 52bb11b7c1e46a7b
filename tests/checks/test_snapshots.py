"""What a snapshot overlooks, what it must not, and when it is written."""

import textwrap

import pytest

from mockrun.checks.snapshot_layout import fits
from support import python, said, shell, steps

ROOT = "/tmp/mr-" + "x" * 24
RELEASED_ROOT = "/tmp/mr-12345678"
posix = pytest.mark.posix


def holds(stored, actual):
    return fits(stored.replace(RELEASED_ROOT, "${root}"), actual.replace(ROOT, "${root}"), {"${root}": ROOT})


@pytest.mark.parametrize(
    ("stored", "actual"),
    [
        ("| <masked>   | ok |", "| <masked> | ok |"),
        ("│ a │   <masked> │", "│ a │<masked> │"),
        ("│ took <masked> ms  fine     │", "│ took <masked> ms  fine   │"),
        ("│   Done in <masked>   │", "│ Done in <masked>  │"),
        ("===== 1 passed in <masked> =====", "==== 1 passed in <masked> ==="),
        ("─ <masked> ──", "── <masked> ──"),
        ("${root}/a ...... ok", "${root}/a .. ok"),
        ("${root}/a......ok", "${root}/a....ok"),
        ("  <masked>% done", "<masked>% done"),
        ("Total    took <masked>", "Total  took <masked>"),
        (" " * 20 + "Report <masked>", " " * 19 + "Report <masked>"),
        ("<masked>\tname", "<masked>  name"),
    ],
)
def test_padding_around_a_masked_part_does_not_count(stored, actual):
    assert holds(stored, actual) and holds(actual, stored)


@pytest.mark.parametrize(
    ("stored", "actual"),
    [
        ("remove ${root}/./cache", "remove ${root}/../cache"),
        ("cd ${root} ; ls .", "cd ${root} ; ls .."),
        ("rm --force ${root}", "rm -force ${root}"),
        ("${root}/__init__.py", "${root}/_init_.py"),
        ("<masked> == 1", "<masked> = 1"),
        ("Loading <masked>...", "Loading <masked>."),
        ("<masked> a || b", "<masked> a | b"),
        ("  path: ${root}", "    path: ${root}"),
        ("  ${root}/a", "${root}/a"),
        ("Saved all in ${root}", "Saved  all in ${root}"),
        ("a  b  c  <masked>", "a    b  c  <masked>"),
        ("<masked> ms", "<masked>ms"),
        ("${root}/t.py .....    [100%]", "${root}/t.py ....     [100%]"),
        ("${root}\n----------", "${root}\n-----"),
        ("${root}\na  b", "${root}\na    b"),
        ("Saved in ${root}", "Saved in\n${root}"),
        ("${root}\nok", "${root} ok"),
        ("${root}\nok", "${root}\n\nok"),
        ("${root}\nok", "${root}\nok\nok"),
    ],
)
def test_other_text_beside_a_masked_part_counts(stored, actual):
    assert not holds(stored, actual) and not holds(actual, stored)


def drawn(root, kind, word="notes"):
    from rich.console import Console
    from rich.panel import Panel
    from rich.table import Table

    prose = f"All of your {word} were saved in {root}/work/out and you may close this window now, or go on."
    if isinstance(kind, int):
        return textwrap.fill(prose, kind, break_on_hyphens=False, break_long_words=False)
    rows = [("Name", "Path", "Size"), ("a", f"{root}/work", "1"), (word, "none", "22")]
    if kind == "columns":
        return "\n".join(f"{name:6}  {path:{len(root) + 5}}  {size}" for name, path, size in rows)
    if kind == "flush right":
        return "\n".join(f"{path:>{len(root) + 5}}  {name}" for name, path, _ in rows)
    table = Table(*rows[0], title="Files")
    for row in rows[1:]:
        table.add_row(*row)
    console = Console(width=80, color_system=None, legacy_windows=False)
    with console.capture() as capture:
        console.print(table if kind == "table" else Panel(prose))
    return "\n".join(line.rstrip() for line in capture.get().split("\n"))


@pytest.mark.parametrize("kind", ["table", "columns", "flush right", "panel", 40, 50, 60, 72, 80, 110])
def test_a_table_or_a_paragraph_that_was_stored_with_a_shorter_root_holds(kind):
    assert holds(drawn(RELEASED_ROOT, kind), drawn(ROOT, kind))
    assert not holds(drawn(RELEASED_ROOT, kind), drawn(ROOT, kind, "votes"))


@posix
@pytest.mark.parametrize("width", [30, 40])
def test_a_paragraph_that_now_breaks_inside_the_root_holds(play, project, width):
    prose = "All of your notes were saved in %s/work and you may close this window now, or go on."
    project.write(
        "__snapshots__/case/a.txt", textwrap.fill(prose % RELEASED_ROOT, width).replace(RELEASED_ROOT, "${root}")
    )
    source = f"import textwrap; print(textwrap.fill({prose!r} % '${{root}}', {width}))"
    scenario = steps(python(source, "run", stdout={"snapshot": "a"}))
    play(scenario)
    play(scenario.replace("close", "lose"), "failed")


SUBJECTS = {
    "pipe": [shell("cat f", "run", stdout={"snapshot": "a"})],
    "file": ["expect_file: {path: f, snapshot: a}"],
    "folder": [shell('mkdir d; touch "d/$(cat f)"', "run"), "expect_folder: {path: d, snapshot: a}"],
    "screen": ["spawn: cat f", "expect_exit", "snapshot: a"],
    "styles": [shell(r"printf '\033[1m'; cat f"), "expect_exit", "snapshot: {name: a, styles: true}"],
}
PASSWORD = "Hunter2Secret9"


def showing(text, kind="pipe"):
    top = {"vars": f"{{pw: {PASSWORD}}}", "secrets": "[pw]", "files": f'{{f: "key {text}\\n"}}'}
    timeout = {"timeout": "1s"} if kind in ("file", "folder") else {}
    return steps(*SUBJECTS[kind], **top, **timeout)


@posix
@pytest.mark.parametrize("kind", SUBJECTS)
def test_a_secret_does_not_pass_for_the_stars_that_a_program_printed(play, kind):
    stars = "*" * (len(PASSWORD) if kind in ("screen", "styles") else 3)
    play(showing(stars, kind), update=True)
    play(showing(stars, kind))
    play(showing(stars, kind).replace("secrets: [pw]", ""))
    result = play(showing(PASSWORD, kind), "failed")
    assert "A secret (*) stands where the program printed stars" in said(result)
    assert PASSWORD not in repr(result)
    play(showing(PASSWORD, kind), update=True)
    play(showing(PASSWORD, kind))
    play(showing(stars, kind))


@posix
@pytest.mark.parametrize("mask", [r"'\*+'", "{like: key *}"])
def test_a_secret_does_not_pass_for_stars_under_a_mask(play, project, mask):
    def masked(shown):
        run = f"run: {{command: [echo, key, '{shown}'], stdout: {{snapshot: a, mask: [{mask}]}}}}"
        return steps(run, vars=f"{{pw: {PASSWORD}}}", secrets="[pw]")

    project.write("__snapshots__/case/a.txt", "key <masked>\n")  # as a release stored it
    play(masked(PASSWORD))
    play(masked("****"), update=True)
    play(masked("**"))
    result = play(masked(PASSWORD), "failed")
    assert 'A secret shows in a part that "mask" hides' in said(result)
    assert PASSWORD not in repr(result)
    play(masked(PASSWORD), update=True)
    play(masked(PASSWORD))


@posix
def test_an_update_marks_the_stars_of_an_older_snapshot(play, project):
    project.write("__snapshots__/case/a.txt", "key ***\n")
    play(showing("***"))
    play(showing("***"), update=True)
    play(showing(PASSWORD), "failed")


@posix
@pytest.mark.parametrize("kind", ["pipe", "screen"])
def test_a_part_of_a_secret_is_stored_as_it_is_and_does_not_pass_for_the_whole(play, project, kind):
    play(showing(PASSWORD, kind), update=True)
    result = play(showing(PASSWORD[:10], kind), "failed")
    assert PASSWORD[:8] not in repr(result)
    play(showing(PASSWORD[:10], kind), update=True)
    assert (project.path / "__snapshots__/case/a.txt").read_text() == f"key {PASSWORD[:10]}\n"


@posix
@pytest.mark.parametrize(
    ("printed", "released", "now"),
    [("SHVudGVyMlNlY3JldDk=", "SHVudGVyMlNlY3JldDk=", "***"), ("Hunt", "***", "Hunt")],
)
def test_a_secret_as_a_release_stored_it_still_passes_and_an_update_renews_it(play, project, printed, released, now):
    stored = project.write("__snapshots__/case/a.txt", f"key {released}\n")
    play(showing(printed))
    play(showing(printed), update=True)
    assert stored.read_text() == f"key {now}\n"
    play(showing(printed))


@posix
@pytest.mark.parametrize("kind", ["pipe", "file"])
def test_escape_sequences_fail_a_snapshot_until_it_says_that_they_belong(play, kind):
    plain, coloured = showing("red", kind), showing(r"\e[31mred\e[0m", kind)
    play(plain, update=True)
    assert "escape sequences" in said(play(coloured, "failed"))
    assert [each.kind for each in play("strict: false\n" + coloured).doubts] == ["cleaned"]
    play(coloured, update=True)
    play(coloured)
    assert "-escape sequences" in play(plain, "failed").failure.diff


STORES = shell("echo new", "run", stdout={"snapshot": "a"})


@posix
@pytest.mark.parametrize(
    "scenario",
    [
        steps(STORES, "run: 'false'"),
        steps(STORES, cleanup="[run: 'false']"),
        steps(STORES, shell("echo Saved; exit 3"), "expect: Saved"),
        steps(STORES, STORES.replace("new", "newer")),
    ],
    ids=["a later step", "the cleanup", "a weak pass", "another text under its name"],
)
def test_an_update_writes_nothing_for_a_scenario_that_fails(play, project, scenario):
    stored = project.write("__snapshots__/case/a.txt", "old\n")
    assert "was not stored" in "".join(play(scenario, "failed", update=True).notes)
    assert stored.read_text() == "old\n"
    play(steps(STORES, STORES), update=True)
    assert stored.read_text() == "new\n"


@posix
def test_a_secret_that_is_spelt_like_the_snapshots_path_does_not_move_it(play, project):
    play(steps(STORES, vars="{pw: snapshots}", secrets="[pw]"), update=True)
    assert (project.path / "__snapshots__/case/a.txt").read_text() == "new\n"
