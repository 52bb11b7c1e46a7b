"""No I/O: output as text, searching it, and masking secrets in it."""

from mockrun import lazy

lazy.submodules(__name__)
