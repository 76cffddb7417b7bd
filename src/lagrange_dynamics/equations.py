"""The manipulator equations of one mechanism, as `derive` gives them to its user."""

from collections.abc import Mapping
from typing import Any

from lagrange_dynamics.fitting.fit import Fit, Log, fit
from lagrange_dynamics.impacts import Surface
from lagrange_dynamics.mechanism import Mechanism
from lagrange_dynamics.terms import EquationTerms


class Equations(EquationTerms):
    """The terms of ``M a + c + G + w + f = Q``, as SymPy matrices.

    ================  =====  ===========================
    ``mass_matrix``   n x n  M = d²L/dv²
    ``coriolis``      n x 1  c = (d²L/dv dq) v - dT/dq
    ``gravity``       n x 1  G = dU/dq
    ``time_varying``  n x 1  w = d²L/dv dt
    ``friction``      n x 1  f = dD/dv
    ``forces``        n x 1  Q, the generalised forces
    ================  =====  ===========================

    Without ``inputs``, an effort per coordinate is added to Q, and those are the inputs.

    With ``constraints`` φ = 0, their forces ``J' λ`` are added to Q too, where J = dφ/dq. ``gaps``
    are the distances to obstacles, and ``slips`` the speeds along them.
    """

    def numeric(
        self,
        values: Mapping[Any, float] | None = None,
        *,
        restitution: float = 1.0,
        friction: float = 0.0,
    ) -> Mechanism:
        """Return fast functions for these ``values`` of the parameters, by symbol or by name.

        ``restitution`` and ``friction`` are Stronge's and Coulomb's coefficients at the gaps.
        """
        return Mechanism(self, values or {}, Surface(restitution, friction))

    def fit(
        self, *logs: Log, known: Mapping[Any, float] | None = None, smoothing: float | None = None
    ) -> Fit:
        """Fit the parameters that are not ``known`` to logs ``(t, q, u)`` of positions and inputs.

        The equations must be linear in products of those parameters. ``smoothing`` is the width
        of the filter in seconds, which is otherwise chosen to suit the logs' noise.
        """
        return fit(self, logs, known or {}, smoothing)
