"""Write a throw's log, summary, report and view (docs/horseshoe.md)."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from experiment_io.bags import write_bag
from experiment_io.results import write_results
from horseshoe_sim.model.polygon import coordinates
from horseshoe_sim.model.scene import Scene
from horseshoe_sim.model.scoring import RINGER, distance_to_stake
from horseshoe_sim.reports.page import render_page
from horseshoe_sim.settings import JOINTS, LAUNCH_TIME, NAMESPACE, ThrowSettings
from horseshoe_sim.simulation.offline import ThrowLog
from horseshoe_sim.simulation.throw import launch_effort
from horseshoe_sim.viewing import describe_stage

SUMMARY_FORMAT = 1


def write_files(
    folder: Path, log: ThrowLog, others: Sequence[ThrowLog], bag: Path | None
) -> dict[str, str]:
    """Write the files, and return the headline figures as labelled lines."""
    summary = _summarise(log)
    facts = _describe(log, summary)
    values = (log.time, *log.position.T, *log.velocity.T)
    columns = dict(zip(("t", *JOINTS, "vx", "vy", "omega"), values, strict=True))
    stage = describe_stage(log.scene, log.settings, log.strikes)
    page = render_page(log.title, facts, log, others)
    write_results(folder, "log.csv", columns, summary, page, stage.files())
    if bag:
        write_bag(bag, NAMESPACE, JOINTS, log.time, log.position, log.velocity, None, stage.urdf)
    return facts


def summarise_scene(scene: Scene) -> dict[str, Any]:
    return {
        "mass": scene.mass,
        "inertia": scene.inertia,
        "outline": coordinates(scene.outline).tolist(),
        "stake": coordinates(scene.stake).tolist(),
    }


def describe_setup(scene: Scene, settings: ThrowSettings) -> dict[str, str]:
    surfaces = (f"{n} {getattr(settings, n):g}" for n in ("restitution", "friction", "drag"))
    return {
        "Shoe": f"{scene.mass:.4g} kg, {scene.inertia:.4g} kg m²",
        "Surfaces": ", ".join(surfaces) + "/s",
    }


def _summarise(log: ThrowLog) -> dict[str, Any]:
    force, _, torque = launch_effort(log.scene, log.settings)
    summary = {
        "format": SUMMARY_FORMAT,
        "ringer": log.score == RINGER,
        "score": log.score,
        "distance_m": distance_to_stake(log.scene, log.end),
        "duration_s": float(log.time[-1]),
        "settings": asdict(log.settings),
        "force": force,
        "torque": torque,
        "jammed_ticks": log.jammed_ticks,
        "fault": log.fault,
    }
    if log.timing is not None:
        summary |= {k: v for k, v in log.timing.summary().items() if "round_trip" not in k}
    return summary | summarise_scene(log.scene) | {"impacts": list(map(asdict, log.strikes))}


def _describe(log: ThrowLog, summary: dict[str, Any]) -> dict[str, str]:
    settings, strikes = log.settings, log.strikes
    facts = {"Stopped early": log.fault} if log.fault else {}
    where = f"{summary['distance_m'] * 1e3:.1f} mm from the stake at {summary['duration_s']:g} s"
    state = f"{log.score}, at rest" if log.score else "none, because the shoe is still moving,"
    facts["Score"] = f"{state} {where}"
    facts["Launch"] = (
        f"from {settings.angle:g}°, {summary['force']:.4g} N and {summary['torque']:.4g} N m for "
        f"{LAUNCH_TIME:g} s, for {settings.speed:g} m/s and {settings.spin:g} rad/s"
    )
    facts |= describe_setup(log.scene, settings)
    facts["Impacts"] = str(len(strikes))
    if strikes:
        inside = sum(any(hit.inside for hit in strike.contacts) for strike in strikes)
        lost = round(-sum(strike.energy_change for strike in strikes), 9) + 0
        facts["Impacts"] += f" ({inside} inside the shoe), which took {lost:.4g} J"
    if log.jammed_ticks:
        facts["Jammed"] = f"the shoe was stopped in {log.jammed_ticks} ticks of endless contacts"
    if log.timing is not None:
        facts["Loop"] = log.timing.facts()["Loop"]
    return facts
