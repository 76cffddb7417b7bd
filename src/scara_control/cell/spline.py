"""A smooth path in the joints: the uniform cubic B-spline of some control points."""

import functools
from dataclasses import dataclass

import numpy as np

from scara_control.model.kinematics import Array

# Row k has the weights of four control points in the coefficient of u to the power of k.
_CUBIC = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6


@dataclass(frozen=True, eq=False)
class JointSpline:
    """It runs from the first row of ``control`` to the last, and never leaves their hull.

    Its curvature is continuous, and 0 at both ends. With two rows it is a straight line.
    """

    control: Array

    def at(self, s: Array, orders: int = 3) -> Array:
        """Return q and its derivatives by s, which runs from 0 to 1, as (orders, len(s), 4)."""
        c, spans = self.control, len(self.control) - 1
        extended = np.vstack([2 * c[0] - c[1], c, 2 * c[-1] - c[-2]])
        span = np.clip((s * spans).astype(int), 0, spans - 1)
        u, terms = (
            (s * spans - span)[:, None],
            np.tensordot(_CUBIC, extended[span + np.arange(4)[:, None]], 1),
        )
        values = []
        for _ in range(orders):
            values.append(functools.reduce(lambda total, term: total * u + term, terms[::-1]))
            terms = terms[1:] * np.arange(1, len(terms))[:, None, None] * spans
        return np.array(values)


@functools.lru_cache(maxsize=32)
def basis(count: int, per_span: int) -> Array:
    """Return the matrices that take ``count`` control points to even samples of q, q' and q''."""
    return JointSpline(np.eye(count)).at(np.linspace(0, 1, per_span * (count - 1) + 1))
