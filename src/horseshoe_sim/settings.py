"""How the shoe is thrown. Each setting is an option, a launch argument and a node parameter."""

from dataclasses import dataclass

from experiment_io.settings import setting

NAMESPACE = "horseshoe"
JOINTS = ("x", "y", "theta")
PERIOD_NS = 1_000_000
LAUNCH_TICKS = 200
LAUNCH_TIME = LAUNCH_TICKS * PERIOD_NS / 1e9
LONGEST_THROW, THROW_WITHOUT_DRAG = 60.0, 3.0


@dataclass(frozen=True)
class ThrowSettings:
    angle: float = setting(
        0.0, "The shoe's orientation at the start, in degrees", minimum=-3600, maximum=3600
    )
    speed: float = setting(
        5.0, "The speed along x that the launcher's force gives, in m/s", minimum=0, maximum=100
    )
    spin: float = setting(
        17.0, "The spin that the launcher's torque gives, in rad/s", minimum=-500, maximum=500
    )
    restitution: float = setting(
        0.3, "Stronge's coefficient of restitution; 1 is elastic", minimum=0, maximum=1
    )
    friction: float = setting(
        0.3, "Coulomb's coefficient between shoe and stake", minimum=0, maximum=100
    )
    drag: float = setting(
        2.5, "The ground's drag after the launch, in 1/s; 0 for none", minimum=0, maximum=100
    )
    duration: float = setting(
        0.0,
        f"The longest time to simulate, in s; 0 is until rest, or {THROW_WITHOUT_DRAG:g} s "
        "without drag",
        minimum=0,
        maximum=LONGEST_THROW,
    )

    @property
    def max_ticks(self) -> int:
        seconds = self.duration or (LONGEST_THROW if self.drag else THROW_WITHOUT_DRAG)
        return max(round(seconds * 1e9 / PERIOD_NS), 1)


@dataclass(frozen=True)
class GridSettings:
    angles: int = setting(36, "How many start angles, over a whole turn", minimum=2, maximum=720)
    spins: int = setting(25, "How many spins", minimum=2, maximum=720)
    max_spin: float = setting(24.0, "Spins run from 0 to this, in rad/s", minimum=1, maximum=500)
