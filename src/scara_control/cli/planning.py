"""The options of the planner."""

import click

from experiment_io.command_line import options

planning_options = options(
    click.option(
        "--timing",
        "planner__timing",
        type=click.Choice(["program"]),
        help="Where the times come from.",
    ),
)
