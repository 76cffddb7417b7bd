"""The ``impacts`` topic, with each impact as JSON, and the contact points that RViz draws."""

import json
from dataclasses import asdict

from geometry_msgs.msg import Point, Vector3
from rclpy.node import Node
from std_msgs.msg import ColorRGBA, Header, String
from visualization_msgs.msg import Marker, MarkerArray

from horseshoe_sim.model.urdf import ROOT_FRAME
from horseshoe_sim.simulation.throw import ContactPoint, ShoeImpact
from plant_ros import qos

TOPIC = "impacts"

_MOST_DOTS, _DOT_SIZE, _DOT_PERIOD = 100, 0.012, 0.1


def decode_impact(message: String) -> tuple[int, ShoeImpact]:
    """Return the start_ns of the throw, and the impact."""
    fields = json.loads(message.data)
    start_ns, contacts = fields.pop("start_ns"), fields.pop("contacts")
    return start_ns, ShoeImpact(**fields, contacts=tuple(ContactPoint(**hit) for hit in contacts))


class ImpactPublisher:
    def __init__(self, node: Node, height: float) -> None:
        self._impacts = node.create_publisher(String, TOPIC, qos.LONG_QUEUE)
        self._markers = node.create_publisher(MarkerArray, "contact_points", qos.LATCHED)
        self._height = height
        self.begin(0)
        node.create_timer(_DOT_PERIOD, self._draw)

    def begin(self, start_ns: int) -> None:
        self._start_ns, self._drawn = start_ns, -1
        self._hits: list[ContactPoint] = []

    def publish(self, strike: ShoeImpact) -> None:
        self._impacts.publish(
            String(data=json.dumps({"start_ns": self._start_ns} | asdict(strike)))
        )
        self._hits += strike.contacts

    def _draw(self) -> None:
        if self._drawn == len(self._hits):
            return
        self._drawn = len(self._hits)
        dots = Marker(
            header=Header(frame_id=ROOT_FRAME),
            type=Marker.SPHERE_LIST,
            action=Marker.ADD if self._hits else Marker.DELETEALL,
            scale=Vector3(x=_DOT_SIZE, y=_DOT_SIZE, z=_DOT_SIZE),
            color=ColorRGBA(r=1.0, g=0.45, b=0.1, a=1.0),
            points=[
                Point(x=hit.point[0], y=hit.point[1], z=self._height)
                for hit in self._hits[-_MOST_DOTS:]
            ],
        )
        self._markers.publish(MarkerArray(markers=[dots]))
