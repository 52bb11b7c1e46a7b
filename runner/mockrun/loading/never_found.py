"""Slips in a negative check: it looks for what is never there, so it could not fail.

A character that is written as an escape in double quotes is taken as meant.
"""

import re
from collections.abc import Iterable, Iterator

from mockrun.checks import misses
from mockrun.loading.roles import Text
from mockrun.loading.slips import LOOKED_FOR, bare_escape, curly_quotes
from mockrun.loading.source import Node
from mockrun.model.problem import Problem
from mockrun.model.quoting import as_yaml, with_escapes

_NEEDED_CONTROL = r"(?:\\r|\\x0[dD]|\\x1[bB]|\\033|[\r\x1b])(?![?*{])"


class NeverFound:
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
