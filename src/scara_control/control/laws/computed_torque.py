"""Inverse dynamics, with integral action and friction compensation where they are asked for."""

from loop_compiler.tuples import clamp
from scara_control.control.law import RESTING, Law, Model, corrected, directions
from scara_control.model.generated_dynamics import inverse_dynamics
from scara_control.model.kinematics import REST, Vector
from scara_control.model.vectors import add, advance, reaches, saturate, times

# A larger error, in rad or m, is a transient. Integrating all of it would cause an overshoot.
_LARGEST_ERROR = 0.01


def step(
    model: Model, integral: Vector, q: Vector, v: Vector, qd: Vector, vd: Vector, ad: Vector
) -> tuple[Vector, Vector]:
    """``τ = B(q) y + n(q, v) + F sign(v_d)``, with ``y = a_d + K_d ė + K_p e + K_i ∫e``.

    n is the model's Coriolis, viscous and gravity efforts, and F its Coulomb friction. Where the
    model is right, each joint's error obeys ``ë + K_d ė + K_p e + K_i ∫e = 0``.
    """
    ki, dry = model.gains.ki, model.coulomb_friction
    y = corrected(model.gains, q, v, qd, vd, add(ad, integral))
    wanted = add(inverse_dynamics(q, v, y, model.k, 0.0), times(model.extra_inertia, y))
    if dry[0] + dry[1] + dry[2] + dry[3] > 0:
        wanted = add(wanted, times(dry, directions(model, vd, ad)))
    if ki[0] + ki[1] + ki[2] + ki[3] > 0:
        if reaches(wanted, model.effort_limits):
            # One saturated joint disturbs all others, so all integrals stop, and slowly let go.
            integral = advance(integral, integral, -model.period)
        else:
            error = (
                _counted(qd[0] - q[0], vd[0], model.dead_band),
                _counted(qd[1] - q[1], vd[1], model.dead_band),
                _counted(qd[2] - q[2], vd[2], model.dead_band),
                _counted(qd[3] - q[3], vd[3], model.dead_band),
            )
            integral = advance(integral, times(ki, error), model.period)
    return saturate(wanted, model.effort_limits), integral


def _counted(error: float, speed: float, dead_band: float) -> float:
    """Friction holds a joint that rests within the dead band, so its integral would only drift."""
    if abs(speed) <= RESTING and abs(error) < dead_band:
        return 0.0
    return clamp(error, -_LARGEST_ERROR, _LARGEST_ERROR)


LAW = Law(step, start=REST)
