"""The options of the controller and the simulated plant."""

import click

from experiment_io.command_line import options

control_options = options(
    click.option(
        "--controller",
        "controller__law",
        type=click.Choice(["computed-torque"]),
        help="The control law.",
    ),
)
