"""From YAML, through the schema, to scenarios."""

from mockrun import lazy

lazy.submodules(__name__)
