"""What a program states about the timing of its moves, as arrays with an entry for each move."""

import math
from typing import NamedTuple

import numpy as np

from experiment_io.errors import InputError, RefusedError
from scara_control.model.kinematics import Array
from scara_control.model.units import Unit
from scara_control.paths.moves import GUIDE_FRACTIONS, Indices, Mask, PathSample
from scara_control.paths.route import Route
from scara_control.programs.program import Program
from scara_control.timing.joint_limits import JointLimits
from scara_control.timing.profile import Profiles, ramp_within, top_speed

MAX_TICKS = 1_800_000
# The setpoints of a program that is too long to have one for each tick are this far apart.
SPARSE_PERIOD_NS = 5_000_000
DEFAULT_FRACTION = 0.8
RECOVERY_FRACTION = 0.1

PLANNED = 0.998
"""The fastest timing plans for this much of each limit, to cover what lies between its samples."""

# Each rate of the tool, and the power of the pace that it grows with.
RATES = {"speed": 1, "acceleration": 2, "yaw_acceleration": 2, "jerk": 3}

# The samples of a profile are further apart than those of the fastest timing.
_LARGEST_FRACTION = 0.98
_FEWEST_TICKS = 2
_DEFAULT_RAMP_FRACTION = 1 / 3
_ROUNDING = 1e-9
_ALONG_JOINT_MOVE = np.linspace(0.0, 1.0, 65)


class Takeover(NamedTuple):
    """The arm brakes for this long as a program sets off, and leaves it this much of each limit."""

    seconds: float
    fraction: float


class RateError(RefusedError):
    """Move number ``move`` has a stated time that ``needs`` more of its stated rate ``key``."""

    def __init__(self, message: str, move: int, key: str, needs: float) -> None:
        super().__init__(message)
        self.move, self.key, self.needs = move, key, needs


class TimingConstraints:
    """``tool`` has a row for each of the `RATES`, which is infinite where the program gives none.

    ``speed``, ``acceleration`` and ``jerk`` are what those allow a move's fraction s. The
    ``fastest`` timing keeps no times but those of pauses, and no profile.
    """

    def __init__(self, route: Route, limits: JointLimits, fastest: bool = False) -> None:
        self._route, moves = route, route.moves
        styles = [move.step.style for move in moves]
        self.duration = np.array([math.nan if m.duration is None else m.duration for m in moves])
        if fastest:
            self.duration[~route.still] = math.nan
        self.timed = ~np.isnan(self.duration)
        self.early = route.via_value * (route.via == "anticipation") * (not fastest)
        self.exact = np.flatnonzero((route.via == "exact") & (not fastest))

        self.tool = np.array([[getattr(style, key) for style in styles] for key in RATES])
        self.s_curve = np.array([style.s_curve for style in styles])
        self.tool[1:, route.in_joints] = self.tool[3, ~self.s_curve] = math.inf
        self.s_curve = (np.isfinite(self.tool[3]) if fastest else self.s_curve) | limits.limits_jerk

        stated = np.array([style.speed_share or math.nan for style in styles])
        fraction = np.nan_to_num(stated, nan=1.0 if fastest else DEFAULT_FRACTION)
        self.speed_fraction = np.minimum(fraction, 1.0 if fastest else _LARGEST_FRACTION)
        self.planned = PLANNED if fastest else 1.0
        # The joints' largest rates per unit of s.
        slopes = np.abs(np.diff(route.guide, axis=1)).max(axis=1) / GUIDE_FRACTIONS[1] + 1e-30
        self._joint_jerk = (limits.jerk / slopes).min(axis=1)
        for index in (index for index, move in enumerate(moves) if move.recovers):
            self.speed_fraction[index] = min(self.speed_fraction[index], RECOVERY_FRACTION)
            least = 1.5 * (slopes[index] / limits.speed).max() / RECOVERY_FRACTION
            self.duration[index] = np.maximum(self.duration[index], least)
        self.effort_fraction = self.speed_fraction.copy()

        travel, turn = route.shapes.length, np.abs(route.shapes.drift[:, 3])
        self._ways = np.array([travel, travel, turn, travel]) * ~route.in_joints
        if len(turning := np.flatnonzero(route.in_joints & np.isfinite(self.tool[0]))):
            self._ways[0, turning] = self._fastest_tool(turning)
        self._ways[self._ways < _ROUNDING] = 0.0
        with np.errstate(divide="ignore"):
            self._bounds = self.tool / self._ways
        self.speed, self.jerk = self._bounds[0], self._bounds[3]
        self.acceleration = self._bounds[1:3].min(axis=0)

    def soften(self, move: int, fraction: float) -> None:
        """Leave a move no more than this fraction of the limits, and of its rates but its speed."""
        self.effort_fraction[move] = min(self.effort_fraction[move], fraction)
        self.tool[1:, move] *= fraction
        self._bounds[1:, move] *= fraction
        self.acceleration[move] *= fraction

    def _fastest_tool(self, moves: Indices) -> Array:
        """Return the tool's largest speed per unit of s in each of these joint moves."""
        rows = np.repeat(moves, len(_ALONG_JOINT_MOVE))
        joints = self._route.shapes.at(
            PathSample.steady(rows, np.tile(_ALONG_JOINT_MOVE, len(moves)))
        )
        speeds = np.linalg.norm(self._route.tool_motion(joints, rows)[1, :, :3], axis=1)
        return np.asarray(speeds.reshape(len(moves), -1).max(axis=1) / PLANNED)

    def ramps(self, duration: Array) -> tuple[Array, Array]:
        """Return the ramp and rounding with which each move keeps its rates in ``duration``."""
        acceleration = np.minimum(self.acceleration, 1e30)
        unstated = ((self._ways > 0) & np.isinf(self.tool))[1:3]
        unstated[0] &= np.isinf(self.jerk)
        default = unstated.any(axis=0) | ~self._ways[1:].any(axis=0)
        least = default * _DEFAULT_RAMP_FRACTION * duration
        ramp, rounding = ramp_within(duration, acceleration, self.jerk, self.s_curve)
        ramp = np.maximum(ramp, least)
        # Some of the joints' jerk is left for the path's curvature, and for an overlapping move.
        gentle = self._joint_jerk * np.where(self.early + np.roll(self.early, 1), 0.45, 0.8)
        if (hard := Profiles(duration, ramp, ramp, rounding).peak_rates()[2] > gentle).any():
            # With a jerk j, a move takes at least ∛(32 / j).
            jerk = np.minimum(self.jerk, np.maximum(gentle, 32.001 / duration**3))
            hard &= duration * top_speed(acceleration, jerk, self.s_curve) >= 2
            longer, rounder = ramp_within(duration, acceleration, jerk, self.s_curve)
            ramp, rounding = np.where(hard, (np.maximum(longer, least), rounder), (ramp, rounding))
        return ramp, rounding

    def stretches(self, profiles: Profiles) -> Array:
        """Return how many times as long each move must take for each of the `RATES`."""
        speed, acceleration, jerk = profiles.peak_rates()
        roots = 1 / np.array([*RATES.values()])[:, None]
        return np.asarray(([speed, acceleration, acceleration, jerk] / self._bounds) ** roots)

    def check_durations(self, period: float) -> None:
        """Refuse a stated duration that no profile can fill."""
        duration, moves = self.duration, self._route.moves
        overlap = self.early + np.roll(self.early, 1)
        for index in np.flatnonzero(overlap > duration + _ROUNDING).tolist():
            move = moves[index]
            raise RefusedError(
                f"{move.step.place}: the move {move.title} takes {duration[index]:g} s, less than "
                f"the {overlap[index]:g} s of anticipation at its ends"
            )
        for index in np.flatnonzero(duration < _FEWEST_TICKS * period - _ROUNDING).tolist():
            if (move := moves[index]).step.kind != "dwell":
                least = f"{_FEWEST_TICKS} ticks, {_FEWEST_TICKS * period:g} s"
                raise RefusedError(f"{move.step.place}: a move must take at least {least}")

    def check_rates(self, profiles: Profiles, moves: Mask) -> None:
        """Refuse a stated duration in which one of the ``moves`` cannot keep its stated rates."""
        stretches = self.stretches(profiles) * (self.timed & moves)
        for index, rate in np.argwhere(stretches.T > 1 + 1e-7).tolist():
            key, move, units = [*RATES][rate], self._route.moves[index], self._route.posture.units
            stated, way = self.tool[rate, index], self._ways[rate, index]
            unit = units.angle if key == "yaw_acceleration" else units.length
            distance = "" if move.in_joints else f" {unit.text(way, 4)}"
            raise RateError(
                f"{move.step.place}: the {key} of {rate_unit(unit, key).text(stated)} is too small "
                f"for the{distance or ' move'} {move.title} in {move.duration:g} s",
                index,
                key,
                stated * stretches[rate, index] ** RATES[key],
            )


def rate_unit(unit: Unit, key: str) -> Unit:
    return Unit(unit.name + ("/s", "/s²", "/s³")[RATES[key] - 1], unit.scale)


def tool_stretch(rates: Array, tool: Array, jerk: Array | None) -> Array:
    """Return how many times as long each row must take for the ``tool`` to keep its ``rates``."""
    speed, acceleration = np.linalg.norm(tool[1:, :, :3], axis=2) / rates[:2]
    turning = np.abs(tool[2, :, 3]) / rates[2]
    stretch = np.maximum(speed, np.sqrt(np.maximum(acceleration, turning)))
    if jerk is not None:
        stretch = np.maximum(stretch, np.cbrt(np.linalg.norm(jerk[:, :3], axis=1) / rates[3]))
    return np.asarray(stretch)


def check_times(program: Program, period_ns: int) -> None:
    """Refuse waypoints whose times do not increase, or last too long."""
    least = _FEWEST_TICKS * period_ns / 1e9
    times = np.array([step.time for step in program.steps], float)
    _refuse_too_long(program.steps[-1].place, np.nan_to_num(times[-1] - times[0]), period_ns)
    for index in np.flatnonzero(np.diff(times) < least - _ROUNDING):
        origin, target = program.steps[index : index + 2]
        rule = "times must increase"
        if times[index + 1] > times[index]:
            rule += f" by at least {_FEWEST_TICKS} ticks, {least:g} s"
        raise RefusedError(
            f"{target.place}: waypoint {target.target.name} is at t = {target.time:g} s, and "
            f"{origin.target.name} before it at t = {origin.time:g} s; {rule}"
        )


class TooLongError(InputError):
    """A program would need more than `MAX_TICKS` setpoints."""


def count_ticks(route: Route, duration: float, period_ns: int) -> int:
    """Return how many setpoints a motion of ``duration`` has, or refuse one that is too long."""
    _refuse_too_long(route.moves[-1].step.place, duration, period_ns)
    return max(math.ceil(duration * 1e9 / period_ns - 1e-6), 1) + 1


def _refuse_too_long(place: str, duration: float, period_ns: int) -> None:
    longest = MAX_TICKS * period_ns / 1e9
    if not duration <= longest:
        raise TooLongError(place, f"the program lasts {duration:g} s; the limit is {longest:g} s")


def whole_ticks(seconds: Array, period: float) -> Array:
    return np.asarray(np.ceil(seconds / period - 1e-6) * period)
