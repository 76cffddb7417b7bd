"""Identify an arm from a recording, and judge the result on data that was not fitted."""

import dataclasses
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.ndimage import binary_dilation

from experiment_io.errors import RefusedError
from lagrange_dynamics.fitting.filtering import FilteredLog, filter_log
from lagrange_dynamics.fitting.regression import choose_smoothing, regress, root_mean_square
from scara_control.commissioning.identification.base_parameters import BaseParameters, Parameter
from scara_control.commissioning.identification.estimation import estimate
from scara_control.commissioning.identification.guess import make_guess
from scara_control.commissioning.identification.physical import PhysicalModel
from scara_control.commissioning.identification.recording import Recording
from scara_control.description.loading import Description
from scara_control.model.kinematics import SLIDE, Array
from scara_control.model.robot import GRAVITY

# The motion is cut into this many stretches, and every fourth is held out. Its end alone would
# often be the only part in which some joint goes back.
_STRETCHES = 12
# A parameter is open if its 95% interval is wider than this share of it, and the doubt could
# change some joint's effort in a brisk motion by this share of it.
_WIDEST_INTERVAL, _LARGEST_EFFECT = 0.25, 0.05
_FEWEST_SAMPLES = 25
# A joint that moves less, in rad and in m, is taken to stand still.
_LEAST_TURN, _LEAST_STROKE = 0.02, 0.002
# In standard deviations, for 95%.
_INTERVAL = 1.96


@dataclass(frozen=True)
class Finding:
    """A base parameter of the arm with its load. ``interval`` is half of the 95% one's width."""

    parameter: Parameter
    value: float
    interval: float
    determined: bool


@dataclass(frozen=True)
class Comparison:
    """Smoothed efforts, as logged and as predicted, by sample and joint."""

    equations: FilteredLog
    logged: Array
    predicted: Array

    @property
    def errors(self) -> Array:
        """Each joint's RMS error while it moves, in its own unit; NaN if it never does."""
        return root_mean_square(self.predicted - self.logged, self.equations)

    @property
    def relative_errors(self) -> Array:
        """The `errors` as fractions of the RMS efforts."""
        return self.errors / np.maximum(root_mean_square(self.logged, self.equations), 1e-12)


@dataclass(frozen=True)
class Fit:
    # With the direction of gravity, where only the log could tell it.
    description: Description
    payload: float
    table: Array
    findings: list[Finding]
    # From a logged effort to the logged motion, in s.
    delay: float
    # The width of the filter, in s.
    smoothing: float
    fitted: Comparison
    # The same samples, under parameters that need not be physical.
    unconstrained: Comparison
    held_out: Comparison


def fit_arm(
    description: Description,
    recording: Recording,
    payload: float,
    smoothing: float | None,
    validation: Recording | None = None,
) -> Fit:
    """``payload`` is the known load during the recordings, in kg.

    Without a ``validation`` recording, a quarter of the motion is held out in its place.
    """
    description = _with_gravity(description, recording)
    robot = description.robot
    base = BaseParameters(robot)
    smoothing = smoothing or choose_smoothing(partial(_filtered, recording, base))
    equations = _filtered(recording, base, smoothing)
    moving = equations.valid.any(axis=1)
    if moving.sum() < _FEWEST_SAMPLES:
        raise RefusedError(
            f"the arm hardly moves in {recording.source}; `scara excite` writes a motion to log"
        )
    if validation is None:
        held = np.cumsum(moving) * _STRETCHES // (moving.sum() + 1) % 4 == 1
        # The filter must not carry the held-out samples into the others.
        near = binary_dilation(held)
        equations, unseen = equations.during(~near), equations.during(held)
    else:
        unseen = _filtered(validation, base, smoothing)

    evidence = regress(equations)
    model = PhysicalModel(description, base, payload)
    result = estimate(model, evidence, make_guess(model, equations))
    values = model.base_values(result.table)

    def compare(samples: FilteredLog, parameters: Array) -> Comparison:
        return Comparison(samples, samples.effort(evidence.delay), samples.regressor @ parameters)

    return Fit(
        description,
        payload,
        result.table,
        _findings(base, values, result.deviations),
        evidence.delay,
        smoothing,
        fitted=compare(equations, values),
        unconstrained=compare(equations, evidence.best),
        held_out=compare(unseen, values),
    )


def _filtered(recording: Recording, base: BaseParameters, smoothing: float) -> FilteredLog:
    least = np.where(np.arange(base.size) == SLIDE, _LEAST_STROKE, _LEAST_TURN)
    log = recording.time, recording.position, recording.effort
    return filter_log(recording.source, *log, base.columns, smoothing, least)


def _with_gravity(description: Description, recording: Recording) -> Description:
    """A y-up file does not say whether up is y or -y, but the slide's mean effort does."""
    robot = description.robot
    if robot.geometry.vertical == 2 or "up" in description.file.entries:
        return description
    lifting = recording.effort[:, SLIDE].mean() * robot.geometry.slide_sign
    robot = dataclasses.replace(robot, gravity=GRAVITY if lifting > 0 else -GRAVITY)
    return dataclasses.replace(description, robot=robot)


def _findings(base: BaseParameters, values: Array, deviations: Array) -> list[Finding]:
    brisk = np.linalg.norm(base.reference @ values, axis=0)
    influences = (np.linalg.norm(base.reference, axis=0) / brisk[:, None]).max(axis=0)
    intervals = _INTERVAL * deviations
    is_open = (intervals > _WIDEST_INTERVAL * np.abs(values)) & (
        intervals * influences > _LARGEST_EFFECT
    )
    rows = zip(base.parameters, values.tolist(), intervals.tolist(), ~is_open, strict=True)
    return [Finding(p, value, width, bool(known)) for p, value, width, known in rows if width > 0]
