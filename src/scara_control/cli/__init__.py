"""The ``scara`` command. Each subcommand calls the function of the Python API that it is named for.

Those are imported when they are first used, which keeps --help quick.
"""

import click

from experiment_io.command_line import CONTEXT
from motion_view.command_line import view_command
from scara_control import __version__
from scara_control.cli import commissioning, motion, operate, ringing, robot, studies


@click.group(context_settings=CONTEXT)
@click.version_option(__version__, prog_name="scara")
def main() -> None:
    """Plan, simulate and run the motions of a SCARA.

    \b
    Example:
      scara sim course --out out/sim

    Exit status: 0 done, 2 bad input, 3 refused as impossible, 4 fault while running.
    """


for command in (
    *(motion.plan, motion.sim, motion.run, studies.compare, studies.sweep),
    *(commissioning.calibrate, commissioning.excite, commissioning.identify, commissioning.tune),
    *(ringing.tap, ringing.resonance, ringing.learn),
    *(operate.goal, operate.tell, operate.pendant, robot.robot, view_command("scara")),
):
    main.add_command(command)
