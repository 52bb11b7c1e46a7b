"""Keeping programs on Windows. `echo` and `command_line` are plain logic, and run anywhere."""
