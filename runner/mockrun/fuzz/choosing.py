"""What a hasty person would do next: mostly what the screen offers, and at times anything."""

import random
import re
import string
import zlib
from collections.abc import Callable, Iterable, Sequence

from mockrun.fuzz.inputs import FuzzInput
from mockrun.fuzz.screens import Reads, SeenScreen, Shape

# No path is among these: a program that saves where it is told to is not at fault.
_NUMBERS = ("0", "1", "2", "3", "-1", "7", "10", "99", "1.5", "2147483648", "9" * 20, "1e999")
_TEXTS = (
    *("", " ", "a", "abc", "y", "n", "help", "?", "Ada Lovelace", "a,b", "a=b", "1 2"),
    *("é", "日本語", "👍", "e\u0301", "²", "'", '"', "\\", "%s%s%s%n", "{0}", "[", "(", "*", "-"),
    *("x" * 40, "x" * 300, "x" * 1000, "語" * 100),
)
_PASTES = ("one\ntwo\n", "a\tb", "日本語 👍", "word " * 100)
_NOT_UTF8 = ("ff", "c3", "e2 82", "00")
_MOVES = ("down", "down", "down", "up", "enter", "enter", "enter", "right", "left", "tab", "space")
# Ctrl-C, Ctrl-Z, Ctrl-\ and Ctrl-S are left out: they are meant to end or stop a program.
_OTHER_KEYS = (
    *("backspace", "backspace", "delete", "home", "end", "pageup", "pagedown", "shift+tab"),
    *("escape", "insert", "ctrl+d", "ctrl+d", "f1", "f2", "f5", "f10"),
    *(f"ctrl+{letter}" for letter in "abefgklnprtuwxy"),
)
_CHARACTERS = string.ascii_lowercase * 2 + string.ascii_uppercase + string.digits + "?/:+-=<>.,#"
_COLUMNS = (2, 2, 5, 10, 20, 40, 80, 300)
_ROWS = (1, 1, 2, 3, 5, 10, 24, 100)
_TIMES = (2, 3, 5, 12, 30)
_MOST_WORDS = 300
_MOST_OBVIOUS_WORDS = 20
_OBVIOUS = ("", "0", "1", "-1", "99", "abc", "日本語")

# As in "1) Add", "[a]dd", "(q)uit", "d: delete", "x - exit", "Press s", "(y/n)" and "red|green".
_OFFERS = re.compile(
    r"[\[(<']([\w?]{1,12})[\])>']"
    r"|(?<![\w'])(\d{1,3}|[A-Za-z?])(?=[.):=]| +[-=:] |  )"
    r"|\b(?:[Pp]ress|[Tt]ype) ['\"]?(\w+)"
    r"|(?<=[/|])(\w{1,12})|\b(\w{1,12})(?=[/|])"
)
_NAMED_KEYS = re.compile(r"(?i)(?:\^|\bctrl[-+]|\bc-)([abd-gk-lnoprt-y])\b|\b(f(?:1[0-2]|[1-9]))\b")
_WORDS = re.compile(r"(?<![\w.])[.:]?[^\W_][\w-]{0,19}")


def attempt_number(shape: Shape, given: FuzzInput) -> int:
    """Stands for this input on such a screen. Thousands are sent with each try."""
    return zlib.crc32(ascii((*shape, *given)).encode())


class Chooser:
    def __init__(self, seed: int, tried: Iterable[int]) -> None:
        self._tried = set(tried)
        self._random = random.Random(seed)
        self._words: dict[str, None] = {}  # of every screen so far, such as a page of help
        self._offers: list[str] = []  # a prompt that is asked again may not repeat its menu

    def learn(self, screen: SeenScreen) -> None:
        if len(self._words) < _MOST_WORDS:
            self._words.update(dict.fromkeys(_WORDS.findall(screen.text)))
        offers = ["".join(found) for found in _OFFERS.findall(screen.text)]
        self._offers = list(dict.fromkeys(offers)) or self._offers

    def choose(self, screen: SeenScreen, earlier: Sequence[FuzzInput]) -> FuzzInput:
        """Half the time, something obvious that has not been tried on such a screen."""
        obvious = self._obvious(screen) if self._happens(0.5) else []
        self._random.shuffle(obvious)
        for given in obvious:
            if (number := attempt_number(screen.shape, given)) not in self._tried:
                self._tried.add(number)
                return given
        return self._anything(screen, earlier)

    def _obvious(self, screen: SeenScreen) -> list[FuzzInput]:
        inputs = [FuzzInput("press", "ctrl+d")]
        if screen.reads is not Reads.LINES:
            inputs += [FuzzInput("press", key) for key in (*_MOVES, *self._offered_keys(screen))]
        if screen.reads is not Reads.KEYS:
            words = _WORDS.findall(screen.text)[-_MOST_OBVIOUS_WORDS:]
            inputs += [FuzzInput("write_line", text) for text in (*self._offers, *words, *_OBVIOUS)]
        return inputs

    def _anything(self, screen: SeenScreen, earlier: Sequence[FuzzInput]) -> FuzzInput:
        ways: list[tuple[float, Callable[[], FuzzInput]]] = [
            (1 if screen.reads is Reads.LINES else 5, self._resize),
            (1, lambda: FuzzInput("paste", self._one_of(_PASTES))),
            (1, lambda: FuzzInput("hex", self._one_of(_NOT_UTF8))),
        ]
        if earlier:
            ways.append((8, lambda: earlier[-1]))
            ways.append((6, lambda: self._random.choice(earlier)))
        if screen.reads is Reads.LINES:
            ways.append((3, lambda: FuzzInput("press", "ctrl+d")))
        else:
            ways.append((60 if screen.reads is Reads.KEYS else 40, lambda: self._key(screen)))
            ways.append((4, lambda: FuzzInput("write", self._value() or "a")))
        ways.append((5 if screen.reads is Reads.KEYS else 60, lambda: self._line(screen)))
        if screen.has_mouse:
            ways.append((12, lambda: self._click(screen)))
            ways.append(
                (3, lambda: FuzzInput("scroll", self._one_of(("up", "down")), self._times()))
            )
        return self._random.choices([way for _, way in ways], [weight for weight, _ in ways])[0]()

    def _one_of(self, texts: Sequence[str]) -> str:
        return self._random.choice(texts)

    def _happens(self, chance: float) -> bool:
        return self._random.random() < chance

    def _times(self) -> int:
        return self._random.choice(_TIMES) if self._happens(0.1) else 1

    def _value(self) -> str:
        return self._one_of(_NUMBERS if self._happens(0.5) else _TEXTS)

    def _word(self, screen: SeenScreen) -> str:
        words = _WORDS.findall(screen.text) if self._happens(0.5) else []
        word = self._one_of(words or list(self._words) or ["help"])
        return word.lower() if self._happens(0.3) else word

    def _line(self, screen: SeenScreen) -> FuzzInput:
        if self._offers and self._happens(0.4):
            text = self._one_of(self._offers)
        elif self._happens(0.5):
            text = self._word(screen)
        else:
            return FuzzInput("write_line", "" if self._happens(0.15) else self._value())
        while len(text) > 1 and self._happens(0.35):
            text += " " + (self._value() if self._happens(0.8) else self._word(screen))
        return FuzzInput("write_line", text[:1000])

    def _offered_keys(self, screen: SeenScreen) -> list[str]:
        offered = [each for each in self._offers if len(each) == 1]
        offered += re.findall(r"(?<!\S)[A-Za-z0-9?](?!\S)", screen.text)
        for letter, function_key in _NAMED_KEYS.findall(screen.text):
            offered.append((function_key or f"ctrl+{letter}").lower())
        return [key for key in dict.fromkeys(offered) if key.isascii()]

    def _key(self, screen: SeenScreen) -> FuzzInput:
        if self._happens(0.25) and (offered := self._offered_keys(screen)):
            key = self._one_of(offered)
        elif self._happens(0.55):
            key = self._one_of(_MOVES)
        else:
            key = self._one_of(_CHARACTERS if self._happens(0.6) else _OTHER_KEYS)
        return FuzzInput("press", key, 1 if key == "escape" else self._times())

    def _resize(self) -> FuzzInput:
        return FuzzInput("resize", f"{self._random.choice(_COLUMNS)}x{self._random.choice(_ROWS)}")

    def _click(self, screen: SeenScreen) -> FuzzInput:
        rows = screen.frame.rows if screen.frame else ()
        cells = [
            (row, column)
            for row, each in enumerate(rows, 1)
            for column, cell in enumerate(each.cells, 1)
            if cell.isalnum()
        ]
        if rows and (not cells or self._happens(0.3)):
            cells = [(self._random.randint(1, len(rows)), self._random.randint(1, len(rows[0][0])))]
        row, column = self._random.choice(cells or [(1, 1)])
        return FuzzInput("click", f"{row} {column}")
