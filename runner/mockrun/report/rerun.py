"""The command that runs one scenario again. It can be pasted, and never holds a secret."""

import os
import re
import shlex
import sys
from collections.abc import Iterable, Mapping

from mockrun.loading.discovery import is_yaml
from mockrun.model.result import ScenarioResult
from mockrun.model.scenario import Scenario
from mockrun.model.variables import references

# A value with such a name is withheld even where no scenario lists it under "secrets".
_SOUNDS_SECRET = r"(?i)secret|token|passw|passphrase|credential|(^|[_-]|api)(key|pass|pin|pwd?)$"
_LONGEST_VALUE = 200
_MOST_NAMED = 3  # files


def rerun_command(result: ScenarioResult, options: str) -> str:
    path = result.file
    if path.startswith("-") or path.isalpha():  # It would be read as an option or a command.
        path = os.path.join(os.curdir, path)
    return f"mockrun {_quoted(path)}{_keyword_option(result)}{options}"


def review_command(files: Iterable[str], options: str) -> str:
    """Many files are named by their folder."""
    paths = list(dict.fromkeys(map(os.path.normpath, files)))
    if len(paths) > _MOST_NAMED:
        folders = (os.path.dirname(path) or os.curdir for path in filter(is_yaml, paths))
        paths = [*dict.fromkeys(folders), *(path for path in paths if not is_yaml(path))]
    paths = [os.path.join(os.curdir, path) if path.startswith("-") else path for path in paths]
    return f"mockrun review {' '.join(map(_quoted, paths))}{options}"


def rerun_options(
    variables: Mapping[str, str],
    isolation: str,
    scenarios: Iterable[Scenario],
    strict: bool,
    timeout: float | None,
) -> str:
    """The options that bear on a verdict."""
    withheld = _withheld(variables, scenarios) if variables else set()
    words = []
    for name, value in variables.items():
        if name in withheld:
            words.append(f'--var {name}="{_from_the_environment(name, value)}"')
        else:
            words.append(f"--var {name}={_quoted(value)}")
    if timeout is not None:
        words.append(f"--timeout {timeout:f}".rstrip("0").rstrip(".") + "s")
    if strict:
        words.append("--strict")
    if isolation == "checked":
        words.append("--isolation checked")
    return "".join(f" {word}" for word in words)


def _withheld(variables: Mapping[str, str], scenarios: Iterable[Scenario]) -> set[str]:
    names = {name for name in variables if re.search(_SOUNDS_SECRET, name)}
    secrets = {variables[name] for name in names}
    for scenario in scenarios:
        for name, text in _secret_definitions(scenario):
            names.add(name)
            secrets.update(line.strip() for line in text.splitlines())
    for name, value in variables.items():
        if len(value) > _LONGEST_VALUE or any(secret in value for secret in secrets if secret):
            names.add(name)
    return names


def _secret_definitions(scenario: Scenario) -> list[tuple[str, str]]:
    """The name and text of each secret, and of each variable that one is made from."""
    if not scenario.secrets:
        return []
    definitions = {*scenario.vars.items(), *scenario.constants.items()}
    for step in scenario.all_steps:
        for scope in step.scopes:
            definitions.update(scope.values)
    names: set[str] = set()
    wanted = set(scenario.secrets)
    while wanted != names:
        names = set(wanted)
        for name, text in definitions:
            if name in names:
                wanted.update(references(text))
    return [(name, text) for name, text in definitions if name in names]


def _from_the_environment(name: str, value: str) -> str:
    """A reference to the variable that holds the value. If none does, the shell asks for one."""
    likely = name.upper().replace("-", "_")
    holders = [key for key, held in os.environ.items() if held == value and key.isidentifier()]
    if likely in holders:
        return f"${likely}"
    if holders:
        return f"${holders[0]}"
    return f"${{{likely}:?}}"


def _keyword_option(result: ScenarioResult) -> str:
    # Neither a masked secret nor a line break can be typed, so the longest piece stands in.
    pieces = re.split(r"\*\*\*|[\x00-\x1f]", result.name)
    name = max(pieces, key=len)[:_LONGEST_VALUE]
    if not name:
        return ""
    word = f'"{name}"'
    if set(name) & set('"$`\\!') or not name.isprintable():
        word = _quoted(name)
    if name.startswith("-"):
        return f" -k={word}"
    return f" -k {word}"


def _quoted(word: str) -> str:
    if sys.platform == "win32":
        from subprocess import list2cmdline

        return list2cmdline([word])
    if word.isprintable():
        return shlex.quote(word)
    escaped = repr(os.fsencode(word) + b'"')[2:-2]  # With a " in it, repr() escapes every '.
    return f"$'{escaped}'"
