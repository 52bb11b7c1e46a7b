"""What a program should put back before it exits, so that the shell after it is usable."""

from mockrun.vt.display import Display
from mockrun.vt.echo import LineModes


def left_changed(display: Display, line_modes: LineModes) -> list[str]:
    """Each thing that is not as it was at the start, in words that follow "The program left"."""
    faults = {
        "line mode off": not line_modes.canonical,
        "echo off": not line_modes.echo,
        "the alternate screen on": display.on_alternate_screen,
        "the cursor hidden": not display.frame(unfinished=True).cursor_visible,
        "mouse tracking on": bool(display.modes.mouse),
    }
    return [fault for fault, is_so in faults.items() if is_so]
