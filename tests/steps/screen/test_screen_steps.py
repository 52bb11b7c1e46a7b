"""Keys, the mouse and snapshots, against programs on a real terminal."""

import pytest

from support import python, said, shell, steps

pytestmark = pytest.mark.posix


def asking_for(modes):
    """The mock echoes the request to its own terminal, which then is in those modes."""
    return ["spawn: mock echo", f'write: "{modes}ready"', "expect: ready"]


@pytest.mark.parametrize(
    ("modes", "step", "sent"),
    [
        ("", "press: [Up, CTRL+C, alt+x, shift+tab, f5]", r"\e[A\x03\ex\e[Z\e[15~"),
        (r"\e[?1h", "press: up", r"\eOA"),
        ("", r'paste: "a\nb"', r"a\rb"),
        (r"\e[?2004h", "paste: a", r"\e[200~a\e[201~"),
        (r"\e[?1000;1006h", "click: {row: 2, column: 3, button: Right}", r"\e[<2;3;2M\e[<2;3;2m"),
        (r"\e[?1000;1006h\e[4;10H", "click: ready", r"\e[<0;12;4M"),
        (r"\e[?1000;1006h", "click: {text: e, times: 2, with: ctrl}", r"\e[<16;2;1M\e[<16;2;1m" * 2),
        (r"\e[?1000;1006h\e[3Hready\e[2H", "click: {text: ready, nth: 2}", r"\e[<0;3;3M"),
        (
            r"\e[?1002;1006h",
            "drag: {from: ready, to: {row: 3, column: 1}, button: right}",
            r"\e[<2;3;1M\e[<34;2;2M\e[<34;1;3M\e[<2;1;3m",
        ),
        (r"\e[>1u", "press: [shift+enter, ctrl+c]", r"\e[13;2u\e[99;5u"),
        (r"\e[>4;2m", "press: shift+enter", r"\e[27;2;13~"),
        (r"\e[?1000h", "click: {row: 1, column: 1}", r"\e[M !!\e[M#!!"),
        (r"\e[?1000;1006hbackup", "scroll: up", r"\e[<64;40;12M"),
        (r"\e[?1000;1006hup", "scroll: {text: up, direction: down}", r"\e[<65;1;1M"),
        (r"\e[?1000;1006h", "scroll: {direction: up, times: 2}", r"\e[<64;40;12M\e[<64;40;12M"),
    ],
)
def test_input_follows_the_programs_modes(play, modes, step, sent):
    play(steps(*asking_for(modes), step, f'expect: {{bytes: "{sent}"}}'))


@pytest.mark.parametrize(
    ("modes", "step", "words"),
    [
        ("", "press: {keys: shift+enter, timeout: 200ms}", "emulate: modern"),
        ("", "drag: {from: r, to: y, timeout: 200ms}", "not turned the mouse on"),
        (r"\e[?9h", "drag: {from: r, to: y}", "clicks only"),
        (r"\e[?1002h", "drag: {from: r, to: nowhere, timeout: 1s}", 'did not show "nowhere"'),
        (r"\e[?1002h", "drag: {from: r, to: {row: 25, column: 1}}", "outside the screen"),
        (r"\e[?1000h", "click: {text: ready, nth: 2, timeout: 200ms}", "1 time, so there is no number 2"),
    ],
)
def test_input_that_cannot_be_sent_fails(play, modes, step, words):
    assert words in said(play(steps(*asking_for(modes), step), "failed"))


def test_escape_arrives_alone_even_at_a_program_that_reads_late(play):
    reader = """
        import os, time, tty
        tty.setraw(0); print("ready", flush=True); time.sleep(0.4)
        print(os.read(0, 9), os.read(0, 9))
    """
    play(steps(python(reader), "expect: ready", "press: escape", "write: x", r"expect: b'\x1b' b'x'"))


def test_the_size_is_set_and_changed(play):
    program = shell('trap "stty size" WINCH; stty size; while :; do sleep 0.05; done', size="50x10")
    play(
        steps(
            program,
            "expect: 10 50",
            "resize: 100x30",
            "expect: 30 100",
            "expect_screen: {text: x, row: 30, absent: true}",
        )
    )


def test_text_is_found_with_its_looks_across_a_wrap_and_with_a_trailing_blank(play):
    program = shell(
        r"printf '\033[4;44;38;5;200mwrapped-over-the-edge\033[m\n\033[7m世界\033[m n=42 > '; sleep 60", size="16x4"
    )
    looks = "underline: true, background: blue, color: 200, bold: false"
    found = [
        f"{{text: over-the-edge, {looks}}}",
        "{text: 世界, reverse: true}",
        '"> "',
        r"{regex: 'n=(?P<n>\d+) >$', row: 3}",
    ]
    play(steps(program, *(f"expect_screen: {each}" for each in found), "run: test ${n} = 42"))


def test_a_snapshot_is_written_only_by_update_and_masks_what_changes(play, project):
    scenario = steps(
        shell("echo $PWD; echo pid $$; echo ${word}"), r"snapshot: {name: first, mask: 'pid \d+'}", vars="{word: one}"
    )
    stored = project.path / "__snapshots__/case/first.txt"
    play(scenario, "failed")
    assert not stored.parent.exists()
    assert "Wrote the snapshot" in play(scenario, update=True).notes[0]
    assert stored.read_text() == "${root}/work\n<masked>\none\n"
    assert play(scenario, update=True).notes == ()
    stored.write_bytes(b"\xef\xbb\xbf" + stored.read_bytes().replace(b"\n", b" \r\n"))
    play(scenario)

    changed = scenario.replace("one", "two")
    assert play(changed, "failed").failure.diff.endswith("-one\n+two")
    play(changed, update=True)
    assert [path.name for path in stored.parent.iterdir()] == ["first.txt"]
    assert stored.read_text().endswith("two\n")


def test_a_snapshot_waits_until_the_screen_is_equal(play, project):
    project.write("__snapshots__/case/end.txt", "done\n")
    play(steps(shell(r"printf working; sleep 0.3; printf '\r\033[Kdone'; sleep 60"), "snapshot: end"))


def test_update_never_writes_through_a_link(play, project):
    (project.path / "__snapshots__").symlink_to(project.home)
    assert "behind a link" in said(play(steps("spawn: echo hi", "snapshot: a"), "unsafe", update=True))


def test_absent_does_not_pass_on_a_screen_that_is_yet_to_be_drawn(play):
    gone = "expect_screen: {text: hi, absent: true, timeout: 900ms}"
    assert "still shows" in said(play(steps(shell("sleep 0.05; echo hi; sleep 60"), gone), "failed"))
    play(steps("spawn: sleep 60", gone))


def test_update_fails_when_two_screens_share_a_name(project):
    def statuses(name, words):
        project.write("a.yaml", steps("spawn: echo ${w}", "expect_exit", f"snapshot: {name}", matrix=f"{{w: {words}}}"))
        return sorted(each["status"] for each in project.report("a.yaml", "--update")["scenarios"])

    assert statuses("same", "[a, b]") == ["failed", "passed"]
    assert statuses("same", "[c, c]") == statuses("for-${w}", "[a, b]") == ["passed", "passed"]
