"""Starting programs, ending them, and checking how they ended."""

from mockrun import lazy
from mockrun.language.registry import Need

STEPS_IN = ("starting", "ending", "stop")
ADVICE = {
    Need.TERMINAL: 'Put a "spawn" step before this one.',
    Need.DIRECT_START: "Start it directly, as in:  spawn: mock echo",
    Need.GENTLE_END: 'A program that is killed cannot save its files: end it with a "stop" step.',
}

lazy.submodules(__name__)
