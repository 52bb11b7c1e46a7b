"""The scratch root, the environment, the policy and its proof."""

from mockrun import lazy

lazy.submodules(__name__)
