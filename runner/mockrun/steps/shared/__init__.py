"""What several families use. No family imports another."""

from mockrun import lazy

lazy.submodules(__name__)
