"""The sending side of the jog topics."""

import math
import time
from collections.abc import Mapping, Sequence

from geometry_msgs.msg import TwistStamped, Vector3
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from experiment_io.errors import InputError
from plant_ros import qos
from scara_control.execution.jog_path import ROOT, Jog
from scara_control.ros.clients.goal_client import GoalClient
from scara_control.ros.wire import topics

_REPEAT_SECONDS = 0.03
# An answer that is older than this is to an earlier press of the button.
_ANSWER_SECONDS = 0.2


class JogClient:
    """Each jog is sent once, or repeated for ``seconds``. It returns what is in its way, or ""."""

    def __init__(self, node: Node, goals: GoalClient) -> None:
        self._goals = goals
        self._twists = node.create_publisher(TwistStamped, topics.JOG_TOPIC, qos.STREAM)
        self._joints = node.create_publisher(JointState, topics.JOG_JOINTS_TOPIC, qos.STREAM)
        self._touch = node.create_publisher(String, topics.JOG_TOUCH_TOPIC, qos.STREAM)
        self._answer, self._answered_at = "", 0.0
        node.create_subscription(String, topics.JOG_STATUS_TOPIC, self._on_answer, qos.NEWEST_STATE)

    def jog_tool(self, jog: Jog, vertical: int, touch: Sequence[str], seconds: float | None) -> str:
        message = TwistStamped()
        message.header.frame_id = "" if jog.axes == ROOT else topics.TOOL_HEADING_FRAME
        x, y, z, yaw = map(float, jog.rates)
        message.twist.linear = Vector3(x=x, y=y, z=z)
        message.twist.angular = Vector3(**{"xyz"[vertical]: yaw})
        return self._hold(message, touch, seconds)

    def jog_joints(
        self, rates: Mapping[str, float], touch: Sequence[str], seconds: float | None
    ) -> str:
        message = JointState(name=list(rates), velocity=list(map(float, rates.values())))
        return self._hold(message, touch, seconds)

    def stop(self) -> None:
        self._twists.publish(TwistStamped())
        self._answer = ""

    def _hold(
        self, message: TwistStamped | JointState, touch: Sequence[str], seconds: float | None
    ) -> str:
        if seconds is not None and not 0 < seconds < math.inf:
            raise InputError("seconds", f"must be above 0, but is {seconds:g}")
        publisher = self._twists if isinstance(message, TwistStamped) else self._joints
        if seconds:
            self._goals.until(publisher.get_subscription_count, "planner")
        elif not publisher.get_subscription_count():
            # To wait would be to send it when the button may have been let go.
            return "no planner has answered yet"
        end = time.monotonic() + (seconds or 0.0)
        try:
            while True:
                if touch:
                    self._touch.publish(String(data="\n".join(touch)))
                publisher.publish(message)
                if time.monotonic() >= end:
                    is_fresh = time.monotonic() - self._answered_at < _ANSWER_SECONDS
                    return self._answer if is_fresh else ""
                time.sleep(_REPEAT_SECONDS)
        finally:
            if seconds:
                self.stop()

    def _on_answer(self, message: String) -> None:
        self._answer, self._answered_at = message.data, time.monotonic()
