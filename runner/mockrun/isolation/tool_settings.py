"""The setting that moves a well-known tool's files into the scratch root.

mockrun only names it in a hint. It never sets one unasked, because programs can see it.
"""

import os
import re

_BY_PATH = {
    r"/\.pytest_cache(/|$)|/pytest-cache-files-": {
        "PYTEST_ADDOPTS": "-o cache_dir=${root}/tmp/pytest"
    },
    r"/\.mypy_cache(/|$)": {"MYPY_CACHE_DIR": "${root}/tmp/mypy"},
    r"/\.ruff_cache(/|$)": {"RUFF_CACHE_DIR": "${root}/tmp/ruff"},
    r"/\.coverage(\.[^/]*|-journal)?$": {"COVERAGE_FILE": "${root}/tmp/coverage"},
    r"/\.hypothesis(/|$)": {"HYPOTHESIS_STORAGE_DIRECTORY": "${root}/tmp/hypothesis"},
    r"^(/var)?/run/user/\d+/gnupg/S\.": {"GNUPGHOME": "${root}/run"},
}
_JAVA_PROGRAMS = ("java", "javac", "jar", "javadoc", "jshell")


def settings_for(process: str, path: str, project: str | None) -> dict[str, str]:
    """For a process of this name that tried to write here. Empty if none is known."""
    for pattern, settings in _BY_PATH.items():
        if re.search(pattern, path):
            return settings
    if process in _JAVA_PROGRAMS and path.startswith("/tmp/"):
        return {"JAVA_TOOL_OPTIONS": "-Djava.io.tmpdir=${root}/tmp"}
    # cargo makes its folder under a random name first.
    if process == "cargo" and re.search(r"/target(/|\w{6}$|$)|/Cargo\.lock$", path):
        return {"CARGO_TARGET_DIR": "${root}/tmp/target"}
    if process == "uv" and project and path.startswith(project + os.sep):
        return _uv_settings(path.partition("/.venv")[0] if "/.venv" in path else project)
    return {}


def _uv_settings(folder: str) -> dict[str, str]:
    as_it_is = {"UV_NO_SYNC": "1"}
    elsewhere = {"UV_PROJECT_ENVIRONMENT": "${root}/tmp/venv"}
    if os.path.exists(os.path.join(folder, ".venv", "pyvenv.cfg")):
        return as_it_is
    if os.path.exists(os.path.join(folder, "uv.lock")):
        return elsewhere
    return elsewhere | as_it_is  # a sync would write the lock file into the project
