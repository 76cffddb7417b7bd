"""Several runs side by side in the lanes of one core, from the same ticks as a single run."""

from collections.abc import Iterable, Sequence

from loop_compiler.lanes import side_by_side
from scara_control.control.law import Law
from scara_control.model.robot import Robot
from scara_control.settings.plant import PlantSettings
from scara_control.simulation.closed_loop import ClosedLoop, Run, Steps
from scara_control.simulation.ticks import Setup, ticks_for


def may_go_together(loop: ClosedLoop, robot: Robot, plants: Iterable[PlantSettings]) -> bool:
    """Dead bands, dry friction, encoders and a bus give each run its own way through the code."""
    learns = loop.law.estimate_names or any(loop.gains.ki)
    if learns or any(joint.coulomb_friction for joint in robot.joints):
        return False
    return not any(
        any(plant.coulomb_friction or ())
        or any((plant.encoder_resolution or ()) + (plant.encoder_noise or ()))
        or any(
            (plant.friction_share, plant.delay, plant.jitter, plant.command_loss, plant.motor_lag)
        )
        for plant in plants
    )


def run_together(law: Law, runs: Sequence[Steps]) -> list[Run]:
    """Finish `LANES` runs of one loop, or raise `LanesDifferError`."""
    ticks, calls = side_by_side(ticks_for(law)), [next(run) for run in runs]
    ended: list[Run] = []
    while not ended:
        cases = tuple([(_unseeded(setup), state) for (setup, state), _ in calls])
        results, calls = ticks(cases, calls[0][1]), []
        # The status is a whole number, so the runs share it and end together.
        for run, result in zip(runs, results, strict=True):
            try:
                calls.append(run.send(result))
            except StopIteration as end:
                ended.append(end.value)
    return ended


def _unseeded(setup: Setup) -> Setup:
    """Lanes must agree in all whole numbers, even in seeds from which nothing is drawn."""
    arm = setup.arm
    if not (arm.encoders.exact and arm.drives.exact):
        return setup
    encoders, drives = arm.encoders._replace(seed=0), arm.drives._replace(seed=0)
    return setup._replace(arm=arm._replace(encoders=encoders, drives=drives))
