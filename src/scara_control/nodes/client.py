"""Send one program to running nodes, and record what they do with it."""

from std_msgs.msg import String
from trajectory_msgs.msg import JointTrajectory, MultiDOFJointTrajectory

from experiment_io.errors import RefusedError
from plant_ros import qos, status
from plant_ros.observer import Observer
from plant_ros.spinning import raise_after_callback
from scara_control.model.kinematics import whole_turns
from scara_control.nodes import wire
from scara_control.nodes.planner import PROGRAM_TOPIC
from scara_control.nodes.windows import WindowCollector, join_task
from scara_control.planning.planner import Plan
from scara_control.simulation.experiment import Experiment
from scara_control.simulation.graph import NODE_NAMES
from scara_control.simulation.log import RunLog
from scara_control.trajectory import Trajectory


class Client:
    def __init__(self, observer: Observer, experiment: Experiment, plan: Plan) -> None:
        self._observer, self._experiment, self._plan = observer, experiment, plan
        self._sent = False
        self._motion: int | None = None
        self._task: Trajectory | None = None
        self._joints: Trajectory | None = None
        self._start_ns: int | None = None
        self._task_windows = WindowCollector(wire.TASK_TOPIC)
        self._joint_windows = WindowCollector(wire.JOINT_TOPIC)
        self._programs = observer.node.create_publisher(String, PROGRAM_TOPIC, qos.QUEUE)
        for message_type, topic, callback in (
            (MultiDOFJointTrajectory, wire.TASK_TOPIC, self._on_task),
            (JointTrajectory, wire.JOINT_TOPIC, self._on_joints),
        ):
            observer.node.create_subscription(message_type, topic, callback, qos.QUEUE, raw=True)

    def run(self) -> None:
        """Return when the motion is over. Afterwards, and after an error, see `recording`."""
        observer, experiment = self._observer, self._experiment
        observer.connect(NODE_NAMES, self._on_status)
        observer.expect("planner", "robot", experiment.robot.identity, "--robot and --tool")
        observer.expect("plant", "payload", experiment.payload, "--payload")
        observer.expect("controller", "payload", experiment.assumed_payload, "--assumed-payload")
        observer.wait("Waiting for the nodes", self._programs.get_subscription_count)
        self._programs.publish(String(data=self._plan.program.to_yaml()))
        self._sent = True
        observer.wait("Planning on the nodes", self._share_planned, self._plan.task.time[-1])
        observer.wait("Moving", self._share_moved)

    def recording(self, fault: str | None = None) -> RunLog | None:
        """Return the log so far, or None if the arm has not started to move."""
        if self._task is None or self._joints is None or self._start_ns is None:
            return None
        rows = self._observer.log.rows(self._start_ns, len(self._joints))
        joints = self._joints[: len(rows.position)]
        if len(joints) < len(self._joints):
            fault = fault or f"the plant's log was lost after {len(joints)} ticks"
        if len(joints) < 2:
            return None
        task, timing = self._task.held_over(joints.time), self._observer.timing(rows)
        # The setpoints came back as quaternions, which do not count whole turns.
        task.position[:, 3] += whole_turns(self._plan.task.position[0, 3] - task.position[0, 3])
        return RunLog(task, joints, rows.position, rows.velocity, rows.effort, timing, fault)

    def _share_planned(self) -> float:
        return sum(part is not None for part in (self._task, self._joints, self._start_ns)) / 3

    def _share_moved(self) -> float:
        assert self._joints is not None
        assert self._start_ns is not None
        return self._observer.log.ticks_since(self._start_ns) / len(self._joints)

    def _on_status(self, news: status.Status) -> None:
        # Once our motion is under way, a refusal is somebody else's.
        if self._sent and self._start_ns is None:
            if status.REFUSED in news.values:
                raise_after_callback(RefusedError(news.values[status.REFUSED]))
            self._note_start()

    def _on_task(self, data: bytes) -> None:
        if self._sent and self._task is None:
            window = wire.decode_task(data, self._experiment.robot.root_frame)
            if received := self._task_windows.add(window):
                self._motion, self._task = window.stamp_ns, join_task(received.windows)
                self._note_start()

    def _on_joints(self, data: bytes) -> None:
        if self._sent and self._joints is None:
            window = wire.decode_joints(data, self._experiment.robot.joint_names)
            if received := self._joint_windows.add(window):
                self._joints = Trajectory.join(received.windows)

    def _note_start(self) -> None:
        values = self._observer.statuses["controller"].values
        if values.get("motion") == str(self._motion):
            self._start_ns = int(values["start_ns"])
