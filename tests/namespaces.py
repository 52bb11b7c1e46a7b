"""Mounts of a test's own, such as a small disk."""

import os
import shutil
import subprocess

import pytest


def in_namespace(set_up):
    """A prefix that runs mockrun with mounts of its own."""
    prefix = [
        "unshare",
        "--mount",
        *([] if os.geteuid() == 0 else ["--map-root-user"]),
        "sh",
        "-c",
        f'{set_up} && exec "$@"',
        "-",
    ]
    if not shutil.which("unshare") or subprocess.run([*prefix, "true"], check=False, capture_output=True).returncode:
        pytest.skip("needs a mount namespace")
    return prefix
