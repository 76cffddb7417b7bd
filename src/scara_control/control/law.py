"""What a control law is, what it is told, and the terms that several laws share."""

from collections.abc import Callable
from typing import Any, NamedTuple

from loop_compiler.tuples import clamp
from scara_control.model.kinematics import Vector
from scara_control.model.vectors import advance

# The speed, in rad/s or m/s, from which a joint is taken to slide with all its friction.
_SLIDING = 2e-3
RESTING = 1e-6


class Gains(NamedTuple):
    """Accelerations per unit of error, so that the same numbers suit any size of arm."""

    kp: Vector
    kd: Vector
    ki: Vector
    # How fast a law may learn what the model lacks, in 1/s.
    observer: float


class Model(NamedTuple):
    """All that a law knows. It comes from the robot file and the settings, never from the plant."""

    # The dynamics with the declared load of ``payload`` kg, and with one kilogram more.
    k: Vector
    k_heavier: Vector
    payload: float
    period: float
    delay: float
    dead_band: float
    gains: Gains
    effort_limits: Vector
    coulomb_friction: Vector
    # The least inertia that each joint's effort meets, in any pose, when the others are free.
    inertia: Vector
    # Added to the mass matrix's diagonal for joints that are light against their friction.
    extra_inertia: Vector


def no_estimates(model: Model, memory: Any) -> Vector:
    return (0.0,)


def never_fails(memory: Any) -> bool:
    return False


class Law(NamedTuple):
    """``step(model, memory, q, v, qd, vd, ad)`` returns the saturated efforts and the new memory.

    ``start`` is the first memory. ``estimate(model, memory)`` returns the values that
    ``estimate_names`` name.
    """

    step: Callable[[Model, Any, Vector, Vector, Vector, Vector, Vector], tuple[Vector, Any]]
    start: Any
    estimate: Callable[[Model, Any], Vector] = no_estimates
    estimate_names: tuple[str, ...] = ()
    name: str = ""
    # Whether all its functions are plain enough for `loop_compiler`.
    compiles: bool = False
    # Once ``failed(memory)``, the arm must be stopped, and ``memory.failure`` says why. ``step``
    # still gives sound efforts for that stop.
    failed: Callable[[Any], bool] = never_fails


def corrected(gains: Gains, q: Vector, v: Vector, qd: Vector, vd: Vector, ad: Vector) -> Vector:
    """Return ``a_d + K_d (v_d - v) + K_p (q_d - q)``."""
    kp, kd = gains.kp, gains.kd
    return (
        ad[0] + kd[0] * (vd[0] - v[0]) + kp[0] * (qd[0] - q[0]),
        ad[1] + kd[1] * (vd[1] - v[1]) + kp[1] * (qd[1] - q[1]),
        ad[2] + kd[2] * (vd[2] - v[2]) + kp[2] * (qd[2] - q[2]),
        ad[3] + kd[3] * (vd[3] - v[3]) + kp[3] * (qd[3] - q[3]),
    )


def directions(model: Model, vd: Vector, ad: Vector) -> Vector:
    """Return which way each joint should slide when the effort acts, from -1 to 1.

    The setpoint decides, because the sign of a measured velocity chatters at rest.
    """
    v = advance(vd, ad, model.period / 2 + model.delay)
    return (
        clamp(v[0] * (1 / _SLIDING), -1.0, 1.0),
        clamp(v[1] * (1 / _SLIDING), -1.0, 1.0),
        clamp(v[2] * (1 / _SLIDING), -1.0, 1.0),
        clamp(v[3] * (1 / _SLIDING), -1.0, 1.0),
    )
