"""The options that several commands share. One named ``section__setting`` sets that setting."""

import click

from experiment_io.command_line import options, out_option
from scara_control.cli.control import control_options
from scara_control.cli.planning import planning_options

PROGRAM_HELP = (
    "PROGRAM is a YAML program, a waypoint table (t,x,y,z,yaw; t and yaw optional) or the name "
    "of a shipped program, such as 'course'."
)

robot_options = options(
    click.option("--tool", metavar="LINK", help="The link that follows the path."),
    click.option("--xacro-args", metavar="'NAME:=VALUE ...'", help="Arguments of a xacro file."),
)
task_options = options(
    click.argument("program"),
    out_option,
    click.option(
        "--robot", metavar="FILE", help="URDF, xacro or robot YAML. [default: the course's]"
    ),
    robot_options,
    click.option(
        "--payload", type=float, metavar="KG", help="The true load. [default: the robot file's]"
    ),
    click.option(
        "--assumed-payload",
        type=float,
        metavar="KG",
        help="The load that the controller and the check are told. [default: the true one]",
    ),
    planning_options,
    control_options,
    click.option(
        "--settings",
        metavar="FILE",
        multiple=True,
        help="A parameter file, or a shipped preset, over config/scara.yaml. May be repeated.",
    ),
)
