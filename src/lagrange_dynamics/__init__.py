"""From a Lagrangian to the manipulator equations, and from those to numbers (docs/toolkit.md)."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lagrange_dynamics.derivation import derive, time_derivative
    from lagrange_dynamics.equations import Equations
    from lagrange_dynamics.fitting.fit import Fit
    from lagrange_dynamics.mechanism import Mechanism
    from lagrange_dynamics.motion import Motion
    from lagrange_dynamics.terms import Linearisation

__all__ = ["Equations", "Fit", "Linearisation", "Mechanism", "Motion", "derive", "time_derivative"]

_MODULES = {
    "Equations": "equations",
    "Fit": "fitting.fit",
    "Linearisation": "terms",
    "Mechanism": "mechanism",
    "Motion": "motion",
    "derive": "derivation",
    "time_derivative": "derivation",
}


def __getattr__(name: str) -> Any:
    # Nodes use this package's plant, and must not pay for importing SymPy.
    if name in _MODULES:
        return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
