"""Between joints and motors, for a driver that knows nothing of the gears.

With the motors' angles ``θ = N q``, equal power gives the joints' efforts ``τ = Nᵀ τ_m``.
"""

import numpy as np

from experiment_io.errors import InputError
from scara_control.model.kinematics import Array, Vector
from scara_control.model.robot import Robot


class Transmission:
    """Each method takes one vector or rows of them, in role order."""

    def __init__(self, robot: Robot) -> None:
        self._ratios = np.array(
            [
                [
                    joint.drive.ratios.get(other.name, float(other is joint))
                    for other in robot.joints
                ]
                for joint in robot.joints
            ]
        )
        if np.linalg.matrix_rank(self._ratios) < len(robot.joints):
            cause = "the motors' positions do not tell the joints'; check gear_ratio and coupling"
            raise InputError(robot.name, cause)
        self._inverse = np.linalg.inv(self._ratios)

    def motor_motion(self, joints: Vector | Array) -> Array:
        return np.asarray(joints @ self._ratios.T)

    def joint_motion(self, motors: Vector | Array) -> Array:
        return np.asarray(motors @ self._inverse.T)

    def motor_efforts(self, joints: Vector | Array) -> Array:
        return np.asarray(joints @ self._inverse)

    def joint_efforts(self, motors: Vector | Array) -> Array:
        return np.asarray(motors @ self._ratios)

    def joint_state(self, q: Vector, v: Vector, effort: Vector) -> tuple[Vector, Vector, Vector]:
        """Return a driver's report of its motors as one of the joints."""
        position, velocity = self.joint_motion(np.array([q, v])).tolist()
        return tuple(position), tuple(velocity), tuple(self.joint_efforts(effort).tolist())
