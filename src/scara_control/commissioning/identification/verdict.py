"""What a user must be told about a fit, and when no robot file may be written from it."""

import numpy as np

from experiment_io.errors import RefusedError
from lagrange_dynamics.fitting.filtering import Mask
from scara_control.commissioning.identification.fit import Fit
from scara_control.model.kinematics import Array
from scara_control.model.robot import Robot

_POOR, _USELESS = 0.1, 0.5
_CAUSES = (
    "check that efforts are in N m and N at the joints, with the joints' signs, that --payload is "
    "the load throughout, and that the arm touches nothing"
)
# Files give an effort limit of 1 where nobody knew it.
_PLACEHOLDER_EFFORT = 1.0


def check_fit(fit: Fit, source: str) -> None:
    """Refuse a log that no arm of this geometry could have made."""
    robot, errors = fit.description.robot, fit.fitted.relative_errors
    failed = errors > _USELESS
    unphysical = failed & (errors > 2 * fit.unconstrained.relative_errors)
    if unphysical.any() or failed.sum() > np.isfinite(errors).sum() / 2:
        raise RefusedError(
            f"no arm with positive masses explains {source}: the fit misses the efforts of "
            f"{_listed(robot, errors, failed)}; {_CAUSES}"
        )


def doubts(fit: Fit) -> list[str]:
    robot, notes = fit.description.robot, []
    if unknown := [finding.parameter.name for finding in fit.findings if not finding.determined]:
        notes.append(
            f"the log cannot determine {', '.join(unknown)}. The robot file has the description's "
            "values for them, or guesses; log a longer, faster or wider motion from `scara excite`"
        )
    fitted, held_out = fit.fitted.relative_errors, fit.held_out.relative_errors
    if (strained := fitted > 1.5 * fit.unconstrained.relative_errors + 0.01).any():
        notes.append(
            f"parameters that are not physical, or drives other than those described, would fit "
            f"{_listed(robot, fitted, strained)} much better; {_CAUSES}"
        )
    if (poor := held_out > _POOR).any():
        notes.append(
            f"the model predicts the efforts of {_listed(robot, held_out, poor)} poorly. "
            f"Log a faster and more varied motion, or try more --smoothing; {_CAUSES}"
        )
    if untested := [n for n, x in zip(robot.role_names, held_out, strict=True) if np.isnan(x)]:
        notes.append(f"{', '.join(untested)}: no motion in the held-out data, so not tested")
    for joint, peak in zip(robot.joints, _peaks(fit), strict=False):
        if joint.name in outgrown_limits(fit):
            notes.append(
                f"{joint.name}: the effort limit of {joint.effort_limit:g} is a placeholder, so "
                f"the robot file has the log's peak, {peak:.3g} {joint.effort_unit}; set 'effort'"
            )
        elif peak > 1.2 * joint.effort_limit:
            notes.append(
                f"{joint.name}: the log reaches {peak:.3g} {joint.effort_unit}, over the limit "
                f"of {joint.effort_limit:g}; check the log's unit, or set 'effort'"
            )
    return notes


def outgrown_limits(fit: Fit) -> dict[str, float]:
    """Return the logged peak effort of each joint whose limit is no more than a placeholder."""
    return {
        joint.name: float(f"{peak:.3g}")
        for joint, peak in zip(fit.description.robot.joints, _peaks(fit), strict=False)
        if joint.effort_limit == _PLACEHOLDER_EFFORT and peak > 1.2 * joint.effort_limit
    }


def _peaks(fit: Fit) -> list[float]:
    return [float(peak) for peak in np.abs(fit.fitted.logged).max(axis=0)]


def _listed(robot: Robot, errors: Array, chosen: Mask) -> str:
    return ", ".join(
        f"{robot.joints[role].name} ({errors[role]:.0%} RMS)"
        for role in robot.chain_order
        if chosen[role]
    )
