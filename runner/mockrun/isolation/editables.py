"""The sources of Python packages that are installed as editable, and so part of their venv."""

import contextlib
import glob
import json
import os
from collections.abc import Iterator
from urllib.parse import unquote, urlsplit


def editable_sources(prefix: str, below: str = "") -> Iterator[str]:
    """`below` is a glob, for a version manager that keeps many environments in its folder."""
    for site in glob.glob(os.path.join(glob.escape(prefix), below, "lib/python*/site-packages")):
        with contextlib.suppress(OSError):
            for name in os.listdir(site):
                if name.endswith(".pth"):
                    yield from _added_to_path(os.path.join(site, name))
                elif name.endswith(".dist-info"):
                    yield from _project(os.path.join(site, name, "direct_url.json"))


def _added_to_path(path: str) -> list[str]:
    """See the documentation of Python's site module."""
    with contextlib.suppress(OSError), open(path, encoding="utf-8", errors="replace") as lines:
        return [line.rstrip() for line in lines if os.path.isabs(line) and "\0" not in line]
    return []


def _project(record: str) -> list[str]:
    """An import hook can lead anywhere in the project that the installer recorded (PEP 610)."""
    with (
        contextlib.suppress(OSError, ValueError, LookupError, TypeError),
        open(record, "rb") as file,
    ):
        origin = json.load(file)
        if origin["dir_info"]["editable"]:
            return [unquote(urlsplit(origin["url"]).path)]
    return []
