"""The commands about a robot."""

from pathlib import Path

import click

import scara_control as api
from experiment_io.command_line import command_context
from scara_control.cli.options import description_options


@click.command()
@click.argument("file", required=False)
@description_options
@click.option("--json", "as_json", is_flag=True, help="Print JSON, and draw only with --out.")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Where workspace.png and report.html go. [default: out/robot]",
)
@click.option(
    "--starter",
    type=click.Path(path_type=Path),
    metavar="YAML",
    help="Write a robot YAML to fill in.",
)
@command_context()
def robot(
    file: str | None,
    tool: str | None,
    xacro_args: str | None,
    as_json: bool,
    out: Path | None,
    starter: Path | None,
) -> None:
    """Say what was understood of a robot, and what is missing.

    FILE is a URDF, a xacro file or a robot YAML; without one, the course robot is shown.

    \b
    Example:
      scara robot my_arm.urdf --starter my_arm.yaml
    """
    from experiment_io.command import produce
    from experiment_io.result import summary_text

    report = api.inspect_robot(file, tool=tool, xacro_args=xacro_args)
    if starter:
        report.write_starter(starter)
    if as_json:
        if out:
            report.save(out)
        print(summary_text(report.summary), end="")
        return
    produce(api.RobotReport, lambda _: report, out or Path("out/robot"))
    if starter:
        print(f"\nThe robot YAML to fill in is {starter}")
    if report.robot.remarks:
        print("\nNotes (the quoted keys belong in a robot YAML, which --starter begins):")
        print(*(f"  - {remark}" for remark in report.robot.remarks), sep="\n")
