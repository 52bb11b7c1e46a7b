"""The examples in a Markdown page.

1. They stand in fenced `console` blocks, also inside lists and quotations.
2. "$ " starts a command, and "> " continues it. After a backslash and in a here-document, the "> "
   may be left out, as people do so that the command can be copied.
3. The lines up to the next command are its output. A last line such as [2] is its exit status.
4. Blank space at the end of a line, and blank lines at the end of an output, do not count.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from mockrun.model.encoding import decode
from mockrun.model.problem import BadValue, Location
from mockrun.model.quoting import quoted

LARGEST_PAGE = 2 << 20
SKIP = "<!-- mockrun: skip -->"
PROMPT = re.compile(r"\$(?:[ \t\xa0]|$)")
CONTINUATION = re.compile(r">(?:[ \xa0]|$)")
_STATUS = re.compile(r"\[(0|[1-9][0-9]{0,2})\]")
_HERE_DOCUMENT = re.compile(r"""(?<!<)<<-?[ \t]*['"\\]?([A-Za-z_][\w-]*)""")
_INSTRUCTION = re.compile(r"<!--\s*mockrun\s*:(.*?)-->", re.IGNORECASE | re.DOTALL)
_DEEPEST_NESTING = 100  # of lists and quotations


class Example(NamedTuple):
    command: str
    line: int  # of its "$", from 1
    expected: tuple[str, ...]
    status: int
    span: range  # the lines of the page that hold `expected`; if empty, where they would start
    has_status_line: bool
    margin: str  # what stands before each of its lines, in a list or a quotation


class Page(NamedTuple):
    path: str
    name: str  # for messages
    text: str  # with its own line endings
    examples: tuple[Example, ...] = ()

    def at(self, line: int, since: int = 0) -> Location:
        """The excerpt begins with the line `since`."""
        lines = split_lines(self.text)
        numbers = sorted({since or line, max(line - 1, since or line), line})
        return Location(self.name, line, 0, tuple((n, lines[n - 1][:1000]) for n in numbers))


def split_lines(text: str) -> list[str]:
    """Where Markdown splits them. `str.splitlines` also does at a form feed."""
    return re.split(r"\r\n?|\n", text)


def trimmed(lines: Iterable[str]) -> tuple[str, ...]:
    """Rule 4."""
    kept = [line.rstrip() for line in lines]
    while kept and not kept[-1]:
        kept.pop()
    return tuple(kept)


def status_in(line: str) -> int | None:
    found = _STATUS.fullmatch(line)
    return int(found[1]) if found and int(found[1]) <= 255 else None


def read_page(path: str, name: str) -> Page:
    try:
        with open(path, "rb") as file:
            data = file.read(LARGEST_PAGE + 1)
    except OSError as error:
        message = f"{name} cannot be read: {error.strerror}."
        raise BadValue(message, "Check its permissions.", location=Location(name)) from error
    if len(data) > LARGEST_PAGE:
        message = f"{name} is over the limit of 2 MiB."
        raise BadValue(message, "Split it into several pages.", location=Location(name))
    try:
        return parse_page(path, name, decode(data))
    except UnicodeDecodeError as error:
        raise BadValue(
            f"{name} is not in UTF-8 (byte {error.object[error.start]:#04x}).",
            "Save it again, and choose UTF-8 as the encoding.",
            location=Location(name),
        ) from error


def parse_page(path: str, name: str, text: str) -> Page:
    page = Page(path, name, text)
    lines = split_lines(text)
    examples = [each for block in _blocks(page) for each in _examples_in(page, lines, block)]
    if not examples:
        raise BadValue(
            f"{name} has no example to try.",
            'Start a block with ```console, and each command in it with "$ ".',
            location=Location(name),
        )
    return page._replace(examples=tuple(examples))


def _blocks(page: Page) -> Iterator[Token]:
    is_skipped = False
    parser = MarkdownIt("commonmark", {"maxNesting": _DEEPEST_NESTING})
    for token in parser.parse(page.text.lstrip("\ufeff")):
        if token.type in ("fence", "code_block"):
            if not is_skipped and re.match(r"\s*console(?![\w-])", token.info, re.IGNORECASE):
                yield token
            is_skipped = False
        elif token.map:
            is_skipped |= _says_skip(page, token, token.map[0] + 1)


def _says_skip(page: Page, token: Token, line: int) -> bool:
    parts = (token, *(token.children or ()))
    html = "".join(each.content for each in parts if each.type in ("html_block", "html_inline"))
    words = [each.strip() for each in _INSTRUCTION.findall(html)]
    for word in words:
        if word.lower() != "skip":
            message = f"mockrun has no instruction {quoted(word[:100])}."
            hint = f"To leave the next block out, write:  {SKIP}"
            raise BadValue(message, hint, location=page.at(line))
    return bool(words)


def _examples_in(page: Page, page_lines: list[str], block: Token) -> Iterator[Example]:
    assert block.map
    first = block.map[0] + 2  # the number of the line after the fence
    lines = block.content.removesuffix("\n").split("\n")
    start = _first_command(page, lines, first)
    if start is None:
        return
    indent = lines[start].partition("$")[0]
    lines = [line.removeprefix(indent) for line in lines]
    while start < len(lines):
        command, output_at = _command_at(lines, start)
        end = output_at
        while end < len(lines) and not PROMPT.match(lines[end]):
            end += 1
        expected = trimmed(lines[output_at:end])
        status = status_in(expected[-1]) if expected else None
        if status is not None:
            expected = trimmed(expected[:-1])
        span = range(first + output_at, first + output_at + len(expected))
        margin = page_lines[first + start - 1].partition("$")[0]
        if command.strip() or expected:  # a bare prompt often ends a transcript
            facts = (expected, status or 0, span, status is not None, margin)
            yield Example(command, first + start, *facts)
        start = end


def _first_command(page: Page, lines: list[str], first: int) -> int | None:
    """Only comments may stand before it: any other line would go unchecked."""
    written = [index for index, line in enumerate(lines) if line.strip()]
    if not written:
        return None
    index = next((each for each in written if not lines[each].lstrip().startswith("#")), written[0])
    if not PROMPT.match(lines[index].lstrip()):
        raise BadValue(
            "This line of a console block is no command, and follows none.",
            f'Start a command with "$ ". To leave the block out, put this above it:  {SKIP}',
            location=page.at(first + index, since=first - 1),
        )
    return index


def _command_at(lines: list[str], start: int) -> tuple[str, int]:
    """Also the index of the line after it."""
    parts = [lines[start][2:]]
    index = start + 1
    while index < len(lines):
        if CONTINUATION.match(lines[index]):
            parts.append(lines[index][2:])
            index += 1
        elif parts[-1].endswith("\\"):
            parts.append(lines[index])
            index += 1
        elif end := _end_of_here_document(parts, lines, index):
            parts += lines[index:end]
            index = end
        else:
            break
    return "\n".join(parts), index


def _end_of_here_document(parts: list[str], lines: list[str], index: int) -> int | None:
    """Of one that the last part opens. Without its closing line, "<<" meant something else."""
    if opening := _HERE_DOCUMENT.search(parts[-1]):
        for end in range(index, len(lines)):
            if lines[end].lstrip("\t") == opening[1]:
                return end + 1
    return None
