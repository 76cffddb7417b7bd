"""What RViz draws beside the robot: the planned path, its waypoints and the tool's trace."""

import math
from collections import deque

from geometry_msgs.msg import Point, PoseStamped, Vector3
from nav_msgs.msg import Path
from rclpy.node import Node
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from plant_ros import qos
from scara_control.model.kinematics import Vector
from scara_control.model.robot import Robot
from scara_control.timing.plan import Plan

# Paths are thinned and bounded, because a pose costs as much to publish as a whole joint state.
_MOST_PLANNED_POSES = 400
_MOST_TRACED_POSES = 500
_MOST_LABELS = 50
_TRACE_PERIOD = 0.2
# Sizes, as shares of the arm's reach.
_TRACE_SPACING, _DOT_SIZE, _LABEL_SIZE = 0.005, 0.03, 0.06


class PathViews:
    def __init__(self, node: Node, robot: Robot) -> None:
        # A stamp of 0 tells RViz to use the newest transform.
        self._header = Header(frame_id=robot.root_frame)
        self._reach = robot.geometry.upper_arm_length + robot.geometry.forearm_length
        self._trace: deque[PoseStamped] = deque(maxlen=_MOST_TRACED_POSES)
        self._last_traced: Vector = (math.inf,) * 3
        self._trace_changed = False
        self._planned = node.create_publisher(Path, "planned_path", qos.LATCHED)
        self._traced = node.create_publisher(Path, "tool_path", qos.LATCHED)
        self._waypoints = node.create_publisher(MarkerArray, "waypoints", qos.LATCHED)
        node.create_timer(_TRACE_PERIOD, self._publish_trace)

    def show_plan(self, plan: Plan) -> None:
        path = plan.task.position
        poses = [*path[:: math.ceil(len(path) / _MOST_PLANNED_POSES)].tolist(), path[-1].tolist()]
        self._planned.publish(Path(header=self._header, poses=[self._pose(p) for p in poses]))
        self._waypoints.publish(MarkerArray(markers=self._markers(plan)))
        self._trace.clear()
        self._last_traced = (math.inf,) * 3

    def add_tool_pose(self, pose: Vector) -> None:
        if math.dist(pose[:3], self._last_traced) > _TRACE_SPACING * self._reach:
            self._last_traced = pose[:3]
            self._trace.append(self._pose(pose))
            self._trace_changed = True

    def _publish_trace(self) -> None:
        if self._trace_changed and self._traced.get_subscription_count():
            self._trace_changed = False
            self._traced.publish(Path(header=self._header, poses=list(self._trace)))

    def _pose(self, pose: Vector) -> PoseStamped:
        message = PoseStamped(header=self._header)
        message.pose.position = _point(pose)
        message.pose.orientation.z = math.sin(pose[3] / 2)
        message.pose.orientation.w = math.cos(pose[3] / 2)
        return message

    def _markers(self, plan: Plan) -> list[Marker]:
        waypoints = plan.waypoints
        dot, label = _DOT_SIZE * self._reach, _LABEL_SIZE * self._reach
        color = ColorRGBA(r=1.0, g=0.85, b=0.2, a=1.0)
        markers = [
            Marker(header=self._header, action=Marker.DELETEALL),
            Marker(
                header=self._header,
                ns="points",
                type=Marker.SPHERE_LIST,
                scale=Vector3(x=dot, y=dot, z=dot),
                color=color,
                points=[_point(waypoint.pose) for waypoint in waypoints],
            ),
        ]
        for index, waypoint in enumerate(waypoints[:_MOST_LABELS]):
            text = Marker(header=self._header, ns="names", id=index, color=color)
            text.type, text.text, text.scale.z = Marker.TEXT_VIEW_FACING, waypoint.name, label
            text.pose.position = _point(waypoint.pose)
            text.pose.position.z += label
            markers.append(text)
        return markers


def _point(pose: Vector) -> Point:
    return Point(x=pose[0], y=pose[1], z=pose[2])
