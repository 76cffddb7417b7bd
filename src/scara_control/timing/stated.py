"""What a program states about the timing of its moves, as arrays with an entry for each move."""

import math

import numpy as np

from experiment_io.errors import InputError, RefusedError
from scara_control.model.kinematics import Array
from scara_control.paths.path import Lanes, Path
from scara_control.programs.program import Program
from scara_control.timing.profile import Profiles, ramp_within, top_speed

MAX_TICKS = 1_800_000
DEFAULT_SHARE = 0.8

_FEWEST_TICKS = 2
_DEFAULT_RAMP_SHARE = 1 / 3
_ROUNDING = 1e-9
_RATES = (
    ("speed", "m", "/s", 1),
    ("acceleration", "m", "/s²", 2),
    ("yaw_acceleration", "rad", "/s²", 2),
    ("jerk", "m", "/s³", 3),
)


class Stated:
    """Rates are in shares of the move's way, and infinite where the program gives none."""

    def __init__(self, path: Path) -> None:
        self._moves = moves = path.moves
        styles = [move.step.style for move in moves]
        self.duration = np.array([math.nan if m.duration is None else m.duration for m in moves])
        self.timed = ~np.isnan(self.duration)
        self.s_curve = np.array([float(style.s_curve) for style in styles])
        self.share = np.array([style.speed_share or math.nan for style in styles])

        travel, turn = path.shapes.length, np.abs(path.shapes.drift[:, 3])
        ways = np.array([travel, travel, turn, travel]) * ~path.in_joints
        self._ways = np.where(ways < _ROUNDING, 0.0, ways)
        self._rates = np.array([[getattr(style, key) for style in styles] for key, *_ in _RATES])
        with np.errstate(divide="ignore"):
            self._bounds = self._rates / self._ways
        self.speed, self.jerk = self._bounds[0], self._bounds[3]
        self.acceleration = self._bounds[1:3].min(axis=0)

        # The last move ends at rest, and only anticipation reaches into a pause.
        self.via = np.array([*(move.via.kind for move in moves[:-1]), "stop"])
        beside_a_pause = path.still | np.roll(path.still, -1)
        self.via[beside_a_pause & (self.via != "anticipation")] = "stop"
        self.value = np.array([move.via.value for move in moves])
        self.early = self.value * (self.via == "anticipation")
        self.exact = np.flatnonzero(self.via == "exact")
        for index in self.exact.tolist():
            one, other = moves[index : index + 2]
            if one.in_joints != other.in_joints or one.arc.angle or other.arc.angle:
                raise RefusedError(
                    f"{one.step.place}: {one.name} can be passed exactly only between two lines "
                    "or two joint moves; give it a blend, or 'via: stop'"
                )

    def ramps(self, duration: Array) -> tuple[Array, Array]:
        """Return the ramp and rounding with which each move keeps its rates in ``duration``."""
        acceleration, jerk = np.minimum(self.acceleration, 1e30), self.jerk
        ramp, rounding = ramp_within(duration, acceleration, jerk, self.s_curve)
        unstated = ((self._ways > 0) & np.isinf(self._rates))[1:3]
        unstated[0] &= np.isinf(jerk)
        default = unstated.any(axis=0) | ~self._ways.any(axis=0)
        return np.maximum(ramp, default * _DEFAULT_RAMP_SHARE * duration), rounding

    def stretches(self, profiles: Profiles) -> Array:
        """Return how many times as long each move must take for each of the four rates."""
        speed, acceleration, jerk = profiles.peak_rates()
        powers = np.array([[1 / rate[3]] for rate in _RATES])
        return np.asarray(([speed, acceleration, acceleration, jerk] / self._bounds) ** powers)

    def speed_use(self, path: Path, lanes: Lanes) -> Array:
        """Return each row's share of its stated speed. In a blend the higher of the two counts."""
        lead, blended, trail = lanes
        use = lead.rate / self.speed[lead.move]
        speeds = np.where(path.in_joints, math.inf, self._rates[0])
        both = path.shapes.at(lead.of(blended)) + path.shapes.at(trail)
        together = np.linalg.norm(both[1, :, :3], axis=1)
        together /= np.maximum(speeds[lead.move[blended]], speeds[trail.move])
        use[blended] = np.max([use[blended], trail.rate / self.speed[trail.move], together], axis=0)
        return np.asarray(use)

    def check_durations(self, period: float) -> None:
        """Refuse a stated duration that no profile can fill."""
        duration = self.duration
        overlap = self.early + np.roll(self.early, 1)
        for index in np.flatnonzero(overlap > duration + _ROUNDING).tolist():
            move = self._moves[index]
            raise RefusedError(
                f"{move.step.place}: the move {move.title} takes {duration[index]:g} s, less than "
                f"the {overlap[index]:g} s of anticipation at its ends"
            )
        for index in np.flatnonzero(duration < _FEWEST_TICKS * period - _ROUNDING).tolist():
            if (move := self._moves[index]).step.kind != "dwell":
                least = f"{_FEWEST_TICKS} ticks, {_FEWEST_TICKS * period:g} s"
                raise RefusedError(f"{move.step.place}: a move must take at least {least}")

    def check_rates(self, profiles: Profiles) -> None:
        """Refuse a stated duration in which a move cannot keep its stated rates."""
        stretches = self.stretches(profiles) * self.timed
        for index, rate in np.argwhere(stretches.T > 1 + 1e-7):
            (key, unit, per, power), move = _RATES[rate], self._moves[index]
            stated, stretch = self._rates[rate, index], stretches[rate, index]
            longer = self.duration[index] * stretch
            if rate and math.isfinite(self.jerk[index]):
                rates = (x[index : index + 1] for x in (self.acceleration, self.jerk, self.s_curve))
                longer = max(longer, 2 / top_speed(*rates)[0])
            raise RefusedError(
                f"{move.step.place}: the {key} of {stated:g} {unit}{per} is too small for the "
                f"{self._ways[rate, index]:.4g} {unit} {move.title} in {move.duration:g} s; "
                f"that needs {stated * stretch**power:.4g} {unit}{per}, or {longer:.4g} s"
            )


def check_times(program: Program, period_ns: int) -> None:
    """Refuse waypoints whose times do not increase."""
    least = _FEWEST_TICKS * period_ns / 1e9
    times = np.array([step.time for step in program.steps], float)
    for index in np.flatnonzero(np.diff(times) < least - _ROUNDING):
        origin, target = program.steps[index : index + 2]
        rule = "times must increase"
        if times[index + 1] > times[index]:
            rule += f" by at least {_FEWEST_TICKS} ticks, {least:g} s"
        raise RefusedError(
            f"{target.place}: waypoint {target.target.name} is at t = {target.time:g} s, and "
            f"{origin.target.name} before it at t = {origin.time:g} s; {rule}"
        )


def count_ticks(path: Path, duration: float, period_ns: int) -> int:
    """Return how many setpoints a motion of ``duration`` has, or refuse one that is too long."""
    period = period_ns / 1e9
    if not duration <= MAX_TICKS * period:
        cause = f"the program lasts {duration:g} s; the limit is {MAX_TICKS * period:g} s"
        raise InputError(path.moves[-1].step.place, cause)
    return math.ceil(duration / period - 1e-6) + 1
