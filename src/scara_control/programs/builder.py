"""Programs that are built in Python (docs/programs.md).

The builder writes the same items that a YAML program has, and the same reader checks them. Each
item carries the line of Python that added it, which errors and refusals then name.
"""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict

import numpy as np

from experiment_io.errors import InputError
from scara_control.programs.attachments import flow
from scara_control.programs.program import Program, parse_program

if TYPE_CHECKING:
    from typing_extensions import Unpack

Elbow = Literal["left", "right"]


@dataclass(frozen=True)
class Frame:
    """A work frame: an origin, and a turn about the vertical."""

    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    yaw: float = 0.0


@dataclass(frozen=True)
class Point:
    """A target in the root frame or a work ``frame``. A coordinate that is None stays as it is."""

    x: float | None = None
    y: float | None = None
    z: float | None = None
    yaw: float | None = None
    frame: Frame | None = None
    name: str | None = None

    def offset(self, x: float = 0, y: float = 0, z: float = 0, yaw: float = 0) -> Point:
        """Return this point, moved along the axes of its frame."""
        moved: dict[str, Any] = {"name": self.name and f"near {self.name}"}
        for axis, shift in {"x": x, "y": y, "z": z, "yaw": yaw}.items():
            if shift and getattr(self, axis) is None:
                raise InputError(_caller(), f"the point has no {axis} to offset")
            if shift:
                moved[axis] = getattr(self, axis) + shift
        return dataclasses.replace(self, **moved)


@dataclass(frozen=True)
class By:
    """A target relative to where the tool is, along the axes of ``frame``."""

    x: float | None = None
    y: float | None = None
    z: float | None = None
    yaw: float | None = None
    frame: Frame | Literal["tool"] | None = None


@dataclass(frozen=True)
class Joints:
    """A target of joint values: all from base to tool, or some by name."""

    values: Sequence[float] | np.ndarray | Mapping[str, float]
    name: str | None = None


TargetLike: TypeAlias = Point | By | Joints | Sequence[float] | np.ndarray
"""A sequence is x, y and z, or x, y, z and yaw."""


class Options(TypedDict, total=False):
    """The keys of speed and corners, for one move or as the default of all."""

    speed: float
    speed_share: float
    acceleration: float
    yaw_acceleration: float
    jerk: float
    profile: Literal["trapezoid", "s-curve"]
    blend: float
    anticipation: float
    via: Literal["stop", "exact"]
    allow: str | Sequence[str] | Mapping[str, str | Sequence[str]]


class ProgramBuilder:
    """A program that grows by one item with each call. Calls can be chained.

    >>> part = Point(720, -400, 150, yaw=0, name="part")
    >>> job = ProgramBuilder("pick", length="mm", angle="deg")
    >>> job = job.joint(part.offset(z=50), blend=10).line(part, speed=200).gripper("close")

    The keywords are the keys of a YAML program, in the units ``length`` and ``angle``.
    """

    def __init__(
        self,
        name: str = "program",
        *,
        length: Literal["m", "cm", "mm", "in"] | None = None,
        angle: Literal["rad", "deg"] | None = None,
        start: TargetLike | None = None,
        elbow: Elbow | None = None,
        wrist: Literal["keep-heading", "hold"] | None = None,
        cell: str | Path | None = None,
        **defaults: Unpack[Options],
    ) -> None:
        self._frames: dict[Frame, str] = {}
        self._tools: dict[str, dict[str, Any]] = {}
        self._items: list[str] = []
        self._head = _stated(
            name=name,
            source=_caller(),
            units=_stated(length=length, angle=angle),
            start=None if start is None else self._target(start),
            elbow=elbow,
            wrist=wrist,
            cell=cell,
            **defaults,
        )

    def line(
        self, target: TargetLike, *, duration: float | None = None, **options: Unpack[Options]
    ) -> ProgramBuilder:
        """Move the tool in a straight line."""
        return self._add(line=self._target(target), duration=duration, **options)

    def arc(
        self,
        target: TargetLike,
        through: TargetLike,
        *,
        duration: float | None = None,
        **options: Unpack[Options],
    ) -> ProgramBuilder:
        """Move the tool along the arc that passes ``through`` a point."""
        end, middle = self._target(target), self._target(through)
        return self._add(arc=end, through=middle, duration=duration, **options)

    def circle(
        self,
        centre: TargetLike,
        *,
        angle: float | None = None,
        rise: float | None = None,
        duration: float | None = None,
        **options: Unpack[Options],
    ) -> ProgramBuilder:
        """Go round the vertical through ``centre``, by default once and counter-clockwise."""
        target = self._target(centre)
        return self._add(circle=target, angle=angle, rise=rise, duration=duration, **options)

    def joint(
        self,
        target: TargetLike,
        *,
        elbow: Elbow | None = None,
        duration: float | None = None,
        **options: Unpack[Options],
    ) -> ProgramBuilder:
        """Move all joints in proportion."""
        return self._add(joint=self._target(target), elbow=elbow, duration=duration, **options)

    def travel(
        self, target: TargetLike, *, elbow: Elbow | None = None, **options: Unpack[Options]
    ) -> ProgramBuilder:
        """Take the quickest free route that can be found."""
        return self._add(travel=self._target(target), elbow=elbow, **options)

    def jump(
        self,
        target: TargetLike,
        *,
        lift: float | None = None,
        top: float | None = None,
        clear: float | tuple[float, float] | None = None,
        cross: Literal["line", "joint"] | None = None,
        elbow: Elbow | None = None,
        **options: Unpack[Options],
    ) -> ProgramBuilder:
        """Lift, cross and lower, as one arch."""
        arch = {"lift": lift, "top": top, "clear": clear, "cross": cross, "elbow": elbow}
        return self._add(jump=self._target(target), **arch, **options)

    def toolpath(
        self,
        file: str | Path,
        *,
        frame: Frame | None = None,
        dwell_unit: Literal["s", "ms"] | None = None,
        **options: Unpack[Options],
    ) -> ProgramBuilder:
        """Follow a G-code file."""
        return self._add(toolpath=file, frame=self._frame(frame), dwell_unit=dwell_unit, **options)

    def dwell(self, seconds: float) -> ProgramBuilder:
        """Stop and wait."""
        return self._add(dwell=seconds)

    def gripper(self, word: str) -> ProgramBuilder:
        """Publish ``word`` on the gripper's topic when the last move has ended."""
        return self._add(gripper=word)

    def set(self, **outputs: bool) -> ProgramBuilder:
        """Set these outputs when the last move has ended."""
        return self._add(set=outputs)

    def wait(self, signal: str, *, timeout: float | None = None) -> ProgramBuilder:
        """Wait for an input, such as "ready" or "not busy". A timeout is a fault."""
        return self._add(wait=signal, timeout=timeout)

    def payload(
        self,
        mass: float,
        *,
        centre: tuple[float, float] | None = None,
        inertia: float | None = None,
        assumed: float | None = None,
        shape: Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = None,
    ) -> ProgramBuilder:
        """Carry this load from the end of the last move on."""
        load = _stated(mass=mass, centre=centre, inertia=inertia, assumed=assumed, shape=shape)
        return self._add(payload=load)

    def tool(
        self,
        x: float = 0.0,
        y: float = 0.0,
        z: float = 0.0,
        yaw: float = 0.0,
        *,
        mass: float | None = None,
        shape: Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = None,
    ) -> ProgramBuilder:
        """Go on with a tool whose point is at this pose from the tool link.

        Before any other item, this is the tool that the program starts with.
        """
        name = f"tool {len(self._tools) + 1}"
        self._tools[name] = _stated(x=x, y=y, z=z, yaw=yaw, mass=mass, shape=shape)
        if not self._items:
            self._head["tool"] = name
            return self
        return self._add(tool=name)

    def build(self) -> Program:
        """Check the program, and return it."""
        frames = {name: dataclasses.asdict(frame) for frame, name in self._frames.items()}
        head = self._head | {"frames": frames, "tools": self._tools}
        lines = [f"{key}: {flow(value)}" for key, value in head.items() if value != {}]
        lines += ["moves:", *(f"- {item}" for item in self._items)]
        if not self._items:
            raise InputError(self._head["source"], "the program has no move")
        return parse_program("\n".join(lines) + "\n", "program")

    def to_yaml(self) -> str:
        """Return the text of a YAML program that does the same."""
        return self.build().to_yaml()

    def _add(self, **item: Any) -> ProgramBuilder:
        # As text at once, since the caller may go on to change an array that it gave.
        self._items.append(flow(_stated(**item, source=_caller())))
        return self

    def _target(self, target: TargetLike) -> Any:
        if isinstance(target, Joints):
            return _stated(joints=target.values, name=target.name)
        if not isinstance(target, Point | By):
            return target
        values = _stated(x=target.x, y=target.y, z=target.z, yaw=target.yaw)
        fields = {"by": values} if isinstance(target, By) else values | {"name": target.name}
        return _stated(**fields, frame=self._frame(target.frame))

    def _frame(self, frame: Frame | str | None) -> str | None:
        if isinstance(frame, Frame):
            return self._frames.setdefault(frame, f"frame {len(self._frames) + 1}")
        return frame


def _stated(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


def _caller() -> str:
    """Return the file and line of the code that called into this module."""
    frame = inspect.currentframe()
    while frame and frame.f_code.co_filename == __file__:
        frame = frame.f_back
    return f"{Path(frame.f_code.co_filename).name}, line {frame.f_lineno}" if frame else "program"
