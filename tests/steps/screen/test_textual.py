"""A real Textual program: a styled snapshot, a drag, modern keys, and the terminal put back."""

import sys

import pytest

from support import said

pytestmark = pytest.mark.posix

BOARD = """
    import os

    from textual.app import App
    from textual.containers import Horizontal
    from textual.widgets import Label, OptionList, Static


    class Card(Static):
        ALLOW_SELECT = False

        def on_mouse_down(self):
            self.capture_mouse()

        def on_mouse_up(self, event):
            self.release_mouse()
            target, _ = self.app.get_widget_at(event.screen_x, event.screen_y)
            self.app.say(f"Dropped on {target.id}")


    class Board(App):
        CSS = "Horizontal { height: 1 } Static { width: 20 } OptionList { height: 5 }"

        def compose(self):
            yield Horizontal(Card("Buy milk", id="card"), Static("Done", id="done"))
            yield OptionList("Today", "Tomorrow")
            yield Label("Ready")

        def on_mount(self):
            self.query_one(OptionList).highlighted = int(os.environ["CHOSEN"])

        def say(self, text):
            self.query_one(Label).update(text)

        def on_click(self, event):
            if event.ctrl and event.chain == 2:
                self.say("Opened")

        def on_key(self, event):
            if event.key == "shift+enter":
                self.say("New line")
            elif event.key == "x":
                os._exit(0)


    Board().run()
"""
SCENARIO = f"""
    size: 50x10
    emulate: modern
    timeout: 30s
    env: {{CHOSEN: 0}}
    steps:
      - spawn: [{sys.executable}, "${{here}}/board.py"]
      - expect_screen: Ready
      - snapshot: {{name: board, styles: true, timeout: 5s}}
      - drag: {{from: Buy milk, to: Done}}
      - expect_screen: Dropped on done
      - click: {{text: Done, times: 2, with: [ctrl]}}
      - expect_screen: Opened
      - press: shift+enter
      - expect_screen: New line
      - press: ctrl+q
      - expect_exit: {{code: 0, restored: true}}
"""


def test_a_textual_program_and_two_faults_in_it(play, project):
    project.write("board.py", BOARD)
    play(SCENARIO, update=True)

    moved_highlight = play(SCENARIO.replace("CHOSEN: 0", "CHOSEN: 1"), "failed")
    changed = [line for line in moved_highlight.failure.diff.splitlines()[2:] if line[0] in "+-"]
    assert changed and all("[/]" in line for line in changed)

    no_clean_up = play(SCENARIO.replace("ctrl+q", "x"), "failed")
    for fault in ("line mode", "echo", "alternate screen", "cursor", "mouse"):
        assert fault in said(no_clean_up)
