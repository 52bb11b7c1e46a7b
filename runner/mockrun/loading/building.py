"""From a document and the project's defaults to scenarios, one for each of its combinations."""

import itertools
import math
import os
import sys
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple, TypeVar

from mockrun.language import values
from mockrun.loading.documents import Document
from mockrun.loading.keys import KEYS, PLATFORMS, STEP_LISTS
from mockrun.loading.known import Known
from mockrun.loading.roles import Text, texts_in
from mockrun.loading.slips import likely_causes
from mockrun.loading.source import Node
from mockrun.loading.step_list import ReadIncluded, StepList
from mockrun.model.problem import BadValue, InvalidScenarios, Problem, did_you_mean
from mockrun.model.scenario import File, Grants, Scenario
from mockrun.model.variables import REFERENCE
from mockrun.vt.masking import Masker

MOST_COMBINATIONS = 1000
MOST_STEPS_IN_A_MATRIX = 300_000
_NO_REASON = ("", "false", "no", "off", "null", "none", "~", "0")

Value = TypeVar("Value")


class Overrides(NamedTuple):
    """From the command line, which wins over the scenario and the project."""

    variables: Mapping[str, str] = {}
    timeout: float | None = None


class Builder:
    def __init__(
        self,
        document: Document,
        defaults: Document | None,
        project: str,
        overrides: Overrides,
        read_included: ReadIncluded,
        problems: list[Problem],
        masker: Masker,
    ) -> None:
        self._document, self._project, self._overrides = document, project, overrides
        self._read_included, self._problems, self._masker = read_included, problems, masker
        self._layers = [each for each in (defaults, document) if each]
        self._here = document.node.source.folder

    def scenarios(self) -> list[Scenario]:
        matrix = {
            name: node.value
            for name, node in self._mapping("matrix").items()
            if name not in self._overrides.variables
        }
        if (count := math.prod(map(len, matrix.values()))) > MOST_COMBINATIONS:
            raise self._over_limit(
                f"{count:,} combinations, over the limit of {MOST_COMBINATIONS:,}"
            )
        built = []
        for combination in itertools.product(*matrix.values()):
            built.append(self._scenario(dict(zip(matrix, combination, strict=True))))
            if len(built[-1].steps) * count > MOST_STEPS_IN_A_MATRIX:
                raise self._over_limit(
                    f"more than the limit of {MOST_STEPS_IN_A_MATRIX:,} steps in all"
                )
        return built

    def _over_limit(self, what: str) -> InvalidScenarios:
        key = self._document.node.keys["matrix"]
        return InvalidScenarios(
            [key.problem(f"This matrix has {what}.", "Use fewer values, or split the scenario.")]
        )

    def _scenario(self, combination: dict[str, Node]) -> Scenario:
        document, problems, source = self._document, self._problems, self._document.node.source
        skip, known_failure = self._skip(combination), self._reason("known_failure", combination)
        known = Known(
            self._here, self._project, self._overrides.variables, lenient=skip is not None
        )
        variables = self._define(known, combination, problems)
        if "vars" in document.node.value and "vars" not in document.sections:
            for name in document.node.value["vars"].keys:  # they have a problem of their own
                known.add_later(name)

        explained_from = len(problems)
        timeout = self._setting("timeout", values.duration, known, Scenario.timeout)
        size = self._setting("size", values.size, known, Scenario.size)
        explained = {problem.location[:2] for problem in problems[explained_from:]}
        faults = (fault.problem for layer in self._layers for fault in layer.value_faults)
        problems += [problem for problem in faults if problem.location[:2] not in explained]

        texts = [
            text for key in ("env", "unset", "never", "files") for text in self._try(key, known)
        ]
        self._require_fixtures(texts, known)
        grants = Grants(
            *(
                tuple(self._template(node, known) for node in self._list("isolation", name))
                for name in Grants._fields
            )
        )
        collect, requires = (
            tuple(self._template(node, known) for node in self._list(key))
            for key in ("collect", "requires")
        )
        name = self._name(known, combination)

        step_list = StepList(
            known,
            problems,
            self._read_included,
            os.path.join(self._here, os.path.basename(source.name)),
        )
        steps, cleanup = step_list.of(document.steps), step_list.of(document.cleanup)
        secrets = self._secrets(known, step_list.defined)
        return Scenario(
            name=self._masker.text(name),
            location=self._masker.everywhere(source.at(document.node.line)),
            here=self._here,
            project=self._project,
            steps=tuple(steps),
            cleanup=tuple(cleanup),
            description=self._text("description") or "",
            tags=tuple(node.value for node in self._list("tags")),
            timeout=timeout if self._overrides.timeout is None else self._overrides.timeout,
            size=size,
            env={name: node.value for name, node in self._mapping("env").items()},
            unset=self._unset(),
            never=tuple(node.plain() for node in self._list("never")),
            emulate=self._last("emulate", Scenario.emulate),
            doubts=tuple(step_list.weak_checks.slips(texts)),
            likely_causes=(
                *(cause for text in texts for cause in likely_causes(text)),
                *step_list.likely_causes,
            ),
            vars=variables,
            constants=known.constants,
            files=self._files(known),
            isolation=grants,
            collect=collect,
            requires=requires,
            secrets=secrets,
            skip=skip and self._masker.text(skip),
            known_failure=known_failure,
            strict=self._last("strict", Scenario.strict),
            network=self._last("isolation", Scenario.network, "network"),
            watch=self._last("isolation", Scenario.watch, "watch"),
            key_locations={
                key: layer.node.source.at(layer.node.keys[key].line, 1, node.last_line)
                for layer in self._layers
                for key, node in layer.sections.items()
                if key not in STEP_LISTS
            },
        )

    def _define(
        self, known: Known, combination: dict[str, Node], problems: list[Problem]
    ) -> dict[str, str]:
        definitions = {**self._mapping("vars"), **combination}
        return known.define(
            {name: node for name, node in definitions.items() if name not in known.constants},
            problems,
        )

    def _known_now(self, key: str, node: Node, known: Known) -> str | None:
        before = len(self._problems)
        text = known.text(node, self._problems)
        if text is None and len(self._problems) == before and not known.lenient:
            self._problems.append(
                node.problem(f'"{key}" must be known before the run.', "Write the value itself.")
            )
        return text

    def _text(self, key: str) -> str | None:
        node = self._document.sections.get(key)
        return str(node.value) if node else None

    def _reason(self, key: str, combination: dict[str, Node]) -> str | None:
        """`skip: false` must not be taken for a reason to skip, nor a variable that holds it."""
        node, text = self._document.sections.get(key), self._text(key)
        if node and REFERENCE.fullmatch(node.value):
            known = Known(self._here, self._project, self._overrides.variables, lenient=False)
            self._define(known, combination, [])
            text = self._known_now(key, node, known)
        return None if text is None or text.lower() in _NO_REASON else text

    def _mapping(self, key: str) -> dict[str, Node]:
        return {
            name: node
            for layer in self._layers
            if key in layer.sections
            for name, node in layer.sections[key].value.items()
        }

    def _list(self, key: str, inner: str | None = None) -> list[Node]:
        nodes = [layer.sections[key] for layer in self._layers if key in layer.sections]
        nodes = [node.value[inner] for node in nodes if inner in node.value] if inner else nodes
        return [
            item
            for node in nodes
            for item in (node.value if isinstance(node.value, list) else [node])
        ]

    def _skip(self, combination: dict[str, Node]) -> str | None:
        platforms = []
        for node in self._list("platforms"):
            platforms.append(node.value.lower())
            every = {name for names in PLATFORMS.values() for name in names}
            if platforms[-1] not in every and node is self._document.sections["platforms"]:
                hint = did_you_mean(node.value, every, "Write linux, macos or windows.")
                self._problems.append(node.problem(f'There is no platform "{node.value}".', hint))
        if platforms and not set(platforms) & set(PLATFORMS.get(sys.platform, ("posix",))):
            return f"only for {', '.join(platforms)}"
        return self._reason("skip", combination)

    def _setting(
        self, key: str, parse: Callable[[str], Value], known: Known, default: Value
    ) -> Value:
        for node in self._list(key):
            text = self._known_now(key, node, known)
            try:
                default = default if text is None else parse(text)
            except BadValue as error:
                self._problems.append(node.problem(error.message, error.hint))
        return default

    def _last(self, key: str, default: Value, inner: str | None = None) -> Value:
        """The scenario's, else the project's."""
        nodes = self._list(key, inner)
        value: Value = nodes[-1].value if nodes else default
        return value

    def _try(self, key: str, known: Known) -> list[Text]:
        """Read a key as the run will, in each layer. Return its texts."""
        reader = KEYS[key].reader
        texts: list[Text] = []
        for layer in self._layers:
            if section := layer.sections.get(key):
                raw = section.plain()
                known.names_in(raw)
                known.attempt(section, partial(reader.read, raw), self._problems)
                texts += texts_in(section, reader.schema)
        return texts

    def _template(self, node: Node, known: Known) -> str:
        known.names_in(node.value)
        known.attempt(node, partial(values.PATH.read, node.value), self._problems)
        return str(node.value)

    def _unset(self) -> tuple[str, ...]:
        """What the scenario sets wins over what the project leaves out."""
        own = self._document.sections.get("env")
        source = self._document.node.source
        return tuple(
            node.value
            for node in self._list("unset")
            if node.source is source or not (own and node.value in own.value)
        )

    def _files(self, known: Known) -> tuple[File, ...]:
        files = []
        for layer in self._layers:
            section = layer.sections.get("files")
            for path, key in section.keys.items() if section else ():
                assert section
                fields = section.value[path].plain()
                files.append(
                    File(self._template(key, known), fields, key.location, key.source.folder)
                )
        return tuple(files)

    def _require_fixtures(self, texts: list[Text], known: Known) -> None:
        for role, node, _ in texts:
            name = known.text(node, []) if role == "fixture" and not known.lenient else None
            if name is not None and not os.path.exists(os.path.join(node.source.folder, name)):
                hint = "Its path starts at the folder of this file."
                self._problems.append(node.problem(f"The fixture {name} does not exist.", hint))

    def _name(self, known: Known, combination: dict[str, Node]) -> str:
        node = self._document.sections.get("name")
        stem = os.path.splitext(os.path.basename(self._document.node.source.name))[0]
        name = (known.text(node, []) or node.value) if node else stem
        chosen = ", ".join(f"{key}={value.value}" for key, value in combination.items())
        return f"{name.strip()} [{chosen}]" if chosen else name.strip()

    def _secrets(self, known: Known, defined_later: set[str]) -> tuple[str, ...]:
        names = []
        own = self._document.node.source
        for node in self._list("secrets"):
            name = node.value.removeprefix("${").removesuffix("}")
            is_known = name in known.values or name in defined_later
            if not is_known and f"env.{name}" in known.constants:
                name = f"env.{name}"
            elif name.startswith("env."):
                known.names_in(f"${{{name}}}")
            elif (
                not is_known and node.source is own
            ):  # the project may list secrets that only some scenarios use
                hint = did_you_mean(
                    name, known.values, 'List the names of variables from "vars", or env.NAME.'
                )
                self._problems.append(
                    node.problem(f'There is no variable "{name}" to keep secret.', hint)
                )
            names.append(name)
        self._masker.add(value for name, value in known.every if name in names)
        return tuple(names)
