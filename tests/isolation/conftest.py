import sys
from pathlib import Path

import pytest


@pytest.fixture
def without():
    """The words to put before a command, so that it runs as on a kernel that lacks something."""
    return lambda what: [sys.executable, str(Path(__file__).with_name("without.py")), what]
