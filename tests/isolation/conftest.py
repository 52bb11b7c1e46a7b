import sys
from pathlib import Path

import pytest


def pytest_configure(config):
    config.addinivalue_line("markers", "any_kernel: it tests mockrun's rules or words, so .ci/kernels leaves it out")


@pytest.fixture
def with_landlock():
    if sys.platform == "linux":
        from mockrun.isolation.linux import landlock

        try:
            landlock.version()
        except OSError:
            pytest.skip("needs Landlock")


@pytest.fixture
def without():
    """The words to put before a command, so that it runs as on a kernel that lacks something."""
    return lambda what: [sys.executable, str(Path(__file__).with_name("without.py")), what]
