"""Least squares on the tool's position, over the parameters that the touches can show."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from experiment_io.errors import InputError, RefusedError
from scara_control.commissioning.calibration.touches import Touches
from scara_control.model.kinematics import Array, Geometry, tool_poses

Rows = NDArray[np.bool_]


class Parameter(NamedTuple):
    """``field`` is the number of `Geometry`, and ``remedy`` the touches that would show it."""

    name: str
    field: str
    unit: str
    remedy: str


_SPREAD, _TURN = (
    "touch measured points all over the workspace",
    "touch with the wrist at several angles",
)
_BOTH_ELBOWS = "touch a point with both elbows"
# Where touches cannot tell two of these apart, the earlier one is fitted.
PARAMETERS = (
    Parameter("elbow_zero", "elbow_offset", "rad", _BOTH_ELBOWS),
    Parameter("forearm_length", "forearm_length", "m", _BOTH_ELBOWS),
    Parameter("tool_x", "tool_x", "m", _TURN),
    Parameter("tool_y", "tool_y", "m", _TURN),
    Parameter("shoulder_zero", "shoulder_offset", "rad", _SPREAD),
    Parameter("upper_arm_length", "upper_arm_length", "m", _SPREAD),
    Parameter("tool_height", "tool_z", "m", "give the x, y and z of a point"),
)
_BASE = [Parameter(f"base_{axis}", f"base_{axis}", "m", _SPREAD) for axis in "xy"]
WRIST_ZERO = Parameter(
    "wrist_zero", "wrist_offset", "rad", "add a column 'yaw' of measured headings"
)

# A parameter is fitted only if it amplifies an error of the touches by less than this.
_LARGEST_AMPLIFICATION = 50.0
# The base moves, or a touch is blamed, only if that lowers χ² by this much: five deviations.
_SIGNIFICANT = 25.0
_FEWEST_SPARE_EQUATIONS = 6
_MOST_FOLDS = 40
_STEP, _NEGLIGIBLE = 1e-6, 1e-5


@dataclass(frozen=True)
class Calibration:
    """Errors are distances in m, by touch. A held-out one is NaN where the others are too few."""

    geometry: Geometry
    # Half the width of the 95% interval of each parameter that was fitted; NaN if unknown.
    intervals: dict[Parameter, float]
    undetermined: list[Parameter]
    before: Array
    after: Array
    held_out: Array


def fit_geometry(nominal: Geometry, touches: Touches) -> Calibration:
    problem, everything = _Problem(nominal, touches), np.ones(len(touches.q), bool)
    before = problem.errors(nominal)
    if before.max() > 0.5 * problem.reach:
        cause = (
            f"the tool is {before.max():.3g} m from this point by the robot file. Is --robot right?"
        )
        advice = "x, y and z are in the root frame, in m unless the header says as in 'x [mm]'"
        raise InputError(touches.places[int(before.argmax())], f"{cause} {advice}")
    has_wrist = touches.q.shape[1] == 4
    candidates = [p for p in PARAMETERS if has_wrist or p.remedy != _TURN]
    free: list[Parameter] = []
    for parameter in candidates:
        # Without a measured point, an arm that shrinks to nothing would fit best.
        anchored = touches.known.any() or parameter.field != "upper_arm_length"
        if anchored and problem.determines([*free, parameter], everything):
            free.append(parameter)
    if not free:
        raise RefusedError(f"the touches in {touches.source} determine nothing; {_SPREAD}")
    fit = problem.solve(free, everything)
    if problem.determines(free + _BASE, everything):
        moved = problem.solve(free + _BASE, everything)
        if fit.cost > _NEGLIGIBLE**2 and moved.explains_more_than(fit, _SIGNIFICANT):
            free, fit = free + _BASE, moved

    held_out = _cross_validate(problem, free, fit)
    spread = np.linalg.norm(np.linalg.pinv(problem.slopes(free, everything, fit.geometry)), axis=1)
    intervals = dict(zip(free, (1.96 * fit.noise * spread).tolist(), strict=True))
    geometry, undetermined = fit.geometry, [p for p in candidates if p not in free]
    if has_wrist and np.isfinite(touches.measured[:, 3]).any():
        geometry, intervals[WRIST_ZERO] = _fit_wrist_zero(geometry, touches)
    elif has_wrist:
        undetermined.append(WRIST_ZERO)
    return Calibration(
        geometry, intervals, undetermined, before, problem.errors(geometry), held_out
    )


class _Solution(NamedTuple):
    geometry: Geometry
    # The sum of the squared misses, and how many more equations than unknowns there are.
    cost: float
    spare: int

    @property
    def noise(self) -> float:
        return float(np.sqrt(self.cost / self.spare)) if self.spare > 0 else np.nan

    def explains_more_than(self, other: "_Solution", chi_squared: float) -> bool:
        is_tested = self.spare >= _FEWEST_SPARE_EQUATIONS
        return is_tested and other.cost - self.cost > chi_squared * self.noise**2


class _Problem:
    def __init__(self, nominal: Geometry, touches: Touches) -> None:
        self.nominal, self.touches = nominal, touches
        self.reach = nominal.upper_arm_length + nominal.forearm_length
        points = np.array(touches.points)
        self._groups = [points == name for name in dict.fromkeys(touches.points) if name]

    def misses(self, geometry: Geometry, rows: Rows) -> Array:
        """Return the tool less its point. An unmeasured point is the mean of its ``rows``."""
        tool = tool_poses(geometry, self.touches.q)[:, :3]
        targets = self.touches.measured[:, :3].copy()
        for group in self._groups:
            targets[group] = tool[group & rows].mean(axis=0) if (group & rows).any() else np.nan
        return tool - targets

    def errors(self, geometry: Geometry, rows: Rows | None = None) -> Array:
        rows = np.ones(len(self.touches.q), bool) if rows is None else rows
        return np.asarray(np.linalg.norm(self.misses(geometry, rows), axis=1))

    def slopes(self, free: Sequence[Parameter], rows: Rows, at: Geometry) -> Array:
        steps = _STEP * np.eye(len(free))
        up, down = (
            np.array([self.misses(_changed(at, free, step), rows)[rows].ravel() for step in side])
            for side in (steps, -steps)
        )
        return np.asarray((up - down).T / (2 * _STEP))

    def determines(self, free: Sequence[Parameter], rows: Rows) -> bool:
        levers = [self.reach if parameter.unit == "rad" else 1.0 for parameter in free]
        sizes = np.linalg.svd(self.slopes(free, rows, self.nominal) / levers, compute_uv=False)
        return len(sizes) == len(free) and bool(sizes.min() > 1 / _LARGEST_AMPLIFICATION)

    def solve(self, free: Sequence[Parameter], rows: Rows) -> _Solution:
        def residuals(change: Array) -> Array:
            return self.misses(_changed(self.nominal, free, change), rows)[rows].ravel()

        found = least_squares(residuals, np.zeros(len(free)), xtol=1e-12, ftol=1e-12, gtol=1e-14)
        unknowns = len(free) + 3 * sum((group & rows).any() for group in self._groups)
        spare = int(3 * rows.sum() - unknowns)
        return _Solution(_changed(self.nominal, free, found.x), 2 * float(found.cost), spare)


def _changed(geometry: Geometry, free: Sequence[Parameter], changes: Array) -> Geometry:
    pairs = zip(free, changes.tolist(), strict=True)
    return geometry._replace(
        **{p.field: getattr(geometry, p.field) + change for p, change in pairs}
    )


def _cross_validate(problem: _Problem, free: Sequence[Parameter], fit: _Solution) -> Array:
    """Return each touch's error under a fit to the others. One that spoils the fit is refused."""
    touches, count = problem.touches, len(problem.touches.q)
    errors = np.full(count, np.nan)
    folds = np.arange(count) % _MOST_FOLDS
    for fold in range(min(count, _MOST_FOLDS)):
        rows = folds != fold
        if problem.determines(free, rows):
            errors[~rows] = problem.errors(problem.solve(free, rows).geometry, rows)[~rows]
    if np.nan_to_num(errors).max() > 10 * _NEGLIGIBLE:
        worst = int(np.nanargmax(errors))
        rest = problem.solve(free, np.arange(count) != worst)
        if rest.explains_more_than(fit, 4 * _SIGNIFICANT) and rest.cost < fit.cost / 2:
            raise RefusedError(
                f"{touches.places[worst]}: this touch is {errors[worst] * 1e3:.3g} mm off, but "
                f"the others agree to {rest.noise * 1e3:.2g} mm. Touch it again, or remove the row"
            )
    return errors


def _fit_wrist_zero(geometry: Geometry, touches: Touches) -> tuple[Geometry, float]:
    """Turn the tool's heading to the measured ones, and leave its point where it is."""
    misses = touches.measured[:, 3] - tool_poses(geometry, touches.q)[:, 3]
    turns = np.exp(1j * misses[np.isfinite(misses)])
    angle = float(np.angle(turns.mean()))
    scatter = np.angle(turns * np.exp(-1j * angle))
    if np.abs(scatter).max() > 0.2:
        cause = "the column 'yaw' does not follow the wrist; in degrees, write 'yaw [deg]'"
        raise InputError(touches.source, cause)
    hand = complex(geometry.tool_x, geometry.tool_y) * np.exp(-1j * angle)
    turned = geometry._replace(
        wrist_offset=geometry.wrist_offset + angle, tool_x=float(hand.real), tool_y=float(hand.imag)
    )
    count = len(turns)
    return turned, 1.96 * float(scatter.std(ddof=1)) / count**0.5 if count > 1 else np.nan
