"""The options of the planner."""

import click

from experiment_io.command_line import options

planning_options = options(
    click.option(
        "--timing",
        "planner__timing",
        type=click.Choice(["program", "fastest"]),
        help="The program's own times, or the fastest that the joints allow. [default: program]",
    ),
    click.option(
        "--effort-reserve",
        "planner__effort_reserve",
        type=float,
        metavar="SHARE",
        help="The share of each effort limit to keep back for feedback. [default: 0.1 for the "
        "fastest timing in a closed loop, else 0]",
    ),
)
