"""What the 3D view shows of the cart (docs/viewing.md)."""

import numpy as np

from cart_pendulum_sim.control.tracking import Plan
from cart_pendulum_sim.model.plant import HANGING, CartPlant
from cart_pendulum_sim.model.urdf import BOB_COLORS, PENDULUMS, make_urdf
from cart_pendulum_sim.settings import JOINTS
from cart_pendulum_sim.simulation.experiment import Experiment
from motion_view.linkage import Linkage
from motion_view.stage import Stage, Trace, planned_path


def describe_stage(experiment: Experiment, plan: Plan | None) -> Stage:
    cart, urdf = experiment.cart, make_urdf(experiment.cart)
    traces = tuple(
        Trace(link, (0.0, 0.0, length), color)
        for link, length, color in zip(PENDULUMS, cart.lengths, BOB_COLORS, strict=True)
    )
    planned = []
    if plan is not None:
        linkage, positions = Linkage(urdf, JOINTS), plan.sample(cart)[0][:, :3]
        ticks = np.arange(len(positions), dtype=float)
        planned = [planned_path(ticks, linkage.path(trace, positions)) for trace in traces]
    return Stage(
        title=f"Two pendulums on a cart: {experiment.task}",
        urdf=urdf,
        joints=JOINTS,
        poses=(CartPlant(cart, experiment.plant).position, HANGING, (0.0, 0.0, 0.0)),
        traces=traces,
        eye=(0.2, -1.0, 0.2),
        planned=tuple(planned),
    )
