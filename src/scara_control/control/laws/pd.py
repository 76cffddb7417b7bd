"""Independent PD loops with gravity compensation: the baseline, which knows no dynamics."""

from scara_control.control.law import Law, Model, corrected
from scara_control.model.generated_dynamics import inverse_dynamics
from scara_control.model.kinematics import REST, Vector
from scara_control.model.vectors import add, saturate, times


def step(
    model: Model, memory: float, q: Vector, v: Vector, qd: Vector, vd: Vector, ad: Vector
) -> tuple[Vector, float]:
    """``τ = I (K_d ė + K_p e) + G``, with a constant inertia I for each joint."""
    gravity = inverse_dynamics(REST, REST, REST, model.k, 0.0)
    feedback = times(model.inertia, corrected(model.gains, q, v, qd, vd, REST))
    return saturate(add(gravity, feedback), model.effort_limits), memory


LAW = Law(step, start=0.0)
