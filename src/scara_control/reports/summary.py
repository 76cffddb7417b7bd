"""The headline figures: for summary.json, and in words for the terminal and the report."""

import math
from typing import Any

import numpy as np

from scara_control.model.load import Event
from scara_control.model.robot import Joint
from scara_control.reports.outcome import Outcome

SUMMARY_FORMAT = 1


def summarise(outcome: Outcome) -> dict[str, Any]:
    experiment, plan, log = outcome.experiment, outcome.plan, outcome.log
    robot = experiment.robot
    summary: dict[str, Any] = {
        "format": SUMMARY_FORMAT,
        "program": plan.program.name,
        "waypoints": len(plan.waypoints),
        "robot": robot.name,
        "tool_link": robot.tool_link,
        "payload_kg": experiment.payload,
        "assumed_payload_kg": experiment.assumed_payload,
        "motion_s": plan.motion_time,
        "cycle_s": plan.cycle_time,
        "timing": "fastest" if plan.fastest else "program",
        "duration_s": float(outcome.joints.time[-1]),
        "via_points": [{"name": point.name, "miss_m": miss} for point, miss in plan.via_misses],
        "events": [_event(event) for event in plan.events],
        "binding_limits": outcome.usage.binding(),
        "clik_error_m": outcome.clik.peak,
        "peak_error_m": outcome.tracking.peak,
        "rms_error_m": outcome.tracking.rms,
        "peak_yaw_error_rad": outcome.tracking.peak_yaw,
        "notes": list(outcome.notes),
    }
    if outcome.effort is not None:
        for key, values in (
            ("peak_effort", np.abs(outcome.effort).max(axis=0)),
            ("rms_effort", outcome.rms_effort(outcome.effort)),
        ):
            summary[key] = {robot.joints[j].name: float(values[j]) for j in robot.chain_order}
    if log is not None:
        if log.effort_known:
            limits = [joint.effort_limit for joint in robot.joints if joint.name]
            summary["saturated_ticks"] = int((np.abs(log.effort) >= limits).any(axis=1).sum())
        summary["fault"] = log.fault
        summary |= log.figures
        if log.timing is not None:
            summary |= log.timing.summary()
    return summary


def _event(event: Event) -> dict[str, Any]:
    loads = {"payload_kg": event.load, "assumed_payload_kg": event.assumed}
    masses = {key: load.mass for key, load in loads.items() if load}
    return {"t": event.time, **({"gripper": event.gripper} if event.gripper else {}), **masses}


def describe(outcome: Outcome, summary: dict[str, Any]) -> dict[str, str]:
    """Return the summary as labelled lines."""
    facts = {"Stopped early": summary["fault"]} if summary.get("fault") else {}
    facts["Program"] = f"{summary['waypoints']} waypoints for the link '{summary['tool_link']}'"
    payload, assumed = summary["payload_kg"], summary["assumed_payload_kg"]
    facts["Payload"] = f"{payload:g} kg"
    if assumed != payload:
        facts["Payload"] += f", taken for {assumed:g} kg"
    if masses := [event["payload_kg"] for event in summary["events"] if "payload_kg" in event]:
        span = " to ".join(f"{mass:g}" for mass in sorted({min(masses), max(masses)}))
        facts["Payload"] += f" at first, then {span} kg as the program says"
    motion, duration = summary["motion_s"], summary["duration_s"]
    facts["Motion"] = f"ends at {motion:.6g} s"
    if duration > motion + 1e-3:
        facts["Motion"] += f", holds until {duration:.6g} s"
    facts["Cycle time"] = f"{summary['cycle_s']:.6g} s"
    if binding := summary["binding_limits"][:3]:
        facts["Nearest limit"] = ", ".join(
            f"{limit['joint']} {limit['limit']} for {limit['share_of_time']:.0%}"
            for limit in binding
        )
        facts["Nearest limit"] += " of the motion"
    misses = [point for point in summary["via_points"] if point["miss_m"] > 1e-6]
    if misses:
        listed = [f"{point['name']} by {format_length(point['miss_m'])}" for point in misses[:3]]
        facts["Corners cut"] = ", ".join(listed) + f" and {len(misses) - 3} more" * (
            len(misses) > 3
        )
    facts["CLIK error"] = f"peak {format_length(summary['clik_error_m'])}"
    if outcome.log is not None:
        peak, rms = format_length(summary["peak_error_m"]), format_length(summary["rms_error_m"])
        facts["Tracking error"] = f"peak {peak}, RMS {rms}"
    joints = {joint.name: joint for joint in outcome.experiment.robot.joints}
    if outcome.effort is None:
        cause = "the driver reports none" if outcome.log else "the plan rests on kinematics alone"
        facts["Efforts"] = f"not known; {cause}"
    for label, key in (("Peak effort", "peak_effort"), ("RMS effort", "rms_effort")):
        if key in summary:
            facts[label] = ", ".join(
                _describe_effort(joints[n], e) for n, e in summary[key].items()
            )
    if summary.get("saturated_ticks"):
        facts["Saturation"] = f"an effort was at its limit in {summary['saturated_ticks']} ticks"
    if outcome.log is not None and outcome.log.timing is not None:
        facts |= outcome.log.timing.facts()
    return facts | (outcome.log.facts if outcome.log else {})


def _describe_effort(joint: Joint, effort: float) -> str:
    share = f" ({effort / joint.effort_limit:.0%})" if math.isfinite(joint.effort_limit) else ""
    return f"{joint.name} {float(f'{effort:.3g}'):g} {joint.effort_unit}{share}"


def format_length(metres: float) -> str:
    if metres >= 1e-3:
        return f"{metres * 1e3:.2f} mm"
    return f"{metres * 1e6:.1f} µm" if metres >= 1e-7 else "under 0.1 µm"
