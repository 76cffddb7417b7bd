"""What ``scara tune`` does: judge the present gains at a rate and a delay, and propose others."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from experiment_io.console import print_facts, print_notes
from experiment_io.errors import InputError
from experiment_io.results import SUMMARY_NAME, check_writable, replacing_files, summary_text
from experiment_io.settings import build_settings
from scara_control.control import gains
from scara_control.control.stability import JointLoop, largest
from scara_control.execution.experiment import Experiment
from scara_control.settings.controller import ControllerSettings
from scara_control.settings.loop import LoopSettings

SETTINGS_NAME = "tuned.yaml"
SUMMARY_FORMAT = 1
SLOWEST_RATE, FASTEST_RATE = 20.0, 20_000.0


def tune(rate: float | None, out: Path, **setup: Any) -> None:
    if rate is not None and not SLOWEST_RATE <= rate <= FASTEST_RATE:
        cause = f"must be from {SLOWEST_RATE:g} to {FASTEST_RATE:g} Hz, but is {rate:g}"
        raise InputError("--rate", cause)
    check_writable(out)
    experiment = Experiment.load(**setup)
    robot, settings = experiment.robot, experiment.settings.controller
    print_notes(robot.remarks)
    rate = rate or experiment.settings.loop.rate
    default = gains.robust_loop(gains.bare_loop(robot, settings, 1 / rate), settings)
    kp, kd, ki = (float(f"{gain:.3g}") for gain in (default.kp, default.kd, default.ki))
    proposed = replace(default, kp=kp, kd=kd, ki=ki)
    present = gains.given_loops(robot, settings, default)
    joints = {robot.joints[role].name: _judge(present[role]) for role in robot.chain_order}
    warnings = gains.doubts(robot, present)
    summary = {
        "format": SUMMARY_FORMAT,
        "robot": robot.name,
        "controller": settings.law,
        "rate_hz": rate,
        "delay_s": settings.expected_delay,
        "present": joints,
        "proposed": (proposal := _judge(proposed)),
        "warnings": warnings,
    }
    with replacing_files(out) as staging:
        text = _settings_text(proposed, settings, rate)
        (staging / SETTINGS_NAME).write_text(text, encoding="utf-8")
        (staging / SUMMARY_NAME).write_text(summary_text(summary), encoding="utf-8")

    facts = {f"Now, {name}": _describe(figures) for name, figures in joints.items()}
    facts["Proposed"] = _describe(proposal)
    facts |= {f"Warning {number}": text for number, text in enumerate(warnings, start=1)}
    facts["To use it"] = f"--settings {out / SETTINGS_NAME}"
    print_facts(f"{settings.law} on {robot.name} {gains.describe_timing(default)}", facts)


def _judge(loop: JointLoop) -> dict[str, Any]:
    """The limits are those of stability, on positions alone unless the name says otherwise."""
    sensitivity = loop.sensitivity
    longest_period = largest(lambda period: replace(loop, period=period).stable, 1.0)
    return {
        "kp": loop.kp,
        "kd": loop.kd,
        "ki": loop.ki,
        "gains": gains.describe_gains(loop),
        "verdict": gains.verdict(loop),
        "sensitivity": sensitivity if math.isfinite(sensitivity) else None,
        "slowest_rate_hz": 1 / longest_period if longest_period else None,
        "longest_delay_s": loop.longest_delay,
        "longest_delay_with_velocities_s": replace(loop, position_only=False).longest_delay,
    }


def _describe(figures: dict[str, Any]) -> str:
    delay, rate = figures["longest_delay_s"], figures["slowest_rate_hz"]
    limits = [f"a delay under {delay * 1e3:.3g} ms"] if delay else []
    limits += [f"a rate over {rate:.0f} Hz"] if rate else []
    if figures["sensitivity"] is None:
        needs = f"; needs {' or '.join(limits)}" if limits else ""
    else:
        needs = f"; stays so with {' or '.join(limits)}"
    return f"{figures['gains']}: {figures['verdict']}{needs}"


def _settings_text(loop: JointLoop, settings: ControllerSettings, rate: float) -> str:
    values = {"law": settings.law, "expected_delay": settings.expected_delay}
    values |= {
        name: [getattr(loop, name)] * 4 for name in ("kp", "kd", "ki") if getattr(loop, name)
    }
    sections = {"/**/controller": {"ros__parameters": values}}
    header = f"# From `scara tune`, for a loop {gains.describe_timing(loop)}.\n"
    try:
        build_settings(LoopSettings, {"rate": rate}, "--rate")
    except InputError:
        header += "# The simulator cannot run at that rate, so it is not set here.\n"
    else:
        sections = {"/**": {"ros__parameters": {"rate": rate}}, **sections}
    return header + yaml.safe_dump(sections, sort_keys=False, default_flow_style=None)
