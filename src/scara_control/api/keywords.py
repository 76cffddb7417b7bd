"""The keywords that the functions share. Each is the command's option of the same name.

They are declared once, here, and `takes_keywords` spells them out in each function's signature.
None, or leaving one out, means the default.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypedDict, TypeVar, cast

from experiment_io.errors import suggest

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from scara_control.model.robot import Robot

Function = TypeVar("Function", bound=Callable[..., Any])

File = str | Path
# A parameter file, a preset's name, or values by node, as in {"plant": {"delay": 0.002}}.
SettingsSource = File | Mapping[str, Any]


class RobotOptions(TypedDict, total=False):
    robot: File | Robot | None
    tool: str | None
    xacro_args: str | Mapping[str, object] | None


class LoadOptions(RobotOptions, total=False):
    payload: float | None


class SettingsOptions(TypedDict, total=False):
    settings: SettingsSource | Sequence[SettingsSource] | None


class LawOptions(TypedDict, total=False):
    controller: object
    gains: Mapping[str, ArrayLike] | None
    integral: bool | None


class TaskOptions(LoadOptions, SettingsOptions, total=False):
    assumed_payload: float | None
    timing: Literal["program", "fastest"] | None
    effort_reserve: float | None
    seed: int | None


class PlanOptions(TaskOptions, LawOptions, total=False):
    pass


class CompareOptions(TaskOptions, total=False):
    plant_robot: File | Robot | None
    speed: float | None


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
    one_process: bool | None
    driver: Literal["trajectory", "effort"] | None
    states: str | None
    commands: str | None
    allow_effort: bool | None
    joints: Sequence[str] | None
    approach: bool | None


class TuneOptions(RobotOptions, SettingsOptions, total=False):
    controller: str | None
    integral: bool | None
    delay: float | None
    kp: ArrayLike | None
    kd: ArrayLike | None


def takes_keywords(declared: type) -> Callable[[Function], Function]:
    """Show a function's ``**options`` as the ``declared`` keywords, and refuse any others."""

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        shared = [
            inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=hint.__forward_arg__
            )
            for name, hint in declared.__annotations__.items()
        ]
        signature = signature.replace(parameters=[*own, *shared])

        @functools.wraps(function)
        def checked(*arguments: object, **keywords: object) -> object:
            for name in keywords.keys() - signature.parameters.keys():
                hint = suggest(name, signature.parameters)
                raise TypeError(f"{function.__name__}() has no keyword '{name}'; {hint}")
            return function(*arguments, **keywords)

        checked.__signature__ = signature  # type: ignore[attr-defined]
        return cast(Function, checked)

    return decorate
