"""From a Lagrangian to the manipulator equations, and from those to numeric code."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lagrange_dynamics.derivation import Equations, derive

__all__ = ["Equations", "derive"]


def __getattr__(name: str) -> Any:
    # Nodes use this package's plant, and must not pay for importing SymPy.
    if name in __all__:
        from lagrange_dynamics import derivation

        return getattr(derivation, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
