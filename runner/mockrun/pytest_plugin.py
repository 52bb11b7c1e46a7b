"""`pytest --mockrun PATH`. Every pytest run imports this module, so it only adds the options."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("mockrun", "mockrun scenarios").addoption
    add(
        "--mockrun",
        action="store_true",
        help="collect the scenario files under the given paths as tests",
    )
    add("--mockrun-var", action="append", default=[], metavar="NAME=VALUE", help="set ${NAME}")
    add(
        "--mockrun-timeout", metavar="DURATION", help="for each step that has no timeout of its own"
    )
    add("--mockrun-strict", action="store_true", help='override "strict: false"')
    add("--mockrun-update", action="store_true", help="write snapshots that are missing or differ")
    add(
        "--mockrun-skip-missing",
        action="store_true",
        help='skip a scenario whose "requires" is not installed',
    )
    add(
        "--mockrun-artifacts",
        metavar="DIR",
        help="keep each failure's screen, output and recording",
    )
    add("--mockrun-root", metavar="DIR", help="make scratch roots in this folder")
    add(
        "--mockrun-isolation",
        choices=("enforced", "checked"),
        default="enforced",
        help="checked blocks nothing",
    )


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("mockrun"):
        from mockrun.pytest_items import Scenarios

        config.pluginmanager.register(Scenarios(config), "mockrun-scenarios")
