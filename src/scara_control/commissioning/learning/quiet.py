"""The ringing that a correction would leave at each stop of a shaped motion.

The encoders do not see it, so without this a correction would undo the shaping.
"""

import math
from typing import Any

import numpy as np

from scara_control.execution.splices import load_at
from scara_control.model.elasticity import elastic_constants, held_modes
from scara_control.model.kinematics import ELBOW, SHOULDER, Array
from scara_control.model.robot import Robot
from scara_control.model.trajectory import Trajectory
from scara_control.settings.planning import MODEL
from scara_control.timing.plan import Plan
from scara_control.timing.shapers import Shaping

# In s: how long before a stop a correction still counts. Its ringing costs as much as a distance
# from the path of that size would over the second time, which is long so that shaping comes first.
_MEMORY, _LASTS = 1.0, 20.0
_DAMPING_RATIO, _MARGIN, _POSES = 0.02, 0.08, 5


def ringing_rows(
    robot: Robot,
    plan: Plan,
    joints: Trajectory,
    shaping: Shaping | None,
    knots: Array,
    levers: Array,
) -> Any:
    """Return a sparse matrix that takes a correction at the ``knots`` to weighted amplitudes."""
    from scipy import sparse

    step, rows = knots[1] - knots[0], [sparse.csr_matrix((0, 4 * len(knots)))]
    if shaping is None:
        return rows[0]
    roles = robot.elastic_roles if shaping.method == MODEL else [SHOULDER, ELBOW]
    each_joint = sparse.csr_matrix(np.diag(levers)[roles])
    for stop in plan.schedule.end[plan.path.stops & ~plan.path.route.still]:
        rates = math.tau * _frequencies(robot, plan, joints, shaping, stop)
        if not len(rates := rates[rates * step < 2]):
            continue
        # The correction may still act in the pause after the stop.
        later = plan.schedule.start[~plan.path.route.still & (plan.schedule.start > stop - step)]
        end = min(later.min(initial=knots[-1]), stop + _MEMORY / 2)
        near = np.flatnonzero((knots > stop - _MEMORY) & (knots <= end))[1:-1]
        kicks = np.exp(np.outer(rates * (1j + _DAMPING_RATIO), knots[near] - stop))
        kicks *= math.sqrt(_LASTS / step / len(rates)) / (rates[:, None] * step)
        curvature = sparse.diags(
            [1.0, -2.0, 1.0], near[0] + np.arange(-1, 2), (len(near), len(knots))
        )
        amplitudes = sparse.csr_matrix(np.vstack((kicks.real, kicks.imag))) @ curvature
        rows.append(sparse.kron(amplitudes, each_joint, "csr"))
    return sparse.vstack(rows, "csr")


def _frequencies(
    robot: Robot, plan: Plan, joints: Trajectory, shaping: Shaping, stop: float
) -> Array:
    """Return frequencies across those that each mode has on the way to this stop."""
    if shaping.method == MODEL:
        k = elastic_constants(robot, load_at(shaping.load, plan.events, stop))
        poses = joints.at(np.linspace(stop - _MEMORY / 2, stop, _POSES)).position.tolist()
        modes = np.array([held_modes(robot, k, tuple(q)).frequencies for q in poses]).T
    else:
        modes = np.array([[float(shaping.method)]])
    bands = ((mode.min() * (1 - _MARGIN), mode.max() * (1 + _MARGIN)) for mode in modes)
    return np.concatenate([np.arange(low, high, 0.7 / _MEMORY) for low, high in bands])
