"""Model-based motion for SCARA arms.

The public interface is the ``scara`` command, the launch files, the topics, the file formats, and
the `Client` of a running arm with its `Result`.
"""

import pkgutil
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scara_control.ros.clients.arm_client import Client
    from scara_control.ros.clients.goal_client import Result

__version__ = "0.1.0"
__all__ = ["Client", "Result", "__version__"]

_NEED_ROS = {"Client": "arm_client", "Result": "goal_client"}


def __getattr__(name: str) -> Any:
    if name not in _NEED_ROS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from plant_ros.graph import require_ros

    require_ros("the client")
    return pkgutil.resolve_name(f"{__name__}.ros.clients.{_NEED_ROS[name]}:{name}")
