"""The cell's ``simulation`` beside a simulated plant, and its parts for RViz."""

import math

from geometry_msgs.msg import Point, Pose, Quaternion, Vector3
from rclpy.node import Node
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from plant_ros import qos
from scara_control.execution.journal import Entry
from scara_control.model.kinematics import Vector
from scara_control.ros.planner.cell_topics import CellTopics
from scara_control.simulation.scripts import NO_SCRIPTS
from scara_control.simulation.world import World

_GOOD, _BAD = ColorRGBA(r=0.0, g=0.62, b=0.45, a=1.0), ColorRGBA(r=0.8, g=0.15, b=0.15, a=1.0)
_FRAME_SECONDS = 0.04


class SimulatedCell:
    """Does nothing unless it ``is_allowed``: a real arm must never act on a made-up input.

    While a program works on a simulated belt, the plant waits for the planner. Otherwise a busy
    computer would make the arm miss parts.
    """

    def __init__(self, node: Node, frame: str, cell: CellTopics) -> None:
        self.is_allowed, self._cell, self._header = False, cell, Header(frame_id=frame)
        self._world: World | None = None
        self._publisher = node.create_publisher(MarkerArray, "parts", qos.LATCHED)
        self._drawn_at, self._drawn, self._most = 0.0, list[tuple[bool, Vector]](), 0
        cell.listeners.append(self._hear)

    def update(self, tool: Vector, time: float) -> None:
        """The plant has reported that the tool link was at this pose."""
        if self._world and self.is_allowed:
            self._world.feed(self._cell)
            if time >= self._drawn_at + _FRAME_SECONDS and self._publisher.get_subscription_count():
                self._drawn_at = time
                self._draw(self._world, tool, time)

    def _hear(self, entry: Entry) -> None:
        devices = self._cell.devices
        if entry.kind == "start" and not (entry.values.get("goes_on") and self._world):
            wanted = self.is_allowed and devices.simulation
            self._world = World(devices, entry.time, 0, NO_SCRIPTS) if wanted else None
            self._cell.forget_belts(
                devices.simulation.belts if wanted and devices.simulation else ()
            )
        if entry.kind == "start" and self._world and self._world.setup.belts:
            self._cell.pacesetter.start(entry.time)
        elif entry.kind == "end":
            self._cell.pacesetter.stop()
        if self._world and entry.kind in ("start", "event"):
            self._world.hear(entry)
            self._world.feed(self._cell, encoders=False)

    def _draw(self, world: World, tool: Vector, time: float) -> None:
        """Each message stands alone, because a slow viewer skips some."""
        poses = ((part, world.pose(part, time - world.start, tool)) for part in world.parts)
        shown = [(part.is_good, pose) for part, pose in poses if pose]
        if shown == self._drawn:
            return
        self._drawn, self._most = shown, max(self._most, len(shown))
        markers = [Marker(header=self._header, id=number) for number in range(self._most)]
        length, width, height = world.setup.part
        for marker, (is_good, (x, y, z, yaw)) in zip(markers, shown, strict=False):
            marker.type, marker.color = Marker.CUBE, _GOOD if is_good else _BAD
            marker.pose = Pose(
                position=Point(x=x, y=y, z=z - height / 2),
                orientation=Quaternion(z=math.sin(yaw / 2), w=math.cos(yaw / 2)),
            )
            marker.scale = Vector3(x=length, y=width, z=height)
        for marker in markers[len(shown) :]:
            marker.action = Marker.DELETE
        self._publisher.publish(MarkerArray(markers=markers))
