"""Results in each format. Reports know results, never step kinds."""

from mockrun import lazy

lazy.submodules(__name__)
