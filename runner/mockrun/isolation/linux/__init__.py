"""Blocking with Landlock and watching with seccomp."""
