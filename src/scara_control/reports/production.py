"""The production figures of a run: in words, and as the report's charts."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from experiment_io.charts import COLORS, Chart, Curve
from experiment_io.report import Section
from scara_control.execution.journal import Entry, Production, event_values
from scara_control.reports.outcome import Outcome
from scara_control.reports.tracking import format_length


def production_of(outcome: Outcome) -> dict[str, Any] | None:
    """Return the figures of a run that reacts, or of any other that has placed a part."""
    if (log := outcome.log) is None:
        return None
    if "production" in log.figures:
        return dict(log.figures["production"])
    production, time, segments = (
        Production(outcome.experiment.payload),
        log.task.time,
        outcome.schedule.segments,
    )
    starts = [segment.start for segment in segments]
    errors = outcome.tracking.distance if log.path_error is None else log.path_error
    for event in log.events if segments else ():
        row = min(int(np.searchsorted(time, event.time - 1e-9)), len(time) - 1)
        move = segments[max(int(np.searchsorted(starts, event.time - 2e-3)) - 1, 0)]
        values = {"event": event_values(event), "pose": outcome.tracking.pose[row].tolist()}
        about = {"error": float(errors[row]), "target": move.target.name, "has_moved": row > 0}
        production.add(Entry("event", event.time, values | about))
    return production.summary(float(time[-1])) if production.parts else None


def describe_production(figures: Mapping[str, Any] | None) -> dict[str, str]:
    if not figures:
        return {}
    facts = {}
    if figures["picks"] or figures["misses"]:
        places = ", ".join(f"{count} at {name}" for name, count in figures["placed_at"].items())
        facts["Parts"] = f"{figures['parts']} placed, {figures['parts_per_minute']:.1f} a minute"
        facts["Parts"] += f" ({places})" * (1 < len(figures["placed_at"]) < 6)
    if times := figures["time_per_part_s"]:
        facts["Time per part"] = "{mean:.3f} s, from {least:.3f} to {most:.3f} s".format(**times)
    if figures["picks"]:
        pick, place = (format_length(figures[f"peak_{k}_error_m"]) for k in ("pick", "place"))
        facts["Pick and place error"] = f"peak {pick} picking, {place} placing"
    if figures["misses"]:
        reason = max(figures["missed_because"], key=figures["missed_because"].get)
        facts["Missed"] = f"{figures['misses']} of the parts on the belt; mostly, {reason}"
    if waits := figures["waited_for_s"]:
        facts["Waiting"] = ", ".join(f"{time:.2f} s for {what}" for what, time in waits.items())
    if counters := figures["counters"]:
        facts["Counters"] = ", ".join(f"{name} {count}" for name, count in counters.items())
    return facts


def production_sections(outcome: Outcome) -> list[Section]:
    figures = production_of(outcome)
    if not figures or not figures["picks_and_places"]:
        return []
    curves, times = [], {}
    for kind, color in zip(("pick", "place"), COLORS, strict=False):
        own = [each for each in figures["picks_and_places"] if each["kind"] == kind]
        times[kind], errors = (np.array([each[key] for each in own]) for key in ("t", "error_m"))
        curves += [Curve(kind, times[kind], 1e3 * errors, color, "dots")] * bool(own)
    charts = [Chart("error (mm)", curves, least_span=1e-3)]
    if len(placed := times["place"]) > 1:
        between = Curve("", placed[1:], np.diff(placed), COLORS[1], "dots")
        charts.append(Chart("time per part (s)", [between], least_span=0.1))
    text = (
        "How far the measured tool was from its point at each pick and place, and the time from "
        "each placed part to the next. On a belt, the point is on the part."
    )
    return [Section("Production", text, charts=charts, columns=2)]
