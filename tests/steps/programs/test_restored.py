"""`restored`: each mode that a program leaves changed is named, and tidy programs pass."""

import json
import shutil
import sys

import pytest

from mockrun.vt.display import Display
from mockrun.vt.echo import LineModes
from mockrun.vt.restoring import left_changed
from support import said, shell, steps

RESTORED = "expect_exit: {code: any, restored: true}"
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="a console keeps no modes after the exit")


def left_by(output):
    display = Display(80, 24)
    display.feed(output.encode())
    return left_changed(display, LineModes())


@pytest.mark.parametrize(
    ("on", "off", "words"),
    [
        ("[?1049h", "[?1049l", "alternate screen"),
        ("[?25l", "[?25h", "cursor hidden"),
        ("[5 q", "[0 q", "shape"),
        ("[4 q", "[2 q", "shape"),
        ("[?12h", "[?12l", "blinking"),
        ("[?1002h", "[?1002l", "mouse tracking"),
        ("[?1006h", "[?1006l", "mouse encoding"),
        ("[>1u", "[<u", "kitty keyboard"),
        ("[=1u", "[=0u", "kitty keyboard"),
        ("[>4;2m", "[>4m", "modifyOtherKeys"),
        ("[?2004h", "[?2004l", "paste"),
        ("[?1004h", "[?1004l", "focus"),
        ("[?1004s\x1b[?1004h", "[?1004r", "focus"),
        ("[?1h", "[?1l", "cursor keys"),
        ("=", ">", "keypad"),
        ("[?66h", "[!p", "keypad"),
        ("[?7l", "[?7h", "wrapping"),
        ("[2;10r", "[r", "scroll region"),
        ("[1;23r", "[1;24r", "scroll region"),
        ("[?6h", "[?6l", "origin"),
        ("[4h", "[4l", "insert"),
        ("[20h", "[20l", "newline"),
        ("[?5h", "[?5l", "reverse video"),
        ("[?2026h", "[?2026l", "synchronized"),
        ("[31m", "[39m", "colour"),
        ("[1m", "[m", "style"),
        ("]8;;https://example.org\a", "]8;;\a", "link"),
        ("(0", "(B", "character set"),
        ("]11;#102030\a", "]111\a", "palette"),
        ("]4;1;#102030\a", "]104\a", "palette"),
    ],
)
def test_each_mode_is_named_until_it_is_put_back(on, off, words):
    (fault,) = left_by(f"\x1b{on}")
    assert words in fault
    assert left_by(f"\x1b{on}\x1b{off}") == []
    assert left_by(f"\x1b{on}\x1bc") == []


@posix_only
def test_the_failure_names_each_flag_and_mode(play):
    script = r"stty -icanon -echo -isig -ixon -icrnl -opost -iexten intr ^A; printf '\033[?2004h'"
    words = said(play(steps(shell(script), RESTORED), "failed"))
    for name in ("line mode off", "echo off", "isig", "ixon", "icrnl", "opost", "iexten", "intr", "paste"):
        assert name in words


@posix_only
@pytest.mark.parametrize("script", ["true", 'old=$(stty -g); stty raw -echo; stty "$old"', "stty raw; stty sane ixon"])
def test_flags_that_are_put_back_pass(play, script):
    play(steps(shell(script), RESTORED))


PROGRAMS = {
    "vim -u NONE": ['write_line: ":q"'],
    "vim --clean": ["write: ihello", "press: escape", 'write_line: ":q!"'],
    "less notes": ["expect_screen: first", "press: q"],
    "nano notes": ["expect_screen: first", "press: ctrl+x"],
    "htop": ["expect_screen: Quit", "press: q"],
    "fzf": ["expect_screen: notes", "press: enter"],
    "fzf --height 10": ["expect_screen: notes", "press: ctrl+c"],
    "tmux new-session 'echo Ready; read x'": ["expect_screen: Ready", "press: enter"],
    "dialog --msgbox Hello 8 30": ["expect_screen: Hello", "press: enter"],
    "whiptail --msgbox Hello 8 30": ["expect_screen: Hello", "press: enter"],
    "bash --norc": ["write_line: exit"],
    "zsh -f": ["write_line: exit"],
    "fish --no-config": ["write_line: exit"],
    "python3": ["write_line: exit()"],
    "node": ["write_line: .exit"],
    "sqlite3": ["write_line: .quit"],
}


@posix_only
@pytest.mark.parametrize("command", PROGRAMS)
def test_real_programs_put_all_back(play, command):
    if not shutil.which(command.split()[0]):
        pytest.skip("it is not installed")
    play(steps(f"spawn: {json.dumps(command)}", *PROGRAMS[command], RESTORED, files="{notes: first}"))
