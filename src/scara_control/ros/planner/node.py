"""The planner node: passes goals and the other nodes' news to the `Dispatcher`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from trajectory_msgs.msg import JointTrajectory

from experiment_io.errors import ScaraControlError
from plant_ros import qos, status
from plant_ros.clocks import create_steady_timer
from plant_ros.joint_states import JointReader
from plant_ros.parameters import declare_settings
from plant_ros.scheduling import lower_priority
from plant_ros.stamps import to_nanoseconds
from scara_control.cell.cell_file import cell_in_force, devices_in_force
from scara_control.execution.controller_log import COLUMNS
from scara_control.execution.dispatcher import CHECK_SECONDS, Dispatcher
from scara_control.execution.experiment import Experiment
from scara_control.execution.goals import Goal, Recovery, Target
from scara_control.execution.jogging import Jogger
from scara_control.execution.journal import Entry
from scara_control.execution.sequencing.bookmarks import bookmark_file
from scara_control.execution.states import MOVING, WAITING
from scara_control.model.kinematics import Array, forward_kinematics, padded
from scara_control.programs.program import parse_program
from scara_control.ros.planner.actions import serve_actions
from scara_control.ros.planner.cell_topics import CellTopics
from scara_control.ros.planner.jog_topics import serve_jog
from scara_control.ros.planner.link import PlannerLink
from scara_control.ros.planner.path_views import PathViews
from scara_control.ros.planner.pose_goals import read_pose
from scara_control.ros.planner.recovery import publish_stops
from scara_control.ros.planner.simulated_cell import SimulatedCell
from scara_control.ros.robot_parameters import declare_robot
from scara_control.ros.wire import codec, controller_log, events, journal, topics
from scara_control.ros.wire.arm import describe_arm
from scara_control.ros.wire.controller_status import motion_of, read_controller_status
from scara_control.ros.wire.windows import overhear
from scara_control.settings import Settings
from scara_control.settings.driver import PLANT
from scara_control.settings.goals import GoalSettings
from scara_control.settings.loop import LoopSettings
from scara_control.settings.planning import PlannerSettings
from scara_control.settings.robot import RobotSettings


class PlannerNode:
    def __init__(self, node: Node) -> None:
        lower_priority()
        self._robot = robot = declare_robot(node)
        settings = Settings(
            loop=declare_settings(node, LoopSettings),
            planner=declare_settings(node, PlannerSettings),
            goals=declare_settings(node, GoalSettings),
        )
        # The load comes from the controller, with each of its statuses.
        experiment = Experiment(RobotSettings(), robot, 0.0, 0.0, settings)
        self._views = PathViews(node, robot)
        self._views.show_cell(cell_in_force(settings.planner.cell))
        self._status = status.StatusPublisher(node, robot=robot.identity, **describe_arm(robot))
        self._link = PlannerLink(node, robot, self._status, self._views)

        def clock() -> int:
            return int(node.get_clock().now().nanoseconds)

        self._cell = cell = CellTopics(node, robot.root_frame)
        cell.connect(devices_in_force(settings.planner.cell))
        self._simulation = SimulatedCell(node, robot.root_frame, cell)
        self._journal = node.create_publisher(DiagnosticStatus, journal.TOPIC, qos.LATCHED_QUEUE)
        self._outputs_set = node.create_publisher(
            DiagnosticStatus, topics.OUTPUTS_SET_TOPIC, qos.QUEUE
        )
        self.dispatcher = Dispatcher(experiment, self._link, clock, cell)
        cell.on_news = self.dispatcher.poll
        cell.listeners.append(self._on_entry)
        publish_stops(node, self.dispatcher.bookmarks)
        self._always_keeps = bool(settings.goals.bookmark_file)
        self._bookmark_file: Path | None = bookmark_file(
            settings.goals.bookmark_file, node.get_namespace()
        )
        self._jogger = Jogger(experiment, self.dispatcher, self._link, clock)
        serve_jog(node, robot, self._jogger)
        self._reader = JointReader(node, "joint_states", robot.role_names)
        self._count = 0
        self._goals: list[Goal] = []

        decode = partial(codec.decode_joints, names=robot.role_names)
        overhear(node, JointTrajectory, codec.JOINT_TOPIC, decode, self.dispatcher.on_setpoints)
        controller_log.subscribe(node, self._on_log)
        node.create_subscription(JointState, "joint_states", self._on_state, qos.NEWEST_STATE)
        node.create_subscription(DiagnosticStatus, status.TOPIC, self._on_status, qos.LATCHED_QUEUE)
        for kind, topic, receive in (
            (DiagnosticStatus, topics.EVENTS_DONE_TOPIC, self._on_event),
            (String, topics.RECOVER_TOPIC, self._on_recover),
            (String, topics.CANCEL_TOPIC, self._on_cancel),
            (String, topics.STEP_TOPIC, partial(self._on_go_on, True)),
            (String, topics.CONTINUE_TOPIC, partial(self._on_go_on, False)),
            (PoseStamped, topics.NEW_POSE_TOPIC, partial(self._on_pose, True)),
            (String, topics.NEW_PROGRAM_TOPIC, partial(self._on_program, True)),
            (PoseStamped, topics.POSE_TOPIC, partial(self._on_pose, False)),
            (String, topics.PROGRAM_TOPIC, partial(self._on_program, False)),
        ):
            node.create_subscription(kind, topic, receive, qos.QUEUE)
        create_steady_timer(node, CHECK_SECONDS, self.dispatcher.check)
        serve_actions(node, robot, self.dispatcher)

    def _on_program(self, replace: bool, message: String) -> None:
        self._count += 1
        head, _, rest = message.data.partition("\n")
        named = head.startswith(topics.GOAL_PREFIX)
        name = head.removeprefix(topics.GOAL_PREFIX)[:80] if named else f"program {self._count}"
        text = rest if named else message.data
        approach, text = (
            text.startswith(topics.APPROACH_LINE),
            text.removeprefix(topics.APPROACH_LINE),
        )
        stepwise, text = (
            text.startswith(topics.STEPWISE_LINE),
            text.removeprefix(topics.STEPWISE_LINE),
        )
        self._submit(name, lambda: parse_program(text, "program"), replace)
        self._goals[-1].approach, self._goals[-1].stepwise = approach, stepwise

    def _on_pose(self, replace: bool, message: PoseStamped) -> None:
        self._count += 1
        name = f"pose {to_nanoseconds(message.header.stamp) or self._count}"
        self._submit(name, lambda: read_pose(message, self._robot), replace)

    def _on_recover(self, message: String) -> None:
        self._count += 1
        self._submit(message.data[:80] or f"recovery {self._count}", Recovery, False)

    def _on_event(self, message: DiagnosticStatus) -> None:
        if done := events.read_done(message):
            self.dispatcher.on_event(*done)
            if done[2]:
                self._outputs_set.publish(message)

    def _on_entry(self, entry: Entry) -> None:
        if goal := self.dispatcher.current:
            self._journal.publish(journal.to_message(goal.name, entry))

    def _submit(self, name: str, read: Callable[[], Target], replace: bool) -> None:
        try:
            target = read()
        except ScaraControlError as error:
            target = error
        self._goals = [goal for goal in self._goals if not goal.has_ended]
        self._goals.append(self.dispatcher.submit(name, target, replace))

    def _on_cancel(self, message: String) -> None:
        for goal in self._goals:
            if goal.name == message.data:
                self.dispatcher.cancel(goal)

    def _on_go_on(self, stepwise: bool, message: String) -> None:
        if (goal := self.dispatcher.current) and goal.name == message.data:
            self.dispatcher.go_on(goal, stepwise)

    def _on_status(self, message: DiagnosticStatus) -> None:
        news = status.Status.from_message(message)
        self._link.on_status(news)
        if status.REFUSED in news.values:
            if news.node in ("clik", "controller") and (motion := motion_of(news.values)):
                self.dispatcher.on_refusal(motion, news.values[status.REFUSED])
                self._jogger.on_refusal(motion, news.values[status.REFUSED])
        elif controller := read_controller_status(news):
            self._simulation.is_allowed = controller.driver == PLANT
            if controller.driver == PLANT and not self._cell.follows_plant:
                self._cell.follow_plant()
            if self._bookmark_file and (self._always_keeps or controller.driver != PLANT):
                self.dispatcher.bookmarks.keep_in(self._bookmark_file)
                self._bookmark_file = None
            self.dispatcher.on_controller(controller)
            self._views.show_fault(controller.fault)

    def _on_log(self, motion: int, _: list[str], rows: Array) -> None:
        last = dict(zip(COLUMNS, rows[-1].tolist(), strict=False))
        self.dispatcher.on_rows(motion, rows)
        self._jogger.on_progress(motion, last["path_ns"] / 1e9, last["committed_ns"] / 1e9)
        if goal := self.dispatcher.current:
            self._link.report_progress(goal)

    def _on_state(self, message: JointState) -> None:
        q, v = self._reader.read(message, "position"), self._reader.pick(message, "velocity")
        if q is None:
            return
        self._views.add_tool_pose(pose := forward_kinematics(self._robot.geometry, padded(q)))
        if self._simulation.is_allowed:
            self._simulation.update(pose, self._cell.now())
            self._cell.show_signals()
        is_starting = self._status.state == status.WAITING
        if is_starting and self._link.reaches_clik and self.dispatcher.controller.state != WAITING:
            self._status.enter(status.READY)
        if self._cell.knows_the_time:
            self.dispatcher.on_arm(padded(q), v or ())
        if (goal := self.dispatcher.current) and self.dispatcher.controller.state != MOVING:
            self._link.report_progress(goal)
