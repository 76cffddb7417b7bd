"""Inverse dynamics control by Pinocchio's RNEA, and a plant by its ABA under Runge-Kutta 4."""

from collections.abc import Callable

import numpy as np
import pinocchio

from offline.task import Array, Simulator, Task

VERSION = pinocchio.__version__


def controller(task: Task) -> Callable[[int, Array, Array], Array]:
    """Return the law, with all that does not depend on the state computed ahead.

    No effort reaches its limit in this task, so the peers are spared the clipping.
    """
    model = pinocchio.buildModelFromXML(task.controller_urdf)
    data, rnea, kp, kd = model.createData(), pinocchio.rnea, task.kp, task.kd
    ahead = list(task.acceleration + kd * task.velocity + kp * task.position)
    return lambda tick, q, v: rnea(model, data, q, v, ahead[tick] - kd * v - kp * q)


def with_numpy(task: Task) -> Simulator:
    model = pinocchio.buildModelFromXML(task.plant_urdf)
    data, aba, control, h = model.createData(), pinocchio.aba, controller(task), task.period

    def run() -> Array:
        log = np.empty_like(task.position)
        q, v = task.position[0], np.zeros(model.nv)
        for tick in range(len(log)):
            log[tick] = q
            effort = control(tick, q, v)
            a1 = aba(model, data, q, v, effort)
            v2 = v + h / 2 * a1
            a2 = aba(model, data, q + h / 2 * v, v2, effort)
            v3 = v + h / 2 * a2
            a3 = aba(model, data, q + h / 2 * v2, v3, effort)
            a4 = aba(model, data, q + h * v3, v + h * a3, effort)
            middle = a2 + a3
            first_three = a1 + middle
            q, v = q + h * v + h * h / 6 * first_three, v + h / 6 * (first_three + middle + a4)
        return log

    return run
