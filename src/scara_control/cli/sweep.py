"""The command that runs one program many times."""

import math
from typing import Any

import click

from experiment_io.command_line import Decorator, execute
from scara_control.cli.motion import sim
from scara_control.cli.options import PROGRAM_HELP, task_options


def _read_range(_: Any, __: Any, text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    try:
        numbers = [float(part) for part in text.split(",")]
    except ValueError:
        numbers = []
    if len(numbers) not in (1, 2) or not all(map(math.isfinite, numbers)):
        raise click.BadParameter(f"must be LOW,HIGH or one number, but is '{text}'")
    if numbers[0] > numbers[-1]:
        raise click.BadParameter(f"the lower end must come first, but it is '{text}'")
    return numbers[0], numbers[-1]


def _range_option(name: str, text: str) -> Decorator:
    return click.option(f"--{name}-range", metavar="LOW,HIGH", callback=_read_range, help=text)


def _sim_options(arguments: dict[str, Any]) -> dict[str, list[str]]:
    """Return the words of each given option that `scara sim` has too, by parameter name."""
    words = {}
    for option in sim.params:
        value = arguments.get(option.name or "")
        if not isinstance(option, click.Option) or value is None:
            continue
        if option.is_flag:
            given = (option.opts if value else option.secondary_opts)[:1]
        else:
            values = value if option.multiple else [value]
            given = [word for each in values for word in (option.opts[0], str(each))]
        words[str(option.name)] = given
    return words


@click.command(epilog=PROGRAM_HELP)
@click.option(
    "--runs",
    type=click.IntRange(1, 10**9),
    default=1000,
    metavar="N",
    help="How many runs. [default: 1000]",
)
@_range_option("payload", "The true load, in kg. [default: 0.5 to 1.5 times --payload]")
@_range_option(
    "load-factor",
    "A factor on every true load. [default: 0.5,1.5 in place of the payload's range, for a "
    "program that picks up loads]",
)
@_range_option(
    "model-error",
    "The largest share by which masses, inertias and friction are off. [default: 0,0.2]",
)
@_range_option("delay", "The time that a command takes to reach the drives, in s.")
@_range_option("kp", "A factor on the position gains.")
@_range_option("kd", "A factor on the velocity gains.")
@click.option(
    "--jobs",
    type=click.IntRange(1, 1024),
    metavar="N",
    help="How many processes. The results do not depend on it. [default: one per core]",
)
@task_options
@click.option(
    "--plant-robot", metavar="FILE", help="The simulated arm's true model. [default: --robot]"
)
def sweep(**arguments: Any) -> None:
    """Simulate many runs with varied loads, model errors, delays or gains.

    Each run draws its values evenly from the ranges, as --seed decides. One number in place of a
    range holds that value. The controller is told the same load in all runs. Writes runs.csv,
    summary.json, report.html, and worst.yaml for the command that replays the worst run.

    \b
    Examples:
      scara sweep course --runs 2000 --out out/sweep
      scara sweep course --delay-range 0,0.02 --kd-range 0.5,1.5
    """
    execute("scara_control.commands.sweep:sweep", sim_options=_sim_options(arguments), **arguments)


COMMANDS = (sweep,)
