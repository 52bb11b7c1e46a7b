"""Loading scenarios, and running them."""

import os
from collections.abc import Iterable, Mapping

from mockrun.loading.building import Overrides
from mockrun.loading.loader import Loader
from mockrun.model.result import RunResult
from mockrun.model.scenario import Scenario, Settings
from mockrun.pool.pool import Pool


def load_scenarios(
    *paths: str | os.PathLike[str],
    variables: Mapping[str, str] | None = None,
    timeout: float | None = None,
) -> list[Scenario]:
    """Load files, folders and globs. Raises InvalidScenarios, with every problem in them.

    `variables` and `timeout` (in seconds) are the command line's --var and --timeout.
    """
    loader = Loader(Overrides(variables or {}, timeout))
    return loader.paths(os.fspath(path) for path in paths).valid()


def parse_scenarios(
    text: str,
    *,
    name: str = "scenario.yaml",
    folder: str | os.PathLike[str] = ".",
    variables: Mapping[str, str] | None = None,
    timeout: float | None = None,
) -> list[Scenario]:
    """Load YAML text as if it were the file `name` in `folder`. Raises InvalidScenarios."""
    loader = Loader(Overrides(variables or {}, timeout))
    return loader.text(text, name, os.fspath(folder)).valid()


def run_scenarios(scenarios: Iterable[Scenario], settings: Settings | None = None) -> RunResult:
    """Run them in worker processes, and return when nothing of them is left.

    A project's `setup` runs once for each call. Any thread may call it.
    """
    settings = settings or Settings()
    with Pool(settings.isolation) as pool:
        return pool.run(list(scenarios), settings)
