"""The ``start`` topic. Its trajectory is the swing-up to track, and is empty for other tasks."""

import numpy as np
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from cart_pendulum_sim.control.tracking import Plan
from cart_pendulum_sim.settings import JOINTS, PERIOD_NS
from experiment_io.errors import InputError
from plant_ros.stamps import set_stamp, to_nanoseconds

TOPIC = "start"

_LONGEST_NS = 180 * 10**9


def encode(plan: Plan | None) -> JointTrajectory:
    message = JointTrajectory(joint_names=list(JOINTS))
    if plan is not None:
        for time_ns, q, v, a in zip(*(a.tolist() for a in vars(plan).values()), strict=True):
            point = JointTrajectoryPoint(positions=q, velocities=v, accelerations=a)
            set_stamp(point.time_from_start, time_ns)
            message.points.append(point)
    return message


def decode(message: JointTrajectory) -> Plan | None:
    if not message.points:
        return None
    names = list(message.joint_names)
    if sorted(names) != sorted(JOINTS):
        raise InputError(TOPIC, f"the joints must be {', '.join(JOINTS)}")
    rows = [(point.positions, point.velocities, point.accelerations) for point in message.points]
    if any(len(part) != len(JOINTS) for row in rows for part in row) or not np.isfinite(rows).all():
        raise InputError(TOPIC, "each point needs finite positions, velocities and accelerations")
    time_ns = np.array([to_nanoseconds(point.time_from_start) for point in message.points])
    if time_ns[0] or (np.diff(time_ns) <= 0).any() or not PERIOD_NS <= time_ns[-1] <= _LONGEST_NS:
        raise InputError(TOPIC, f"the times must rise from 0 to at most {_LONGEST_NS / 1e9:g} s")
    values = np.array(rows)[..., [names.index(name) for name in JOINTS]]
    return Plan(time_ns, values[:, 0], values[:, 1], values[:, 2])
