import random

import pytest

from mockrun.vt.key_names import KEY_NAMES
from mockrun.vt.keys import check_key, decode_keys, encode_key, encode_paste
from mockrun.vt.modes import InputModes

NORMAL = InputModes()
APPLICATION = InputModes(application_cursor=True)
BRACKETED = InputModes(bracketed_paste=True)


@pytest.mark.parametrize(
    ("sent", "names"),
    [
        (b"\r", ["enter", "Return", "ENTER", "ctrl+m"]),
        (b"\x1b", ["escape", "Esc", "ctrl+["]),
        (b" ", ["space", " "]),
        (b"\x7f", ["backspace"]),
        (b"\x08", ["ctrl+backspace", "ctrl+h"]),
        (b"\x00", ["ctrl+space", "ctrl+@", "ctrl+2"]),
        (b"\x03", ["ctrl+c", "Ctrl+C", "control-c", "CTRL + c"]),
        (b"\x1f", ["ctrl+_", "ctrl+/", "ctrl+-", "ctrl--"]),
        (b"+", ["+", "plus", "ctrl++"]),
        (b"-", ["-", "minus"]),
        (b"g", ["g"]),
        (b"G", ["G", "shift+g", "Shift+G"]),
        ("é".encode(), ["é"]),
        (b"\x1bx", ["alt+x", "Meta+X", "option-x"]),
        (b"\x1bX", ["alt+shift+x"]),
        (b"\x1b+", ["alt++"]),
        (b"\x1b\x01", ["ctrl+alt+a", "alt+ctrl+a"]),
        (b"\x1b\r", ["alt+enter"]),
        (b"\x1b[Z", ["shift+tab", "backtab"]),
        (b"\x1b[A", ["up", "ArrowUp", "up arrow"]),
        (b"\x1b[1;5D", ["ctrl+left"]),
        (b"\x1b[1;8F", ["ctrl+alt+shift+end"]),
        (b"\x1b[3~", ["delete", "del"]),
        (b"\x1b[5~", ["pageup", "page_up", "Page Up", "page-up", "pgup"]),
        (b"\x1b[6;5~", ["ctrl-page-down", "ctrl+pgdn"]),
        (b"\x1bOP", ["f1", "F1"]),
        (b"\x1b[1;2P", ["shift+f1", "f13"]),
        (b"\x1b[15~", ["f5"]),
        (b"\x1b[24;2~", ["f24"]),
    ],
)
def test_keys_are_sent_as_xterm_sends_them(sent, names):
    assert {name: encode_key(name, NORMAL) for name in names} == dict.fromkeys(names, sent)


def test_application_mode_changes_only_unmodified_cursor_keys():
    changed = {name for name in KEY_NAMES if encode_key(name, APPLICATION) != encode_key(name, NORMAL)}
    assert changed == {"up", "down", "left", "right", "home", "end"}
    assert encode_key("down", APPLICATION) == b"\x1bOB"
    assert encode_key("ctrl+down", APPLICATION) == b"\x1b[1;5B"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("entr", 'Did you mean "enter"'),
        ("crtl+c", 'Did you mean "ctrl+c"'),
        ("ctrl+lefft", 'Did you mean "ctrl+left"'),
        ("ctrl c", 'Did you mean "ctrl+c"'),
        ("^C", 'Did you mean "ctrl+c"'),
        ("C-x", 'Did you mean "ctrl+x"'),
        ("hello", "Use one character"),
        ("", "is not a key"),
        ("ctrl", "is not a key"),
        ("ctrl+", "is not a key"),
        ("cmd+c", "only modifiers are"),
        ("ctrl+enter", "cannot send"),
        ("shift+enter", "cannot send"),
        ("ctrl+shift+a", "cannot send"),
        ("ctrl+1", "cannot send"),
        ("shift+1", "depends on the keyboard"),
    ],
)
def test_a_bad_key_is_explained(name, message):
    with pytest.raises(ValueError) as refusal:
        encode_key(name, NORMAL)
    assert message in str(refusal.value)


def test_paste_sends_line_ends_as_enter():
    assert encode_paste("a\nb\r\né", NORMAL) == "a\rb\ré".encode()
    assert encode_paste("a\n", BRACKETED) == b"\x1b[200~a\r\x1b[201~"


def test_paste_cannot_end_its_own_bracket():
    with pytest.raises(ValueError, match="end the paste"):
        encode_paste("a\x1b[201~b", BRACKETED)


def test_typing_is_decoded_into_text_keys_and_hex():
    assert decode_keys("hé llo\r\x03\x1bOA\x1b[1;5C\x1bX\x1b[1~\x1b[I\x1b[M !!".encode() + b"\xff\x1b") == [
        ("text", "hé llo"),
        ("key", "enter"),
        ("key", "ctrl+c"),
        ("key", "up"),
        ("key", "ctrl+right"),
        ("key", "alt+shift+x"),
        ("key", "home"),
        ("hex", "1b 5b 49"),
        ("hex", "1b 5b 4d 20 21 21"),
        ("hex", "ff"),
        ("key", "escape"),
    ]


@pytest.mark.parametrize("modes", [NORMAL, APPLICATION])
def test_every_named_key_but_space_is_decoded_as_one_key(modes):
    for name in set(KEY_NAMES) - {"space"}:
        [(kind, decoded)] = decode_keys(encode_key(name, modes))
        assert (kind, encode_key(decoded, modes)) == ("key", encode_key(name, modes))


def test_decoded_input_encodes_to_the_same_bytes():
    rng = random.Random(1)
    encoders = {"key": lambda name: encode_key(name, NORMAL), "text": str.encode, "hex": bytes.fromhex}
    for _ in range(300):
        data = b"".join(rng.choice([b"", b"\x1b", b"\x1b["]) + rng.randbytes(2) for _ in range(8))
        again = b"".join(encoders[kind](value) for kind, value in decode_keys(data))
        assert decode_keys(again) == decode_keys(data)
        assert again == data or b"\x1bO" in data or b"~" in data


@pytest.mark.parametrize(
    ("modes", "name", "sent"),
    [
        (InputModes(kitty_flags=1), "shift+enter", "\x1b[13;2u"),
        (InputModes(kitty_flags=1), "enter", "\r"),
        (InputModes(kitty_flags=1), "escape", "\x1b[27u"),
        (InputModes(kitty_flags=1), "ctrl+shift+a", "\x1b[97;6u"),
        (InputModes(kitty_flags=1), "G", "G"),
        (InputModes(kitty_flags=1, application_cursor=True), "up", "\x1b[A"),
        (InputModes(kitty_flags=3), "ctrl+c", "\x1b[99;5u\x1b[99;5:3u"),
        (InputModes(kitty_flags=29), "G", "\x1b[103:71;2;71u"),
        (InputModes(modify_other_keys=1), "ctrl+c", "\x03"),
        (InputModes(modify_other_keys=1), "shift+enter", "\x1b[27;2;13~"),
        (InputModes(modify_other_keys=2), "ctrl+c", "\x1b[27;5;99~"),
        (InputModes(modify_other_keys=2), "ctrl+shift+a", "\x1b[27;6;65~"),
        (InputModes(modify_other_keys=2), "shift+g", "G"),
        (InputModes(modify_other_keys=2), "escape", "\x1b"),
        (InputModes(modify_other_keys=2, kitty_flags=1), "ctrl+1", "\x1b[49;5u"),
    ],
)
def test_keys_follow_the_protocol_that_the_program_turned_on(modes, name, sent):
    assert encode_key(name, modes) == sent.encode()


def test_only_a_key_that_no_protocol_has_is_refused_in_advance():
    check_key("shift+enter")
    for name in ("entr", "shift+1", "cmd+c"):
        with pytest.raises(ValueError):
            check_key(name)
