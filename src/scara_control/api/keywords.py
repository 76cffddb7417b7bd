"""The keywords that the functions share. Each is the command's option of the same name.

They are declared once, here, and `takes_keywords` spells them out in each function's signature.
None, or leaving one out, means the default.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypedDict

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from experiment_io.result import Result
    from scara_control.model.robot import Robot

File = str | Path
# A parameter file, a preset's name, or values by node, as in {"plant": {"delay": 0.002}}.
SettingsSource = File | Mapping[str, Any]


class RobotOptions(TypedDict, total=False):
    robot: File | Robot | None
    tool: str | None
    xacro_args: str | Mapping[str, object] | None


class LoadOptions(RobotOptions, total=False):
    payload: float | None


class CellOptions(LoadOptions, total=False):
    cell: File | None


class SettingsOptions(TypedDict, total=False):
    settings: SettingsSource | Sequence[SettingsSource] | None


class LawOptions(TypedDict, total=False):
    controller: object
    gains: Mapping[str, ArrayLike] | None
    integral: bool | None


class TaskOptions(CellOptions, SettingsOptions, total=False):
    assumed_payload: float | None
    timing: Literal["program", "fastest"] | None
    effort_reserve: float | None
    continuous_duty: bool | None
    seed: int | None
    shape: float | Literal["model", "off"] | None
    shaper: Literal["zvd", "zv", "ei"] | None
    correction: File | Result | None


class PlanOptions(TaskOptions, LawOptions, total=False):
    pass


class CompareOptions(TaskOptions, total=False):
    plant_robot: File | Robot | None
    speed: float | None
    closed_loop_clik: bool | None


class SimulateOptions(CompareOptions, LawOptions, total=False):
    pass


class SweepOptions(SimulateOptions, total=False):
    payload_range: ArrayLike | None
    load_factor_range: ArrayLike | None
    model_error_range: ArrayLike | None
    delay_range: ArrayLike | None
    kp_range: ArrayLike | None
    kd_range: ArrayLike | None
    jobs: int | None


class RunOptions(SimulateOptions, total=False):
    lockstep: bool | None
    namespace: str | None
    attach: bool | None
    dry_run: bool | None
    no_wait: bool | None
    one_process: bool | None
    driver: Literal["trajectory", "effort"] | None
    states: str | None
    commands: str | None
    allow_effort: bool | None
    joints: Sequence[str] | None
    approach: bool | None
    recover: bool | None


class TuneOptions(RobotOptions, SettingsOptions, total=False):
    controller: str | None
    integral: bool | None
    delay: float | None
    kp: ArrayLike | None
    kd: ArrayLike | None
