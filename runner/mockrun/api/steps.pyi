# Made from the declarations of the steps, by .ci/generate. Do not edit it.
# ruff: noqa
# fmt: off
from collections.abc import Mapping, Sequence
from datetime import timedelta
from os import PathLike
from re import Pattern
from typing import Any, Literal, TypeAlias, TypedDict

from mockrun.api.calls import PythonCall
from mockrun.api.results import Finished

Text: TypeAlias = str | int | float | PathLike[str]
Duration: TypeAlias = str | float | timedelta

class Keys(TypedDict, total=False):
    version: Literal[1]
    name: Text
    description: Text
    tags: Text | Sequence[Any]
    strict: bool
    allow: Mapping[str, Any]
    timeout: Duration
    size: str
    emulate: Literal['xterm', 'modern']
    theme: Literal['dark', 'light']
    env: Mapping[str, Any]
    unset: Text | Sequence[Any]
    vars: Mapping[str, Any]
    lock: Text
    isolation: Mapping[str, Any]
    collect: Text | Sequence[Any]
    requires: Text | Sequence[Any]
    platforms: str | Sequence[Any]
    skip: Text
    secrets: Text | Sequence[Any]
    files: Mapping[str, Any]
    stubs: Mapping[str, Any]
    never: Text | Sequence[Any] | Mapping[str, Any]
    steps: Sequence[Any]
    cleanup: Sequence[Any]

class Steps:
    def _step(self, name: str, fields: dict[str, Any], call: PythonCall) -> Any: ...
    def spawn(
        self,
        command: Text | Sequence[Any] | None = ...,
        *,
        shell: Text | None = ...,
        env: Mapping[str, Any] | None = ...,
        unset: Text | Sequence[Any] | None = ...,
        cwd: Text | None = ...,
        size: str | None = ...,
        pipes: bool | None = ...,
        terminal: Text | None = ...,
        timeout: Duration | None = ...,
    ) -> dict[str, str]:
        """Start a program in a new terminal."""
    def run(
        self,
        command: Text | Sequence[Any] | None = ...,
        *,
        shell: Text | None = ...,
        stdin: Text | Mapping[str, Any] | bytes | None = ...,
        env: Mapping[str, Any] | None = ...,
        unset: Text | Sequence[Any] | None = ...,
        cwd: Text | None = ...,
        exit: str | int | Sequence[Any] | None = ...,
        stdout: Text | Sequence[Any] | Mapping[str, Any] | bytes | Pattern[str] | None = ...,
        stderr: Text | Sequence[Any] | Mapping[str, Any] | bytes | Pattern[str] | None = ...,
        stdout_to: Text | None = ...,
        took: str | Mapping[str, Any] | float | None = ...,
        retry: bool | None = ...,
        timeout: Duration | None = ...,
    ) -> Finished:
        """Run a program on pipes until it exits, and check its status and output. A daemon that it
        starts lives until the scenario ends."""
    def expect_exit(
        self,
        code: str | int | Sequence[Any] | None = ...,
        *,
        signal: Text | None = ...,
        restored: bool | None = ...,
        terminal: Text | None = ...,
        timeout: Duration | None = ...,
    ) -> dict[str, str]:
        """Wait for the program's exit, and check how it ended."""
    def signal(
        self,
        name: Text,
        *,
        pid: str | int | None = ...,
        terminal: Text | None = ...,
    ) -> dict[str, str]:
        """Send a signal to the terminal's program alone, or to one process of this scenario."""
    def hang_up(
        self,
        terminal: Text | None = ...,
    ) -> dict[str, str]:
        """Close the terminal, as closing its window does."""
    def kill(
        self,
        terminal: Text | None = ...,
        *,
        timeout: Duration | None = ...,
    ) -> dict[str, str]:
        """Kill all that this terminal ever started, daemons too, and wait until it is gone."""
    def check_pid(
        self,
        pid: str | int,
        *,
        is_: Literal['alive', 'dead'] | None = ...,
        terminal: Text | None = ...,
        timeout: Duration | None = ...,
    ) -> dict[str, str]:
        """Check that a process is alive, or wait until it is dead. A zombie is dead."""
    def expect_no_orphans(
        self,
        timeout: Duration | None = ...,
    ) -> dict[str, str]:
        """Wait until no process outlives the program that started it. Without this step, orphans
        are still killed at the end, and noted."""
    def stop(
        self,
        signal: Text | None = ...,
        *,
        grace: Duration | None = ...,
        terminal: Text | None = ...,
    ) -> dict[str, str]:
        """Signal all that this terminal started, wait for it to end, then kill what is left. A
        program can then save its state or its coverage. With nothing running, it passes."""
    def write(
        self,
        text: Text | bytes | None = ...,
        *,
        hex: Text | bytes | None = ...,
        file: Text | None = ...,
        terminal: Text | None = ...,
        timeout: Duration | None = ...,
    ) -> dict[str, str]:
        """Type exactly this, with no Enter after it."""
    def write_line(
        self,
        text: Text | None = ...,
        *,
        terminal: Text | None = ...,
        timeout: Duration | None = ...,
    ) -> dict[str, str]:
        """Type this, then Enter."""
    def close_input(
        self,
        terminal: Text | None = ...,
    ) -> dict[str, str]:
        """End the input of a program that was spawned with 'pipes'."""
    def press(
        self,
        keys: Text | Sequence[Any],
        *,
        times: str | int | None = ...,
        gap: Duration | None = ...,
        terminal: Text | None = ...,
        timeout: Duration | None = ...,
    ) -> dict[str, str]:
        """Press keys, encoded for the modes that the program has set."""
    def paste(
        self,
        text: Text,
        *,
        terminal: Text | None = ...,
        timeout: Duration | None = ...,
    ) -> dict[str, str]:
        """Paste text, bracketed if the program has asked for that."""
    def focus(
        self,
        state: Literal['in', 'out'],
        *,
        terminal: Text | None = ...,
        timeout: Duration | None = ...,
    ) -> dict[str, str]:
        """Tell the program that its window has gained or lost the focus. It fails if the program
        has not asked for such reports."""
    def expect(
        self,
        text: Text | bytes | Pattern[str] | None = ...,
        *,
        like: Text | None = ...,
        regex: Text | Pattern[str] | None = ...,
        bytes: Text | None = ...,
        hex: Text | bytes | None = ...,
        any: Sequence[Any] | None = ...,
        filled: bool | None = ...,
        equals: Text | None = ...,
        ignore_case: bool | None = ...,
        terminal: Text | None = ...,
        timeout: Duration | None = ...,
    ) -> dict[str, str]:
        """Wait for this in the output, and consume the output up to its end. It fails at once when
        no more output can come."""
    def expect_not(
        self,
        text: Text | bytes | Pattern[str] | None = ...,
        *,
        like: Text | None = ...,
        regex: Text | Pattern[str] | None = ...,
        bytes: Text | None = ...,
        hex: Text | bytes | None = ...,
        any: Sequence[Any] | None = ...,
        filled: bool | None = ...,
        ignore_case: bool | None = ...,
        for_: Duration | None = ...,
        terminal: Text | None = ...,
        timeout: Duration | None = ...,
    ) -> dict[str, str]:
        """Check that this is not in the unconsumed output, and does not come for a while."""
    def expect_next(
        self,
        text: Text | bytes | Pattern[str] | None = ...,
        *,
        like: Text | None = ...,
        regex: Text | Pattern[str] | None = ...,
        bytes: Text | None = ...,
        hex: Text | bytes | None = ...,
        any: Sequence[Any] | None = ...,
        filled: bool | None = ...,
        equals: Text | None = ...,
        ignore_case: bool | None = ...,
        terminal: Text | None = ...,
        timeout: Duration | None = ...,
    ) -> dict[str, str]:
        """As 'expect', but only blank space may come before it. Other output fails it at once. A *
        at the end of 'like' takes the rest of the line."""
    def expect_no_more(
        self,
        terminal: Text | None = ...,
        *,
        timeout: Duration | None = ...,
    ) -> dict[str, str]:
        """Wait until the program has settled, and check that only blank space is unconsumed. After
        'expect_exit', it sees all that the program ever printed."""
    def expect_screen(
        self,
        text: Text | bytes | Pattern[str] | Sequence[Any] | None = ...,
        *,
        like: Text | None = ...,
        regex: Text | Pattern[str] | None = ...,
        bytes: Text | None = ...,
        hex: Text | bytes | None = ...,
        equals: Any | None = ...,
        empty: bool | None = ...,
        exactly: Text | None = ...,
        same_as: Text | None = ...,
        snapshot: Text | None = ...,
        mask: Text | Sequence[Any] | Mapping[str, Any] | None = ...,
        in_order: Sequence[Any] | None = ...,
        lines: str | Mapping[str, Any] | float | None = ...,
        number: str | Mapping[str, Any] | float | None = ...,
        count: str | Mapping[str, Any] | float | None = ...,
        ignore_case: bool | None = ...,
        filled: bool | None = ...,
        whole: bool | None = ...,
        line: str | None = ...,
        json: Text | None = ...,
        yaml: Text | None = ...,
        toml: Text | None = ...,
        all: Sequence[Any] | None = ...,
        any: Sequence[Any] | None = ...,
        not_: Text | Sequence[Any] | Mapping[str, Any] | bytes | Pattern[str] | None = ...,
        save: Text | None = ...,
        row: str | int | None = ...,
        rows: Text | None = ...,
        scrollback: bool | None = ...,
        absent: bool | None = ...,
        color: Text | None = ...,
        background: Text | None = ...,
        bold: bool | None = ...,
        dim: bool | None = ...,
        italic: bool | None = ...,
        underline: bool | None = ...,
        strikethrough: bool | None = ...,
        reverse: bool | None = ...,
        hidden: bool | None = ...,
        link: Text | None = ...,
        styles: bool | None = ...,
        cursor: Mapping[str, Any] | None = ...,
        for_: Duration | None = ...,
        terminal: Text | None = ...,
        timeout: Duration | None = ...,
    ) -> dict[str, str]:
        """Wait until the screen shows this, as a person would see it now. A text that stands only
        in a line that the scenario entered does not count."""
    def snapshot(
        self,
        name: Text,
        *,
        mask: Text | Sequence[Any] | Mapping[str, Any] | None = ...,
        rows: Text | None = ...,
        scrollback: bool | None = ...,
        styles: bool | None = ...,
        terminal: Text | None = ...,
        timeout: Duration | None = ...,
    ) -> dict[str, str]:
        """Wait until the screen equals __snapshots__/<file stem>/<name>.txt beside the scenario.
        Only --update writes that file."""
    def expect_bell(
        self,
        times: str | int | None = ...,
        *,
        terminal: Text | None = ...,
        timeout: Duration | None = ...,
    ) -> dict[str, str]:
        """Wait until the bell rings, or has rung since the last step that sent input. Each ring
        counts once."""
    def expect_title(
        self,
        text: Text | bytes | Pattern[str] | Sequence[Any] | None = ...,
        *,
        like: Text | None = ...,
        regex: Text | Pattern[str] | None = ...,
        bytes: Text | None = ...,
        hex: Text | bytes | None = ...,
        equals: Any | None = ...,
        empty: bool | None = ...,
        exactly: Text | None = ...,
        same_as: Text | None = ...,
        snapshot: Text | None = ...,
        mask: Text | Sequence[Any] | Mapping[str, Any] | None = ...,
        in_order: Sequence[Any] | None = ...,
        lines: str | Mapping[str, Any] | float | None = ...,
        number: str | Mapping[str, Any] | float | None = ...,
        count: str | Mapping[str, Any] | float | None = ...,
        ignore_case: bool | None = ...,
        filled: bool | None = ...,
        whole: bool | None = ...,
        line: str | None = ...,
        json: Text | None = ...,
        yaml: Text | None = ...,
        toml: Text | None = ...,
        all: Sequence[Any] | None = ...,
        any: Sequence[Any] | None = ...,
        not_: Text | Sequence[Any] | Mapping[str, Any] | bytes | Pattern[str] | None = ...,
        save: Text | None = ...,
        terminal: Text | None = ...,
        timeout: Duration | None = ...,
    ) -> dict[str, str]:
        """Wait until the check holds for the window title."""
    def expect_clipboard(
        self,
        text: Text | bytes | Pattern[str] | Sequence[Any] | None = ...,
        *,
        like: Text | None = ...,
        regex: Text | Pattern[str] | None = ...,
        bytes: Text | None = ...,
        hex: Text | bytes | None = ...,
        equals: Any | None = ...,
        empty: bool | None = ...,
        exactly: Text | None = ...,
        same_as: Text | None = ...,
        snapshot: Text | None = ...,
        mask: Text | Sequence[Any] | Mapping[str, Any] | None = ...,
        in_order: Sequence[Any] | None = ...,
        lines: str | Mapping[str, Any] | float | None = ...,
        number: str | Mapping[str, Any] | float | None = ...,
        count: str | Mapping[str, Any] | float | None = ...,
        ignore_case: bool | None = ...,
        filled: bool | None = ...,
        whole: bool | None = ...,
        line: str | None = ...,
        json: Text | None = ...,
        yaml: Text | None = ...,
        toml: Text | None = ...,
        all: Sequence[Any] | None = ...,
        any: Sequence[Any] | None = ...,
        not_: Text | Sequence[Any] | Mapping[str, Any] | bytes | Pattern[str] | None = ...,
        save: Text | None = ...,
        terminal: Text | None = ...,
        timeout: Duration | None = ...,
    ) -> dict[str, str]:
        """Wait until the check holds for what the program last copied (with OSC 52). Your own
        clipboard is never touched."""
    def resize(
        self,
        size: str,
        *,
        terminal: Text | None = ...,
    ) -> dict[str, str]:
        """Change the terminal's size, and tell the program."""
    def write_file(
        self,
        path: Text,
        *,
        text: Text | None = ...,
        hex: Text | bytes | None = ...,
        link_to: Text | None = ...,
        executable: bool | None = ...,
        mode: str | None = ...,
        modified: Text | None = ...,
    ) -> dict[str, str]:
        """Write a file in the scratch root, and the folders above it."""
    def expect_file(
        self,
        path: Text,
        *,
        text: Text | None = ...,
        like: Text | None = ...,
        regex: Text | Pattern[str] | None = ...,
        bytes: Text | None = ...,
        hex: Text | bytes | None = ...,
        equals: Any | None = ...,
        empty: bool | None = ...,
        exactly: Text | None = ...,
        same_as: Text | None = ...,
        snapshot: Text | None = ...,
        mask: Text | Sequence[Any] | Mapping[str, Any] | None = ...,
        in_order: Sequence[Any] | None = ...,
        lines: str | Mapping[str, Any] | float | None = ...,
        number: str | Mapping[str, Any] | float | None = ...,
        count: str | Mapping[str, Any] | float | None = ...,
        ignore_case: bool | None = ...,
        filled: bool | None = ...,
        whole: bool | None = ...,
        line: str | None = ...,
        json: Text | None = ...,
        yaml: Text | None = ...,
        toml: Text | None = ...,
        all: Sequence[Any] | None = ...,
        any: Sequence[Any] | None = ...,
        not_: Text | Sequence[Any] | Mapping[str, Any] | bytes | Pattern[str] | None = ...,
        save: Text | None = ...,
        absent: bool | None = ...,
        mode: str | None = ...,
        executable: bool | None = ...,
        size: str | Mapping[str, Any] | float | None = ...,
        link_to: Text | None = ...,
        modified: Text | None = ...,
        timeout: Duration | None = ...,
    ) -> dict[str, str]:
        """Wait until a file exists, and the checks on it hold."""
    def expect_folder(
        self,
        path: Text,
        *,
        has: Text | Sequence[Any] | None = ...,
        lacks: Text | Sequence[Any] | None = ...,
        only: Text | Sequence[Any] | None = ...,
        count: str | Mapping[str, Any] | float | None = ...,
        same_as: Text | None = ...,
        snapshot: Text | None = ...,
        mask: Text | Sequence[Any] | Mapping[str, Any] | None = ...,
        timeout: Duration | None = ...,
    ) -> dict[str, str]:
        """Wait until a folder exists, and holds what it should."""
    def expect_changes(
        self,
        created: Text | Sequence[Any] | None = ...,
        *,
        modified: Text | Sequence[Any] | None = ...,
        deleted: Text | Sequence[Any] | None = ...,
        ignore: Text | Sequence[Any] | None = ...,
        timeout: Duration | None = ...,
    ) -> dict[str, str]:
        """Check that these changes, and no others, happened since the last run or spawn began. The
        bare word means that nothing changed."""
    def wait(
        self,
        duration: Duration,
    ) -> dict[str, str]:
        """Wait for a fixed time. It is the last resort: prefer expect or wait_for."""
    def wait_for(
        self,
        input: Literal['hidden', 'raw', 'line'] | None = ...,
        *,
        foreground: Text | None = ...,
        quiet: Duration | None = ...,
        socket: Text | None = ...,
        port: str | int | None = ...,
        settled: bool | None = ...,
        terminal: Text | None = ...,
        timeout: Duration | None = ...,
    ) -> dict[str, str]:
        """Wait for a condition, in place of a sleep."""
    def verify_isolation(
        self,
        paths: Text | Sequence[Any] | None = ...,
        *,
        paths_from: Text | Sequence[Any] | None = ...,
        home: Literal['empty'] | None = ...,
        timeout: Duration | None = ...,
    ) -> dict[str, str]:
        """Prove now that every live process keeps to the scratch root."""
    def click(
        self,
        text: Text | None = ...,
        *,
        row: str | int | None = ...,
        column: str | int | None = ...,
        nth: str | int | None = ...,
        button: Literal['left', 'middle', 'right'] | None = ...,
        times: str | int | None = ...,
        with_: Text | Sequence[Any] | None = ...,
        terminal: Text | None = ...,
        timeout: Duration | None = ...,
    ) -> dict[str, str]:
        """Click the mouse. It fails if the program has not turned the mouse on."""
    def drag(
        self,
        from_: Text | Mapping[str, Any],
        *,
        to: Text | Mapping[str, Any],
        button: Literal['left', 'middle', 'right'] | None = ...,
        with_: Text | Sequence[Any] | None = ...,
        terminal: Text | None = ...,
        timeout: Duration | None = ...,
    ) -> dict[str, str]:
        """Press a mouse button, move in a straight line, and let it go. It fails if the program has
        not turned the mouse on."""
    def hover(
        self,
        text: Text | None = ...,
        *,
        row: str | int | None = ...,
        column: str | int | None = ...,
        nth: str | int | None = ...,
        with_: Text | Sequence[Any] | None = ...,
        terminal: Text | None = ...,
        timeout: Duration | None = ...,
    ) -> dict[str, str]:
        """Move the mouse to a place, with no button. It fails if the program does not follow
        moves."""
    def scroll(
        self,
        text: Text | None = ...,
        *,
        row: str | int | None = ...,
        column: str | int | None = ...,
        nth: str | int | None = ...,
        direction: Literal['down', 'up', 'left', 'right'] | None = ...,
        times: str | int | None = ...,
        terminal: Text | None = ...,
        timeout: Duration | None = ...,
    ) -> dict[str, str]:
        """Turn the mouse wheel, over a text or a place, else over the middle of the screen. Without
        'direction', a text such as 'up' is taken for the direction. It fails if the program has not
        turned the mouse on."""
    def expect_call(
        self,
        stub: Text,
        *,
        args: Text | Sequence[Any] | Mapping[str, Any] | bytes | Pattern[str] | None = ...,
        argv: Sequence[Any] | None = ...,
        count: str | Mapping[str, Any] | float | None = ...,
        timeout: Duration | None = ...,
    ) -> dict[str, str]:
        """Wait until a stub has been called. Every call since the scenario began counts."""
    def serve(
        self,
        port: str | int | None = ...,
        *,
        routes: Mapping[str, Any],
        host: Text | None = ...,
        certificate: Literal['trusted', 'untrusted', 'expired', 'wrong_host'] | None = ...,
    ) -> dict[str, str]:
        """Run an HTTP server until the end. A request that no route fits fails the scenario."""
    def expect_request(
        self,
        route: Text,
        *,
        body: Text | Sequence[Any] | Mapping[str, Any] | bytes | Pattern[str] | None = ...,
        query: Text | Sequence[Any] | Mapping[str, Any] | bytes | Pattern[str] | None = ...,
        headers: Mapping[str, Any] | None = ...,
        port: str | int | None = ...,
        host: Text | None = ...,
        count: str | Mapping[str, Any] | float | None = ...,
        timeout: Duration | None = ...,
    ) -> dict[str, str]:
        """Wait until a server has got a request. Every request since the scenario began counts."""
    def request(
        self,
        url: Text,
        *,
        method: Text | None = ...,
        send: Any | None = ...,
        send_file: Text | None = ...,
        send_headers: Mapping[str, Any] | None = ...,
        follow: bool | None = ...,
        retry: bool | None = ...,
        status: str | int | Sequence[Any] | None = ...,
        headers: Mapping[str, Any] | None = ...,
        body: Text | Sequence[Any] | Mapping[str, Any] | bytes | Pattern[str] | None = ...,
        timeout: Duration | None = ...,
    ) -> dict[str, str]:
        """Send an HTTP request, and check the answer. It waits for a port on this machine to
        open."""
    def try_examples(
        self,
        file: Text,
        *,
        timeout: Duration | None = ...,
    ) -> dict[str, str]:
        """Run the commands in a Markdown page's console blocks, and compare what they print. They
        run in order, in one shell. The timeout is for each of them."""
    def expect_no_fault(
        self,
        only: Literal['crash', 'exception', 'hang', 'terminal'] | None = ...,
        *,
        terminal: Text | None = ...,
        timeout: Duration | None = ...,
    ) -> dict[str, str]:
        """Wait for the program's answer, and check that it has not crashed, thrown or hung. It may
        go on, or exit with any status. If it exits, it must have restored the terminal."""
    def include(
        self,
        file: Text,
        *,
        vars: Mapping[str, Any] | None = ...,
    ) -> dict[str, str]:
        """Do the steps of another file here. A file whose name starts with _ is not run by
        itself."""
