"""The collision check of a plan."""

import numpy as np

from scara_control.cell.check import Clearance, Stretch, check_motion
from scara_control.model.kinematics import Array, Vector
from scara_control.timing.plan import Plan


def check_plan(plan: Plan, time: Array, q: Array, measured: Vector | None) -> Clearance:
    """Check the joint positions ``q`` of ``plan``, and a ``measured`` arm's way onto them."""
    route = plan.path.route
    starts, ends = ((t + plan.delay).tolist() for t in (plan.schedule.start, plan.schedule.end))
    stretches = [
        Stretch(start, end, move.step.carried, move.step.style.allow, move.step.place)
        for move, start, end in zip(route.moves, starts, ends, strict=True)
    ]
    # The start comes before its own events, so a part that is picked there may leave its place.
    stretches.insert(0, stretches[0]._replace(end=0.0, carried=route.first.carried))
    if measured:
        time, q = np.append(time[0], time), np.vstack([measured, q])
    cell = plan.program.cell
    return check_motion(route.robot, cell, time, q, stretches, plan.locate, measured is not None)
