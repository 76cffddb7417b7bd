"""Declare a settings dataclass as a node's parameters."""

import array
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from experiment_io.settings import Settings, build_settings, declarations


def declare_settings(node: Node, settings_class: type[Settings]) -> Settings:
    """Declare each field as a described, read-only parameter, and return the validated values."""
    values: dict[str, Any] = {}
    for declared in declarations(settings_class):
        descriptor = ParameterDescriptor(
            description=declared.description,
            additional_constraints=declared.constraint,
            read_only=True,
            # rclpy would refuse 5 for 5.0, and with a traceback. The declaration checks the type.
            dynamic_typing=True,
        )
        value = node.declare_parameter(declared.name, declared.default, descriptor).value
        values[declared.name] = list(value) if isinstance(value, array.array) else value
    return build_settings(settings_class, values, f"parameters of {node.get_name()}")
