"""A person at a program's keyboard, for `explore`, `record` and `--debug`."""
