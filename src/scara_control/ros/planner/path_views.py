"""What RViz draws beside the robot: the paths, the waypoints, the reach and what went wrong."""

import math
from collections import deque

from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from rclpy.node import Node
from visualization_msgs.msg import MarkerArray

from plant_ros import qos
from scara_control.cell.cell_file import Cell
from scara_control.model.kinematics import Vector
from scara_control.model.robot import Robot
from scara_control.ros.planner.cell_markers import cell_markers
from scara_control.ros.planner.markers import Markers
from scara_control.ros.planner.pose_goals import write_pose
from scara_control.timing.plan import Plan

# Paths are thinned and bounded, because a pose costs as much to publish as a whole joint state.
_MOST_PLANNED_POSES = 400
_MOST_TRACED_POSES = 500
_TRACE_PERIOD = 0.2
# As a fraction of the arm's reach.
_TRACE_SPACING = 0.005


class PathViews:
    def __init__(self, node: Node, robot: Robot) -> None:
        self._markers = Markers(robot)
        self._header = self._markers.header
        self._trace: deque[PoseStamped] = deque(maxlen=_MOST_TRACED_POSES)
        self._last_traced: Vector = (math.inf,) * 3
        self._trace_changed = False
        self._planned = node.create_publisher(Path, "planned_path", qos.LATCHED)
        self._traced = node.create_publisher(Path, "tool_path", qos.LATCHED)
        self._waypoints = node.create_publisher(MarkerArray, "waypoints", qos.LATCHED)
        self._notice = node.create_publisher(MarkerArray, "notice", qos.LATCHED)
        self._cell = node.create_publisher(MarkerArray, "cell", qos.LATCHED)
        self._robot = robot
        self._shown: Cell = ()
        self._undrawn: Plan | None = None
        self._fault = ""
        node.create_publisher(MarkerArray, "reach", qos.LATCHED).publish(self._markers.workspace())
        node.create_timer(_TRACE_PERIOD, self._publish_trace)
        node.create_timer(_TRACE_PERIOD, self._publish_plan)

    def show_cell(self, cell: Cell) -> None:
        if cell != self._shown:
            self._shown = cell
            self._cell.publish(cell_markers(cell, self._robot.geometry, self._header))

    def show_plan(self, plan: Plan) -> None:
        """It is drawn later, and only if someone watches, so that it delays no motion."""
        self.show_cell(plan.program.cell)
        self._notice.publish(self._markers.notice(""))
        self._undrawn = plan
        self._trace.clear()
        self._last_traced = (math.inf,) * 3

    def _publish_plan(self) -> None:
        plan, publishers = self._undrawn, (self._planned, self._waypoints)
        if plan is None or not any(each.get_subscription_count() for each in publishers):
            return
        self._undrawn = None
        path = plan.task.position
        poses = [*path[:: math.ceil(len(path) / _MOST_PLANNED_POSES)].tolist(), path[-1].tolist()]
        stamped = [write_pose(pose, self._robot) for pose in poses]
        self._planned.publish(Path(header=self._header, poses=stamped))
        self._waypoints.publish(self._markers.waypoints(plan))

    def show_refusal(self, reason: str, pose: Vector | None = None) -> None:
        """Say why a goal was refused, until the next plan. A fault is not covered by it."""
        if not self._fault:
            self._notice.publish(self._markers.notice(f"Refused: {reason}", pose))

    def show_fault(self, cause: str) -> None:
        """Say why the arm was stopped. An empty cause means that it is not, or no longer."""
        if cause != self._fault:
            self._fault = cause
            self._notice.publish(self._markers.notice(cause and f"Stopped: {cause}", fault=True))

    def add_tool_pose(self, pose: Vector) -> None:
        if math.dist(pose[:3], self._last_traced) > _TRACE_SPACING * self._markers.reach:
            self._last_traced = pose[:3]
            self._trace.append(write_pose(pose, self._robot))
            self._trace_changed = True

    def _publish_trace(self) -> None:
        if self._trace_changed and self._traced.get_subscription_count():
            self._trace_changed = False
            self._traced.publish(Path(header=self._header, poses=list(self._trace)))
