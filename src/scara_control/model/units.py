"""The units in which a program is written, for answering in them."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from scara_control.model.robot import Joint

SCALES = {
    "time": {"s": 1.0, "ms": 1000.0, "min": 1 / 60},
    "length": {"m": 1.0, "cm": 100.0, "mm": 1000.0, "in": 1 / 0.0254},
    "angle": {"rad": 1.0, "deg": 180 / math.pi},
}
"""How many of each unit make the SI one. Dividing by that turns 800 mm into exactly 0.8 m."""


class Unit(NamedTuple):
    name: str
    scale: float

    def text(self, si: float, digits: int = 6) -> str:
        return f"{self.number(si, digits)} {self.name}"

    def number(self, si: float, digits: int = 6) -> str:
        return f"{float(f'{round(si * self.scale, 9) + 0.0:.{digits}g}'):.12g}"

    def rounded(self, si: float, direction: float, digits: int = 4) -> float:
        """Return in SI the next value above (+1) or below (-1) with that many digits in this unit.

        Advice is rounded to the side on which it works.
        """
        value = si * self.scale
        if not value or math.isinf(value):
            return si
        step = 10.0 ** (math.floor(math.log10(abs(value))) + 1 - digits)
        return direction * math.ceil(direction * value / step - 1e-9) * step / self.scale


class ProgramUnits(NamedTuple):
    length: Unit = Unit("m", 1.0)
    angle: Unit = Unit("rad", 1.0)

    @staticmethod
    def of(length_scale: float = 1.0, angle_scale: float = 1.0) -> "ProgramUnits":
        """Return the units that have these `SCALES`."""
        length, angle = (
            next(Unit(*unit) for unit in SCALES[quantity].items() if unit[1] == scale)
            for quantity, scale in (("length", length_scale), ("angle", angle_scale))
        )
        return ProgramUnits(length, angle)

    def point(self, pose: Iterable[float]) -> str:
        """Return a pose's position as text."""
        pairs = zip("xyz", pose, strict=False)
        return ", ".join(f"{axis} = {self.length.number(value)}" for axis, value in pairs)

    def joint(self, joint: Joint) -> Unit:
        return self.length if joint.prismatic else self.angle


SI = ProgramUnits()
SECONDS = Unit("s", 1.0)
