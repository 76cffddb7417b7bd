"""Send one program to running nodes, and record what they do with it."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np
from trajectory_msgs.msg import JointTrajectory, MultiDOFJointTrajectory

from experiment_io.errors import ScaraControlError
from plant_ros import signals, status
from plant_ros.observer import Observer
from plant_ros.spinning import spin_once
from scara_control.execution import states
from scara_control.execution.experiment import Experiment
from scara_control.execution.log import RunLog
from scara_control.model.kinematics import whole_turns
from scara_control.model.load import Event
from scara_control.model.path_kinematics import tool_trajectory
from scara_control.model.trajectory import Trajectory
from scara_control.ros.clients.goal_client import GoalClient
from scara_control.ros.clients.recording import Recording, driver_log, simulated_log
from scara_control.ros.graph import node_names
from scara_control.ros.wire import codec, topics
from scara_control.ros.wire.controller_log import ControllerLogReader
from scara_control.ros.wire.controller_status import read_controller_status
from scara_control.ros.wire.events import EventInbox
from scara_control.ros.wire.windows import join_task, overhear
from scara_control.settings.driver import EFFORT, PLANT, TRAJECTORY
from scara_control.timing.plan import Plan

_SECONDS_TO_ANSWER = 30.0
# While stopping, a node that shows no life for this long is taken for dead.
_SECONDS_OF_SILENCE = 2.0
_UNATTENDED = {
    TRAJECTORY: "The arm may still be moving: its driver runs what it was last sent, to a rest",
    EFFORT: "The arm may still be moving: its driver keeps the last effort until a watchdog acts",
}


class RunClient:
    def __init__(self, observer: Observer, experiment: Experiment, plan: Plan) -> None:
        self._observer, self._experiment, self._plan = observer, experiment, plan
        self._simulated = experiment.settings.driver.driver == PLANT
        node, robot = observer.node, experiment.robot
        self._goals = GoalClient(node, partial(spin_once, node), _SECONDS_TO_ANSWER)
        self._goal: str | None = None
        self._log = ControllerLogReader(node)
        self._signs_of_life = 0
        self._controller: dict[str, str] = {}
        # By motion, since others' goals and an approach may come before ours.
        self._starts: dict[int, int] = {}
        self._lengths: dict[int, int] = {}
        self._tasks: dict[int, list[Trajectory]] = {}
        self._joints: dict[int, list[Trajectory]] = {}
        self._splices: dict[int, float] = {}
        self._events: dict[int, tuple[Event, ...]] = {}
        self._inbox = EventInbox(node, None)
        read_task = partial(codec.decode_task, frame=robot.root_frame)
        read_joints = partial(codec.decode_joints, names=robot.role_names)
        overhear(
            node, MultiDOFJointTrajectory, codec.TASK_TOPIC, read_task, self._tasks.__setitem__
        )
        self._arriving = overhear(
            node, JointTrajectory, codec.JOINT_TOPIC, read_joints, self._on_joints
        )

    def run(self, approach: bool = False) -> None:
        """Return when the motion is over. Afterwards, and after an error, see `recording`.

        ``approach`` asks for a slow way to the start, of a planner that is not set to take one.
        """
        observer, experiment = self._observer, self._experiment
        observer.connect(node_names(experiment), self._on_status)
        observer.expect("planner", "robot", experiment.robot.identity, "--robot and --tool")
        observer.expect("controller", "driver", experiment.settings.driver.driver, "--driver")
        if self._simulated:
            observer.expect("plant", "payload", experiment.payload, "--payload")
        observer.expect("controller", "payload", experiment.assumed_payload, "--assumed-payload")
        self._goal = goal = self._send(approach)

        def until(stage: str, fraction: Callable[[], float]) -> None:
            observer.wait(
                stage,
                lambda: 1.0 if self._goals.result(goal) else fraction(),
                pulse=lambda: self._signs_of_life,
            )

        until(
            "Planning on the nodes",
            lambda: self._goal_state in (states.APPROACHING, states.RUNNING),
        )
        until("Approaching the start", lambda: self._goal_state == states.RUNNING)
        until("Planning on the nodes", lambda: self._has_begun)
        until("Moving", self._fraction_moved)
        result = self._goals.result(goal)
        assert result is not None
        self._await_logs()
        result.raise_unless_done()

    def halt(self) -> None:
        """Stop the arm, and wait until it rests. No signal ends the waiting."""
        signals.acknowledge()
        if self._goal is None or self._goals.result(self._goal):
            return
        with suppress(ScaraControlError):
            self._goals.call("stop", _SECONDS_OF_SILENCE)
        # The controller may have had the same signal, and have stopped without being asked.
        with suppress(ScaraControlError):
            self._linger(lambda: self._observer.statuses["controller"].state == states.STOPPED)
            self._await_logs()

    def recording(self, fault: str | None = None) -> RunLog | None:
        """Return the log so far, or None if the arm has not started to move."""
        motion, observer = self._motion, self._observer
        # What follows a splice is another goal's.
        rows = self._log.rows(motion, until=self._splices.get(motion, math.inf))
        # A long motion may have been stopped before all of it was sent.
        if windows := self._arriving.so_far(motion):
            self._on_joints(motion, windows)
        if len(rows.time) < 2 or motion not in self._starts or motion not in self._joints:
            return None
        joints = Trajectory.join(self._joints[motion])
        if motion in self._tasks:
            task = join_task(self._tasks[motion]).held_over(joints.time)
        else:
            geometry = self._experiment.robot.geometry
            task = Trajectory(joints.time, *tool_trajectory(geometry, np.array(joints.arrays[1:])))
        # The setpoints came back as quaternions, which do not count whole turns.
        task.position[:, 3] += whole_turns(self._plan.task.position[0, 3] - task.position[0, 3])
        is_whole = motion in self._lengths or motion in self._splices
        if fault and not is_whole and not self._simulated:
            fault += f". {_UNATTENDED[self._experiment.settings.driver.driver]}"
        recording = Recording(task, joints, self._events[motion], rows, self._controller, fault)
        if not self._simulated:
            return driver_log(self._experiment, recording)
        has_rested = is_whole and (rows.rate[-1] == 0 or motion in self._splices)
        return simulated_log(
            self._experiment, recording, observer, self._starts[motion], has_rested
        )

    def _send(self, approach: bool) -> str:
        return self._goals.send(topics.APPROACH_LINE * approach + self._plan.program.to_yaml())

    def _fraction_moved(self) -> float:
        return min(self._log.newest(self._motion)[1] / float(self._plan.task.time[-1]), 0.99)

    @property
    def _has_begun(self) -> bool:
        return self._motion in self._starts

    @property
    def _goal_state(self) -> str:
        news = self._goals.news(self._goal) if self._goal else None
        return news.state if news else ""

    @property
    def _motion(self) -> int:
        """The stamp of our program's setpoints, or -1 until it is known."""
        news = self._goals.news(self._goal) if self._goal else None
        return int(news.values.get("motion", -1)) if news else -1

    def _await_logs(self) -> None:
        motion, log = self._motion, self._log
        if motion not in self._starts:
            return
        self._linger(
            lambda: (
                log.ticks(motion) == self._lengths.get(motion)
                or log.newest(motion)[1] >= self._splices.get(motion, math.inf)
            )
        )
        if self._simulated:
            ticks = log.newest(motion)[0] * self._experiment.settings.loop.rate + 0.5
            self._linger(lambda: self._observer.log.ticks_since(self._starts[motion]) > ticks)

    def _linger(self, done: Callable[[], bool]) -> None:
        """Wait for ``done`` while the controller's log grows, and for a little longer."""
        ticks, deadline = -1, 0.0
        while not done():
            if ticks != self._log.total_ticks:
                ticks, deadline = self._log.total_ticks, time.monotonic() + _SECONDS_OF_SILENCE
            elif time.monotonic() > deadline:
                return
            spin_once(self._observer.node)

    def _on_joints(self, motion: int, windows: list[Trajectory]) -> None:
        if motion not in self._joints:
            self._events[motion] = self._inbox.take(motion)
            self._joints[motion] = windows

    def _on_status(self, news: status.Status) -> None:
        controller = read_controller_status(news)
        if controller is None or status.REFUSED in news.values:
            return
        self._signs_of_life += self._goals.planner_is_there
        self._controller = news.values
        if (motion := controller.motion) is not None:
            self._starts[motion] = int(news.values["start_ns"])
            if news.values["ticks"]:
                self._lengths[motion] = int(news.values["ticks"])
            if controller.splice_time is not None:
                self._splices.setdefault(motion, controller.splice_time)
