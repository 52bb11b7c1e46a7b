"""Blocking file access on macOS, through sandbox-exec. Nothing here needs macOS to be imported."""
