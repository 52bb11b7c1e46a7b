"""Slips of the pen: YAML reads a text otherwise than its author most likely meant.

Each is invalid, and its hint gives the spelling that settles it.
"""

import itertools
import re
from collections.abc import Iterable, Iterator

from mockrun.checks import misses
from mockrun.language.fields import types_of
from mockrun.loading.known import Known
from mockrun.loading.shaping import Text
from mockrun.loading.source import Node
from mockrun.model.problem import Problem
from mockrun.model.quoting import DRIVE_AND_ESCAPE, as_yaml, in_quotes, with_escapes
from mockrun.model.variables import REFERENCE

LOOKED_FOR = ("matched", "bytes")
KEY_NAME = re.compile(
    r"[<{\[](enter|return|cr|tab|esc|escape|up|down|backspace|ctrl[-+]\w)[>}\]]", re.IGNORECASE
)
_NAMES_AND_WORDS = ("variable", "stub", "grant")
# A comment has a space after its #, or stands apart from the text and is no number.
_CUT_OFF = r" #(?!#*\s+\S)|\s+#\d"
_IN_CURLY_QUOTES = r'[“”„]([^“”„]*)[“”"]|[‘‚]((?:[^‘’]|(?<=\w)’(?=\w))*)[‘’\']'
_ENDS_IN_A_NUMBER = r"[\s$€£¥₹:=(][-+]?\d[\d.]*$"
_NUMBER_AND_WORD = r"\d[\d.]*\s"
_NEEDED_CONTROL = r"(?:\\r|\\x0[dD]|\\x1[bB]|\\033|[\r\x1b])(?![?*{])"


def slips_in(node: Node, texts: Iterable[Text]) -> Iterator[Problem]:
    """`node` is a step's fields or a key's value, and `texts` are those in it."""
    for text in texts:
        if _is_free_text(text):
            yield from itertools.islice(_slips_of(text), 1)
    yield from _splitting_commas(node)


def _is_free_text(text: Text) -> bool:
    """As opposed to a name, a key or a duration, which a comment cannot be meant as part of."""
    if text.role:
        return text.role not in _NAMES_AND_WORDS
    types = types_of(text.schema)
    return "boolean" in types and ("null" in types or "minLength" not in text.schema)


def _slips_of(text: Text) -> Iterator[Problem]:
    node = text.node
    if node.style == '"':
        yield from _windows_path(node)
    if node.style:
        return
    yield from _cut_short(text)
    yield from curly_quotes(node)
    if text.role == "typed":
        yield from _key_in_place_of_a_step(node)
    if text.role == "environment" and node.value in ("null", "~"):
        yield node.problem(
            f'This sets the variable to the text "{node.value}".',
            'To leave a variable out, list its name under "unset". '
            f'If the text is meant, put it in quotes:  "{node.value}"',
        )


def _cut_short(text: Text) -> Iterator[Problem]:
    node = text.node
    rest = node.rest_of_line.rstrip()
    if not rest or not re.match(r"\s+#", rest):
        return
    is_inside_quotes = text.role in ("script", "command") and node.value.count('"') % 2
    if is_inside_quotes or re.match(_CUT_OFF, rest):
        yield node.problem(
            f'YAML takes "{rest.strip()}" for a comment, and drops it.',
            "If it is part of the text, put that in quotes:  "
            f"{in_quotes((node.value + rest).strip())}\n"
            'If it is a comment, write "# " and then its words.',
        )


def curly_quotes(node: Node) -> Iterator[Problem]:
    if node.style or node.value.isascii():
        return
    if found := re.fullmatch(_IN_CURLY_QUOTES, node.value):
        yield node.problem(
            "These curly quotes count as part of the text.",
            f"Write it with straight quotes:  {in_quotes(found[1] or found[2] or '')}\n"
            f"If they are part of it, write:  {in_quotes(node.value)}",
        )


def _windows_path(node: Node) -> Iterator[Problem]:
    written = node.written
    if "\\" in written and (found := re.search(DRIVE_AND_ESCAPE, written)):
        as_typed = written.partition('"')[2][:-1].replace("\\\\", "\\")
        path = in_quotes(as_typed)
        if as_typed.endswith("\\n"):
            path = in_quotes(as_typed[:-2] + "\n")
        yield node.problem(
            f"In double quotes, {found[1] or found[2]} is an escape, and no part of a path.",
            f"For a Windows path, use single quotes or double each backslash:  {path}\n"
            f"If the escape is meant, write:  {in_quotes(node.value)}",
        )


def _key_in_place_of_a_step(node: Node) -> Iterator[Problem]:
    """Other names of keys in brackets are often code, such as a mapping for vim."""
    for key in KEY_NAME.finditer(node.value):
        is_whole = key.group() == node.value
        if is_whole or (key.end() == len(node.value) and key[1].lower() in ("enter", "return")):
            problem = key_as_text(node, key)
            hint = f"{problem.hint}\nIf the characters are meant, write:  {in_quotes(node.value)}"
            yield node.problem(problem.message, hint)


def key_as_text(node: Node, key: re.Match[str]) -> Problem:
    name = key[1].lower()
    hint = f"To press that key, use a step of its own:  - press: {name.replace('-', '+')}"
    if name in ("enter", "return", "cr"):
        hint = 'Leave it out, and use "write_line", which presses Enter.'
    return node.problem(f"{key.group()} is typed as these characters, and is no key.", hint)


def bare_escape(node: Node) -> Iterator[Problem]:
    escape = re.search(r"\\[nrte]", node.value)
    is_a_path = re.search(r"\b[A-Za-z]:\\\w\w|^\\\\", node.value)
    if escape and node.style in ("", "'") and not is_a_path:
        escaped = re.sub(r'"|\\(?![nrte])', r"\\\g<0>", node.value)
        literal = re.sub(r'["\\]', r"\\\g<0>", node.value)
        yield node.problem(
            f"Outside double quotes, {escape.group()} is a backslash and a letter.",
            f'If you mean the escape, write:  "{escaped}"\n'
            f'If you mean the backslash, write:  "{literal}"',
        )


def _splitting_commas(node: Node) -> Iterator[Problem]:
    for child in node.children():
        yield from _splitting_commas(child)
    if node.style != "flow":
        return
    if isinstance(node.value, list):
        for first, second in itertools.pairwise(node.value):
            if _are_one_number(first, second):
                yield _split_at_a_comma(first, "[ ]")
                return
    elif isinstance(node.value, dict):
        for before, name in itertools.pairwise(node.value):
            key = node.keys[name]
            has_colon = key.rest_of_line.lstrip().startswith(":")
            if not has_colon and _is_plain(key) and _is_plain(node.value[before]):
                yield _split_at_a_comma(node.value[before], "{ }", f", {name}")


def _is_plain(node: Node) -> bool:
    return not node.style and bool(node.written)


def _are_one_number(first: Node, second: Node) -> bool:
    """As in `Total 1,250` or `1,250 items`. Bare numbers, as in `[100,200]`, are a list."""
    if not (_is_plain(first) and _is_plain(second) and re.match(r",\d", first.rest_of_line)):
        return False
    if re.search(_ENDS_IN_A_NUMBER, first.written):
        return True
    return first.written.isdigit() and bool(re.match(_NUMBER_AND_WORD, second.written))


def _split_at_a_comma(first: Node, brackets: str, otherwise: str = "") -> Problem:
    rest = re.match(r"(?:,\d[^,\]}]*)+", first.rest_of_line)
    whole = f"{first.written}{rest.group().rstrip() if rest else otherwise}"
    two = "put a space after the comma" if brackets == "[ ]" else "give the second a colon"
    return first.problem(
        f'Inside {brackets} a comma ends a text, so this one is only "{first.written}".',
        f"Put it in quotes:  {in_quotes(whole)}\nIf two are meant, {two}.",
    )


def blank_cell(text: Text, known: Known) -> Iterator[Problem]:
    """An empty text is refused by its reader. A cell of spaces looks just the same in a sheet."""
    is_searched = text.role in (*LOOKED_FOR, "regex") and "minLength" in text.schema
    is_a_variable = is_searched and REFERENCE.fullmatch(text.node.value)
    if is_a_variable and known.text(text.node, []) in known.blank_cells:
        yield text.node.problem(
            f"The cell for {text.node.value} is blank, so there is nothing to look for.",
            'Fill the cell in. To check that the whole is blank, use "equals".',
        )


class NeverFound:
    """Slips in a negative check: it looks for what is never there, so it could not fail.

    A character that is written as an escape in double quotes is taken as meant.
    """

    def __init__(self) -> None:
        self._expected: list[str] = []  # so the program does print these, however odd they look

    def slips(self, texts: Iterable[Text], on_a_screen: bool = False) -> Iterator[Problem]:
        for text in texts:
            if text.is_negative and on_a_screen:
                yield from _control_on_a_screen(text)
            if text.is_negative:
                yield from self._slips_of(text)
            elif text.role in (*LOOKED_FOR, "regex") and _is_odd(text.node.value):
                self._expected.append(text.node.value)

    def _slips_of(self, text: Text) -> Iterator[Problem]:
        node = text.node
        if text.role == "regex":
            yield from _control_in_a_regex(node)
        if text.role in ("path", "glob"):
            yield from _sign_in_a_path(text)
        if text.role in LOOKED_FOR:
            yield from bare_escape(node)
        if text.role not in (*LOOKED_FOR, "regex") or not _is_odd(node.value):
            return
        known = "\n".join(self._expected[-100:])
        if not any(curly_quotes(node)):  # which is a slip in any text
            yield from _look_alike(node, known)
        if text.role == "matched" and node.value not in known:
            yield from _alternatives(node)


def _is_odd(text: str) -> bool:
    return "|" in text or not text.isascii()


def _look_alike(node: Node, known: str) -> Iterator[Problem]:
    written = node.written
    odd = [each for each in dict.fromkeys(node.value) if misses.look_alike(each)]
    unexplained = [each for each in odd if each in written and each not in known]
    if unexplained:
        name = misses.character_name(unexplained[0])
        yield node.problem(
            f"This text holds {name}, which a program may print otherwise.",
            "Type the plain character, or delete it.\n"
            f"If the program prints just that one, write:  {with_escapes(node.value, odd)}",
        )


def _alternatives(node: Node) -> Iterator[Problem]:
    choices = [each.strip() for each in node.value.split("|")]
    is_a_list = len(choices) > 1 and all(re.search(r"\w", each) for each in choices)
    if is_a_list and "|" in node.written and "\n" not in node.value:
        yield node.problem(
            'In plain text a | does not mean "or".',
            f"For several texts, write:  {as_yaml({'any': choices})}\n"
            f"For the very character, write:  {with_escapes(node.value, '|')}",
        )


def _control_on_a_screen(text: Text) -> Iterator[Problem]:
    if text.role == "bytes" and re.search("[\r\x1b]", text.node.value):
        yield text.node.problem(
            "The screen never holds an escape sequence or a CR.", 'Use "expect_not", or "color".'
        )


def _control_in_a_regex(node: Node) -> Iterator[Problem]:
    outside_classes = re.sub(r"\\[\\[]|\[[^]]*\]", "x", node.value)
    if "|" not in node.value and re.search(_NEEDED_CONTROL, outside_classes):
        yield node.problem(
            "A regex sees no escape sequence and no CR, so this one can never match.",
            'Write \\n for a line ending. To look for exact bytes, use "bytes".',
        )


def _sign_in_a_path(text: Text) -> Iterator[Problem]:
    pattern = r"\*|\$[A-Za-z_]" if text.role == "path" else r"\$[A-Za-z_]"
    sign = re.search(pattern, text.node.value)
    if sign and sign.group() in text.node.written:
        character = sign.group()[0]
        yield text.node.problem(
            f"In a path, {character} is an ordinary character, "
            "so this names a file that is never there.",
            'Name the file itself; the home is ~. For a glob, use "lacks" in "expect_folder".\n'
            f"If its name has that character, write:  {with_escapes(text.node.value, character)}",
        )
