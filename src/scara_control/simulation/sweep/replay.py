"""The `scara sim` command, and its settings file, that run one case of a sweep again."""

import shlex
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from scara_control.execution.experiment import Experiment
from scara_control.simulation.sweep.runner import Runner, plant_changes
from scara_control.simulation.sweep.variation import Case

SETTINGS_NAME = "worst.yaml"


def replay_settings(runner: Runner, case: Case) -> str:
    nodes = {f"/**/{node}": {"ros__parameters": v} for node, v in _changes(runner, case).items()}
    return f"# Run {case.run} of a sweep.\n{yaml.safe_dump(nodes, sort_keys=False)}"


def replay_experiment(runner: Runner, case: Case) -> Experiment:
    changes = _changes(runner, case).items()
    overrides = {f"{node}__{name}": x for node, values in changes for name, x in values.items()}
    experiment = runner.experiment
    settings = experiment.settings.overridden(overrides)
    controller = replace(settings.controller, law_object=experiment.settings.controller.law_object)
    settings = replace(settings, controller=controller)
    return replace(experiment, payload=case.payload, settings=settings)


def replay_command(
    runner: Runner, case: Case, program: object, options: Mapping[str, Any], folder: Path | None
) -> str | None:
    """``options`` are the sweep's keywords. None if a command cannot say them, or is not saved."""
    loads = {"payload": case.payload, "assumed_payload": runner.experiment.assumed_payload}
    # An option would go over the settings file.
    given: dict[str, Any] = {name: x for name, x in options.items() if name != "seed"} | loads
    gains = given.pop("gains", {}).items()
    if "controller" in _changes(runner, case):
        gains = [(name, x) for name, x in gains if name not in ("kp", "kd", "ki")]
    given["gain"] = [f"{name}={','.join(map(str, np.ravel(x).tolist()))}" for name, x in gains]
    words = [program]
    for name, value in given.items():
        option = name.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{'' if value else 'no-'}{option}")
        else:
            values = value if isinstance(value, list | tuple) else [value]
            words += [word for each in values for word in (f"--{option}", each)]
    if folder is None or not all(isinstance(word, str | Path | Real) for word in words):
        return None
    words += ["--settings", folder / SETTINGS_NAME, "--out", folder / "worst"]
    return shlex.join(["scara", "sim", *map(str, words)])


def _changes(runner: Runner, case: Case) -> dict[str, dict[str, Any]]:
    changes, gains = {"plant": plant_changes(case)}, runner.gains(case)
    if gains != runner.loop.gains:
        # Integral gains that are left open would follow the other two.
        names = ("kp", "kd", "ki") if any(gains.ki) else ("kp", "kd")
        changes["controller"] = {name: list(map(float, getattr(gains, name))) for name in names}
    return changes
