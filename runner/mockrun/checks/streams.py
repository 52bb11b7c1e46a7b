"""The fields of a check on a stream, which has no whole: only things that can come."""

from mockrun.checks import matchers
from mockrun.checks.reading import CHECK, OTHER_TOOLS_WORDS
from mockrun.language.fields import Reader, Schema, beside, field, list_of, mapping
from mockrun.model.problem import BadValue
from mockrun.text.matcher import Matcher

Choices = tuple[Matcher, ...]  # the first of them to come counts

_KEYS = ("text", "like", "regex", "bytes", "hex", "any")
_NO_WHOLE = (
    "Output in a terminal is still coming, so it has no whole to check. "
    'Use "expect_screen", or start the program with "run" and check its "stdout".'
)
_REFUSALS = {
    **dict.fromkeys(CHECK.schema["properties"], _NO_WHOLE),
    **OTHER_TOOLS_WORDS,
    **dict.fromkeys(("all", "in_order"), "Write one step for each text, in their order."),
    **dict.fromkeys(("not", "absent"), 'For a text that must not come, use "expect_not".'),
    "save": r"Name a group in a regex, as in:  {regex: 'id (?P<id>\d+)'}",
}

_CHOICE_SCHEMA: Schema = {}  # filled in below: a choice can hold choices
_CHOICE = Reader(_CHOICE_SCHEMA, lambda raw, known: STREAM_CHECK.read(raw, known))


def _choices(
    text: Matcher | None = matchers.TEXT,
    like: Matcher | None = matchers.LIKE,
    regex: Matcher | None = matchers.REGEX,
    exact_bytes: Matcher | None = matchers.BYTES._replace(key="bytes"),
    hex: Matcher | None = matchers.HEX,
    any_of: tuple[Choices, ...] = field(
        Reader({"type": "array", "minItems": 1, "items": _CHOICE_SCHEMA}, list_of(_CHOICE).read),
        "Texts or checks, of which the first to come counts.",
        ["Saved", {"like": "Kept * files"}],
        key="any",
        default=(),
    ),
    filled: bool | None = matchers.FILLED,
) -> Choices:
    matchers.refuse_an_idle_regex(regex)
    if filled:
        like = matchers.filled(like)
    single = text or like or regex or exact_bytes or hex
    return (single,) if single else tuple(each for inner in any_of for each in inner)


_CHOICES = beside(mapping(_choices), ())


def _stream_check(
    choices: Choices = _CHOICES, ignore_case: bool | None = matchers.IGNORE_CASE
) -> Choices:
    if not ignore_case:
        return choices
    if all(each.data for each in choices):
        raise BadValue(
            '"ignore_case" has no text to work on here.', 'It goes with "text", "like" or "regex".'
        )
    return tuple(each.ignoring_case() for each in choices)


def _stream_check_or_rest(
    choices: Choices = _CHOICES,
    equals: Matcher | None = field(
        matchers.EQUALS, "All the output that is left, once it has ended.", "done\n"
    ),
    ignore_case: bool | None = matchers.IGNORE_CASE,
) -> Choices:
    return _stream_check((equals,) if equals else choices, ignore_case)


def spoken(choices: Choices) -> str:
    return " or ".join(map(str, choices))


STREAM_CHECK: Reader = mapping(
    _stream_check,
    short=True,
    needs_one_of=_KEYS,
    exclusive=[_KEYS],
    name="stream_check",
    refusals=_REFUSALS,
)
STREAM_CHECK_OR_REST = mapping(
    _stream_check_or_rest,
    needs_one_of=(*_KEYS, "equals"),
    exclusive=[(*_KEYS, "equals")],
    refusals=_REFUSALS,
)
_CHOICE_SCHEMA |= STREAM_CHECK.schema
