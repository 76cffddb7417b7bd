"""What must hold before anything is sent to a driver."""

from experiment_io.errors import InputError, RefusedError
from scara_control.model.robot import Robot
from scara_control.settings.driver import EFFORT, PLANT, DriverSettings


def check_driver(robot: Robot, settings: DriverSettings, *, sends: bool = True) -> None:
    if settings.driver != PLANT:
        robot.require_limits()
    if settings.driver != EFFORT:
        return
    if robot.problems:
        raise RefusedError(
            f"efforts need the true dynamics, and those of {robot.name} are not usable: "
            f"{'. '.join(robot.problems)}. Use the trajectory driver, or `scara identify`"
        )
    if sends and not settings.allow_effort:
        raise InputError(
            "the effort driver",
            "a forward command controller keeps the last torque for ever, also when this program "
            "dies. Give the drives a watchdog of their own and read docs/hardware.md; then opt in "
            "with --allow-effort (the parameter allow_effort)",
        )
