"""A sweep's headline figures: for summary.json, and in words."""

from typing import Any

from experiment_io.result import SUMMARY_FORMAT
from scara_control.reports.in_force import describe_settings, summarise_settings
from scara_control.reports.tracking import format_length
from scara_control.simulation.sweep.runner import Runner
from scara_control.simulation.sweep.tally import Tally
from scara_control.simulation.sweep.variation import QUANTITIES

_WHOLE = ("run", "seed", "saturated_ticks", "ticks", "faulted")


def summarise(runner: Runner, tally: Tally, replay: str | None) -> dict[str, Any]:
    experiment, plan, variation = runner.experiment, runner.motion.plan, runner.variation
    worst = {name: int(value) if name in _WHOLE else value for name, value in tally.worst.items()}
    return {
        "format": SUMMARY_FORMAT,
        "program": plan.program.name,
        "robot": experiment.robot.name,
        "controller": runner.loop.law.name,
        "assumed_payload_kg": experiment.assumed_payload,
        "settings": summarise_settings(experiment),
        "motion_s": plan.motion_time / experiment.settings.supervisor.speed_override,
        "seed": variation.seed,
        "ranges": {q.column: [*ends] for q, ends in zip(QUANTITIES, variation.ranges, strict=True)},
        "runs": tally.runs,
        "requested_runs": runner.runs,
        "faulted_runs": tally.faults,
        "fault_share": tally.faults / tally.runs,
        "faults": [vars(kind) for kind in tally.fault_kinds],
        "saturated_runs": tally.saturated,
        "peak_error_m": tally.spread("peak_error_m")["max"],
        "rms_error_m": tally.spread("rms_error_m")["max"],
        "spread": {name: tally.spread(name) for name in runner.columns if _is_figure(name)},
        "worst": worst | {"fault": tally.worst_fault, "command": replay},
    }


def describe(runner: Runner, summary: dict[str, Any]) -> dict[str, str]:
    """Return the summary as labelled lines."""
    runs, spread, worst = summary["runs"], summary["spread"], summary["worst"]
    varied = runner.variation.varied
    faulted, error = share_of(summary["faulted_runs"], runs), format_length(summary["peak_error_m"])
    facts = {"Stopped early": summary["stopped"]} if summary["stopped"] else {}
    facts["Result"] = f"{faulted} faulted, and the largest error is {error}"
    of = f" of {runner.runs:,}" if runs < runner.runs else ""
    facts["Runs"] = f"{runs:,}{of} with seed {summary['seed']}, in {summary['wall_s']:.1f} s"
    ranges = [
        f"{q.label} {low:g} to {high:g} {q.unit}".strip() for q, (low, high) in varied.items()
    ]
    facts["Varied"] = ", ".join(ranges) or "only the plant's seed"
    facts["Controller"] = f"{summary['controller']}, told {summary['assumed_payload_kg']:g} kg"
    if any(event.assumed for event in runner.motion.events):
        facts["Controller"] += " and then the program's loads"
    facts |= describe_settings(summary["settings"])
    for label, name in (("Peak error", "peak_error_m"), ("RMS error", "rms_error_m")):
        median, most, largest = (format_length(spread[name][k]) for k in ("median", "p95", "max"))
        facts[label] = f"median {median}, 95% within {most}, largest {largest}"
    facts["Largest effort"] = ", ".join(
        f"{joint.name} {spread[f'peak_effort.{joint.name}']['max']:.3g} {joint.effort_unit}"
        for joint in runner.joints
    )
    facts["Saturated"] = share_of(summary["saturated_runs"], runs)
    facts["Faulted"] = faulted
    values = [f"{q.label} {worst[q.column]:.4g} {q.unit}".strip() for q in varied]
    error = f"peak error {format_length(worst['peak_error_m'])}"
    facts["Worst run"] = f"number {worst['run']}: {', '.join([error, *values])}"
    if worst["fault"]:
        facts["Its fault"] = worst["fault"]
    return facts | {"Replay it": worst["command"] or "call replay() on the result"}


def share_of(count: int, runs: int) -> str:
    if not count:
        return "no run"
    return f"{count:,} run{'s' if count > 1 else ''} ({100 * count / runs:.3g}%)"


def _is_figure(column: str) -> bool:
    return column.startswith(("peak_", "rms_"))
