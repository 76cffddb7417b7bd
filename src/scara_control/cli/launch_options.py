"""Options of ``scara run`` as launch arguments, so that each is declared once."""

import sys
from collections.abc import Callable, Mapping
from typing import Any

import click

from experiment_io.errors import InputError
from scara_control.api.inputs import load_experiment
from scara_control.cli.motion import run
from scara_control.execution.experiment import Experiment
from scara_control.ros.rviz_layout import fitted_layout

_IN_EVERY_LAUNCH = (
    *("robot", "tool", "xacro_args", "cell", "payload"),
    *("controller", "timing", "shape", "speed", "one_process", "settings"),
)
# A client refuses these as options, since it cannot give them to running nodes. Ours have them
# already, so it is told of them as settings.
_OF_THE_PLANNER = ("cell", "shape")


class LaunchOptions:
    """``assumed_payload`` stands for ``--assumed-payload``. An empty value is the default."""

    def __init__(self, *names: str) -> None:
        known = {
            option.opts[0]: option for option in run.params if isinstance(option, click.Option)
        }
        names += _IN_EVERY_LAUNCH
        self._options = {name: known[f"--{name.replace('_', '-')}"] for name in names}

    def arguments(self, program: str = "none", **defaults: str) -> list[tuple[str, str, str]]:
        """Return each launch argument's name, default and description."""
        options = self._options.items()
        what = "A program, waypoint table or shipped program to run; with 'none' the arm waits"
        return [
            ("program", program, what),
            *((name, defaults.get(name, ""), _describe(option)) for name, option in options),
        ]

    def experiment(self, values: Mapping[str, str]) -> Experiment:
        try:
            given = run.make_context("launch", [*self._words(values), "none"]).params
        except click.UsageError as error:
            raise InputError("launch arguments", error.format_message()) from None
        return load_experiment(given)

    def command(
        self, values: Mapping[str, str], experiment: Experiment, write: Callable[[str, object], str]
    ) -> list[str]:
        """Return the ``scara run`` of the argument ``program``. ``write`` makes a YAML file."""
        words = self._words({**values, **dict.fromkeys(_OF_THE_PLANNER, "")})
        planner = experiment.settings.planner
        if given := {name: getattr(planner, name) for name in _OF_THE_PLANNER if values[name]}:
            file = write("planner.yaml", {"/**/planner": {"ros__parameters": given}})
            words.append(f"--settings={file}")
        return [sys.executable, "-m", "scara_control", "run", *words, values["program"]]

    @staticmethod
    def scene(experiment: Experiment) -> tuple[str, dict[str, Any], str]:
        """Return the URDF, the layout and the fixed frame for RViz."""
        return experiment.robot.urdf, fitted_layout(experiment.robot), experiment.robot.root_frame

    def _words(self, values: Mapping[str, str]) -> list[str]:
        words = []
        for name, option in self._options.items():
            value, flag = values[name], option.opts[0]
            if not option.is_flag:
                parts = value.split(",") if option.multiple else [value]
                words += [f"{flag}={part}" for part in parts if part]
            elif value.lower() == "true":
                words.append(flag)
            elif value.lower() not in ("", "false"):
                raise InputError("launch arguments", f"{name} must be true or false, not '{value}'")
        return words


def _describe(option: click.Option) -> str:
    text = (option.help or "").replace("May be repeated.", "Separate several by commas.")
    if isinstance(option.type, click.Choice):
        text += f" One of: {', '.join(option.type.choices)}."
    return text + (" true or false." if option.is_flag else "")
