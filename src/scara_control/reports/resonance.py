"""The summary and the report of a search for resonances."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from experiment_io.charts import BLUE, ORANGE, RED, Chart, Curve
from experiment_io.report import Section, note_facts, render_report
from experiment_io.result import SUMMARY_FORMAT
from experiment_io.tables import Columns
from scara_control.commissioning.resonance.analysis import Analysis
from scara_control.commissioning.resonance.springs import ROLES
from scara_control.commissioning.signals import ACCELERATION, EFFORT, POSITION
from scara_control.model.robot import Robot

_BEYOND_THE_PEAKS = 3
_UNITS = {ACCELERATION: "m/s²", EFFORT: "N m", POSITION: "rad"}


def summarise_resonances(robot: Robot, payload: float, found: Analysis) -> dict[str, Any]:
    springs = {}
    for role, stiffness, damping in zip(ROLES, *found.springs or ((), ()), strict=False):
        values = {"stiffness": _rounded(stiffness), "stiffness_damping": _rounded(damping)}
        springs[robot.joints[role].name] = values
    resonances = [
        {name: _rounded(value) for name, value in mode.resonance._asdict().items()}
        for mode in found.modes
    ]
    return {
        "format": SUMMARY_FORMAT,
        "robot": robot.name,
        "payload_kg": payload,
        "signal": found.signal.kind,
        "pose": {robot.joints[role].name: found.pose[role] for role in robot.chain_order},
        "resonances": resonances,
        "springs": springs,
        "shaping": "model" if springs else resonances[0]["frequency"],
        "notes": [f"no stiffness was fitted: {found.lack}"] * (not springs),
    }


def describe_resonances(summary: Mapping[str, Any], found: Analysis) -> dict[str, str]:
    modes = (
        f"{mode['frequency']:.4g} Hz with {mode['damping_ratio']:.1%} damping"
        for mode in summary["resonances"]
    )
    pose = ", ".join(f"{name} {value:.3g}" for name, value in summary["pose"].items())
    signal, count = found.signal, len(found.ring_downs)
    facts = {
        "Result": f"the arm rings at {', and at '.join(modes)}",
        "Pose": f"{pose}, with {summary['payload_kg']:g} kg",
        "Log": f"{signal.source}: {signal.kind}s at {1 / signal.period:.4g} Hz, {count} ring-downs",
    }
    if springs := summary["springs"]:
        each = (f"{name} {spring['stiffness']:.0f} N m/rad" for name, spring in springs.items())
        return facts | {"Stiffness": ", ".join(each), "Shaping": "by the model, from now on"}
    return facts | {"Shaping": f"at {summary['shaping']:.4g} Hz, from now on"}


def spectrum_chart(columns: Columns, summary: Mapping[str, Any]) -> Chart:
    peaks = [mode["frequency"] for mode in summary["resonances"]]
    shown = columns["frequency"] <= _BEYOND_THE_PEAKS * max(peaks)
    frequency, amplitude, residual = (
        columns[name][shown] for name in ("frequency", "amplitude", "residual")
    )
    curves = [
        Curve("measured", frequency, amplitude, BLUE),
        Curve("left by the fit", frequency, residual, ORANGE, "thin"),
        Curve("resonance", peaks, np.interp(peaks, frequency, amplitude), RED, "ring"),
    ]
    label, floor = f"amplitude ({_UNITS[summary['signal']]})", 1e-4 * float(amplitude.max())
    return Chart(label, curves, "frequency (Hz)", log_floor=floor)


def resonance_report(
    title: str, facts: Mapping[str, str], notes: Sequence[str], spectrum: Chart, found: Analysis
) -> str:
    about_spectrum = (
        "The ringing between the taps. In a good measurement the marked peaks stand well above "
        "what the fit leaves."
    )
    signal = found.signal
    channel = int(np.argmax(sum(each.values.var(axis=0) for each in found.ring_downs)))
    time, fitted = [], []
    for each, left in zip(found.ring_downs, found.residuals, strict=True):
        time += [each.start + each.time, each.start + each.time[-1:]]
        fitted += [(each.values - left.values)[:, channel], np.full(1, np.nan)]
    curves = [
        Curve("measured", signal.time - signal.time[0], signal.values[:, channel], BLUE, "thin"),
        Curve("fitted", np.concatenate(time) - signal.time[0], np.concatenate(fitted), ORANGE),
    ]
    chart = Chart(f"{signal.kind} ({_UNITS[signal.kind]})", curves)
    sections = [
        Section("Spectrum", about_spectrum, charts=[spectrum]),
        Section("Ring-downs", "The strongest channel, and the fit to each pause.", charts=[chart]),
    ]
    return render_report(title, {**facts, **note_facts(notes)}, sections)


def _rounded(value: float) -> float:
    return float(f"{value:.4g}")
