"""The commands about a robot."""

from pathlib import Path
from typing import Any

import click

from experiment_io.command_line import execute
from scara_control.cli.options import robot_options


@click.command()
@click.argument("file", required=False)
@robot_options
@click.option("--json", "as_json", is_flag=True, help="Print JSON, and draw only with --out.")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Where workspace.png and report.html go. [default: out/robot]",
)
@click.option(
    "--starter",
    type=click.Path(path_type=Path),
    metavar="YAML",
    help="Write a robot YAML to fill in.",
)
def robot(**arguments: Any) -> None:
    """Say what was understood of a robot, and what is missing.

    FILE is a URDF, a xacro file or a robot YAML; without one, the course robot is shown.

    \b
    Example:
      scara robot my_arm.urdf --starter my_arm.yaml
    """
    execute("scara_control.commands.robot:show_robot", **arguments)


COMMANDS = (robot,)
