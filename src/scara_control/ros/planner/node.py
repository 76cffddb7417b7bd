"""The planner node: takes goals, turns them into task setpoints, and follows them to a result."""

import math
import time

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from experiment_io.errors import RefusedError, ScaraControlError
from plant_ros import qos, status
from plant_ros.joint_states import JointReader
from plant_ros.parameters import declare_settings
from plant_ros.scheduling import lower_priority
from plant_ros.stamps import to_nanoseconds
from scara_control.model.kinematics import Vector, forward_kinematics, padded, whole_turns
from scara_control.programs.goals import program_to_joints, program_to_pose
from scara_control.programs.program import Program, parse_program
from scara_control.ros.planner.goal_queue import Goal, GoalQueue
from scara_control.ros.planner.motion_source import MotionSource
from scara_control.ros.planner.path_views import PathViews
from scara_control.ros.planner.pose_goals import read_pose
from scara_control.ros.robot_parameters import declare_robot
from scara_control.ros.wire import states
from scara_control.ros.wire.load_label import from_label
from scara_control.settings.goals import ALREADY_THERE, GoalSettings

# A joint rests below this share of its speed. One that never does is the CLIK's to refuse.
_RESTING_SHARE, _SECONDS_TO_REST = 0.005, 2.0
# A node is gone after this many of our checks, a second apart, without a sign of it.
_MOST_MISSED_CHECKS = 10


class PlannerNode:
    def __init__(self, node: Node) -> None:
        lower_priority()
        self._clock, self._logger = node.get_clock(), node.get_logger()
        self._robot = robot = declare_robot(node)
        self._settings = declare_settings(node, GoalSettings)
        self._source = MotionSource(node, robot)
        self._goals = GoalQueue(node, self._settings.queue_length)
        self._controller = status.Status("controller", status.WAITING, {})
        self._missed_checks = self._count = self._ready_at_ns = 0
        self._due_since: float | None = None

        self._views = PathViews(node, robot)
        self._reader = JointReader(node, "joint_states", robot.role_names)
        self._status = status.StatusPublisher(node, robot=robot.identity)
        node.create_subscription(JointState, "joint_states", self._on_state, qos.NEWEST_STATE)
        node.create_subscription(DiagnosticStatus, status.TOPIC, self._on_status, qos.LATCHED_QUEUE)
        node.create_subscription(String, states.PROGRAM_TOPIC, self._on_program, qos.QUEUE)
        node.create_subscription(PoseStamped, states.POSE_TOPIC, self._on_pose, qos.QUEUE)
        node.create_timer(1.0, self._check_nodes)

    def _on_program(self, message: String) -> None:
        self._count += 1
        head, _, rest = message.data.partition("\n")
        named = head.startswith(states.GOAL_PREFIX)
        name = head.removeprefix(states.GOAL_PREFIX)[:80] if named else f"program {self._count}"
        try:
            self._add(Goal(name, parse_program(rest if named else message.data, "program")))
        except ScaraControlError as error:
            self._refuse(name, error)

    def _on_pose(self, message: PoseStamped) -> None:
        self._count += 1
        name = f"pose {to_nanoseconds(message.header.stamp) or self._count}"
        try:
            self._add(Goal(name, read_pose(message, self._robot)))
        except ScaraControlError as error:
            self._refuse(name, error)

    def _add(self, goal: Goal) -> None:
        if cause := self._controller.values.get(status.FAULT):
            raise RefusedError(f"the arm was stopped ({cause}), and needs a reset")
        self._goals.add(goal)

    def _refuse(self, name: str, error: ScaraControlError) -> None:
        self._status.refuse(error)
        self._views.show_refusal(str(error))
        self._goals.announce(name, states.REFUSED, reason=error)

    def _on_status(self, message: DiagnosticStatus) -> None:
        news, goal = status.Status.from_message(message), self._goals.current
        ours = goal is not None and news.values.get("motion") == str(goal.motion)
        if status.REFUSED in news.values:
            if goal and ours and not goal.started:
                self._goals.finish(states.REFUSED, news.values[status.REFUSED])
        elif news.node == "controller":
            self._controller, self._missed_checks = news, 0
            self._views.show_fault(news.values.get(status.FAULT, ""))
            if news.state == states.STOPPED:
                self._goals.abort_all(news.values[status.FAULT])
            elif goal and ours:
                goal.started = True
                if news.state == status.READY and goal.state == states.APPROACHING:
                    goal.motion = None
                elif news.state == status.READY:
                    self._goals.finish(states.DONE)
            elif goal and goal.started and goal.motion and "motion" not in news.values:
                self._goals.abort_all("the controller was restarted")

    def _check_nodes(self) -> None:
        goal = self._goals.current
        if goal is None or self._controller.state == status.WAITING:
            return
        self._missed_checks += 1
        if self._missed_checks > _MOST_MISSED_CHECKS:
            self._goals.abort_all("the controller does not answer")
        elif goal.motion and not goal.started and not self._source.connected:
            self._goals.abort_all("the CLIK node is gone")

    def _on_state(self, message: JointState) -> None:
        q, v = self._reader.read(message, "position"), self._reader.pick(message, "velocity")
        if q is None:
            return
        self._views.add_tool_pose(forward_kinematics(self._robot.geometry, padded(q)))
        goal = self._goals.current
        if self._status.state == status.WAITING:
            if self._source.connected and self._controller.state != status.WAITING:
                self._status.enter(status.READY)
        elif not goal or goal.motion or self._controller.state != status.READY:
            self._due_since = None
        elif self._due_since is None:
            # This state may be from before the last motion's end; the next one is not.
            self._due_since = time.monotonic()
        elif self._rests(v or ()) or time.monotonic() > self._due_since + _SECONDS_TO_REST:
            self._due_since = None
            try:
                self._send(goal, padded(q))
            except ScaraControlError as error:
                self._status.refuse(error)
                pose = None if isinstance(goal.target, Program) else goal.target
                self._views.show_refusal(str(error), pose)
                self._goals.finish(states.REFUSED, str(error))

    def _rests(self, v: Vector) -> bool:
        pairs = zip(self._robot.joints, v, strict=False)
        return not any(abs(speed) > _RESTING_SHARE * joint.working_speed for joint, speed in pairs)

    def _send(self, goal: Goal, q: Vector) -> None:
        settings, load = self._settings, from_label(self._controller.values["load"])
        state, program = states.RUNNING, self._program(goal, q)
        if settings.approach and goal.state == states.QUEUED:
            start = self._source.start_of(program, q, load)
            if math.dist(start, q) > ALREADY_THERE:
                state = states.APPROACHING
                program = program_to_joints(self._robot, start, settings.approach_speed, program)
        motion = self._clock.now().nanoseconds
        checked = self._source.send(motion, program, q, load)
        self._goals.advance(state, motion)
        self._status.enter(status.READY, motion=motion)
        self._views.show_plan(checked.plan)
        for note in checked.notes:
            self._logger.info(note)

    def _program(self, goal: Goal, q: Vector) -> Program:
        if isinstance(goal.target, Program):
            return goal.target
        here, (x, y, z, yaw) = forward_kinematics(self._robot.geometry, q), goal.target
        pose = x, y, here[2] if math.isnan(z) else z, yaw + whole_turns(here[3] - yaw)
        return program_to_pose(pose, self._settings.pose_speed)
