"""The Python client of a running SCARA."""

from __future__ import annotations

import math
import os
import threading
import time
from pathlib import Path

import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from experiment_io.errors import InputError, ScaraControlError
from plant_ros import qos, status
from plant_ros.discovery import joining_dds
from plant_ros.graph import absolute_namespace
from scara_control.execution import states
from scara_control.programs.builder import ProgramBuilder
from scara_control.programs.goals import program_to_pose
from scara_control.programs.loading import load_program
from scara_control.programs.program import Program
from scara_control.ros.clients.goal_client import GoalClient, Result

_SPIN_SECONDS = 0.02


class Client:
    """Sends goals to the nodes in ``namespace``, and waits for their results.

    It has a ROS context of its own, so it works inside any program, and several can be open at
    once. Another thread may call `stop` or `pause` while one waits in `run`. ``timeout`` is how
    long the nodes may take to answer, in seconds; it does not limit a motion.
    """

    def __init__(self, namespace: str = "scara", timeout: float = 15.0) -> None:
        name = absolute_namespace(namespace)
        self._context = rclpy.Context()
        with joining_dds(has_peers=True):
            rclpy.init(
                args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO
            )
            self._node = rclpy.create_node(
                f"client_{os.getpid()}", namespace=name, context=self._context
            )
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self._node)
        self._spinning = threading.Lock()
        self._controller = status.Status("controller", "", {})
        self._goals = GoalClient(self._node, self._spin, timeout)
        self._node.create_subscription(
            DiagnosticStatus, status.TOPIC, self._on_status, qos.LATCHED_QUEUE
        )

    def run(
        self, program: str | Path | Program | ProgramBuilder, *, replace: bool = False
    ) -> Result:
        """Run a program, its file, a waypoint table or a shipped program. Ctrl-C stops the arm.

        With ``replace`` it takes over from the running goal in mid-move, and aborts all others.
        """
        return self.run_text(load_program(program).to_yaml(), replace=replace)

    def run_text(self, program: str, *, replace: bool = False) -> Result:
        """Run a program that is given as YAML."""
        goals = self._goals
        name = goals.send(program, replace)
        try:
            goals.until(lambda: goals.news(name), "planner")
            while not (result := goals.result(name)):
                if not goals.planner_is_there:
                    return Result(states.ABORTED, "the planner is gone; the arm may still move")
                self._spin()
        except KeyboardInterrupt:
            self.stop()
            raise
        return result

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
        """Move the tool to a pose, at the fraction ``speed`` of the limits."""
        if not math.isfinite(x + y + z + yaw) or not 0 < speed <= 1:
            raise InputError("move_to", "needs a finite pose, and a speed above 0 and at most 1")
        return self.run_text(program_to_pose((x, y, z, yaw), speed).to_yaml(), replace=replace)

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

    def set_override(self, share: float) -> None:
        """Move at this fraction of the planned speed, from 0 to 1."""
        if not 0 <= share <= 1:
            raise InputError("the speed override", f"must be from 0 to 1, but is {share:g}")
        self._goals.set_override(share)
        self._goals.until(
            lambda: abs(float(self._controller.values.get("override", "nan")) - share) < 1e-3,
            "controller",
        )

    def close(self) -> None:
        if self._context.ok():
            self._executor.shutdown()
            self._node.destroy_node()
            rclpy.shutdown(context=self._context)

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _spin(self) -> None:
        if not self._context.ok():
            raise ScaraControlError("the client is closed")
        if self._spinning.acquire(blocking=False):
            try:
                self._executor.spin_once(timeout_sec=_SPIN_SECONDS)
            finally:
                self._spinning.release()
        else:
            time.sleep(_SPIN_SECONDS)

    def _on_status(self, message: DiagnosticStatus) -> None:
        if message.name == "controller":
            self._controller = status.Status.from_message(message)
