"""RViz markers for a robot, in sizes that follow its reach."""

import itertools
import math
import re
import textwrap
import unicodedata
from collections.abc import Sequence

import numpy as np
from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from scara_control.model.kinematics import ELBOW, SHOULDER, Vector, tool_poses
from scara_control.model.robot import Robot
from scara_control.ros.rviz_layout import fitted_camera, joint_samples
from scara_control.timing.plan import Plan

_YELLOW, _ORANGE = ColorRGBA(r=1.0, g=0.85, b=0.2, a=1.0), ColorRGBA(r=1.0, g=0.6, b=0.2, a=1.0)
_RED, _GREEN = ColorRGBA(r=1.0, g=0.3, b=0.3, a=1.0), ColorRGBA(r=0.2, g=0.8, b=0.5, a=0.2)
# As fractions of the reach.
_DOT_SIZE, _TEXT_SIZE, _LABEL_SPACING = 0.025, 0.06, 0.12
_MOST_LABELS, _MOST_DOTS = 50, 2000


class Markers:
    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        # A stamp of 0 tells RViz to use the newest transform.
        self.header = Header(frame_id=robot.root_frame)
        self.reach = robot.geometry.upper_arm_length + robot.geometry.forearm_length
        self._camera = fitted_camera(robot)

    def waypoints(self, plan: Plan) -> MarkerArray:
        """A dot at each waypoint, and a label at those that the program names."""
        poses = list(dict.fromkeys(waypoint.pose[:3] for waypoint in plan.waypoints))
        dots = self._dots(poses[:: math.ceil(len(poses) / _MOST_DOTS)], _YELLOW, _DOT_SIZE)
        # The program's reader calls an offset from a point "near" it, and the arm's pose "start".
        names = {s.target.name for s in plan.program.steps if not s.target.name.startswith("near ")}
        names -= {"", "start"}
        places: dict[str, Vector] = {}
        for waypoint in plan.waypoints:
            if waypoint.name in names:
                places.setdefault(waypoint.name, waypoint.pose[:3])
        # The tool and its paths come from above, and would hide a label there.
        height = _TEXT_SIZE * self.reach
        labels = [
            self._text(name, (x, y, z - height), _YELLOW, height)
            for name, (x, y, z) in spaced_labels(places, _LABEL_SPACING * self.reach).items()
        ]
        return self._replacing([dots, *labels])

    def workspace(self) -> MarkerArray:
        """Where the wrist axis can go, on the floor, which is where RViz's goal tool points."""
        robot = self._robot
        g = robot.geometry._replace(tool_z=0.0)
        if robot.has_wrist:
            g = g._replace(tool_x=0.0, tool_y=0.0)
        angles = joint_samples(robot.joints[SHOULDER], 37), joint_samples(robot.joints[ELBOW], 19)
        grid = np.reshape(np.meshgrid(*angles, [0.0], [0.0], indexing="ij"), (4, -1)).T
        nodes = [to_point(pose) for pose in tool_poses(g, grid).tolist()]
        rows, columns = map(len, angles)
        corners = (0, columns, 1, 1, columns, columns + 1)
        cells = itertools.product(range(rows - 1), range(columns - 1))
        area = Marker(type=Marker.TRIANGLE_LIST, scale=Vector3(x=1.0, y=1.0, z=1.0))
        area.color.a = 1.0
        area.points = [nodes[i * columns + j + corner] for i, j in cells for corner in corners]
        # With a colour for each corner RViz does not shade it, so its two sides look the same.
        area.colors = [_GREEN] * len(area.points)
        return self._replacing([area])

    def notice(self, text: str, pose: Vector | None = None, fault: bool = False) -> MarkerArray:
        """A message in front of the robot, and a dot at the pose that it is about."""
        color = _RED if fault else _ORANGE
        lines = textwrap.wrap(text, 56, max_lines=5, placeholder=" ...")
        # Halfway to the camera and low in its view, where neither the arm nor its cell hides it.
        depth = self._camera.distance / 2
        place = self._camera.point_in_view(depth, below=0.27)
        markers = [self._text("\n".join(lines), place, color, depth / 45)] if text else []
        if pose is not None:
            markers.append(self._dots([np.nan_to_num(pose).tolist()], color, 3 * _DOT_SIZE))
        return self._replacing(markers)

    def _dots(self, poses: Sequence[Sequence[float]], color: ColorRGBA, size: float) -> Marker:
        size *= self.reach
        scale, points = Vector3(x=size, y=size, z=size), list(map(to_point, poses))
        return Marker(type=Marker.SPHERE_LIST, scale=scale, color=color, points=points)

    def _text(self, text: str, position: Vector, color: ColorRGBA, height: float) -> Marker:
        # x is the width of a space, which RViz would otherwise make about a metre.
        scale = Vector3(x=0.4 * height, z=height)
        marker = Marker(type=Marker.TEXT_VIEW_FACING, text=_ascii(text), scale=scale, color=color)
        marker.pose.position = to_point(position)
        return marker

    def _replacing(self, markers: Sequence[Marker]) -> MarkerArray:
        """Return the markers, behind one that clears those that the topic had before."""
        array = [Marker(action=Marker.DELETEALL), *markers]
        for index, marker in enumerate(array):
            marker.header, marker.id = self.header, index
        return MarkerArray(markers=array)


def spaced_labels(places: dict[str, Vector], spacing: float) -> dict[str, Vector]:
    """Return labels that do not cover each other. Of a crowded series, only the first is kept."""
    series: dict[str, list[str]] = {}
    for name in places:
        series.setdefault(re.sub(r"\d+$", "", name), []).append(name)
    labels: dict[str, Vector] = {}
    for names in series.values():
        gaps = (math.dist(places[a], places[b]) for a, b in itertools.pairwise(names))
        for name in names[:1] if any(0 < gap < spacing for gap in gaps) else names:
            clear = all(math.dist(places[name], other) >= spacing for other in labels.values())
            if clear and len(labels) < _MOST_LABELS:
                labels[name] = places[name]
    return labels


def to_point(pose: Sequence[float]) -> Point:
    return Point(x=pose[0], y=pose[1], z=pose[2])


def _ascii(text: str) -> str:
    """RViz draws a text byte by byte, so any other character comes out as two wrong ones."""
    spelt = text.replace("°", " deg").replace("µ", "u").replace("±", "+-").replace("π", "pi")
    letters = (c for c in unicodedata.normalize("NFKD", spelt) if not unicodedata.combining(c))
    return "".join(letters).encode("ascii", "replace").decode()
