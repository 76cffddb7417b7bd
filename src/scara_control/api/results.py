"""The results of `plan`, `simulate` and `run`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from experiment_io.errors import RefusedError
from experiment_io.result import Panels, Result
from scara_control.api.inputs import input_files
from scara_control.execution.experiment import Experiment
from scara_control.execution.log import RunLog
from scara_control.execution.motion import Motion
from scara_control.model.kinematics import Array
from scara_control.reports.files import motion_contents
from scara_control.reports.outcome import Outcome
from scara_control.reports.timing_laws import TimingLaw, timing_laws
from scara_control.simulation.finishing import against_the_program, with_accelerometer

_POSE = ("x", "y", "z", "yaw")
_Kind = TypeVar("_Kind", bound="_MotionResult")


class _MotionResult(Result):
    SUMMARY_KEY = "cycle_s"

    _outcome: Callable[[], Outcome] | None = None

    @classmethod
    def _from(
        cls: type[_Kind],
        outcome: Callable[[], Outcome],
        inputs: list[Path],
        facts: Mapping[str, str],
    ) -> _Kind:
        made = cache(outcome)
        result = cls(lambda: replace(motion_contents(made(), facts), inputs=inputs))
        result._outcome = made
        return result

    @property
    def joint_names(self) -> list[str]:
        """The joints from base to tool, which is the order of the arrays' columns."""
        return [name[2:] for name in self.columns if name.startswith("q.")]

    @cached_property
    def q(self) -> Array:
        """The joints' positions, in rad or m, with a row for each time."""
        return self._joints("q")

    @cached_property
    def v(self) -> Array:
        """The joints' velocities."""
        return self._joints("v")

    @cached_property
    def tau(self) -> Array | None:
        """The joints' efforts, in N m or N. None without masses, or if a driver reports none."""
        return self._joints("tau") if "peak_effort" in self.summary else None

    @cached_property
    def tool(self) -> Array:
        """The tool's x, y, z and yaw in the robot's root frame."""
        return self._stack(_POSE)

    def coriolis(self) -> Array:
        """Return the Coriolis matrix C(q, v) at each setpoint, as an array of rows x n x n."""
        if self._outcome is None or (matrices := self._outcome().coriolis()) is None:
            raise RefusedError("this needs a robot with masses, and a result that was not loaded")
        return matrices

    def _joints(self, prefix: str) -> Array:
        return self._stack(f"{prefix}.{name}" for name in self.joint_names)

    def _panels(self) -> Panels:
        panels = {"tool (m)": {axis: self.columns[axis] for axis in "xyz"}}
        for label, values in (
            ("position (rad, m)", self.q),
            ("velocity (rad/s, m/s)", self.v),
            ("effort (N m, N)", self.tau),
        ):
            if values is not None:
                panels[label] = dict(zip(self.joint_names, values.T, strict=True))
        return panels


class PlanResult(_MotionResult):
    """A checked plan: the setpoints at every tick, and the efforts that the model needs."""

    TABLE_NAME = "plan.csv"

    # What `simulate` needs to run it. A plan that was loaded from a folder has none.
    origin: tuple[Experiment, Motion, Mapping[str, Any]] | None = None

    @staticmethod
    def of(
        experiment: Experiment,
        motion: Motion,
        options: Mapping[str, Any],
        more_facts: Mapping[str, str] | None = None,
    ) -> PlanResult:
        inputs = input_files(experiment, motion.plan.program)
        result = PlanResult._from(partial(Outcome.of, experiment, motion), inputs, more_facts or {})
        result.origin = experiment, motion, options
        return result

    @cached_property
    def a(self) -> Array:
        """The joints' accelerations."""
        return self._joints("a")

    def timing_laws(self) -> list[TimingLaw]:
        """Return for each move its ``name``, and arrays ``t``, ``s``, ``s_dot`` and ``s_ddot``."""
        if self.origin is None:
            raise RefusedError("a plan that was loaded from a folder has no timing laws")
        return timing_laws(self.origin[1].plan)


class RunResult(_MotionResult):
    """What happened in a closed loop. Each row's ``tau`` was applied until the next row."""

    @staticmethod
    def of(
        experiment: Experiment,
        motion: Motion,
        log: RunLog,
        attached: bool = False,
        scripts: Sequence[Path] = (),
    ) -> RunResult:
        inputs = [*input_files(experiment, motion.plan.program), *scripts]

        def outcome() -> Outcome:
            finished = against_the_program(experiment, motion.plan, log)
            return Outcome.of(
                experiment, motion, with_accelerometer(experiment, finished), attached
            )

        return RunResult._from(outcome, inputs, {})

    @cached_property
    def a(self) -> Array:
        """The joints' mean accelerations until the next row. The last row is a repeat."""
        steps = np.diff(self.v, axis=0) / np.diff(self.t)[:, None]
        return np.concatenate((steps, steps[-1:]))

    @cached_property
    def q_d(self) -> Array:
        """The joints' setpoints."""
        return self._joints("q_d")

    @cached_property
    def tool_d(self) -> Array:
        """The tool's setpoints."""
        return self._stack(f"{axis}_d" for axis in _POSE)

    @cached_property
    def error(self) -> Array:
        """The tool's distance from its setpoint, in m."""
        return np.asarray(np.linalg.norm((self.tool_d - self.tool)[:, :3], axis=1))

    def _panels(self) -> Panels:
        return {"error (mm)": {"error (mm)": 1e3 * self.error}, **super()._panels()}
