"""A graph of nodes as launch actions, with its viewers. Only launch files import this."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from ament_index_python.packages import PackageNotFoundError, get_package_prefix
from launch import Action, LaunchContext
from launch.actions import (
    DeclareLaunchArgument,
    EmitEvent,
    ExecuteProcess,
    LogInfo,
    TimerAction,
)
from launch.events import Shutdown
from launch.events.process import ProcessExited
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from experiment_io.errors import INTERRUPTED_STATUS, RunFaultError
from plant_ros.graph import DISCOVERY_VARIABLE, NODE_ENVIRONMENT, NodeSpec, absolute_namespace

# A simulation's transforms stay in its namespace, away from those of a real robot.
_PRIVATE_TRANSFORMS = [("/tf", "tf"), ("/tf_static", "tf_static")]
# Without this head start a short motion would be over before RViz has opened its window.
_SECONDS_FOR_RVIZ = 5.0


def text_arguments(descriptions: Mapping[str, str]) -> list[Action]:
    """Return launch arguments that are empty by default."""
    return [
        DeclareLaunchArgument(name, default_value="", description=text)
        for name, text in descriptions.items()
    ]


def shared_arguments(namespace: str, hardware: bool = False) -> list[Action]:
    """Return the launch arguments that `GraphLaunch` reads."""
    switch = ["true", "false", "True", "False"]
    ranges = ["LOCALHOST", "SUBNET", "SYSTEM_DEFAULT"]
    return [
        DeclareLaunchArgument(name, default_value=default, description=text, choices=choices)
        for name, default, text, choices in (
            ("lockstep", "false", "Step when the command is there, not on the clock.", switch),
            ("rviz", "true", "Open RViz.", switch),
            ("exit_when_done", "false", "End the launch once the results are written.", switch),
            ("out", "out/launch", "Where the log, the summary and the report go", None),
            ("namespace", namespace, "The namespace of all nodes, topics and transforms", None),
            ("discovery", "LOCALHOST", "How far DDS looks for other nodes.", ranges),
        )
        if not (hardware and name == "lockstep")
    ]


class GraphLaunch:
    """Makes the actions of one graph, from the values of the `shared_arguments`."""

    def __init__(self, context: LaunchContext) -> None:
        values = context.launch_configurations
        self.lockstep, self._rviz, self._exit_when_done = (
            values.get(name, "").lower() == "true"
            for name in ("lockstep", "rviz", "exit_when_done")
        )
        self._out = values["out"]
        self._namespace = absolute_namespace(values["namespace"])
        self._environment = NODE_ENVIRONMENT | {DISCOVERY_VARIABLE: values["discovery"]}

    def nodes(self, nodes: Sequence[NodeSpec]) -> list[Action]:
        """When any one of these nodes ends, so does the launch."""
        return [
            self._node(
                "scara_control",
                node.executable,
                ros_arguments=node.parameter_arguments,
                output="screen",
                on_exit=_when_ended(f"the {node.name} node", shut_down=True),
            )
            for node in nodes
        ]

    def viewers(self, urdf: str, layout: Path, fixed_frame: str) -> list[Action]:
        # As a ParameterValue the text is passed as it is, and not read as YAML.
        description = {"robot_description": ParameterValue(urdf, value_type=str)}
        actions = [self._viewer("robot_state_publisher", parameters=[description])]
        if self._rviz:
            actions.append(self._viewer("rviz2", arguments=["-d", str(layout), "-f", fixed_frame]))
        return actions

    def client(self, command: Sequence[str]) -> Action:
        """Run an application's ``run`` command on the nodes, which writes the results."""
        process = ExecuteProcess(
            cmd=[*command, "--attach", f"--namespace={self._namespace}", f"--out={self._out}"],
            name="client",
            additional_env=self._environment,
            output="screen",
            on_exit=_when_ended("the client", shut_down=self._exit_when_done),
        )
        if self._rviz and _is_installed("rviz2"):
            return TimerAction(period=_SECONDS_FOR_RVIZ, actions=[process])
        return process

    def _viewer(self, package: str, **options: object) -> Action:
        """The simulation runs without its viewers, which a ros-base installation may lack."""
        if not _is_installed(package):
            return LogInfo(msg=f"{package} is not installed, so the launch goes on without it")
        return self._node(package, package, remappings=_PRIVATE_TRANSFORMS, **options)

    def _node(self, package: str, executable: str, **options: object) -> Action:
        return Node(
            package=package,
            executable=executable,
            namespace=self._namespace,
            additional_env=self._environment,
            **options,
        )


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
