"""Building one scenario from its document, the project's defaults and one choice of variables."""

import os
import sys
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from mockrun.language import values
from mockrun.language.exits import crash_name
from mockrun.language.registry import FAMILY_KEYS
from mockrun.language.spec import KeySpec
from mockrun.loading.documents import Document
from mockrun.loading.keys import CORE_KEYS, PLATFORMS
from mockrun.loading.known import Known
from mockrun.loading.layers import Layers, entries_of, try_key
from mockrun.loading.shaping import Text
from mockrun.loading.source import Node
from mockrun.loading.step_list import ReadIncluded, StepList
from mockrun.model.problem import BadValue, Location, Problem, did_you_mean
from mockrun.model.scenario import Allowed, Entry, Grants, Scenario
from mockrun.model.variables import REFERENCE
from mockrun.text.masking import Masker

if TYPE_CHECKING:
    from mockrun.loading.tables import Table

_NO_REASON = ("", "false", "no", "off", "null", "none", "~", "0")
_DEFAULT = Scenario("", Location(""), "", "")

Value = TypeVar("Value")


class Overrides(NamedTuple):
    """From the command line, which wins over the scenario and the project."""

    variables: Mapping[str, str] = {}
    timeout: float | None = None


class Context(NamedTuple):
    """What the scenarios of one project have in common."""

    project: str
    defaults: Document | None
    overrides: Overrides
    read_included: ReadIncluded
    read_table: Callable[[str, Collection[str]], "Table"]
    masker: Masker
    setup: Scenario | None = None
    from_setup: tuple[str, ...] = ()  # the variables that it gives, `shared` among them
    has_unknown_steps: bool = False  # they come later, and may start or capture anything


class Combination(NamedTuple):
    """One case, and one value for each variable of the matrix."""

    variables: dict[str, Node]
    labels: tuple[str, ...] = ()
    columns: str = ""  # a sentence that lists those of the cases
    case: str = ""  # a sentence that shows its row


class Builder:
    def __init__(
        self,
        document: Document,
        context: Context,
        combination: Combination,
        problems: list[Problem],
    ) -> None:
        self._document = document
        self._context = context
        self._combination = combination
        self._problems = problems
        self._layers = Layers(document, context.defaults)
        self._source = document.node.source
        self.secret_values: list[str] = []  # those known before the run

    def scenario(self) -> Scenario:
        """Its location is not masked yet: it may show the secrets of other combinations too."""
        layers = self._layers
        skip = self._skip()
        known = self._new_known(lenient=skip is not None)
        variables = self._define(known, self._problems)
        self._refuse_own_setup()

        explained_from = len(self._problems)
        timeout = self._setting("timeout", values.duration, known, _DEFAULT.timeout)
        if self._context.overrides.timeout is not None:
            timeout = self._context.overrides.timeout
        size = self._setting("size", values.size, known, _DEFAULT.size)
        lock = self._setting("lock", str.strip, known, "")
        crashes = tuple(self._settings("allow", crash_name, known, "crash"))
        families = self._family_keys()
        entries = {spec.name: entries_of(spec, layers, self._problems) for spec in families}
        late = [spec.name for spec in families if spec.is_read_late]
        texts = self._try([key for key in ("env", "unset", *entries) if key not in late], known)
        self._require_fixtures(texts, known)
        grants = Grants(*(self._templates(known, "isolation", name) for name in Grants._fields))
        collect = self._templates(known, "collect")
        requires = self._templates(known, "requires")
        name = self._name(known)

        path = os.path.join(self._source.folder, os.path.basename(self._source.name))
        step_list = StepList(
            known, self._problems, self._context.read_included, path, self._entry_names(entries)
        )
        steps = step_list.of(self._document.steps)
        if self._context.has_unknown_steps:
            step_list.allow_for_unknown_steps()
        cleanup = []
        for document in reversed(layers.documents):  # the project's cleanup comes last
            cleanup += step_list.of(document.cleanup)
        texts += self._try(late, known)
        self._problems += step_list.never_found.slips(texts)
        self._add_value_faults(explained_from)
        secrets = self._secrets(known, step_list.defined)
        self.secret_values = [value for name, value in known.every if name in secrets]
        masker = Masker(self.secret_values)
        return Scenario(
            name=masker.of_wholes().text(name),
            location=self._source.at(self._document.node.line),
            here=self._source.folder,
            project=self._context.project,
            steps=tuple(steps),
            cleanup=tuple(cleanup),
            description=layers.last("description", ""),
            tags=tuple(node.value for node in layers.items("tags")),
            timeout=timeout,
            size=size,
            env={name: node.value for name, node in layers.mapping("env").items()},
            unset=self._unset(),
            allow=Allowed(crashes),
            emulate=layers.last("emulate", _DEFAULT.emulate),
            theme=layers.last("theme", _DEFAULT.theme),
            case=self._combination.case,
            vars=variables,
            constants=known.constants,
            ports=tuple(known.ports),
            entries=entries,
            isolation=grants,
            collect=collect,
            requires=requires,
            secrets=secrets,
            skip=skip and masker.text(skip),
            known_failure=self._reason("known_failure"),
            strict=layers.last("strict", _DEFAULT.strict),
            network=layers.last("isolation", _DEFAULT.network, "network"),
            watch=layers.last("isolation", _DEFAULT.watch, "watch"),
            setup=self._context.setup,
            lock=lock or None,
            key_locations=layers.key_locations(),
        )

    def known_early(self, key: str, node: Node) -> str | None:
        """A text that is needed before the rest of the scenario can be read."""
        known = self._new_known(lenient=False)
        self._define(known, [])
        return self._known_now(key, node, known)

    def _new_known(self, lenient: bool) -> Known:
        context = self._context
        given = context.overrides.variables
        known = Known(self._source.folder, context.project, given, context.from_setup, lenient)
        known.columns = self._combination.columns
        if known.columns:
            cells = (node.value for node in self._combination.variables.values())
            known.blank_cells = {cell for cell in cells if cell.isspace()}
        return known

    def _define(self, known: Known, problems: list[Problem]) -> dict[str, str]:
        definitions = self._layers.mapping("vars") | self._combination.variables
        for name in known.constants:
            definitions.pop(name, None)
        variables = known.define(definitions, problems)
        written = self._document.node.value
        if "vars" in written and "vars" not in self._document.sections:
            for name in written["vars"].keys:  # they have a problem of their own
                known.add_later(name)
        return variables

    def _refuse_own_setup(self) -> None:
        if key := self._document.node.keys.get("setup"):
            message = '"setup" runs once for a whole project, so it belongs in mockrun.yaml.'
            hint = 'For this scenario alone, put its steps first under "steps".'
            self._problems.append(key.problem(message, hint))

    def _add_value_faults(self, explained_from: int) -> None:
        """A reader says more about a wrong value than the schema does."""
        explained = {problem.location[:2] for problem in self._problems[explained_from:]}
        for document in self._layers.documents:
            for fault in document.value_faults:
                if fault.problem.location[:2] not in explained:
                    self._problems.append(fault.problem)

    def _known_now(self, key: str, node: Node, known: Known) -> str | None:
        before = len(self._problems)
        text = known.text(node, self._problems)
        if text is None and len(self._problems) == before and not known.lenient:
            self._problems.append(
                node.problem(f'"{key}" must be known before the run.', "Write the value itself.")
            )
        return text

    def _reason(self, key: str) -> str | None:
        """`skip: false` must not be taken for a reason to skip, nor a variable that holds it."""
        node = self._document.sections.get(key)
        if node is None:
            return None
        text: str | None = node.value
        if REFERENCE.fullmatch(node.value):
            text = self.known_early(key, node)
        if text is None or text.lower() in _NO_REASON:
            return None
        return text

    def _skip(self) -> str | None:
        every = {name for names in PLATFORMS.values() for name in names}
        platforms = []
        for node in self._layers.items("platforms"):
            platforms.append(node.value.lower())
            if platforms[-1] not in every and node is self._document.sections["platforms"]:
                hint = did_you_mean(node.value, every, "Write linux, macos or windows.")
                self._problems.append(node.problem(f'There is no platform "{node.value}".', hint))
        if platforms and set(platforms).isdisjoint(PLATFORMS.get(sys.platform, ("posix",))):
            return f"only for {', '.join(platforms)}"
        return self._reason("skip")

    def _setting(
        self, key: str, parse: Callable[[str], Value], known: Known, default: Value
    ) -> Value:
        return [default, *self._settings(key, parse, known)][-1]

    def _settings(
        self, key: str, parse: Callable[[str], Value], known: Known, inner: str | None = None
    ) -> list[Value]:
        found = []
        for node in self._layers.items(key, inner):
            text = self._known_now(key, node, known)
            if text is None:
                continue
            try:
                found.append(parse(text))
            except BadValue as error:
                self._problems.append(node.problem(error.message, error.hint))
        return found

    def _try(self, keys: list[str], known: Known) -> list[Text]:
        return [text for key in keys for text in try_key(key, self._layers, known, self._problems)]

    def _template(self, node: Node, known: Known) -> str:
        known.names_in(node.value)
        known.attempt(node, partial(values.PATH.read, node.value), self._problems)
        return str(node.value)

    def _templates(self, known: Known, key: str, inner: str | None = None) -> tuple[str, ...]:
        return tuple(self._template(node, known) for node in self._layers.items(key, inner))

    def _unset(self) -> tuple[str, ...]:
        """What the scenario sets wins over what the project leaves out."""
        own = Layers(self._document, None)
        set_here = own.mapping("env")
        return tuple(
            node.value
            for node in self._layers.items("unset")
            if node in own.items("unset") or node.value not in set_here
        )

    def _family_keys(self) -> list[KeySpec]:
        """Those that the scenario or its project has, or that `allow` names."""
        names = [name for each in self._layers.documents for name in each.sections]
        names += [name for name in self._layers.mapping("allow") if name not in Allowed._fields]
        return [FAMILY_KEYS[name] for name in dict.fromkeys(names) if name not in CORE_KEYS]

    def _entry_names(self, entries: Mapping[str, tuple[Entry, ...]]) -> dict[str, list[str]] | None:
        """None if a key could not be read, and so may hold any name."""
        if self._document.node.value.keys() - self._document.sections.keys():
            return None
        return {key: [entry.name for entry in own] for key, own in entries.items()}

    def _require_fixtures(self, texts: list[Text], known: Known) -> None:
        for role, node, *_ in texts:
            if role != "fixture" or known.lenient:
                continue
            name = known.text(node, [])
            if name is not None and not os.path.exists(os.path.join(node.source.folder, name)):
                hint = "Its path starts at the folder of this file."
                self._problems.append(node.problem(f"The fixture {name} does not exist.", hint))

    def _name(self, known: Known) -> str:
        name = os.path.splitext(os.path.basename(self._source.name))[0]
        if node := self._document.sections.get("name"):
            name = known.text(node, []) or node.value
        if labels := self._combination.labels:
            return f"{name.strip()} [{', '.join(labels)}]"
        return name.strip()

    def _secrets(self, known: Known, defined_later: set[str]) -> tuple[str, ...]:
        # The project may list secrets that only some of its scenarios have.
        must_exist = Layers(self._document, None).items("secrets")
        names = []
        for node in self._layers.items("secrets"):
            name = node.value.removeprefix("${").removesuffix("}")
            is_known = name in known.values or name in defined_later
            if not is_known and f"env.{name}" in known.constants:
                name = f"env.{name}"
            elif name.startswith("env."):
                known.names_in(f"${{{name}}}")
            elif not is_known and node in must_exist and not self._context.has_unknown_steps:
                otherwise = 'List the names of variables from "vars", or env.NAME.'
                hint = did_you_mean(name, known.values, otherwise)
                message = f'There is no variable "{name}" to keep secret.'
                self._problems.append(node.problem(message, hint))
            names.append(name)
        return tuple(names)
