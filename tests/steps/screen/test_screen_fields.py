"""Scrollback, rows, looks, the cursor, the bell and styled snapshots, each passing and failing."""

import pytest

from mockrun import InvalidScenarios, parse_scenarios
from support import said, shell, steps

pytestmark = pytest.mark.posix

LONG = shell("echo Usage; seq 100")
DRAWN = shell(
    r"printf 'milk\nmilk\n\033[2mdim\033[m \033[3mitalic\033[m \033[9mstruck\033[m \033[8msecret\033[m\n"
    r"\033]8;;https://example.org\007docs\033]8;;\007 milk\033[?25l'"
)


@pytest.mark.parametrize(
    ("program", "holds", "fails", "words"),
    [
        (LONG, "text: Usage, scrollback: true", "text: Usage", 'add "scrollback: true"'),
        (LONG, "text: Usage, absent: true", "text: Usage, absent: true, scrollback: true", "still shows"),
        (LONG, "lines: 101, scrollback: true", "lines: 23, scrollback: true", "has 101 lines"),
        (LONG, "text: Usage, row: 1, scrollback: true", "text: Usage, rows: 2-50, scrollback: true", "in row 1, not"),
        (LONG, "text: 99, rows: 100, scrollback: true", "not: x, rows: 200, scrollback: true", "no row 200"),
        (LONG, "text: 1, scrollback: true, cursor: {row: 24}", "text: 1, cursor: {row: 23}", "at row 24"),
        (DRAWN, "text: milk, rows: 1-2, count: 2", "text: milk, rows: 2 – 4, count: 3", "2 times, not 3"),
        (DRAWN, "text: docs, rows: 4 to 24", "text: docs, rows: 1-3", "in row 4, not in rows 1 to 3"),
        (DRAWN, "not: docs, rows: 1-3", "not: docs, rows: 20-25", "24 rows, so there is no row 25"),
        (DRAWN, "text: dim, dim: true", "text: italic, dim: true", "dim: false, not dim: true"),
        (DRAWN, "text: italic, italic: true", "text: dim, italic: true", "italic: false, not"),
        (DRAWN, "text: struck, strikethrough: true", "text: dim, strikethrough: true", "strikethrough: false, not"),
        (DRAWN, "text: secret, hidden: true", "text: secret, hidden: false", "hidden: true, not"),
        (DRAWN, "text: docs, link: 'https://example.org'", "text: docs, link: b", 'link: "https://example.org", not'),
        (DRAWN, "text: docs, link: b, absent: true", "text: milk, link: b", "with no link"),
        (DRAWN, "cursor: {visible: false}", "cursor: {visible: true}", "is hidden"),
        (LONG, "cursor: {visible: true}", "cursor: {visible: false}", "is visible"),
    ],
    ids=range(17),
)
def test_a_field_holds_and_fails(play, program, holds, fails, words):
    checks = [f"expect_screen: {{{fields}}}" for fields in (holds, fails)]
    result = play(steps(program, "expect_exit", *checks), "failed")
    assert result.failure.location.line == 5
    assert words in said(result)


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ("expect_screen: {text: a, rows: 6-2}", "not a range of rows"),
        ("expect_screen: {text: a, rows: 0-2}", "not a range of rows"),
        ("expect_screen: {text: a, rows: 1-2, row: 1}", "row"),
        ("expect_screen: {cursor: {row: 1}, scrollback: true}", "none is given"),
        ("expect_screen: {text: a, styles: true}", "belongs to a snapshot"),
        ("click: {row: 1, column: 1, nth: 2}", "none is given"),
        ("click: {text: a, with: [cmd]}", "not allowed"),
        ("drag: {from: a}", '"to"'),
        ("drag: {from: a, to: {row: 1}}", "not clear"),
    ],
)
def test_fields_that_make_no_sense_are_refused(step, words):
    with pytest.raises(InvalidScenarios, match=words):
        parse_scenarios(steps("spawn: a", step))


def test_each_ring_since_the_last_input_counts_once(play):
    program = shell(r"printf '\a\aready'; read x; echo quiet; read x; printf '\a'; read x")
    play(steps(program, "expect_bell", "expect_bell", "press: [enter, enter, x]", "expect_bell"))
    brief = "expect_bell: {timeout: 200ms}"
    assert "not again" in said(play(steps(program, "expect_bell: 2", brief), "failed"))
    assert "not again" in said(play(steps(program, "expect: ready", "press: enter", brief), "failed"))
    assert "2 times, not 3" in said(play(steps(shell(r"printf '\a\a'"), "expect_bell: 3"), "failed"))
    assert "did not ring" in said(play(steps(shell(r"printf '\033]2;title\a'"), "expect_bell"), "failed"))


def test_an_update_that_never_ends_hides_nothing(play):
    program = shell(r"printf 'menu\033[?2026h\nCrashed\n'; read x")
    play(steps(program, "expect_screen: Crashed"))
    gone = "expect_screen: {text: Crashed, absent: true, timeout: 200ms}"
    assert "still shows" in said(play(steps(program, "expect: Crashed", gone), "failed"))


def test_a_snapshot_of_the_scrollback_sees_a_change_that_scrolled_off(play):
    scenario = steps(LONG, "snapshot: {name: help, scrollback: true}")
    assert play(scenario, update=True).doubts == ()
    assert "-Usage\n+Changed" in play(scenario.replace("Usage", "Changed"), "failed").failure.diff


@pytest.mark.parametrize("step", ["snapshot: {name: a%s}", "expect_screen: {snapshot: a%s}"])
def test_a_snapshot_that_misses_lines_is_a_weak_pass_until_it_says_so(play, step):
    silent = steps(LONG, "expect_exit", step % "")
    assert [doubt.kind for doubt in play("strict: false\n" + silent, update=True).doubts] == ["scrolled"]
    assert "scrollback: true" in said(play(silent, "failed"))
    play(steps(LONG, "expect_exit", step % ", scrollback: false"))


def test_blank_lines_that_scrolled_off_are_no_doubt(play):
    play(steps(shell("echo; seq 23"), "expect_exit", "snapshot: a"), update=True)


def test_a_snapshot_of_some_rows_ignores_the_others(play, project):
    scenario = steps(shell("echo top; echo middle; echo $$"), "snapshot: {name: a, rows: 1-2}")
    play(scenario, update=True)
    assert (project.path / "__snapshots__/case/a.txt").read_text() == "top\nmiddle\n"
    play(scenario)
    play(scenario.replace("middle", "other"), "failed")


def test_a_styled_snapshot_is_readable_and_masked_and_sees_a_moved_highlight(play, project):
    script = r"printf '\033[7mone\033[m\n\033[0mtwo\033[m\n\033[31m%s in %s\033[m \033]8;;%s\ax' $$ $PWD ${key}"
    snapshot = r"snapshot: {name: a, styles: true, mask: '^\d+'}"
    scenario = steps(shell(script), snapshot, size="200x5", vars="{key: hunter2}", secrets="[key]")
    play(scenario, update=True)
    assert (project.path / "__snapshots__/case/a.txt").read_text().splitlines() == [
        "one",
        "two",
        "<masked> in ${root}/work x",
        "",
        "--- styles ---",
        "1: [reverse]one[/]",
        "3: [red]<masked> in ${root}/work[/] [link ***]x[/]",
    ]
    play(scenario.replace("snapshot: {name", "expect_screen: {snapshot"))
    moved = scenario.replace("[7mone", "[0mone").replace("[0mtwo", "[7mtwo")
    assert "-1: [reverse]one[/]\n+2: [reverse]two[/]" in play(moved, "failed").failure.diff


def test_a_joined_emoji_is_two_cells_only_in_a_modern_terminal_and_a_failure_says_so(play):
    lines = [shell("printf '👩\u200d🔬'"), "expect_exit", "expect_screen: {cursor: {column: 3}}"]
    play(steps(*lines, emulate="modern"))
    assert "emulate: modern" in said(play(steps(*lines), "failed"))
