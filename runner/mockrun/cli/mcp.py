"""`mockrun mcp`."""

import argparse
import os
import signal
import sys

from mockrun.cli.arguments import Parser, add_isolation
from mockrun.mcp_server.project import Project
from mockrun.model.problem import BadValue


def add_options(parser: Parser) -> None:
    parser.add_argument(
        "--project",
        default=".",
        metavar="DIR",
        help="the project to serve (default: the current one)",
    )
    parser.add_argument(
        "--pass-env",
        action="append",
        default=[],
        metavar="NAME",
        help="let scenarios use ${env.NAME}",
    )
    add_isolation(parser, keeps=False)


def main(options: argparse.Namespace) -> int:
    try:
        from mockrun.mcp_server.server import serve
    except ImportError as error:
        raise BadValue(
            "The agent server needs version 2 of the MCP SDK, which is not installed.",
            'In the folder that you installed mockrun from, run:  pip install ".[mcp]"',
        ) from error
    project = Project(options.project, options.isolation, options.root)
    project.move_in(options.pass_env)
    if os.isatty(0):
        print(
            f"mockrun: Serving {project.path} to an MCP client on standard input. Ctrl-C ends it.",
            file=sys.stderr,
        )
    # The SDK's reader cannot be interrupted. Workers tear down when this process ends.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    serve(project)
    return 0
