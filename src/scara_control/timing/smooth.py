"""The fastest timing with a continuous acceleration: under jerk limits, or with a price on heat.

The squared path speed x is a quadratic spline in the distance, with a coefficient for each
interval. Speeds, accelerations and efforts are then linear in the coefficients, and so is each
jerk divided by the path speed. No polynomial can leave rest, so the first and the last interval of
a run have a constant jerk instead: there x grows with the distance to the power 4/3.
"""

import numpy as np

from scara_control.model.kinematics import Array
from scara_control.timing.grid import INSIDE, Grid, GridLimits
from scara_control.timing.interior_point import Problem, minimise
from scara_control.timing.joint_limits import SIGNS
from scara_control.timing.time_law import TimeLaw

FRACTIONS = np.array([INSIDE, 0.5, 1 - INSIDE])

_SIMPSON = np.array([1, 4, 1])[:, None] / 6


def smooth_time_law(grid: Grid, limits: GridLimits, guess: Array, heat_prices: Array) -> TimeLaw:
    """Return the law with the least integral of ``1 + Σ price (effort beside the weight)²``."""
    basis, weight = _basis(grid, FRACTIONS)
    needs, (jerks, aside), count = limits.second_order, limits.third_order, len(grid.run)

    def by_sample(terms: Array) -> Array:
        """Reorder (..., row, limit) as (..., limit, sample, interval)."""
        return terms.reshape(*terms.shape[:-2], count, 3, -1).swapaxes(-1, -3)

    def in_coefficients(terms: Array) -> Array:
        """Turn the factors of x, x'/2 and x''/2 into those of the coefficients."""
        factors = np.ascontiguousarray(by_sample(terms))
        return np.asarray(np.einsum("qmsn,qksn->kmsn", factors, basis[: len(terms)]))

    inertial, push, drag = (
        np.concatenate(SIGNS * term / needs.room, axis=1)
        for term in (needs.inertial, needs.push, needs.drag)
    )
    zero = np.zeros((3 * count, 1))
    inertial = np.concatenate((inertial, needs.speed[:, None] ** 2), axis=1)
    second = in_coefficients(np.array([inertial, np.concatenate((push, zero), axis=1)]))
    jerks = np.concatenate((jerks, -jerks), axis=2)
    jerks[0] += np.tile(aside, 2)
    a = np.concatenate((second, in_coefficients(jerks)), axis=1)
    d = np.zeros(a.shape[1:])
    d[: len(drag[0])] = by_sample(drag)
    e = (np.arange(len(d)) >= len(inertial[0])).astype(float)[:, None, None]

    priced = heat_prices > 0
    heat = needs.efforts[:, :, priced] * np.sqrt(heat_prices[priced])
    heat_a, heat_d = np.zeros((3, 0, 3, count)), np.zeros((0, 3, count))
    if priced.any():
        heat_a, heat_d = in_coefficients(heat[1::-1]), by_sample(heat[2])
    run, fixed = np.cumsum(grid.first) - 1, grid.first | grid.last
    problem = Problem(run, fixed, basis[0], weight, a, d, e, 1 - e, heat_a, heat_d)
    return _time_law(grid, minimise(problem, guess))


def _nodes(grid: Grid) -> tuple[Array, Array]:
    """Return the factors of its three coefficients for x and x'/2 at each interval's start and end.

    An end interval, whose coefficient is 0, joins its neighbour as a quadratic 1.5 times as long.
    """
    free = ~(grid.first | grid.last)
    own = np.where(free, 1.0, 1.5) * grid.length
    before, after, zero = np.roll(own, 1), np.roll(own, -1), np.zeros(len(own))
    one, used = zero + 1, np.array([np.roll(free, 1), free, np.roll(free, -1)])
    start = np.array([[own, before, zero], [-one, one, zero]]) / (before + own)
    end = np.array([[zero, after, own], [zero, -one, one]]) / (own + after)
    return start * used, end * used


def _basis(grid: Grid, fractions: Array) -> tuple[Array, Array]:
    """Return the factors for x, x'/2 and x''/2, and the weights that sum 1 / √x to the time.

    The axes are (quantity, coefficient, sample, interval).
    """
    (x, u), (x_end, u_end) = (node[:, :, None] for node in _nodes(grid))
    length, f = grid.length, fractions[:, None]
    w, gone = (u_end - u) / length, f * length
    basis = np.array([x + gone * (2 * u + gone * w), u + gone * w, w + 0 * gone])
    weight = _SIMPSON * length
    for ends, inner, part, sign in ((grid.first, x_end, f, 1), (grid.last, x, 1 - f, -1)):
        h, inner = length[ends], inner[:, :, ends]
        basis[0][:, :, ends] = inner * part ** (4 / 3)
        basis[1][:, :, ends] = inner * part ** (1 / 3) * sign * 2 / (3 * h)
        basis[2][:, :, ends] = inner * part ** (-2 / 3) * 2 / (9 * h**2)
        weight[:, ends] = 3 * h * (part > 0.9)
    return basis, weight


def _time_law(grid: Grid, c: Array) -> TimeLaw:
    windows, length = np.array([np.roll(c, 1), c, np.roll(c, -1)]), grid.length
    (x, u), (x_end, u_end) = ((node * windows).sum(axis=1) for node in _nodes(grid))
    first, last = grid.first, grid.last
    speed, speed_end = np.sqrt(x) * ~first, np.sqrt(x_end) * ~last
    stiffness = (u_end - u) / length * ~(first | last)
    # With k the stiffness, tanh(√k T / 2) / √k is the length over the sum of the two speeds.
    half = length / (speed + speed_end)
    z = np.sqrt(np.abs(stiffness)) * half + 1e-30
    bent = np.where(stiffness > 0, np.arctanh(np.minimum(z, 1 - 1e-12)), np.arctan(z)) / z
    seconds = half * np.where(first | last, 3.0, 2 * bent)
    jerk = np.where(first | last, 6 * length / seconds**3, stiffness * speed)
    return TimeLaw(*grid, seconds, speed, u * ~first, jerk, stiffness)
