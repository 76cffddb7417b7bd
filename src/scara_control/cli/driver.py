"""The options for driving real hardware."""

import click

from experiment_io.command_line import options


def _names(_: click.Context, __: click.Parameter, text: str | None) -> list[str] | None:
    return None if text is None else text.replace(",", " ").split()


driver_options = options(
    click.option(
        "--driver",
        "driver__driver",
        type=click.Choice(["trajectory", "effort"]),
        help="Drive outside hardware, in place of the plant. Read docs/hardware.md first.",
    ),
    click.option("--states", "driver__states", metavar="TOPIC", help="The driver's JointState."),
    click.option("--commands", "driver__commands", metavar="TOPIC", help="The driver's input."),
    click.option(
        "--allow-effort",
        "driver__allow_effort",
        is_flag=True,
        default=None,
        help="Opt in to torques, of which the driver may keep the last for ever.",
    ),
    click.option(
        "--joints",
        "driver__command_joints",
        metavar="A,B,C,D",
        callback=_names,
        help="The order of an array of efforts. [default: as the receiver says]",
    ),
    click.option(
        "--approach",
        "goals__approach",
        is_flag=True,
        default=None,
        help="Move slowly to the program's start, if the arm is elsewhere.",
    ),
    click.option("--dry-run", is_flag=True, help="Show what would be sent, and send nothing."),
)
