"""Choosing this platform's way to block and watch. Each is imported only where it is used."""

import sys

from mockrun.isolation.enforcement import Confinement, Enforcement
from mockrun.isolation.policy import Policy


def establish() -> Enforcement:
    """Find out what works, and shield other processes from this one.

    The shield cannot be taken off again, so only a worker may call this.
    """
    if sys.platform == "linux":
        from mockrun.isolation.linux.probe import probe, shield_bystanders

        found = probe()
        shield_bystanders(found.landlock)
        return found
    if sys.platform == "darwin":
        from mockrun.isolation.macos.confinement import probe

        return probe()
    return Enforcement(gaps=("mockrun has no way to block file access on this system.",))


def confinement(policy: Policy, enforcement: Enforcement) -> Confinement:
    """For a program that is forked. On Linux, a thread is confined in its place."""
    if enforcement.sandbox_exec:
        from mockrun.isolation.macos.confinement import MacConfinement

        return MacConfinement(policy)
    return Confinement()
