"""The Python client of a running SCARA."""

from __future__ import annotations

import atexit
import math
import os
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import JointState

from experiment_io.errors import InputError, ScaraControlError
from experiment_io.settings import Settings
from plant_ros import qos, status
from plant_ros.discovery import joining_dds
from plant_ros.graph import absolute_namespace
from scara_control.execution import states
from scara_control.execution.jog_path import jog_of_point
from scara_control.model.kinematics import REST, Vector, forward_kinematics, padded
from scara_control.model.path_kinematics import with_tool
from scara_control.model.robot import Robot
from scara_control.programs.builder import Frame, ProgramBuilder
from scara_control.programs.goals import program_to_pose
from scara_control.programs.loading import load_program
from scara_control.programs.program import Program
from scara_control.ros.clients.goal_client import GoalClient, Result
from scara_control.ros.clients.goal_handle import GoalHandle
from scara_control.ros.clients.jog_client import JogClient
from scara_control.ros.clients.node_settings import read_settings
from scara_control.ros.wire import topics
from scara_control.ros.wire.arm import Arm, read_arm

_SPIN_SECONDS = 0.02


@dataclass(frozen=True)
class ArmStatus:
    """``state`` is "waiting", "ready", "moving", "stopping" or "stopped"."""

    state: str
    fault: str
    waiting_for: str
    paused: bool
    override: float
    # "plant", "trajectory" or "effort".
    driver: str


class Client:
    """Sends goals to the nodes in ``namespace``, and reads the arm's state.

    It has a ROS context and a thread of its own, so it works inside any program, several can be
    open at once, and any thread may call it. ``timeout`` is how long the nodes may take to answer,
    in seconds; it does not limit a motion. ``tool`` is the x, y, z and yaw of the point that
    `pose` reads and `move_to` moves, from the tool link. Without ``has_peers``, the nodes are a
    simulation on this machine, and ROS's own discovery range is not followed.
    """

    def __init__(
        self,
        namespace: str = "scara",
        timeout: float = 15.0,
        tool: Sequence[float] = REST,
        *,
        has_peers: bool = True,
    ) -> None:
        name, self.tool = absolute_namespace(namespace), tool
        self._context = rclpy.Context()
        with joining_dds(has_peers):
            rclpy.init(
                args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO
            )
            self._node = node = rclpy.create_node(
                f"client_{os.getpid()}", namespace=name, context=self._context
            )
        self._controller = status.Status("controller", "", {})
        self._arm: Arm | None = None
        self._positions: dict[str, float] = {}
        self._stop: dict[str, str] | None = None
        self._measured_at = -math.inf
        self._signals: dict[str, str] | None = None
        self._news, self._is_closed = threading.Condition(), False
        self._goals = GoalClient(node, self._spin, timeout)
        self._goals.watch_progress()
        self._jogs = JogClient(node, self._goals)
        for kind, topic, receive, quality in (
            (DiagnosticStatus, status.TOPIC, self._on_status, qos.LATCHED_QUEUE),
            (DiagnosticStatus, topics.SIGNALS_TOPIC, self._on_signals, qos.LATCHED),
            (DiagnosticStatus, topics.STOPPED_AT_TOPIC, self._on_stop, qos.LATCHED),
            (JointState, "joint_states", self._on_joints, qos.NEWEST_STATE),
        ):
            node.create_subscription(kind, topic, receive, quality)
        self._thread = threading.Thread(target=self._listen, name="scara client", daemon=True)
        self._thread.start()
        atexit.register(self.close)

    @property
    def tool(self) -> Vector:
        return self._tool

    @tool.setter
    def tool(self, offset: Sequence[float]) -> None:
        if len(offset) not in (3, 4) or not math.isfinite(sum(offset)):
            raise InputError("tool", "must be a finite x, y and z, or x, y, z and yaw")
        self._tool = padded(tuple(map(float, offset)))

    @property
    def joints(self) -> dict[str, float]:
        """The measured positions by name, from base to tool, in rad or m."""
        arm = self._await_arm()
        return {name: self._positions[name] for name in arm.joint_names}

    @property
    def pose(self) -> Vector:
        """The measured x, y, z and yaw of the `tool`, in the robot's root frame."""
        arm, positions = self._await_arm(), self._positions
        q = padded(tuple(positions[name] for name in arm.role_names))
        *point, yaw = forward_kinematics(with_tool(arm.geometry, self.tool), q)
        return (*point, math.remainder(yaw, math.tau))

    @property
    def status(self) -> ArmStatus:
        self._goals.until(lambda: self._controller.state, "controller")
        news = self._controller
        keys = (status.FAULT, "waiting_for", "paused", "driver")
        fault, waiting_for, paused, driver = (news.values.get(key, "") for key in keys)
        override = float(news.values.get("override", "nan"))
        return ArmStatus(news.state, fault, waiting_for, paused == "True", override, driver)

    @property
    def silent_for(self) -> float:
        """How old the newest `joints` are, in seconds."""
        return time.monotonic() - self._measured_at

    def planner_settings(self, kind: type[Settings]) -> Settings:
        """Return one of the planner's groups of settings, such as `RobotSettings`."""
        return read_settings(self._node, self._goals, "planner", kind)

    def controller_settings(self, kind: type[Settings]) -> Settings:
        """Return one of the controller's groups of settings, such as `DriverSettings`."""
        return read_settings(self._node, self._goals, "controller", kind)

    def check_robot(self, robot: Robot) -> None:
        """Refuse a robot that is not the one which the nodes have."""
        arm = self._await_arm()
        if arm.role_names != robot.role_names or math.dist(arm.geometry, robot.geometry) > 1e-6:
            cause = f"the running nodes do not have {robot.name}; give the file of their robot"
            raise InputError("--robot", cause)

    @property
    def signals(self) -> dict[str, bool | None]:
        """The cell's inputs and outputs by name. One that is stale or was never set is None."""
        self._await_arm()
        known = {"true": True, "false": False}
        return {name: known.get(value) for name, value in (self._signals or {}).items()}

    @property
    def stopped_at(self) -> dict[str, str] | None:
        """The program, move, line, load, outputs and counters that `recover` would go on from."""
        self._goals.until(lambda: self._stop is not None, "planner")
        return self._stop or None

    def send(
        self,
        program: str | Path | Program | ProgramBuilder,
        *,
        replace: bool = False,
        approach: bool = False,
        stepwise: bool = False,
    ) -> GoalHandle:
        """Queue a program, its file, a waypoint table or a shipped program, and return at once.

        With ``replace`` it takes over from the running goal in mid-move, and aborts all others.
        With ``approach`` the arm first travels slowly to its start. A ``stepwise`` program makes
        one move, and then waits for the handle's ``go_on``.
        """
        if replace and (approach or stepwise):
            raise InputError("replace", "takes over at once, so it can neither approach nor step")
        wishes = topics.APPROACH_LINE * approach + topics.STEPWISE_LINE * stepwise
        return self.send_text(wishes + load_program(program).to_yaml(), replace=replace)

    def send_text(self, program: str, *, replace: bool = False) -> GoalHandle:
        """`send` a program that is given as YAML."""
        return self._handle(self._goals.send(program, replace))

    def recover(self) -> GoalHandle:
        """Go on with the program that was stopped, after a slow return to where that was."""
        return self._handle(self._goals.recover())

    def set_outputs(self, **outputs: bool) -> Result:
        """Run a goal that only sets these outputs. It waits its turn, like any other."""
        return self.run(ProgramBuilder("outputs").set(**outputs))

    def send_pose(
        self,
        x: float,
        y: float,
        z: float,
        yaw: float,
        speed: float = 0.25,
        *,
        replace: bool = False,
    ) -> GoalHandle:
        """`send` a move of the `tool` to a pose, at the fraction ``speed`` of the limits."""
        return self.send(self._program_to((x, y, z, yaw), speed), replace=replace)

    def run(
        self, program: str | Path | Program | ProgramBuilder, *, replace: bool = False
    ) -> Result:
        """`send` a program, and wait for its result. Ctrl-C stops the arm."""
        return self.run_text(load_program(program).to_yaml(), replace=replace)

    def run_text(self, program: str, *, replace: bool = False) -> Result:
        """`run` a program that is given as YAML."""
        try:
            return self.send_text(program, replace=replace).wait()
        except KeyboardInterrupt:
            self.stop()
            raise

    def move_to(
        self,
        x: float,
        y: float,
        z: float,
        yaw: float,
        speed: float = 0.25,
        *,
        replace: bool = False,
    ) -> Result:
        """As `send_pose`, but wait for the result."""
        return self.run(self._program_to((x, y, z, yaw), speed), replace=replace)

    def jog(
        self,
        x: float = 0.0,
        y: float = 0.0,
        z: float = 0.0,
        yaw: float = 0.0,
        *,
        frame: Frame | Literal["tool"] | None = None,
        touch: Sequence[str] = (),
        seconds: float | None = None,
    ) -> str:
        """Move the `tool` at these m/s and rad/s, along the root's axes or those of ``frame``.

        It moves for ``seconds``, or else while this is called at least every 0.05 s. It may
        ``touch`` the obstacles of these names. Return what it has stopped before, or "".
        """
        if not (frame in (None, "tool") or isinstance(frame, Frame)):
            raise InputError("frame", f"must be a Frame or 'tool', but is {frame!r}")
        g, frame_yaw = self._await_arm().geometry, frame.yaw if isinstance(frame, Frame) else 0.0
        turn = None if frame == "tool" else frame_yaw
        jog = jog_of_point(g, (x, y, z, yaw), turn, self.tool, self.pose[3])
        return self._jogs.jog_tool(jog, g.vertical, touch, seconds)

    def jog_joints(
        self, rates: Mapping[str, float], *, touch: Sequence[str] = (), seconds: float | None = None
    ) -> str:
        """As `jog`, with the joints' rates by name."""
        return self._jogs.jog_joints(rates, touch, seconds)

    def stop_jog(self) -> None:
        """Let go. The arm brakes, and needs no reset."""
        self._jogs.stop()

    def stop(self) -> None:
        """Brake along the path, abort all goals, and return once the arm rests. See `reset`."""
        self._goals.call("stop")
        self._goals.until(lambda: self._controller.state == states.STOPPED, "controller")

    def reset(self) -> None:
        """Clear a stop or a fault. The arm holds where it is, and takes goals again."""
        self._goals.call("reset")
        self._goals.until(lambda: self._controller.state != states.STOPPED, "controller")

    def pause(self) -> None:
        self._goals.call("pause")

    def resume(self) -> None:
        self._goals.call("resume")

    def set_override(self, fraction: float) -> None:
        """Move at this fraction of the planned speed, from 0 to 1."""
        if not 0 <= fraction <= 1:
            raise InputError("the speed override", f"must be from 0 to 1, but is {fraction:g}")
        self._goals.set_override(fraction)
        self._goals.until(
            lambda: abs(float(self._controller.values.get("override", "nan")) - fraction) < 1e-3,
            "controller",
        )

    def close(self) -> None:
        """Goals that were sent go on."""
        if not self._is_closed:
            self._is_closed = True
            atexit.unregister(self.close)
            self._thread.join()
            self._node.destroy_node()
            rclpy.shutdown(context=self._context)

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _handle(self, name: str) -> GoalHandle:
        handle = GoalHandle(name, self._goals, self._spin)
        self._goals.until(lambda: self._goals.news(name), "planner")
        return handle

    def _program_to(self, pose: Vector, speed: float) -> Program:
        if not math.isfinite(sum(pose)) or not 0 < speed <= 1:
            raise InputError("move_to", "needs a finite pose, and a speed above 0 and at most 1")
        return program_to_pose(pose, speed, self.tool)

    def _await_arm(self) -> Arm:
        self._goals.until(
            lambda: self._arm and self._positions.keys() >= set(self._arm.role_names), "arm"
        )
        assert self._arm is not None
        return self._arm

    def _listen(self) -> None:
        executor = SingleThreadedExecutor(context=self._context)
        executor.add_node(self._node)
        while not self._is_closed:
            executor.spin_once(timeout_sec=_SPIN_SECONDS)
            with self._news:
                self._news.notify_all()
        executor.shutdown()

    def _spin(self) -> None:
        """Wait until the thread has handled a message, or for a moment."""
        with self._news:
            self._news.wait(_SPIN_SECONDS)
        if self._is_closed:
            raise ScaraControlError("the client is closed")

    def _on_status(self, message: DiagnosticStatus) -> None:
        news = status.Status.from_message(message)
        if news.node == "controller":
            self._controller = news
        elif news.node == "planner":
            self._arm = read_arm(news.values) or self._arm

    def _on_stop(self, message: DiagnosticStatus) -> None:
        self._stop = status.Status.from_message(message).values

    def _on_signals(self, message: DiagnosticStatus) -> None:
        self._signals = status.Status.from_message(message).values

    def _on_joints(self, message: JointState) -> None:
        self._positions = self._positions | dict(zip(message.name, message.position, strict=False))
        self._measured_at = time.monotonic()
