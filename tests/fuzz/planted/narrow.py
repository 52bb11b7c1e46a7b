"""exception, 1 input deep: a window too small to draw in."""

import curses
import sys


def main(window):
    while True:
        window.erase()
        try:
            window.addstr(0, 0, "Clock")
            window.addstr(4, 10, "Press q to quit")
        except curses.error:
            if "mended" not in sys.argv:
                raise
        if window.getch() == ord("q"):
            return


curses.wrapper(main)
