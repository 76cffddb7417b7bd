"""The ``--view`` option and the ``view`` command. This imports little, so that --help is quick."""

from pathlib import Path

import click

from experiment_io.command_line import command_context
from motion_view import DEFAULT_PORT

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
    @command_context()
    def view(folder: Path, port: int) -> None:
        from motion_view.viewer import Viewer

        with Viewer(True, port, "view") as viewer:
            viewer.replay(folder)

    return view
