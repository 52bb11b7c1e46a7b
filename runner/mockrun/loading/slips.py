"""Slips of the pen: a text that is valid, but is probably not what its author meant."""

import re
from collections.abc import Iterable, Iterator

from mockrun.checks import misses
from mockrun.loading.roles import Text
from mockrun.loading.source import Node
from mockrun.model.problem import Problem
from mockrun.model.quoting import as_yaml, in_quotes

_LOOKED_FOR = ("matched", "bytes")
_NEEDED_CONTROL = r"(?:\\r|\\x0[dD]|\\x1[bB]|\\033|[\r\x1b])(?![?*{])"
_KEY_NAME = r"(?i)[<{\[](enter|return|cr|tab|esc|escape|up|down|backspace|ctrl[-+]\w)[>}\]]"


class WeakChecks:
    """Slips that let a check pass too easily. No failure would reveal them, so they are doubts."""

    def __init__(self) -> None:
        self._expected: list[str] = []  # so the program does print these, however odd they look

    def slips(self, texts: Iterable[Text], on_a_screen: bool = False) -> Iterator[Problem]:
        for text in texts:
            if text.is_negative and on_a_screen:
                yield from _control_on_a_screen(text)
            if text.is_negative:
                yield from self._never_found(text)
            elif text.role in (*_LOOKED_FOR, "regex") and _is_odd(text.node.value):
                self._expected.append(text.node.value)
            if text.role in (*_LOOKED_FOR, "regex"):
                yield from cut_short(text.node)

    def _never_found(self, text: Text) -> Iterator[Problem]:
        node = text.node
        if text.role == "regex":
            yield from _control_in_a_regex(node)
        if text.role in ("path", "glob"):
            yield from _sign_in_a_path(text)
        if text.role not in (*_LOOKED_FOR, "regex"):
            return
        known = "\n".join(self._expected[-100:]) if _is_odd(node.value) else ""
        as_written = "".join(node.source.lines[node.line - 1 : node.last_line])
        odd = misses.look_alike("".join(each for each in node.value if each not in known))
        if odd and odd in as_written:
            yield next(_curly_quotes(node), None) or _look_alike(node, odd)
        if text.role in _LOOKED_FOR:
            yield from _bare_escape(node)
        if text.role == "matched" and node.value not in known:
            yield from _alternatives(node)


def _is_odd(text: str) -> bool:
    return "|" in text or not text.isascii()


def _look_alike(node: Node, character: str) -> Problem:
    return node.problem(
        f"This text holds {misses.character_name(character)}, which a program may print otherwise.",
        "Type the plain character, or delete it. If it is meant, write it in double quotes as "
        f"\\u{ord(character):04x}.",
    )


def _alternatives(node: Node) -> Iterator[Problem]:
    choices = [each.strip() for each in node.value.split("|")]
    if len(choices) > 1 and all(re.search(r"\w", each) for each in choices):
        yield node.problem(
            'In plain text a | does not mean "or".',
            f"For several texts, write:  {as_yaml({'any': choices})}\n"
            'For the very character, use "regex" and write \\|.',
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
    sign = re.search(r"\*|\$[A-Za-z_]" if text.role == "path" else r"\$[A-Za-z_]", text.node.value)
    if sign:
        yield text.node.problem(
            f"In a path, {sign.group()[0]} is an ordinary character, "
            "so this names a file that is never there.",
            'Name the file itself; the home is ~. For a glob, use "lacks" in "expect_folder".',
        )


def _curly_quotes(node: Node) -> Iterator[Problem]:
    if re.search("[“”]|‘.*’", node.value) and not node.style:
        yield node.problem(
            "These curly quotes count as part of the text.",
            f"If they are not meant so, write:  {in_quotes(re.sub('[“”‘’]', '', node.value))}",
        )


def _bare_escape(node: Node) -> Iterator[Problem]:
    escape = re.search(r"\\[nrte]", node.value)
    if escape and node.style in ("", "'"):
        escaped = re.sub(r'"|\\(?![nrte])', r"\\\g<0>", node.value)
        yield node.problem(
            f"Outside double quotes, {escape.group()} is a backslash and a letter.",
            f'If you mean the escape, write:  "{escaped}"',
        )


def cut_short(node: Node) -> Iterator[Problem]:
    if node.style:
        return
    rest = node.source.line(node.line)[node.column - 1 + len(node.value) :]
    if rest.startswith(" #") and rest[2:3].strip():
        yield node.problem(
            f'YAML takes "{rest.strip()}" for a comment.',
            f"If it is part of the text, write:  {in_quotes(node.value + rest)}",
        )


def misspellings(text: Text) -> Iterator[Problem]:
    """All that `mockrun check` says of one text."""
    node = text.node
    yield from _curly_quotes(node)
    yield from likely_causes(text)
    if text.role in (*_LOOKED_FOR, "typed"):
        yield from _bare_escape(node)
        if "\xa0" in node.value and node.style != '"':
            yield node.problem(
                "This text holds a no-break space.", "If it is not meant, type an ordinary space."
            )
    if text.role in (*_LOOKED_FOR, "typed", "regex"):
        yield from cut_short(node)


def likely_causes(text: Text) -> Iterator[Problem]:
    """Slips that show only as the failure of a later step, which then mentions them."""
    node = text.node
    if text.role == "typed" and (key := re.search(_KEY_NAME, node.value)):
        name = key[1].lower()
        hint = f"To press that key, use a step of its own:  - press: {name.replace('-', '+')}"
        if name in ("enter", "return", "cr"):
            hint = 'Leave it out, and use "write_line", which presses Enter.'
        yield node.problem(f"{key.group()} is typed as these characters, and is no key.", hint)
    if text.role == "environment" and not node.style and node.value in ("null", "~"):
        yield node.problem(
            f'This sets the variable to the text "{node.value}".',
            'To leave a variable out, list its name under "unset".',
        )
