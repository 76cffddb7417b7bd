"""A graph of nodes as launch actions, with its viewers. Only launch files import this."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, NamedTuple

import yaml
from ament_index_python.packages import PackageNotFoundError, get_package_prefix
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    EmitEvent,
    ExecuteProcess,
    LogInfo,
    OpaqueFunction,
    TimerAction,
)
from launch.events import Shutdown
from launch.events.process import ProcessExited
from launch.logging import launch_config
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from experiment_io.errors import INTERRUPTED_STATUS, RunFaultError
from plant_ros import discovery
from plant_ros.graph import NODE_ENVIRONMENT, NodeSpec, absolute_namespace

SWITCH = ["true", "false", "True", "False"]

# A simulation's transforms stay in its namespace, away from those of a real robot.
_PRIVATE_TRANSFORMS = [("/tf", "tf"), ("/tf_static", "tf_static")]
# Without this head start a short motion would be over before RViz has opened its window.
_SECONDS_FOR_RVIZ = 5.0
# Launch would kill a node ten seconds after Ctrl-C, though it may still be holding the arm.
_NEVER_KILLED: dict[str, Any] = dict.fromkeys(("sigterm_timeout", "sigkill_timeout"), "1e9")


class Argument(NamedTuple):
    name: str
    default: str
    description: str
    choices: list[str] | None = None


_OF_HARDWARE = (Argument("use_sim_time", "false", "Take the time from /clock.", SWITCH),)
_OF_SIMULATIONS = (
    Argument("lockstep", "false", "Step on each command, not on the clock.", SWITCH),
    Argument("publish_clock", "false", "Publish the plant's time on /clock.", SWITCH),
)


def describe(
    start: Callable[[GraphLaunch], list[Action]],
    namespace: str,
    arguments: Iterable[Sequence[Any]],
    hardware: bool = False,
) -> LaunchDescription:
    """Return a launch of what ``start`` makes, with its own `Argument`s and those that all have."""
    ranges = ["LOCALHOST", "SUBNET", "SYSTEM_DEFAULT"]
    everyones = [
        *(_OF_HARDWARE if hardware else _OF_SIMULATIONS),
        Argument("rviz", "true", "Open RViz.", SWITCH),
        Argument("exit_when_done", "false", "End the launch once the results are written.", SWITCH),
        Argument("out", "out/launch", "Where the log, the summary and the report go"),
        Argument("namespace", namespace, "The namespace of all nodes, topics and transforms"),
        Argument("discovery", "LOCALHOST", "How far DDS looks for other nodes.", ranges),
    ]
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=text, choices=choices)
        for name, default, text, choices in (Argument(*one) for one in (*arguments, *everyones))
    ]
    run = OpaqueFunction(function=lambda context: start(GraphLaunch(context)))
    return LaunchDescription([*declared, run])


def write_yaml(name: str, content: object) -> str:
    """Write a file for a node to read. It stays beside the launch's log."""
    with NamedTemporaryFile(
        "w", suffix=f"-{name}", dir=launch_config.log_dir, delete=False
    ) as file:
        yaml.safe_dump(content, file, sort_keys=False)
    return file.name


class GraphLaunch:
    """Makes the actions of one graph. ``values`` are those of the launch arguments."""

    def __init__(self, context: LaunchContext) -> None:
        self.values: Mapping[str, str] = context.launch_configurations
        self.lockstep, self._rviz = self.is_on("lockstep"), self.is_on("rviz")
        self.namespace = absolute_namespace(self.values["namespace"])
        self._environment = NODE_ENVIRONMENT | discovery.environment(self.values["discovery"])

    def is_on(self, switch: str) -> bool:
        return self.values.get(switch, "").lower() == "true"

    def nodes(self, nodes: Sequence[NodeSpec]) -> list[Action]:
        switches = [name for name in ("use_sim_time", "publish_clock") if self.is_on(name)]
        clock = [word for name in switches for word in ("-p", f"{name}:=true")]
        return [
            self.node(
                "scara_control",
                node.executable,
                f"the {node.name} node",
                ros_arguments=[*node.parameter_arguments, *clock],
                **(_NEVER_KILLED if node.winds_down else {}),
            )
            for node in nodes
        ]

    def node(
        self, package: str, executable: str, title: str, lasts: bool = True, **options: object
    ) -> Action:
        """The launch fails if this node does, and ends with one that ``lasts``."""
        ended = _when_ended(title, shut_down=lasts)
        return self._node(package, executable, output="screen", on_exit=ended, **options)

    def state_publisher(self, urdf: str, **options: object) -> Action:
        # As a ParameterValue the text is passed as it is, and not read as YAML.
        description = {"robot_description": ParameterValue(urdf, value_type=str)}
        return self._viewer("robot_state_publisher", parameters=[description], **options)

    def viewers(self, urdf: str, layout: Path | Mapping[str, Any], frame: str) -> list[Action]:
        """``layout`` is RViz's file or its content, and ``frame`` the fixed frame."""
        actions = [self.state_publisher(urdf)]
        if self._rviz:
            file = str(layout) if isinstance(layout, Path) else write_yaml("layout.rviz", layout)
            actions.append(self._viewer("rviz2", arguments=["-d", file, "-f", frame]))
        return actions

    def client(self, command: Sequence[str]) -> Action:
        """Run an application's ``run`` command on the nodes, which writes the results."""
        where = f"--namespace={self.namespace}", f"--out={self.values['out']}"
        process = ExecuteProcess(
            cmd=[*command, "--attach", *where],
            name="client",
            additional_env=self._environment,
            output="screen",
            on_exit=_when_ended("the client", shut_down=self.is_on("exit_when_done")),
        )
        if self._rviz and _is_installed("rviz2"):
            return TimerAction(period=_SECONDS_FOR_RVIZ, actions=[process])
        return process

    def _viewer(self, package: str, **options: object) -> Action:
        """The simulation runs without its viewers, which a ros-base installation may lack."""
        if not _is_installed(package):
            return LogInfo(msg=f"{package} is not installed, so the launch goes on without it")
        if self.is_on("use_sim_time") or self.is_on("publish_clock"):
            options["ros_arguments"] = ["-p", "use_sim_time:=true"]
        return self._node(package, package, remappings=_PRIVATE_TRANSFORMS, **options)

    def _node(self, package: str, executable: str, **options: object) -> Action:
        options = {"namespace": self.namespace, "additional_env": self._environment, **options}
        return Node(package=package, executable=executable, **options)


def _when_ended(
    what: str, *, shut_down: bool
) -> Callable[[ProcessExited, LaunchContext], list[Action]]:
    """Return an exit handler that fails the launch if the process failed."""

    def handle(event: ProcessExited, context: LaunchContext) -> list[Action]:
        if context.is_shutdown:
            return []
        if event.returncode not in (0, INTERRUPTED_STATUS):
            # An exception is the only way to give `ros2 launch` an exit status other than 0.
            raise RunFaultError(f"{what} ended with exit status {event.returncode}")
        return [EmitEvent(event=Shutdown(reason=f"{what} ended"))] if shut_down else []

    return handle


def _is_installed(package: str) -> bool:
    try:
        get_package_prefix(package)
    except PackageNotFoundError:
        return False
    return True
