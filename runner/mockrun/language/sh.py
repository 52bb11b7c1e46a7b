"""Following the quoting of a POSIX shell script, to learn where each value stands.

A value never becomes part of the script. Its place is marked, and the mark gets the quotes that
suit that place. So a mistake here can garble a text, but cannot run it. See "Shell Command
Language" in POSIX.1, sections 2.2 to 2.7.
"""

import enum
import re
from typing import NamedTuple

from mockrun.model.problem import BadValue

MARK = "\0"  # no script can hold it

_BLANK = re.compile(r"(?:[ \t]|\\\n)+|#[^\n]*")
_HERE_DOCUMENT = re.compile(
    r"""(?P<operator><<-?)[ \t]*(?P<word>(?:'[^']*'|"[^"]*"|\\.|[^ \t\n;&|()<>'"\\])+)"""
)
_OPERATOR = re.compile(r"&&|\|\||<<<|[<>][&|]?|[\n;&|()]")
_SINGLE_QUOTED = re.compile(r"'[^']*'?")
_BACKQUOTED = re.compile(r"`((?:\\.|[^`\\])*+)`", re.DOTALL)
_ORDINARY = re.compile(r"\\.|\$\$|[\w./-]+|.", re.DOTALL)
_ENDS_A_WORD = " \t\n;&|()<>"
_OPENS_A_CONDITION = ("if", "elif", "while", "until")
_BEFORE_A_COMMAND = (*_OPENS_A_CONDITION, "then", "else", "do", "{", "!")
_JOINS_COMMANDS = ("&&", "||", "|")


class ShellPlace(enum.Enum):
    BARE = enum.auto()
    QUOTED = enum.auto()  # also in a here-document or a comment
    ARITHMETIC = enum.auto()


class ShellScript(NamedTuple):
    text: str  # in which a reference to a shell variable can replace each mark
    places: list[ShellPlace]  # one for each mark
    idle_negation: str | None  # the first line whose `!` keeps it from stopping the script


class _HereDocument(NamedTuple):
    part: int  # where its delimiter stands in the output
    delimiter: str
    is_quoted: bool
    strips_tabs: bool


def read_script(marked: str) -> ShellScript:
    scanner = _Scanner(marked, [])
    try:
        scanner.commands()
    except RecursionError:
        raise BadValue("This script is nested too deeply.", "Check its brackets.") from None
    return ShellScript(scanner.output, scanner.places, scanner.idle_negation)


class _Scanner:
    def __init__(self, text: str, places: list[ShellPlace]) -> None:
        self.places = places
        self.idle_negation: str | None = None
        self._text = text
        self._at = 0
        self._parts: list[str] = []
        self._here_documents: list[_HereDocument] = []  # their texts start on the next line

    @property
    def output(self) -> str:
        return "".join(self._parts)

    def commands(self, is_substitution: bool = False) -> None:
        """Up to the end, or to the bracket that closes `$(`."""
        unclosed: list[str] = []  # "(", "case", and the keyword of a condition
        starts_a_command = True
        starts_a_line = True
        negation = None  # a line that starts with `!`, until `||` handles its failure
        previous = ""
        while self._at < len(self._text):
            start = self._at
            token = self._token()
            if not token or (token == "\n" and previous in _JOINS_COMMANDS):
                continue
            if token == ")" and not unclosed and is_substitution:
                return
            if starts_a_line and token != "\n":
                self.idle_negation = self.idle_negation or negation
                if token == "!" and set(unclosed).isdisjoint(_OPENS_A_CONDITION):
                    negation = self._text[start:].partition("\n")[0]
            if token == "||":
                negation = None
            if starts_a_command or token in ("(", ")"):
                _follow_nesting(unclosed, token)
            is_separator = token in ("\n", ";", "&", "(", ")", *_JOINS_COMMANDS)
            starts_a_command = is_separator or (starts_a_command and token in _BEFORE_A_COMMAND)
            starts_a_line = token == "\n"
            previous = token

    def expanding(self, ends: str, place: ShellPlace, in_double_quotes: bool) -> None:
        """Text in which `$` has a meaning, up to one of the characters in `ends`."""
        while self._at < len(self._text) and self._text[self._at] not in ends:
            if self._is_at(MARK, "\\" + MARK):
                self._value(place, in_double_quotes)
            elif self._is_at("$(("):
                self._copy("$")
                self._brackets()
            elif self._is_at("(") and place is ShellPlace.ARITHMETIC:
                self._brackets()
            elif self._is_at("$("):
                self._copy("$(")
                self.commands(is_substitution=True)
            elif self._is_at("${"):
                # Even inside double quotes, a pattern in here is literal only in quotes of its own.
                self._enclosed(
                    "${", "}", _unless_arithmetic(place, ShellPlace.BARE), in_double_quotes
                )
            elif self._is_at('"') and place is not ShellPlace.QUOTED:
                self._enclosed('"', '"', _unless_arithmetic(place, ShellPlace.QUOTED), True)
            elif not in_double_quotes and (found := self._match(_SINGLE_QUOTED)):
                self._literal(found.group(), f"'\"{MARK}\"'")
            elif found := self._match(_BACKQUOTED):
                self._backquotes(found[1], in_double_quotes)
            elif found := self._match(_ORDINARY):
                self._parts.append(found.group())

    def _token(self) -> str:
        """The next word or operator as written. Blanks and comments are empty."""
        start = self._at
        if found := self._match(_BLANK):
            self._literal(found.group(), MARK)
            return ""
        if found := self._match(_HERE_DOCUMENT):
            self._announce_here_document(found["operator"], found["word"])
        elif found := self._match(_OPERATOR):
            self._parts.append(found.group())
            while found.group() == "\n" and self._here_documents:
                self._here_document(self._here_documents.pop(0))
            return found.group()
        else:
            self.expanding(_ENDS_A_WORD, ShellPlace.BARE, in_double_quotes=False)
        return self._text[start : self._at]

    def _is_at(self, *texts: str) -> bool:
        return self._text.startswith(texts, self._at)

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self._text, self._at)
        if found:
            self._at = found.end()
        return found

    def _copy(self, text: str) -> None:
        if self._is_at(text):  # the shell itself reports what is not closed
            self._parts.append(text)
            self._at += len(text)

    def _enclosed(
        self, opening: str, closing: str, place: ShellPlace, in_double_quotes: bool
    ) -> None:
        self._copy(opening)
        self.expanding(closing, place, in_double_quotes)
        self._copy(closing)

    def _brackets(self) -> None:
        self._enclosed("(", ")", ShellPlace.ARITHMETIC, in_double_quotes=True)

    def _value(self, place: ShellPlace, in_double_quotes: bool) -> None:
        # A backslash before a value must not escape the reference.
        if self._is_at("\\") and in_double_quotes:
            self._parts.append("\\\\")
        self._at = self._text.index(MARK, self._at) + 1
        self._parts.append(f'"{MARK}"' if place is ShellPlace.BARE else MARK)
        self.places.append(place)

    def _literal(self, text: str, spelt_mark: str) -> None:
        self._parts.append(text.replace(MARK, spelt_mark))
        self.places += [ShellPlace.QUOTED] * text.count(MARK)

    def _backquotes(self, inside: str, in_double_quotes: bool) -> None:
        """The shell takes off one level of backslashes, and then reads the text as a script."""
        if MARK in inside:
            escape = r'\\([$`\\"])' if in_double_quotes else r"\\([$`\\])"
            scanner = _Scanner(re.sub(escape, r"\1", inside), self.places)
            scanner.commands()
            inside = re.sub(r"[`\\]", r"\\\g<0>", scanner.output)
        self._parts.append(f"`{inside}`")

    def _announce_here_document(self, operator: str, word: str) -> None:
        if MARK in word:
            raise BadValue(
                "A variable cannot be the word that ends a here-document.",
                "Write the word itself, as in <<END. To read a file, write a single <.",
            )
        delimiter = re.sub(r"""'([^']*)'|"([^"]*)"|\\(.)""", r"\1\2\3", word)
        self._parts += [operator + " ", word]
        part = len(self._parts) - 1
        self._here_documents.append(
            _HereDocument(part, delimiter, delimiter != word, operator == "<<-")
        )

    def _here_document(self, document: _HereDocument) -> None:
        tabs = r"\t*" if document.strips_tabs else ""
        pattern = rf"(?ms)(.*?)(^{tabs}{re.escape(document.delimiter)}$|\Z)(\n?)"
        found = self._match(re.compile(pattern))
        assert found
        body, last_line, newline = found.groups()
        if document.is_quoted and MARK in body:
            # Under a quoted delimiter no reference works. So the rest is escaped instead.
            body = re.sub(r"[$`\\]", r"\\\g<0>", body)
            delimiter = "_END_"
            while delimiter in body:
                delimiter += "_"
            self._parts[document.part] = delimiter
            last_line = last_line and delimiter
        if MARK in body:
            scanner = _Scanner(body, self.places)
            scanner.expanding("", ShellPlace.QUOTED, in_double_quotes=True)
            body = scanner.output
        self._parts += [body, last_line, newline]


def _unless_arithmetic(outer: ShellPlace, inner: ShellPlace) -> ShellPlace:
    return outer if outer is ShellPlace.ARITHMETIC else inner


def _follow_nesting(unclosed: list[str], token: str) -> None:
    """Inside `case`, a `)` with no `(` only ends a pattern."""
    closes = {")": ("(",), "esac": ("case",), "then": ("if", "elif"), "do": ("while", "until")}
    if token in ("(", "case", *_OPENS_A_CONDITION):
        unclosed.append(token)
    elif unclosed and unclosed[-1] in closes.get(token, ()):
        unclosed.pop()
