"""The options of the controller and the simulated plant."""

import click

from experiment_io.command_line import options

law_option = click.option(
    "--controller",
    "controller__law",
    metavar="LAW",
    help="The control law. [default: computed-torque]",
)
integral_option = click.option(
    "--integral/--no-integral",
    "controller__integral",
    default=None,
    help="Add integral action to computed-torque.",
)
seed_option = click.option(
    "--seed",
    "plant__seed",
    type=int,
    metavar="N",
    help="Chooses the simulated plant's noise and model errors.",
)
control_options = options(law_option, integral_option, seed_option)
