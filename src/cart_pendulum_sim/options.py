"""The options that the API, the command line and the launch file share. This imports little."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple, TypedDict

# The command line and the launch file give numbers as text, with commas between them.
Number = float | str | None
Numbers = Sequence[float] | str | None


class CartOptions(TypedDict, total=False):
    lengths: Numbers
    masses: Numbers
    cart_mass: Number
    rail: Number
    force_limit: Number
    model: Literal["full", "light"] | None
    settings: str | Path | None


class TaskOptions(CartOptions, total=False):
    assumed_masses: Numbers
    push: Numbers
    target: Number
    swing_time: Number
    duration: Number


class Option(NamedTuple):
    """``section`` is the part of the settings that holds the setting of the same name."""

    section: str | None
    metavar: str
    help: str


OPTIONS = {
    "lengths": Option("cart", "L1,L2", "The rods' lengths in m. [default: 0.7,0.5]"),
    "masses": Option("cart", "M1,M2", "The bobs' true masses in kg. [default: 0.1,0.1]"),
    "assumed_masses": Option(
        "controller", "M1,M2", "The masses that the controller is told. [default: the true ones]"
    ),
    "cart_mass": Option("cart", "KG", "The cart's mass. [default: 1]"),
    "rail": Option("cart", "M", "From the rail's middle to each end. [default: 1]"),
    "force_limit": Option("cart", "N", "The largest force on the cart. [default: 50]"),
    "model": Option("cart", "full|light", "Whether the cart feels the bobs. [default: full]"),
    "push": Option("plant", "P0,P1,P2", "Impulses in N s on the cart and on each bob, at 3 s."),
    "target": Option("controller", "X", "Where the balanced cart goes, in m, from 6 s on."),
    "swing_time": Option("controller", "S", "The swing-up's duration. [default: searched for]"),
    "duration": Option(None, "S", "How long to run. [default: 10, 12, or the swing-up plus 4]"),
    "settings": Option(None, "FILE", "Damping, start and weights, over config/cart_pendulum.yaml."),
}


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
