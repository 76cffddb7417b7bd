"""The headline figures: for summary.json, and in words for the terminal and the report.

Those of a run say what happened. What was only planned is under ``planned``.
"""

import math
from typing import Any

import numpy as np

from experiment_io.result import SUMMARY_FORMAT
from scara_control.cell.check import Encounter
from scara_control.execution.log import RunLog
from scara_control.model.load import Event
from scara_control.model.robot import Joint
from scara_control.reports.in_force import describe_settings, summarise_settings
from scara_control.reports.outcome import Outcome
from scara_control.reports.production import describe_production, production_of
from scara_control.reports.settling import SETTLED, find_stops, settling_text, summarise_stops
from scara_control.reports.tracking import format_length

# A limit that is used less than this does not set the time. Moves without a time take 80%.
_BINDING = 0.75


def summarise(outcome: Outcome) -> dict[str, Any]:
    experiment, plan, schedule = outcome.experiment, outcome.plan, outcome.schedule
    robot = experiment.robot
    summary: dict[str, Any] = {
        "format": SUMMARY_FORMAT,
        "program": plan.program.name,
        "waypoints": len(plan.waypoints),
        "robot": robot.name,
        "tool_link": robot.tool_link,
        "payload_kg": experiment.payload,
        "assumed_payload_kg": experiment.assumed_payload,
        "settings": None if outcome.attached else summarise_settings(experiment),
        "motion_s": schedule.motion_time,
        "cycle_s": schedule.cycle_time,
        "timing": "fastest" if plan.fastest else "program",
        "duration_s": float(outcome.joints.time[-1]),
        "via_points": [{"name": point.name, "miss_m": miss} for point, miss in schedule.via_misses],
        "events": [_event(event) for event in schedule.events],
        "binding_limits": outcome.usage.binding(),
        "least_clearance": plan.clearance and summarise_encounter(plan.clearance),
        "clik_error_m": outcome.clik.peak,
        "peak_error_m": outcome.tracking.peak,
        "rms_error_m": outcome.tracking.rms,
        "peak_yaw_error_rad": outcome.tracking.peak_yaw,
        "notes": list(outcome.notes),
    }
    if outcome.effort is not None:
        for key, values in (
            ("peak_effort", [np.abs(column).max() for column in outcome.effort.T]),
            ("rms_effort", outcome.rms_effort(outcome.effort)),
        ):
            summary[key] = {robot.joints[j].name: float(values[j]) for j in robot.chain_order}
    return summary | (_run_figures(outcome, outcome.log) if outcome.log else {})


def _run_figures(outcome: Outcome, log: RunLog) -> dict[str, Any]:
    plan = outcome.plan
    figures: dict[str, Any] = {
        "fault": log.fault,
        "completed_moves": outcome.schedule.completed,
        "planned": {
            "moves": len(plan.segments),
            "motion_s": plan.motion_time,
            "cycle_s": plan.cycle_time,
        },
    }
    figures["stops"] = summarise_stops(find_stops(outcome))
    if production := production_of(outcome):
        figures["production"] = production
    if log.effort_known:
        limits = [joint.effort_limit for joint in outcome.experiment.robot.joints if joint.name]
        figures["saturated_ticks"] = int((np.abs(log.effort) >= limits).any(axis=1).sum())
    if log.lag is not None:
        figures["lag_s"] = log.lag
    if log.path_error is not None:
        figures["peak_path_error_m"] = float(log.path_error.max())
        figures["rms_path_error_m"] = float(np.sqrt(np.mean(log.path_error**2)))
    return figures | log.figures | (log.timing.summary() if log.timing else {})


def summarise_encounter(found: Encounter) -> dict[str, Any]:
    names = {"link": found.link, "obstacle": found.obstacle}
    return {"distance_m": found.distance, "t": found.time, **names, "point": list(found.point)}


def _event(event: Event) -> dict[str, Any]:
    loads = {"payload_kg": event.load, "assumed_payload_kg": event.assumed}
    masses = {key: load.mass for key, load in loads.items() if load}
    done = {"gripper": event.gripper, "set": dict(event.outputs)}
    return {"t": event.time, **{key: value for key, value in done.items() if value}, **masses}


def describe(outcome: Outcome, summary: dict[str, Any]) -> dict[str, str]:
    """Return the summary as labelled lines, of which the first is the verdict."""
    log = outcome.log
    facts = _verdict(outcome, summary)
    facts |= describe_production(summary.get("production"))
    facts["Program"] = f"{summary['waypoints']} waypoints for the link '{summary['tool_link']}'"
    facts["Payload"] = _payload(summary)
    facts |= describe_settings(summary["settings"])
    facts |= _times(summary)
    if least := summary["least_clearance"]:
        between = f"between {least['link']} and {least['obstacle']}, at {least['t']:.3f} s"
        facts["Least clearance"] = f"{least['distance_m'] * 1e3:.1f} mm as planned, {between}"
    facts["CLIK error"] = f"peak {format_length(summary['clik_error_m'])}"
    facts |= _errors(summary) if log else {}
    facts |= _ringing(outcome, summary) if log else {}
    facts |= _efforts(outcome, summary)
    if log is None:
        return facts
    return facts | (log.timing.facts() if log.timing else {}) | log.facts


def _verdict(outcome: Outcome, summary: dict[str, Any]) -> dict[str, str]:
    schedule = outcome.schedule
    if summary.get("fault"):
        unfinished = () if "new_targets_s" in summary else schedule.segments[schedule.completed :]
        where = f", on the way to {unfinished[-1].target.name}" if unfinished else ""
        done = f"{schedule.completed} of {summary['planned']['moves']} moves done"
        when = f"{summary['duration_s']:.3f} s"
        return {"Stopped early": summary["fault"], "Ended": f"at {when}{where}, with {done}"}
    verdict = "done in" if outcome.log else "only planned, and nothing moved; it would take"
    if cause := summary.get("ended_because"):
        return {"Result": f"the simulation was ended after {summary['duration_s']:.6g} s: {cause}"}
    if outcome.plan.program.reacts:
        usual = (
            ""
            if outcome.log
            else " if every signal came at once; its other branches are checked too"
        )
        return {"Result": f"{verdict} {summary['cycle_s']:.6g} s{usual}"}
    cause = _what_sets_the_time(summary, outcome.plan.program.has_times)
    return {"Result": f"{verdict} {summary['cycle_s']:.6g} s, a time that is set by {cause}"}


def _what_sets_the_time(summary: dict[str, Any], has_times: bool) -> str:
    if "new_targets_s" in summary:
        return "the new targets"
    more = ""
    if _was_slowed(summary):
        override = (summary["settings"] or {}).get("changed", {}).get("supervisor.speed_override")
        if override:
            return f"the speed override of {override:.0%}"
        lost = summary["cycle_s"] - summary["planned"]["cycle_s"]
        more = f", and by {lost:.3g} s of waiting or of an override"
    limits = [limit for limit in summary["binding_limits"] if limit["peak_use"] >= _BINDING]
    fraction = sum(limit["share_of_time"] for limit in limits)
    if limits and (summary["timing"] == "fastest" or (fraction > 0.5 and not has_times)):
        return f"the {_name(limits[0])} limit{more}"
    return f"the program's speeds and times{more}"


def _name(limit: dict[str, Any]) -> str:
    return f"{'assumed ' * bool(limit.get('assumed'))}{limit['joint']} {limit['limit']}"


def _was_slowed(summary: dict[str, Any]) -> bool:
    planned = summary.get("planned", summary)["cycle_s"]
    # A trajectory driver's points are 8 ms apart, and its motion ends on one.
    return bool(summary["cycle_s"] > 1.005 * planned + (0.01 if "lag_s" in summary else 0.002))


def _payload(summary: dict[str, Any]) -> str:
    payload, assumed = summary["payload_kg"], summary["assumed_payload_kg"]
    text = f"{payload:g} kg" + (f", taken for {assumed:g} kg" if assumed != payload else "")
    if masses := [event["payload_kg"] for event in summary["events"] if "payload_kg" in event]:
        span = " to ".join(f"{mass:g}" for mass in sorted({min(masses), max(masses)}))
        text += f" at first, then {span} kg as the program says"
    return text


def _times(summary: dict[str, Any]) -> dict[str, str]:
    facts, motion, duration = {}, summary["motion_s"], summary["duration_s"]
    if motion is not None:
        holds = f", holds until {duration:.6g} s" if duration > motion + 1e-3 else ""
        planned = (
            f" (planned: {summary['planned']['cycle_s']:.6g} s)" if _was_slowed(summary) else ""
        )
        facts["Motion"] = f"ends at {motion:.6g} s{holds}"
        facts["Cycle time"] = f"{summary['cycle_s']:.6g} s{planned}"
    if binding := [each for each in summary["binding_limits"][:3] if each["share_of_time"] > 0.005]:
        fractions = (f"{_name(limit)} for {limit['share_of_time']:.0%}" for limit in binding)
        facts["Nearest limit"] = f"{', '.join(fractions)} of the motion"
    if misses := [point for point in summary["via_points"] if point["miss_m"] > 1e-6]:
        listed = [f"{point['name']} by {format_length(point['miss_m'])}" for point in misses[:3]]
        more = f" and {len(misses) - 3} more" if len(misses) > 3 else ""
        facts["Corners cut"] = ", ".join(listed) + more
    return facts


def _errors(summary: dict[str, Any]) -> dict[str, str]:
    """An arm that follows its path late is no worse for it, so a servo's lag is told apart."""

    def sizes(key: str) -> str:
        peak, rms = (format_length(summary[f"{kind}_{key}"]) for kind in ("peak", "rms"))
        return f"peak {peak}, RMS {rms}"

    if "peak_path_error_m" not in summary:
        return {"Tracking error": sizes("error_m")}
    facts = {"Distance from the path": sizes("path_error_m")}
    if "lag_s" in summary:
        lag = round(summary["lag_s"] * 1e3, 1)
        facts["Lag"] = (
            f"the arm is {abs(lag):g} ms {'ahead of' if lag < 0 else 'behind'} its command"
        )
    return facts


def _ringing(outcome: Outcome, summary: dict[str, Any]) -> dict[str, str]:
    """On a driver the log has the motors, which do not show the tool's ringing."""
    if (
        not (summary["stops"] and outcome.experiment.plant_robot.elastic_roles)
        or "driver" in summary
    ):
        return {}
    most = max(summary["stops"], key=lambda stop: stop["ringing_m"])
    slowest = max(
        summary["stops"],
        key=lambda stop: (stop["settling_s"] is None, stop["settling_s"] or stop["ringing_m"]),
    )
    return {
        "Ringing": f"up to {format_length(most['ringing_m'])}, at {most['name']}",
        "Settling": f"to {format_length(SETTLED)} {settling_text(slowest)}, at {slowest['name']}",
    }


def _efforts(outcome: Outcome, summary: dict[str, Any]) -> dict[str, str]:
    if outcome.effort is None:
        cause = "the driver reports none" if outcome.log else "the plan rests on kinematics alone"
        return {"Efforts": f"not known; {cause}"}
    joints = {joint.name: joint for joint in outcome.experiment.robot.joints}
    peak = [
        _effort(joints[name], effort, joints[name].effort_limit, "")
        for name, effort in summary["peak_effort"].items()
    ]
    # Heat goes with the rating. As a share of the peak limit, too high an RMS would look safe.
    rms = [
        _effort(joints[name], effort, joints[name].rated_effort, " of its rating")
        for name, effort in summary["rms_effort"].items()
    ]
    facts = {"Peak effort": ", ".join(peak), "RMS effort": ", ".join(rms)}
    if summary.get("saturated_ticks"):
        facts["Saturation"] = (
            f"an effort was at its limit in {summary['saturated_ticks']} of the ticks"
        )
    return facts


def _effort(joint: Joint, effort: float, limit: float, of_what: str) -> str:
    fraction = f" ({effort / limit:.0%}{of_what})" if math.isfinite(limit) else ""
    return f"{joint.name} {float(f'{round(effort, 6):.3g}'):g} {joint.effort_unit}{fraction}"
