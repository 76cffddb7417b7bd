"""The ``scara`` command.

Each module here declares options, and lists its commands in ``COMMANDS``. The work is imported
late, for a quick --help.
"""

import importlib
import pkgutil

import click

from experiment_io.command_line import CONTEXT
from scara_control import __version__


@click.group(context_settings=CONTEXT)
@click.version_option(__version__, prog_name="scara")
def main() -> None:
    """Plan, simulate and run the motions of a SCARA.

    \b
    Example:
      scara sim course --out out/sim

    Exit status: 0 done, 2 bad input, 3 refused as impossible, 4 fault while running.
    """


for module in pkgutil.iter_modules(__path__):
    for command in getattr(importlib.import_module(f"{__name__}.{module.name}"), "COMMANDS", ()):
        main.add_command(command)
