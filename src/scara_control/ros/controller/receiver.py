"""The node that takes our commands: its parameters, and whether it is still active."""

import importlib.util
import time
from collections.abc import Sequence
from typing import Any

from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.node import Node
from rclpy.parameter import Parameter

# A node that offers no parameters is not waited for as long as one that is slow to answer.
_SECONDS_TO_APPEAR, _SECONDS_TO_ANSWER = 3.0, 15.0
_UNKNOWN_NAME = "_NODE_NAME_UNKNOWN_"


class Receiver:
    """Call `look` until it returns ""; then ``message_type`` and ``parameters`` are known."""

    def __init__(self, node: Node, topic: str, parameter_names: Sequence[str]) -> None:
        self.name = self.message_type = ""
        # A parameter that the receiver lacks, or does not tell, is None.
        self.parameters: dict[str, Any] = dict.fromkeys(parameter_names)
        self._node, self._topic = node, topic
        self._questions: dict[str, list[Any]] = {}
        self._found_at = 0.0
        self._lister: Any = None
        self._listing: Any = None
        self._inactive = ""

    def look(self) -> str:
        """Return what is still being waited for, or "" once nothing is."""
        listeners = self._node.get_subscriptions_info_by_topic(self._topic)
        # Recorders and `ros2 topic echo` listen too, but seldom under the controller's name.
        listeners.sort(key=lambda one: f"/{one.node_name}/" not in self._topic)
        if not listeners:
            return f"nothing listens on {self._topic}"
        listener, self.message_type = listeners[0], listeners[0].topic_type
        if listener.node_name == _UNKNOWN_NAME:
            return f"the listener on {self._topic} has not said its name"
        name = f"{listener.node_namespace.rstrip('/')}/{listener.node_name}"
        if name != self.name:
            self.name, self._found_at = name, time.monotonic()
            self._questions = {parameter: [] for parameter in self.parameters}
            self._client = self._node.create_client(GetParameters, f"{name}/get_parameters")
            self._setter = self._node.create_client(SetParameters, f"{name}/set_parameters")
            self._find_manager(listener.node_namespace)
        return self._ask_parameters() or self.inactive_reason()

    def switch_off(self, parameter: str) -> None:
        """Ask the receiver to set a parameter to false. `look` then reads it again."""
        if self._setter.service_is_ready():
            off = Parameter(parameter, value=False).to_parameter_msg()
            self._setter.call_async(SetParameters.Request(parameters=[off]))
            self._node.get_logger().warning(
                f"setting {parameter} of {self.name} to false", once=True
            )
        self._questions[parameter], self._found_at = [], time.monotonic()

    def inactive_reason(self) -> str:
        """A ros2_control controller that is not active keeps listening, and ignores commands."""
        if self._lister is None or not self._lister.service_is_ready():
            return ""
        if self._listing is not None and self._listing.done():
            states = {each.name: each.state for each in self._listing.result().controller}
            state = states.get(self.name.rpartition("/")[2], "active")
            self._inactive = "" if state == "active" else f"the controller {self.name} is {state}"
        elif self._listing is not None:
            self._lister.remove_pending_request(self._listing)
        self._listing = self._lister.call_async(self._lister.srv_type.Request())
        return self._inactive

    def _ask_parameters(self) -> str:
        """Each is asked for alone, since a node that lacks one of several answers none."""
        for parameter, questions in list(self._questions.items()):
            if answer := next((one.result() for one in questions if one.done()), None):
                values = [_plain(value) for value in answer.values]
                self.parameters[parameter] = values[0] if values else None
                del self._questions[parameter]
        is_served = self._client.service_is_ready()
        patience = _SECONDS_TO_ANSWER if is_served else _SECONDS_TO_APPEAR
        if time.monotonic() > self._found_at + patience:
            self._questions.clear()
        for parameter, questions in self._questions.items() if is_served else ():
            # DDS drops the replies that are sent before it has matched their way back.
            questions.append(self._client.call_async(GetParameters.Request(names=[parameter])))
        return f"{self.name} has not told its parameters" if self._questions else ""

    def _find_manager(self, namespace: str) -> None:
        if importlib.util.find_spec("controller_manager_msgs"):
            from controller_manager_msgs.srv import ListControllers

            service = f"{namespace.rstrip('/')}/controller_manager/list_controllers"
            self._lister, self._listing = self._node.create_client(ListControllers, service), None


def _plain(value: Any) -> Any:
    kind = Parameter.Type(value.type)
    if kind == Parameter.Type.STRING_ARRAY:
        return tuple(value.string_array_value)
    return value.bool_value if kind == Parameter.Type.BOOL else None
