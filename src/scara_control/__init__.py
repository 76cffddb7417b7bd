"""Model-based motion for SCARA arms: the public Python API (docs/python.md).

    import scara_control as scara

    result = scara.simulate("course", assumed_payload=0, controller="adaptive")
    result.plot()

Each name is imported when it is first used, so that a node or ``--help`` loads only what it needs.
"""

import importlib
from typing import TYPE_CHECKING, Any

from experiment_io.errors import InputError, LimitError, RefusedError, RunFaultError

if TYPE_CHECKING:
    from scara_control.api.calibration import Calibration as Calibration
    from scara_control.api.calibration import calibrate as calibrate
    from scara_control.api.collision import CollisionReport as CollisionReport
    from scara_control.api.comparison import Comparison as Comparison
    from scara_control.api.comparison import compare as compare
    from scara_control.api.excitation import Excitation as Excitation
    from scara_control.api.excitation import excite as excite
    from scara_control.api.identification import Identification as Identification
    from scara_control.api.identification import identify as identify
    from scara_control.api.learning import Learning as Learning
    from scara_control.api.learning import learn as learn
    from scara_control.api.motion import plan as plan
    from scara_control.api.motion import run as run
    from scara_control.api.motion import simulate as simulate
    from scara_control.api.resonance import Resonances as Resonances
    from scara_control.api.resonance import resonance as resonance
    from scara_control.api.resonance import tap as tap
    from scara_control.api.results import PlanResult as PlanResult
    from scara_control.api.results import RunResult as RunResult
    from scara_control.api.robot import RobotReport as RobotReport
    from scara_control.api.robot import inspect_robot as inspect_robot
    from scara_control.api.robot import load_robot as load_robot
    from scara_control.api.saved import load_result as load_result
    from scara_control.api.sweeps import SweepResult as SweepResult
    from scara_control.api.sweeps import sweep as sweep
    from scara_control.api.tuning import Tuning as Tuning
    from scara_control.api.tuning import tune as tune
    from scara_control.cell.check import CollisionError as CollisionError
    from scara_control.control.user_law import ControlInput as ControlInput
    from scara_control.model.robot import Robot as Robot
    from scara_control.programs.builder import By as By
    from scara_control.programs.builder import Frame as Frame
    from scara_control.programs.builder import Joints as Joints
    from scara_control.programs.builder import Point as Point
    from scara_control.programs.builder import ProgramBuilder as ProgramBuilder
    from scara_control.programs.program import Program as Program
    from scara_control.ros.clients.arm_client import Client as Client
    from scara_control.ros.clients.goal_client import Result as Result
    from scara_control.ros.clients.goal_handle import GoalHandle as GoalHandle

__version__ = "0.1.0"

_EXPORTS = {
    "api.robot": ("load_robot", "inspect_robot", "RobotReport"),
    "model.robot": ("Robot",),
    "programs.builder": ("ProgramBuilder", "Point", "By", "Joints", "Frame"),
    "programs.program": ("Program",),
    "api.motion": ("plan", "simulate", "run"),
    "api.results": ("PlanResult", "RunResult"),
    "cell.check": ("CollisionError",),
    "api.collision": ("CollisionReport",),
    "api.saved": ("load_result",),
    "control.user_law": ("ControlInput",),
    "api.comparison": ("compare", "Comparison"),
    "api.sweeps": ("sweep", "SweepResult"),
    "api.tuning": ("tune", "Tuning"),
    "api.calibration": ("calibrate", "Calibration"),
    "api.excitation": ("excite", "Excitation"),
    "api.identification": ("identify", "Identification"),
    "api.resonance": ("tap", "resonance", "Resonances"),
    "api.learning": ("learn", "Learning"),
    "ros.clients.arm_client": ("Client",),
    "ros.clients.goal_handle": ("GoalHandle",),
    "ros.clients.goal_client": ("Result",),
}
_MODULES = {name: module for module, names in _EXPORTS.items() for name in names}

__all__ = ["InputError", "LimitError", "RefusedError", "RunFaultError", "__version__"]
if not TYPE_CHECKING:
    # A star import must work without ROS.
    __all__ += [name for name, module in _MODULES.items() if not module.startswith("ros.")]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if _MODULES[name].startswith("ros."):
        from plant_ros.graph import require_ros

        require_ros("the client")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
