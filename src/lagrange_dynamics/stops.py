"""Rigid, inelastic end stops and dry joint friction for any mechanism. All of it compiles."""

import math

from loop_compiler.tuples import Matrix, clamp, inverse, plus, replaced

Vector = tuple[float, ...]

_MAX_SWEEPS = 200
_TOLERANCE = 1e-14
# Friction starts from the last step's answer, so what one step leaves undone the next one does.
_FRICTION_SWEEPS = 8
_CREEP = 1e-10


def apply_stops(
    q: Vector, v: Vector, mass_matrix: Matrix, lower: Vector, upper: Vector
) -> tuple[Vector, Vector]:
    """Return the state after the stops have pushed ``q`` back between ``lower`` and ``upper``.

    A stop pushes on its own joint only, ``M (v+ - v-) = P e_j``, and never pulls. The other
    joints keep their momentum, so they feel the blow through the mass matrix, and no kinetic
    energy is added.
    """
    mobility = inverse(mass_matrix)
    q = _project(q, mobility, lower, upper)
    slowest, fastest = v, v
    for j in range(len(q)):
        slowest = replaced(slowest, j, 0.0 if q[j] <= lower[j] + _TOLERANCE else -math.inf)
        fastest = replaced(fastest, j, 0.0 if q[j] >= upper[j] - _TOLERANCE else math.inf)
    return q, _project(v, mobility, slowest, fastest)


def apply_friction(
    q: Vector, v: Vector, mass_matrix: Matrix, friction: Vector, limits: Vector, h: float
) -> tuple[Vector, Vector, Vector]:
    """Correct a step of ``h`` seconds that was taken with a guess at the ``friction`` efforts.

    Return q, v and the efforts that obey Coulomb's law at the step's end: each either holds its
    joint still, or is at its limit and opposes the motion.
    """
    mobility, guessed = inverse(mass_matrix), v
    for _ in range(_FRICTION_SWEEPS):
        largest = 0.0
        for j in range(len(q)):
            response = h * mobility[j][j]
            effort = clamp(friction[j] - v[j] / response, -limits[j], limits[j])
            change = effort - friction[j]
            if change != 0:
                v = plus(v, mobility[j], h * change)
                friction = replaced(friction, j, effort)
                largest = max(largest, abs(change) * response)
        if largest < _CREEP:
            break
    return plus(q, plus(v, guessed, -1.0), h / 2), v, friction


def _project(x: Vector, mobility: Matrix, lower: Vector, upper: Vector) -> Vector:
    """Return the nearest point of a box in the mass matrix's metric, by projected Gauss-Seidel."""
    push = plus(x, x, -1.0)
    for _ in range(_MAX_SWEEPS):
        largest = 0.0
        for j in range(len(x)):
            unpushed = x[j] - mobility[j][j] * push[j]
            needed = (clamp(unpushed, lower[j], upper[j]) - unpushed) / mobility[j][j]
            if needed != push[j]:
                largest = max(largest, abs(needed - push[j]) * mobility[j][j])
                x = plus(x, mobility[j], needed - push[j])
                push = replaced(push, j, needed)
        if largest < _TOLERANCE:
            break
    for j in range(len(x)):
        x = replaced(x, j, clamp(x[j], lower[j], upper[j]))
    return x
