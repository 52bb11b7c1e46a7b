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
            yield from _sources_in(site)


def _sources_in(site: str) -> Iterator[str]:
    """A line of a .pth file names a folder or installs an import hook. See Python's site module."""
    names = os.listdir(site)
    has_hook = False
    for name in names:
        if name.endswith(".pth"):
            with open(os.path.join(site, name), encoding="utf-8", errors="replace") as file:
                lines = file.read().replace("\0", "").splitlines()
            yield from (line.rstrip() for line in lines if os.path.isabs(line))
            hooks = [line for line in lines if line.startswith("import")]
            has_hook |= any("editable" in name + line for line in hooks)
    if has_hook:
        yield from _recorded_projects(site, names)


def _recorded_projects(site: str, names: list[str]) -> Iterator[str]:
    """A hook can lead anywhere in the project that the installer recorded (PEP 610)."""
    for name in names:
        record = os.path.join(site, name, "direct_url.json")
        if name.endswith(".dist-info") and os.access(record, os.R_OK):
            with (
                contextlib.suppress(ValueError, LookupError, TypeError),
                open(record, "rb") as file,
            ):
                origin = json.load(file)
                if origin["dir_info"]["editable"]:
                    yield unquote(urlsplit(origin["url"]).path)
