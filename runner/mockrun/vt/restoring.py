"""What a program should put back before it exits, so that the shell after it is usable."""

from mockrun.model.frame import Style
from mockrun.vt import modes
from mockrun.vt.display import Display
from mockrun.vt.echo import LineModes

# The default and the blocks. A program that follows terminfo ends with a steady block.
_USUAL_SHAPES = (0, 1, 2)


def left_changed(display: Display, line_modes: LineModes) -> list[str]:
    """Each thing that is not as it was at the start, in words that follow "The program left"."""
    screen = display.current_screen()
    grid = screen.grid
    switches = screen.switches
    keys = switches.input_modes
    faults = {
        "the alternate screen on": grid.on_alternate,
        "the cursor hidden": not grid.cursor_visible,
        "the cursor's shape changed": switches.cursor_shape not in _USUAL_SHAPES,
        "mouse tracking on": bool(keys.mouse),
        "a mouse encoding on": bool(keys.mouse_encoding),
        "the kitty keyboard protocol on": switches.has_kitty_flags,
        "xterm's keyboard protocol (modifyOtherKeys) on": bool(keys.modify_other_keys),
        "bracketed paste on": keys.bracketed_paste,
        "application cursor keys on": keys.application_cursor,
        "line wrapping off": not grid.autowrap,
        "a scroll region set": (grid.top, grid.bottom) != (0, grid.rows - 1),
        "origin mode on": grid.origin_mode,
        "insert mode on": grid.insert_mode,
        "newline mode on": grid.newline_mode,
        "synchronized output on": switches.synchronized,
        "a colour or a text style on": grid.style._replace(link=None) != Style(),
        "a link open": grid.style.link is not None,
        "another character set on": bool(grid.charsets[grid.active_charset]),
        "the colour palette changed": screen.palette.is_changed,
    }
    return [
        *line_modes.unusual,
        *(fault for fault, is_so in faults.items() if is_so),
        *(f"{modes.ONLY_NOTED[mode]} on" for mode in sorted(switches.noted)),
    ]


def in_words(faults: list[str]) -> str:
    """As in "a, b and c". Empty if there are none."""
    return " and ".join(filter(None, [", ".join(faults[:-1]), *faults[-1:]]))
