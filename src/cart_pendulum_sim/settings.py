"""The cart's settings. Each is a node parameter, and offline runs read the same file."""

from dataclasses import dataclass
from pathlib import Path

from experiment_io.errors import InputError, suggest
from experiment_io.settings import read_parameter_files, setting
from experiment_io.shipped import shipped
from plant_ros.scheduling import priority_setting

Vector = tuple[float, ...]

FREE, BALANCE, SWING_UP = TASKS = ("free", "balance", "swing-up")
FULL = "full"
MODELS = (FULL, "light")
NAMESPACE = "cart_pendulum"
JOINTS = ("x", "theta1", "theta2")
PERIOD_NS = 1_000_000
PERIOD = PERIOD_NS / 1e9
GRAVITY = 9.81
FASTEST = 100.0
"""The largest speed that a start or a push may give, in m/s or rad/s."""


@dataclass(frozen=True)
class Cart:
    """The mechanism."""

    model: str = setting(FULL, "'full', or 'light' for bobs that the cart does not feel")
    cart_mass: float = setting(1.0, "The cart's mass, in kg", minimum=0.01, maximum=1000)
    masses: tuple[float, ...] = setting(
        (0.1, 0.1), "The bobs' masses, in kg", minimum=1e-4, maximum=100, length=2
    )
    lengths: tuple[float, ...] = setting(
        (0.7, 0.5), "The rods' lengths, in m", minimum=0.02, maximum=10, length=2
    )
    cart_damping: float = setting(
        0.0, "Viscous friction on the rail, in N s/m", minimum=0, maximum=1000
    )
    hinge_damping: tuple[float, ...] = setting(
        (0.0, 0.0), "Viscous friction in the hinges, in N m s/rad", minimum=0, maximum=100, length=2
    )
    rail: float = setting(
        1.0, "How far the rail's ends are from its middle, in m", minimum=0.01, maximum=100
    )
    force_limit: float = setting(
        50.0, "The largest force on the cart, in N", minimum=0.01, maximum=1e6
    )

    def __post_init__(self) -> None:
        check_choice("model", self.model, MODELS)
        # Runge-Kutta is unstable where friction stops a motion within half a tick.
        inertias = [m * length**2 for m, length in zip(self.masses, self.lengths, strict=True)]
        for name, damping, inertia in (
            ("cart_damping", self.cart_damping, self.cart_mass),
            *(("hinge_damping", *pair) for pair in zip(self.hinge_damping, inertias, strict=True)),
        ):
            if damping > (most := 2 * inertia / PERIOD):
                cause = f"{damping:g} is too stiff to simulate; for this cart it may be {most:.3g}"
                raise InputError(name, cause)


@dataclass(frozen=True)
class _LoopSettings:
    priority: int = priority_setting()


@dataclass(frozen=True)
class PlantSettings(_LoopSettings):
    initial_position: tuple[float, ...] | None = setting(
        None, "x, theta1 and theta2 at the start", minimum=-100, maximum=100, length=3
    )
    initial_velocity: tuple[float, ...] | None = setting(
        None, "Their rates as the brakes open", minimum=-FASTEST, maximum=FASTEST, length=3
    )
    push: tuple[float, ...] | None = setting(
        None,
        "Impulses along x on the cart and on each bob, in N s",
        length=3,
    )
    push_time: float = setting(
        3.0, "When the push comes, in s after the brakes open", minimum=0, maximum=600
    )


@dataclass(frozen=True)
class ControllerSettings(_LoopSettings):
    assumed_masses: tuple[float, ...] | None = setting(
        None,
        "The bobs' masses that the controller believes, in kg; the true ones if unset",
        minimum=1e-4,
        maximum=100,
        length=2,
    )
    weights: tuple[float, ...] = setting(
        (1.0, 1.0, 1.0, 1.0, 1.0, 1.0),
        "LQR weights of x, theta1, theta2 and their rates, in natural units; the force has 1",
        minimum=1e-3,
        maximum=1e4,
        length=6,
    )
    target: float | None = setting(None, "Where the balanced cart goes, in m")
    target_time: float = setting(
        6.0, "When it sets out, in s after the start", minimum=0, maximum=600
    )
    swing_time: float | None = setting(
        None, "How long the swing-up takes, in s; searched for if unset", minimum=0.1, maximum=30
    )
    reserve: float = setting(
        0.1,
        "The share of rail and force that a swing-up's plan leaves to feedback",
        minimum=0,
        maximum=0.9,
    )


@dataclass(frozen=True)
class Settings:
    """The contents of a settings file."""

    cart: Cart
    plant: PlantSettings
    controller: ControllerSettings


_SECTIONS = {"/**": "cart", "/**/plant": "plant", "/**/controller": "controller"}


def load_settings(file: str | Path | None = None) -> Settings:
    """Read config/cart_pendulum.yaml, then lay ``file`` over it. Both are ROS parameter files."""
    defaults = Settings(Cart(), PlantSettings(), ControllerSettings())
    try:
        return read_parameter_files(defaults, _SECTIONS, shipped("config/cart_pendulum.yaml"), file)
    except InputError as error:
        if error.place != "model":
            raise
        raise InputError(f"{file}, model", error.cause) from None


def check_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(name, f"'{value}' is unknown; {suggest(value, choices)}")
