"""Arithmetic on the four joints' values, written out because the loop runs it every tick."""

from scara_control.model.generated_dynamics import advance
from scara_control.model.kinematics import Vector

__all__ = ["add", "advance", "blend", "gap", "minus", "reaches", "saturate", "times"]


def add(a: Vector, b: Vector) -> Vector:
    return (a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3])


def minus(a: Vector, b: Vector) -> Vector:
    return (a[0] - b[0], a[1] - b[1], a[2] - b[2], a[3] - b[3])


def times(a: Vector, b: Vector) -> Vector:
    return (a[0] * b[0], a[1] * b[1], a[2] * b[2], a[3] * b[3])


def blend(a: Vector, b: Vector, fraction: float) -> Vector:
    """Return the point that lies ``fraction`` of the way from a to b."""
    return advance(a, minus(b, a), fraction)


def gap(a: Vector, b: Vector) -> float:
    """Return the largest difference in any joint."""
    return max(abs(a[0] - b[0]), abs(a[1] - b[1]), abs(a[2] - b[2]), abs(a[3] - b[3]))


def saturate(u: Vector, limits: Vector) -> Vector:
    (u0, u1, u2, u3), (most0, most1, most2, most3) = u, limits
    return (
        -most0 if u0 < -most0 else most0 if u0 > most0 else u0,
        -most1 if u1 < -most1 else most1 if u1 > most1 else u1,
        -most2 if u2 < -most2 else most2 if u2 > most2 else u2,
        -most3 if u3 < -most3 else most3 if u3 > most3 else u3,
    )


def reaches(u: Vector, limits: Vector) -> bool:
    """Return whether any value is at its limit."""
    return (
        abs(u[0]) >= limits[0]
        or abs(u[1]) >= limits[1]
        or abs(u[2]) >= limits[2]
        or abs(u[3]) >= limits[3]
    )
