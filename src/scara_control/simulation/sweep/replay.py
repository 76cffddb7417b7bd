"""The `scara sim` command, and its settings file, that run one case of a sweep again."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from scara_control.simulation.sweep.runner import Runner, plant_changes
from scara_control.simulation.sweep.variation import Case

SETTINGS_NAME = "worst.yaml"


def replay_settings(runner: Runner, case: Case) -> str:
    nodes = {f"/**/{node}": {"ros__parameters": v} for node, v in _changes(runner, case).items()}
    return f"# Run {case.run} of a sweep.\n{yaml.safe_dump(nodes, sort_keys=False)}"


def replay_command(
    runner: Runner, case: Case, program: str, options: Mapping[str, Sequence[str]], folder: Path
) -> str:
    """``options`` has the words of the options that the sweep was given, by parameter name."""
    # An option would go over the settings file.
    replaced = {f"{node}__{name}" for node, v in _changes(runner, case).items() for name in v}
    replaced |= {"payload", "assumed_payload", "out"}
    words = ["scara", "sim", program]
    words += [word for name, given in options.items() if name not in replaced for word in given]
    words += ["--payload", repr(case.payload)]
    words += ["--assumed-payload", repr(runner.experiment.assumed_payload)]
    words += ["--settings", str(folder / SETTINGS_NAME), "--out", str(folder / "worst")]
    return shlex.join(words)


def _changes(runner: Runner, case: Case) -> dict[str, dict[str, Any]]:
    changes, gains = {"plant": plant_changes(case)}, runner.gains(case)
    if gains != runner.loop.gains:
        # Integral gains that are left open would follow the other two.
        names = ("kp", "kd", "ki") if any(gains.ki) else ("kp", "kd")
        changes["controller"] = {name: list(map(float, getattr(gains, name))) for name in names}
    return changes
