"""Send one program to running nodes, and record what they do with it."""

import time
from collections.abc import Callable

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node
from std_msgs.msg import String
from trajectory_msgs.msg import JointTrajectory, MultiDOFJointTrajectory

from experiment_io.errors import InputError, RefusedError, RunFaultError
from experiment_io.progress import Progress
from plant_ros import qos, status
from plant_ros.plant_log import PlantLogReader
from plant_ros.scheduling import give_way
from plant_ros.spinning import spin_once
from scara_control.nodes import wire
from scara_control.nodes.planner import PROGRAM_TOPIC
from scara_control.nodes.windows import WindowCollector, join_task
from scara_control.planning.planner import Plan
from scara_control.simulation.experiment import Experiment
from scara_control.simulation.graph import NODE_NAMES
from scara_control.simulation.log import RunLog
from scara_control.trajectory import Trajectory

# How many seconds a stage may go without progress.
_PATIENCE = 30.0


class Client:
    """``watch`` is called between messages, and raises if the nodes are known to be gone."""

    def __init__(
        self, node: Node, experiment: Experiment, progress: Progress, watch: Callable[[], None]
    ) -> None:
        give_way()
        self._node, self._experiment = node, experiment
        self._progress, self._watch = progress, watch
        self._statuses: dict[str, status.Status] = {}
        self._sent = False
        self._motion: int | None = None
        self._task: Trajectory | None = None
        self._joints: Trajectory | None = None
        self._start_ns: int | None = None
        self._task_windows = WindowCollector(wire.TASK_TOPIC)
        self._joint_windows = WindowCollector(wire.JOINT_TOPIC)

        self._programs = node.create_publisher(String, PROGRAM_TOPIC, qos.QUEUE)
        period_ns = experiment.settings.loop.period_ns
        self._log = PlantLogReader(node, experiment.robot.joint_names, period_ns)
        for message_type, topic, callback in (
            (MultiDOFJointTrajectory, wire.TASK_TOPIC, self._on_task),
            (JointTrajectory, wire.JOINT_TOPIC, self._on_joints),
        ):
            node.create_subscription(message_type, topic, callback, qos.QUEUE, raw=True)
        # DDS announces subscriptions in order, so a node that is heard here knows those above.
        node.create_subscription(DiagnosticStatus, status.TOPIC, self._on_status, qos.LATCHED_QUEUE)

    def run(self, plan: Plan) -> None:
        """Return when the motion is over. Afterwards, and after an error, see `recording`."""
        self._wait("Waiting for the nodes", self._share_ready, _PATIENCE)
        self._check_nodes()
        self._programs.publish(String(data=plan.program.to_yaml()))
        self._sent = True
        self._wait("Planning on the nodes", self._share_planned, _PATIENCE + plan.task.time[-1])
        self._wait("Moving", self._share_moved, _PATIENCE)

    def recording(self, fault: str | None = None) -> RunLog | None:
        """Return the log so far, or None if the arm has not started to move."""
        if self._task is None or self._joints is None or self._start_ns is None:
            return None
        rows = self._log.rows(self._start_ns, len(self._joints))
        joints = self._joints[: len(rows.position)]
        if len(joints) < len(self._joints):
            fault = fault or f"the plant's log was lost after {len(joints)} ticks"
        if len(joints) < 2:
            return None
        timing = rows.timing(self._statuses["plant"])
        task = self._task.held_over(joints.time)
        return RunLog(task, joints, rows.position, rows.velocity, rows.effort, timing, fault)

    def _wait(self, stage: str, share: Callable[[], float], patience: float) -> None:
        best, deadline = -1.0, 0.0
        while (done := share()) < 1:
            if done > best:
                best, deadline = done, time.monotonic() + patience
                self._progress(stage, done)
            elif time.monotonic() > deadline:
                states = ", ".join(f"{name}: {self._state(name)}" for name in NODE_NAMES)
                raise RunFaultError(
                    f"{stage.lower()} made no progress for {patience:.0f} s "
                    f"(in {self._node.get_namespace()}, {states})"
                )
            spin_once(self._node)
            self._watch()

    def _state(self, name: str) -> str:
        return self._statuses[name].state if name in self._statuses else "absent"

    def _share_ready(self) -> float:
        ready = [self._state(name) not in ("absent", status.WAITING) for name in NODE_NAMES]
        return (sum(ready) + bool(self._programs.get_subscription_count())) / (len(ready) + 1)

    def _share_planned(self) -> float:
        return sum(part is not None for part in (self._task, self._joints, self._start_ns)) / 3

    def _share_moved(self) -> float:
        assert self._joints is not None
        assert self._start_ns is not None
        return self._log.ticks_since(self._start_ns) / len(self._joints)

    def _check_nodes(self) -> None:
        """The report states the experiment's values, so the nodes must really have them."""
        experiment = self._experiment
        for name, key, expected, option in (
            ("plant", "payload", experiment.payload, "--payload"),
            ("controller", "payload", experiment.assumed_payload, "--assumed-payload"),
            ("plant", "period_ns", experiment.settings.loop.period_ns, "--settings"),
        ):
            found = float(self._statuses[name].values[key])
            if found != expected:
                raise InputError(
                    option, f"the running {name} has {key} {found:g}, not {expected:g}"
                )

    def _on_status(self, message: DiagnosticStatus) -> None:
        news = status.Status.from_message(message)
        self._statuses[news.node] = news
        if not self._sent or self._start_ns is not None:
            return
        if status.REFUSED in news.values:
            raise RefusedError(news.values[status.REFUSED])
        self._note_start()

    def _on_task(self, data: bytes) -> None:
        if self._sent and self._task is None:
            window = wire.decode_task(data, self._experiment.robot.root_frame)
            if windows := self._task_windows.add(window):
                self._motion, self._task = window.stamp_ns, join_task(windows)
                self._note_start()

    def _on_joints(self, data: bytes) -> None:
        if self._sent and self._joints is None:
            window = wire.decode_joints(data, self._experiment.robot.joint_names)
            if windows := self._joint_windows.add(window):
                self._joints = Trajectory.join(windows)

    def _note_start(self) -> None:
        values = self._statuses["controller"].values
        if values.get("motion") == str(self._motion):
            self._start_ns = int(values["start_ns"])
