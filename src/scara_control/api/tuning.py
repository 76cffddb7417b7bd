"""Judge the present gains at a rate and a delay, and propose others."""

from __future__ import annotations

import math
from dataclasses import replace
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np
import yaml

from experiment_io.charts import COLORS, Chart, Curve
from experiment_io.errors import InputError
from experiment_io.keywords import takes_keywords
from experiment_io.result import SUMMARY_FORMAT, Contents, Result
from experiment_io.settings import build_settings, check_number
from scara_control.api.inputs import input_files, load_experiment
from scara_control.api.keywords import TuneOptions
from scara_control.control import gains
from scara_control.control.laws import LAW_NAMES
from scara_control.control.stability import JointLoop, largest
from scara_control.settings.controller import ControllerSettings
from scara_control.settings.loop import LoopSettings

if TYPE_CHECKING:
    from typing_extensions import Unpack

SETTINGS_NAME = "tuned.yaml"
SLOWEST_RATE, FASTEST_RATE = 20.0, 20_000.0


class Tuning(Result):
    """A verdict on each joint's gains, under ``summary["present"]``, and the proposed gains."""

    SUMMARY_KEY, TABLE_NAME, FILE_NAMES, HAS_REPORT = "proposed", None, (SETTINGS_NAME,), False
    ANNOUNCED = MappingProxyType({"Give as --settings": SETTINGS_NAME})

    @property
    def settings(self) -> dict[str, Any]:
        """The proposal, as the ``settings`` keyword of the other functions takes it."""
        nodes = yaml.safe_load(self.contents.files()[SETTINGS_NAME])
        shared: dict[str, Any] = nodes.get("/**", {}).get("ros__parameters", {})
        return shared | {"controller": nodes["/**/controller"]["ros__parameters"]}

    def _charts(self) -> list[Chart]:
        """By how much each loop amplifies a disturbance, against its frequency."""
        if not self.columns:
            raise InputError("plot", "a saved tuning has no curves")
        (_, frequency), *loops = self.columns.items()
        shown = frequency > 0.1
        curves = [
            Curve(name, frequency[shown], values[shown], color)
            for (name, values), color in zip(loops, COLORS, strict=False)
        ]
        return [Chart("sensitivity", curves, "frequency (Hz)", log_x=True)]


@takes_keywords(TuneOptions)
def tune(*, rate: float | None = None, **options: Unpack[TuneOptions]) -> Tuning:
    """Judge the gains at a feedback ``rate`` in Hz and a ``delay`` in s, and propose robust ones.

    The keywords are the options of ``scara tune``.
    """
    rate = None if rate is None else check_number(rate, "--rate", SLOWEST_RATE, FASTEST_RATE)
    experiment = load_experiment(options)
    robot, settings = experiment.robot, experiment.settings.controller
    if settings.law not in LAW_NAMES:
        raise InputError("--controller", f"only {', '.join(LAW_NAMES)} can be tuned")
    rate = rate or experiment.settings.loop.rate
    default = gains.robust_loop(gains.bare_loop(robot, settings, 1 / rate), settings)
    kp, kd, ki = (float(f"{gain:.3g}") for gain in (default.kp, default.kd, default.ki))
    proposed = replace(default, kp=kp, kd=kd, ki=ki)
    loops = gains.given_loops(robot, settings, default)
    present = {robot.joints[role].name: loops[role] for role in robot.chain_order}
    verdicts, proposal = {name: _judge(loop) for name, loop in present.items()}, _judge(proposed)
    warnings = gains.doubts(robot, loops)
    summary = {
        "format": SUMMARY_FORMAT,
        "robot": robot.name,
        "controller": settings.law,
        "rate_hz": rate,
        "delay_s": settings.expected_delay,
        "present": verdicts,
        "proposed": proposal,
        "warnings": warnings,
    }
    facts = {f"Now, {name}": _describe(figures) for name, figures in verdicts.items()}
    facts["Proposed"] = _describe(proposal)
    facts |= {f"Warning {number}": text for number, text in enumerate(warnings, start=1)}
    curves = {
        name: 1 / np.abs(1 + loop.response())
        for name, loop in {**present, "proposed": proposed}.items()
    }
    files = {SETTINGS_NAME: _settings_text(proposed, settings, rate)}
    contents = Contents(
        f"{settings.law} on {robot.name} {gains.describe_timing(default)}",
        summary,
        facts,
        {"frequency_hz": proposed.frequencies, **curves},
        files.copy,
        inputs=input_files(experiment),
    )
    return Tuning(lambda: contents)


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
