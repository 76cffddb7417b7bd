"""The log, summary, report, view and bag of a throw or a sweep (docs/horseshoe.md)."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from experiment_io.bags import write_bag
from experiment_io.result import SUMMARY_FORMAT, Contents
from horseshoe_sim.model.polygon import coordinates
from horseshoe_sim.model.scene import Scene
from horseshoe_sim.model.scoring import RINGER, UNSCORED, distance_to_stake
from horseshoe_sim.model.urdf import scene_urdf
from horseshoe_sim.settings import JOINTS, LAUNCH_TIME, NAMESPACE, ThrowSettings
from horseshoe_sim.simulation.offline import ThrowLog
from horseshoe_sim.simulation.sweep import SCORES, Sweep
from horseshoe_sim.simulation.throw import launch_effort
from horseshoe_sim.viewing import describe_stage


def throw_contents(log: ThrowLog) -> Contents:
    # Through JSON, so that it equals the summary that is read back from the file.
    summary = json.loads(json.dumps(_summarise(log)))
    facts = _describe(log, summary)
    values = (log.time, *log.position.T, *log.velocity.T)

    def report() -> str:
        from horseshoe_sim.reports.page import render_page

        return render_page(log, facts)

    def bag(folder: Path) -> None:
        urdf = scene_urdf(log.scene)
        write_bag(folder, NAMESPACE, JOINTS, log.time, log.position, log.velocity, None, urdf)

    return Contents(
        title=log.title,
        summary=summary,
        facts=facts,
        columns=dict(zip(("t", *JOINTS, "vx", "vy", "omega"), values, strict=True)),
        files=lambda: describe_stage(log.scene, log.settings, log.impacts).files(),
        report=report,
        bag=bag,
        inputs=[Path(log.scene.source)],
    )


def sweep_contents(sweep: Sweep) -> Contents:
    title, columns = "Horseshoe sweep over angle and spin", sweep.columns
    total, struck = len(columns["angle"]), int(np.count_nonzero(columns["impacts"]))
    counts = {name: int(columns[name].sum()) for name in reversed(SCORES)}
    fixed = {k: v for k, v in asdict(sweep.settings).items() if k not in ("angle", "spin")}
    summary = {"format": SUMMARY_FORMAT, "throws": total, "scores": counts, "settings": fixed}
    outcomes = counts | {UNSCORED: total - sum(counts.values())}
    listed = (f"{name} {count / total:.1%}" for name, count in outcomes.items() if count)
    facts = {
        "Result": ", ".join(listed),
        "Throws": f"{total} at {sweep.settings.speed:g} m/s, of which {struck} strike the stake",
    } | _describe_setup(sweep.scene, sweep.settings)

    def report() -> str:
        from horseshoe_sim.reports.ringer_map import render_map

        return render_map(title, facts, columns)

    summary |= _summarise_scene(sweep.scene)
    return Contents(
        title, summary, facts, columns, report=report, inputs=[Path(sweep.scene.source)]
    )


def _summarise_scene(scene: Scene) -> dict[str, Any]:
    return {
        "mass": scene.mass,
        "inertia": scene.inertia,
        "outline": coordinates(scene.outline).tolist(),
        "stake": coordinates(scene.stake).tolist(),
    }


def _describe_setup(scene: Scene, settings: ThrowSettings) -> dict[str, str]:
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
    return summary | _summarise_scene(log.scene) | {"impacts": list(map(asdict, log.impacts))}


def _describe(log: ThrowLog, summary: dict[str, Any]) -> dict[str, str]:
    settings, strikes = log.settings, log.impacts
    facts = {"Stopped early": log.fault} if log.fault else {}
    where = f"{summary['distance_m'] * 1e3:.1f} mm from the stake at {summary['duration_s']:g} s"
    state = f"{log.score}, at rest" if log.score else "no score, because the shoe is still moving,"
    facts["Result"] = f"{state} {where}"
    facts["Launch"] = (
        f"from {settings.angle:g}°, {summary['force']:.4g} N and {summary['torque']:.4g} N m for "
        f"{LAUNCH_TIME:g} s, for {settings.speed:g} m/s and {settings.spin:g} rad/s"
    )
    facts |= _describe_setup(log.scene, settings)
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
