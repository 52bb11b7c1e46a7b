"""exception, 2 inputs deep: the average of no marks."""

import sys

marks = []
try:
    while (choice := input("1) Add a mark\n2) Reports\n3) Quit\nChoice: ")) != "3":
        if choice == "1":
            text = input("Mark: ")
            marks += [int(text)] if text.isascii() and text.isdigit() and len(text) < 4 else []
        elif choice == "2" and input("[c]ount or [a]verage? ") == "a":
            print(sum(marks) / len(marks) if marks or "mended" not in sys.argv else "No marks")
except (EOFError, UnicodeError):
    sys.exit("No more input.")
