"""The commands that talk to a running SCARA."""

from typing import Any

import click

import scara_control
from experiment_io.command_line import command_context
from experiment_io.errors import InputError
from scara_control.cli.options import cell_option, robot_options, settings_option
from scara_control.pendant import DEFAULT_POINTS, DEFAULT_PORT

_namespace = click.option(
    "--namespace", default="scara", show_default=True, metavar="NAME", help="The nodes' namespace."
)


@click.command()
@click.argument("program", required=False)
@click.option("--pose", metavar="X,Y,Z,YAW", help="Move the tool there, in place of a program.")
@click.option(
    "--speed",
    type=click.FloatRange(0, 100, min_open=True),
    default=25.0,
    show_default=True,
    metavar="PERCENT",
    help="The percentage of the limits that a move to a pose uses.",
)
@click.option("--replace", is_flag=True, help="Take over from the running goal, without a stop.")
@click.option("--recover", is_flag=True, help="Go on with the program that was stopped.")
@_namespace
@command_context()
def goal(
    program: str | None,
    pose: str | None,
    speed: float,
    replace: bool,
    recover: bool,
    namespace: str,
) -> None:
    """Send a program or a pose to running nodes, and wait for the result.

    Exits with 0 when it is done, 3 when it is refused and 4 when it is aborted. Ctrl-C stops the
    arm.

    \b
    Example:
      scara goal --pose 0.6,-0.5,0.3,0
    """
    from experiment_io.text import parse_number
    from scara_control.programs.goals import program_to_pose
    from scara_control.programs.loading import load_program

    if recover:
        if program or pose or replace:
            raise InputError("--recover", "takes no PROGRAM, --pose or --replace")
        wanted = None
    elif program is not None and pose is None:
        wanted = load_program(program)
    elif pose is not None and program is None:
        words = pose.replace(",", " ").split()
        if len(words) != 4:
            raise InputError("--pose", f"needs the 4 numbers x,y,z,yaw, but is '{pose}'")
        values = tuple(parse_number(word, "--pose", "each value") for word in words)
        wanted = program_to_pose(values, speed / 100)
    else:
        raise InputError("goal", "give either a PROGRAM or a --pose")
    with scara_control.Client(namespace) as client:
        try:
            (
                client.send(wanted, replace=replace) if wanted else client.recover()
            ).wait().raise_unless_done()
        except KeyboardInterrupt:
            client.stop()
            raise
    print("done")


@click.command()
@click.argument("folder", metavar="[PROJECT]", default=".")
@robot_options
@cell_option
@click.option("--payload", type=float, metavar="KG", help="The load. [default: the robot file's]")
@settings_option
@click.option("--attach", is_flag=True, help="Use the nodes that already run in --namespace.")
@click.option(
    "--namespace",
    metavar="NAME",
    help="The nodes' namespace. [default: scara with --attach, and else a new one]",
)
@click.option(
    "--points",
    default=DEFAULT_POINTS,
    show_default=True,
    metavar="FILE",
    help="The file in PROJECT that taught points go into.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 64000),
    default=DEFAULT_PORT,
    show_default=True,
    metavar="N",
    help="Serve on this port, or on the next that is free.",
)
@command_context()
def pendant(
    folder: str, attach: bool, namespace: str | None, points: str, port: int, **arm: Any
) -> None:
    """Jog, teach points and run programs from a page in the browser.

    It starts a simulated arm, or with --attach serves one that is running. PROJECT is the folder of
    the programs and the points file, by default this one. The page is served to this machine only,
    until Ctrl-C. Needs the extra 'view'.

    \b
    Example:
      scara pendant --robot light --cell workcell
    """
    from scara_control.pendant.project import Project
    from scara_control.pendant.serving import serve_pendant

    serve_pendant(Project(folder, points), port, namespace, attach, arm)


@click.command()
@click.argument("action", type=click.Choice(["stop", "reset", "pause", "resume", "speed"]))
@click.argument("percent", type=click.FloatRange(0, 100), required=False)
@_namespace
@command_context()
def tell(action: str, percent: float | None, namespace: str) -> None:
    """Stop, reset, pause or resume a running SCARA, or set its speed in PERCENT.

    \b
    Example:
      scara tell speed 50
    """
    if (action == "speed") != (percent is not None):
        raise InputError(action, "needs a PERCENT" if percent is None else "takes no PERCENT")
    with scara_control.Client(namespace) as client:
        if percent is None:
            getattr(client, action)()
        else:
            client.set_override(percent / 100)
    print("done")
