"""The ``--view`` option and the ``view`` command. This imports little, so that --help is quick."""

from pathlib import Path
from typing import Any

import click

from experiment_io.command_line import execute

DEFAULT_PORT = 8080

view_option = click.option(
    "--view", is_flag=True, help="Show the motion in a browser, until Ctrl-C. (extra: view)"
)


def view_command(program: str) -> click.Command:
    """Return the ``view`` command of the application ``program``."""

    @click.command(
        help=f"""Replay saved results in a browser, with a time slider.

        DIR is the --out folder of an earlier command. The page is served to this machine only,
        until Ctrl-C. Needs the extra 'view'.

        \b
        Example:
          {program} view out/sim
        """
    )
    @click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
    @click.option(
        "--port",
        type=click.IntRange(0, 64000),
        default=DEFAULT_PORT,
        metavar="N",
        help=f"Serve on this port, or on the next that is free. [default: {DEFAULT_PORT}]",
    )
    def view(**arguments: Any) -> None:
        execute("motion_view.viewer:view", **arguments)

    return view
