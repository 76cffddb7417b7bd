"""The settings that a running node has, as its parameters tell them."""

from rcl_interfaces.msg import ParameterType, ParameterValue
from rcl_interfaces.srv import GetParameters
from rclpy.node import Node

from experiment_io.settings import Settings, build_settings, declarations
from scara_control.ros.clients.goal_client import GoalClient

_FIELDS = {
    ParameterType.PARAMETER_BOOL: "bool_value",
    ParameterType.PARAMETER_INTEGER: "integer_value",
    ParameterType.PARAMETER_DOUBLE: "double_value",
    ParameterType.PARAMETER_STRING: "string_value",
}


def read_settings(node: Node, goals: GoalClient, owner: str, kind: type[Settings]) -> Settings:
    names = [declared.name for declared in declarations(kind)]
    service = node.create_client(GetParameters, f"{owner}/get_parameters")
    goals.until(service.service_is_ready, owner)
    answer = service.call_async(GetParameters.Request(names=names))
    goals.until(answer.done, owner)
    found: dict[str, ParameterValue] = dict(zip(names, answer.result().values, strict=True))
    values = {name: getattr(v, _FIELDS[v.type]) for name, v in found.items() if v.type in _FIELDS}
    return build_settings(kind, values, f"the {owner}'s parameters")
