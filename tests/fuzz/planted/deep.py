"""exception, 6 inputs deep: five menus of words, then a number that is none."""

import sys

MENUS = [
    ("Main", "accounts", "settings", "reports"),
    ("Settings", "display", "network", "sound"),
    ("Network", "wireless", "proxy", "cable"),
    ("Proxy", "automatic", "manual", "none"),
    ("Manual", "host", "port", "user"),
]
depth = 0
try:
    while True:
        if depth == len(MENUS):
            text = input("Port number: ")
            if "mended" not in sys.argv:
                print(int(text))
            depth = 0
        title, *items = MENUS[depth]
        word = input(f"{title}: {', '.join(items)}, back\n{title}> ")
        depth = depth + 1 if word == items[1] else 0 if word in (*items, "back") else depth
except (EOFError, UnicodeError):
    sys.exit("No more input.")
