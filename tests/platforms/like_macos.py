"""`.ci/like-macos` installs this as sitecustomize, so that mockrun's processes work as they do on macOS."""

import os
import sys

IS_MAIN = sys.orig_argv[1:3] == ["-m", "mockrun"]
IS_WORKER = "from mockrun.pool.worker import" in sys.orig_argv[-1]

if IS_MAIN or IS_WORKER:
    # Not "from mockrun.processes import": that gives stand-ins, which would lose the changes.
    import mockrun.isolation.guards as guards
    import mockrun.processes.executables as executables
    import mockrun.processes.proc_monitor as proc_monitor
    from mockrun.terminal.terminal import Terminal

    # Landlock alone stands in for sandbox-exec, and would otherwise be refused.
    refusal = guards.refusal
    guards.refusal = lambda machine, rules: None if machine.landlock else refusal(machine, rules)
    proc_monitor.is_available = lambda: False
    executables.SHELL = (os.path.join(os.path.dirname(__file__), "sh"), "-c")
    hear_exit = Terminal._exited

    def end_output_first(terminal):
        """XNU revokes the terminal as the program exits, which is before its keeper can tell."""
        if terminal.is_open:
            terminal.device.program_exited()
            terminal.read()
            terminal.read()
        hear_exit(terminal)

    Terminal._exited = end_output_first
