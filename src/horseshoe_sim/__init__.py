"""A horseshoe, thrown at its stake (docs/horseshoe.md).

import horseshoe_sim as horseshoe

print(horseshoe.simulate(angle=10, restitution=0.1).score)
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from horseshoe_sim.api import SweepResult, ThrowResult, load_result, run, simulate, sweep

__all__ = ["SweepResult", "ThrowResult", "load_result", "run", "simulate", "sweep"]


def __getattr__(name: str) -> Any:
    # A node or --help loads only what it needs.
    if name in __all__:
        return getattr(importlib.import_module(f"{__name__}.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
