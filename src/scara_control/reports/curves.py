"""The charts of a plan or a run."""

import math

import numpy as np

from experiment_io.charts import BLUE, COLORS, GREEN, ORANGE, PURPLE, Chart, Curve, thinned
from scara_control.model.kinematics import Array
from scara_control.model.trajectory import Trajectory
from scara_control.reports.outcome import Outcome
from scara_control.reports.usage import NONE, Usage

# No axis spans less than this, in SI units, so that a constant's rounding noise stays flat.
LEAST_SPAN = 1e-3
# A limit this many times the peak would flatten the curve, so it is named and not drawn.
_FAR = 10
_MOST_MATRICES = 20_000
_SCALES = (("", 1.0), ("m", 1e3), ("µ", 1e6))
_RATES = (("position", ""), ("velocity", "/s"), ("acceleration", "/s²"))


def task_charts(task: Trajectory) -> list[Chart]:
    charts = []
    for values, (name, per) in zip(task.arrays[1:], _RATES, strict=True):
        charts += _pose_charts(task.time, values, f"{name} (m{per})", f"yaw (rad{per})", LEAST_SPAN)
    return charts


def error_charts(time: Array, error: Array) -> list[Chart]:
    (prefix, scale), (yaw_prefix, yaw_scale) = _scale(error[:, :3]), _scale(error[:, 3])
    labels = f"error ({prefix}m)", f"yaw error ({yaw_prefix}rad)"
    return _pose_charts(time, error, *labels, 2.0, (scale, yaw_scale))


def path_error_chart(time: Array, distance: Array) -> Chart:
    prefix, scale = _scale(distance)
    return Chart(f"distance ({prefix}m)", [Curve("", time, distance * scale)], least_span=1.0)


def joint_charts(outcome: Outcome) -> list[Chart]:
    robot, joints, charts = outcome.experiment.robot, outcome.joints, []
    for role in robot.chain_order:
        joint = robot.joints[role]
        speed, acceleration = joint.speed_limit, joint.acceleration_limit
        bounds = (joint.lower, joint.upper), (-speed, speed), (-acceleration, acceleration)
        for values, limits, (name, per) in zip(joints.arrays[1:], bounds, _RATES, strict=True):
            label = f"{joint.name} {name} ({joint.unit}{per})"
            curve = Curve("", joints.time, values[:, role])
            charts.append(Chart(label, [curve], limits=limits, least_span=LEAST_SPAN))
    return charts


def effort_charts(outcome: Outcome, effort: Array) -> list[Chart]:
    robot, charts = outcome.experiment.robot, []
    for role in robot.chain_order:
        joint = robot.joints[role]
        limit, label = joint.effort_limit, f"{joint.name} ({joint.effort_unit})"
        is_near = limit < _FAR * np.abs(effort[:, role]).max()
        if math.isfinite(limit) and not is_near:
            label += f", limit ±{limit:g}"
        curves = [Curve("", outcome.joints.time, effort[:, role])]
        charts.append(Chart(label, curves, limits=(-limit, limit) * int(is_near), least_span=0.01))
    return charts


def usage_chart(usage: Usage) -> Chart:
    """Each limit that is ever the nearest has a curve, with its joint's colour."""
    names, curves = list(dict.fromkeys(name for name, _ in usage.limits)), []
    for column in np.unique(usage.nearest[usage.nearest != NONE]).tolist():
        name, kind = usage.limits[column]
        time, fractions = thinned(usage.time, usage.fractions(column))
        points = time, 100 * fractions
        label, color = f"{name} {kind}", COLORS[names.index(name)]
        if "speed" in kind:
            curves.append(Curve(label, *points, color, "dashed"))
        else:
            curves.append(Curve(label, *points, color, "line" if "effort" in kind else "dotted"))
    return Chart("use of the limit (%)", curves, limits=[100])


def load_chart(outcome: Outcome, estimate: Array) -> Chart:
    time, experiment = outcome.joints.time, outcome.experiment
    changes = [(event.time, event.load.mass) for event in outcome.schedule.events if event.load]
    masses = np.array([experiment.payload, *(mass for _, mass in changes)])
    carried = masses[np.searchsorted([at for at, _ in changes], time, side="right")]
    carried = carried * experiment.settings.plant.load_factor
    curves = [Curve("carried", time, carried, ORANGE), Curve("estimated", time, estimate)]
    return Chart("load (kg)", curves, least_span=0.1)


def coriolis_charts(outcome: Outcome) -> list[Chart]:
    """Each row of the matrices that is not always zero has a chart."""
    stride = math.ceil(len(outcome.joints) / _MOST_MATRICES)
    if (matrices := outcome.coriolis(stride)) is None:
        return []
    names, time, charts = outcome.experiment.robot.joint_names, outcome.joints.time[::stride], []
    is_used = np.abs(matrices).max(axis=0) > 1e-9
    for row in np.flatnonzero(is_used.any(axis=1)):
        curves = [
            Curve(f"column {names[column]}", time, matrices[:, row, column], COLORS[column])
            for column in np.flatnonzero(is_used[row])
        ]
        charts.append(Chart(f"row {names[row]} (N m s)", curves, least_span=LEAST_SPAN))
    return charts


def _pose_charts(
    time: Array,
    values: Array,
    label: str,
    yaw_label: str,
    least_span: float,
    scales: tuple[float, float] = (1.0, 1.0),
) -> list[Chart]:
    def curve(name: str, column: int, color: str) -> Curve:
        x, y = thinned(time, values[:, column])
        return Curve(name, x, scales[column == 3] * y, color)

    colors = {"x": BLUE, "y": ORANGE, "z": GREEN}
    linear = [curve(axis, i, colors[axis]) for i, axis in enumerate(colors)]
    turning = [curve("", 3, PURPLE)]
    return [
        Chart(label, linear, least_span=least_span),
        Chart(yaw_label, turning, least_span=least_span),
    ]


def _scale(values: Array) -> tuple[str, float]:
    """Return the metric prefix, and its factor, under which the largest value reads well."""
    largest = np.abs(values).max()
    return next((scale for scale in _SCALES if largest * scale[1] >= 1), _SCALES[-1])
