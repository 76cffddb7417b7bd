"""Two pendulums side by side on one cart (docs/cart.md).

import cart_pendulum_sim as cart

cart.simulate("swing-up", lengths=(0.5, 0.14)).plot()
"""

import importlib
from typing import TYPE_CHECKING, Any

from cart_pendulum_sim.registration import register_with_gymnasium

if TYPE_CHECKING:
    from cart_pendulum_sim.api import CartResult, load_result, run, simulate

__all__ = ["CartResult", "load_result", "run", "simulate"]

register_with_gymnasium()


def __getattr__(name: str) -> Any:
    # A node or --help loads only what it needs.
    if name in __all__:
        return getattr(importlib.import_module(f"{__name__}.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
