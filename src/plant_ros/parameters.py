"""Declare a settings dataclass as a node's parameters."""

import array
from collections.abc import Callable, Sequence
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from experiment_io.errors import InputError
from experiment_io.settings import Settings, build_settings, declarations


def declare_settings(
    node: Node,
    settings_class: type[Settings],
    accept: Callable[[Settings], None] | None = None,
    writable: Sequence[str] | None = None,
) -> Settings:
    """Declare each field as a described parameter, and return the validated values.

    They are read-only, unless there is an ``accept`` to take new settings or raise `InputError`.
    Then those named in ``writable`` may change, and by default all.
    """
    values: dict[str, Any] = {}
    for declared in declarations(settings_class):
        descriptor = ParameterDescriptor(
            description=declared.description,
            additional_constraints=declared.constraint,
            read_only=accept is None or declared.name not in (writable or [declared.name]),
            # rclpy would refuse 5 for 5.0, and with a traceback. The declaration checks the type.
            dynamic_typing=True,
        )
        value = node.declare_parameter(declared.name, declared.default, descriptor).value
        values[declared.name] = _plain(value)
    place = f"parameters of {node.get_name()}"

    def on_change(parameters: Sequence[Parameter]) -> SetParametersResult:
        changes = {p.name: _plain(p.value) for p in parameters if p.name in values}
        if changes and accept is not None:
            try:
                accept(build_settings(settings_class, values | changes, place))
            except InputError as error:
                return SetParametersResult(successful=False, reason=str(error))
            values.update(changes)
        return SetParametersResult(successful=True)

    if accept is not None:
        node.add_on_set_parameters_callback(on_change)
    return build_settings(settings_class, values, place)


def _plain(value: Any) -> Any:
    return list(value) if isinstance(value, array.array) else value
