"""The sequences that set, reset, save, restore and ask for modes."""

from mockrun.vt import modes
from mockrun.vt.grid import Grid
from mockrun.vt.modes import InputModes

_DEEPEST_KITTY_STACK = 8
_KITTY_FLAGS = 0b11111
_OTHER_KEYS = 4  # the resource that XTMODKEYS calls modifyOtherKeys


class ModeSwitches:
    def __init__(self, grid: Grid, modern: bool) -> None:
        self.synchronized = False
        self.noted: set[int] = set()  # those of ONLY_NOTED that are on
        self.cursor_shape = 0  # the parameter of DECSCUSR
        self._grid = grid
        self._modern = modern
        self._input = InputModes()
        self._saved: dict[int, bool] = {}
        # The main and the alternate screen each have a stack, whose last flags are in force.
        self._kitty_stacks = {False: [0], True: [0]}
        grid.joins_clusters = modern

    @property
    def input_modes(self) -> InputModes:
        wants_focus = modes.FOCUS_REPORTS in self.noted
        return self._input._replace(kitty_flags=self._kitty_stack[-1], focus_reports=wants_focus)

    @property
    def has_kitty_flags(self) -> bool:
        """On the screen that shows, or on the main one."""
        return bool(self._kitty_stack[-1] or self._kitty_stacks[False][-1])

    @property
    def _kitty_stack(self) -> list[int]:
        return self._kitty_stacks[self._grid.on_alternate]

    def handle(self, command: bytes, parameters: tuple[int, ...]) -> str:
        """Returns the reply, which is "" for most commands."""
        first, second, *_ = *parameters, 0
        match command:
            case b"h" | b"l" | b"?h" | b"?l" | b"?s" | b"?r":
                for mode in parameters:
                    self._change(command, mode)
            case b"$p":
                grid = self._grid
                known = {modes.INSERT: grid.insert_mode, modes.NEWLINE: grid.newline_mode}
                return _report("", first, known.get(first))
            case b"?$p":
                return _report("?", first, self._is_set(first))
            case b"!p":
                self._grid.soft_reset()
                self._input = self._input._replace(application_cursor=False)
                self.noted.discard(modes.APPLICATION_KEYPAD)
                self.cursor_shape = 0
            case b" q":
                self.cursor_shape = first
            case b">m" if first in (0, _OTHER_KEYS):
                self._input = self._input._replace(modify_other_keys=min(second, 2))
            case b">n" if first == _OTHER_KEYS:
                self._input = self._input._replace(modify_other_keys=0)
            case b">u" | b"<u" | b"=u":
                self._change_kitty_flags(command, first, second)
            case b"?u" if self._modern and len(parameters) == 1 and not first:
                return f"\x1b[?{self._kitty_stack[-1]}u"
        return ""

    def _change_kitty_flags(self, command: bytes, first: int, how: int) -> None:
        stack = self._kitty_stack
        flags = first & _KITTY_FLAGS
        if command == b">u":
            stack.append(flags)
            del stack[:-_DEEPEST_KITTY_STACK]
        elif command == b"<u":
            stack[:] = stack[: -(first or 1)] or [0]
        elif how == 2:
            stack[-1] |= flags
        elif how == 3:
            stack[-1] &= ~flags
        else:
            stack[-1] = flags

    def _change(self, command: bytes, mode: int) -> None:
        match command:
            case b"?h" | b"?l":
                self._set(mode, command == b"?h")
            case b"?s" if mode in modes.ONLY_NOTED:
                self._saved[mode] = mode in self.noted
            case b"?s" if (enabled := self._is_set(mode)) is not None:
                self._saved[mode] = enabled
            case b"?r" if self._saved.get(mode) not in (None, self._is_set(mode)):
                self._set(mode, self._saved[mode])
            case b"h" | b"l" if mode == modes.INSERT:
                self._grid.insert_mode = command == b"h"
            case b"h" | b"l" if mode == modes.NEWLINE:
                self._grid.newline_mode = command == b"h"

    def _is_set(self, mode: int) -> bool | None:
        """For a private mode. None stands for one that the screen does not have."""
        if mode in modes.MOUSE_TRACKING or mode in modes.MOUSE_ENCODINGS:
            return mode in (self._input.mouse, self._input.mouse_encoding)
        if mode in modes.ALTERNATE_SCREENS:
            return self._grid.on_alternate
        if mode == modes.GRAPHEME_CLUSTERS and self._modern:
            return self._grid.joins_clusters
        return {
            modes.APPLICATION_CURSOR: self._input.application_cursor,
            modes.ORIGIN: self._grid.origin_mode,
            modes.AUTOWRAP: self._grid.autowrap,
            modes.CURSOR_VISIBLE: self._grid.cursor_visible,
            modes.BRACKETED_PASTE: self._input.bracketed_paste,
            modes.FOCUS_REPORTS: modes.FOCUS_REPORTS in self.noted,
            modes.SYNCHRONIZED_OUTPUT: self.synchronized,
        }.get(mode)

    def _set(self, mode: int, enabled: bool) -> None:
        grid = self._grid
        match mode:
            case modes.CURSOR_VISIBLE:
                grid.cursor_visible = enabled
            case modes.SYNCHRONIZED_OUTPUT:
                self.synchronized = enabled
            case modes.GRAPHEME_CLUSTERS if self._modern:
                grid.joins_clusters = enabled
            case modes.APPLICATION_CURSOR:
                self._input = self._input._replace(application_cursor=enabled)
            case modes.BRACKETED_PASTE:
                self._input = self._input._replace(bracketed_paste=enabled)
            case modes.ORIGIN:
                grid.origin_mode = enabled
                grid.move_to(0, 0)
            case modes.AUTOWRAP:
                grid.autowrap = enabled
            case modes.SAVE_CURSOR if enabled:
                grid.save_cursor()
            case modes.SAVE_CURSOR:
                grid.restore_cursor()
            case _ if mode in modes.ONLY_NOTED and enabled:
                self.noted.add(mode)
            case _ if mode in modes.ONLY_NOTED:
                self.noted.discard(mode)
            case _ if mode in modes.ALTERNATE_SCREENS:
                self._switch_screen(mode, enabled)
            case _ if mode in modes.MOUSE_TRACKING:
                self._input = self._input._replace(mouse=mode if enabled else 0)
            case _ if mode in modes.MOUSE_ENCODINGS and enabled:
                self._input = self._input._replace(mouse_encoding=mode)
            case self._input.mouse_encoding:
                self._input = self._input._replace(mouse_encoding=0)

    def _switch_screen(self, mode: int, alternate: bool) -> None:
        grid = self._grid
        if mode != modes.ALTERNATE_SCREEN_WITH_CURSOR:
            if mode == modes.ALTERNATE_SCREEN_CLEARED and grid.on_alternate and not alternate:
                grid.erase_in_display(2)
            grid.switch_screen(alternate)
        elif alternate:
            grid.save_cursor()
            if grid.on_alternate:
                grid.erase_in_display(2)
            else:
                grid.switch_screen(True)
                grid.clear()
        else:
            grid.switch_screen(False)
            grid.restore_cursor()


def _report(prefix: str, mode: int, enabled: bool | None) -> str:
    """DECRPM. None stands for a mode that the screen does not have."""
    state = {None: 0, True: 1, False: 2}[enabled]
    return f"\x1b[{prefix}{mode};{state}$y"
