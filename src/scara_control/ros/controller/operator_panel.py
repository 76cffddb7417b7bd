"""The services and the topic by which a person commands the controller."""

from collections.abc import Callable
from functools import partial

from builtin_interfaces.msg import Time
from rclpy.node import Node
from std_msgs.msg import Float64
from std_srvs.srv import Trigger

from experiment_io.errors import InputError, ScaraControlError
from plant_ros import qos
from plant_ros.stamps import to_nanoseconds
from plant_ros.status import StatusPublisher
from scara_control.execution.controller import Controller
from scara_control.ros.wire.topics import KEEP_MOVING_TOPIC, OVERRIDE_TOPIC

# Any slower would be a pause in all but name.
_LEAST_OVERRIDE = 0.001


def serve_operator(
    node: Node, status: StatusPublisher, controller: Controller, reset: Callable[[], None]
) -> None:
    def on_override(message: Float64) -> None:
        if 0 <= message.data <= 1:
            controller.set_speed_override(message.data * (message.data >= _LEAST_OVERRIDE))
        else:
            cause = f"must be a fraction from 0 to 1, but is {message.data:g}"
            status.refuse(InputError(OVERRIDE_TOPIC, cause), motion="")

    def on_hold(motion: Time) -> None:
        controller.keep_moving(to_nanoseconds(motion))

    for name, action in (
        ("stop", partial(controller.stop, "a stop was requested")),
        ("halt", partial(controller.stop, "the goal was canceled", latch=False)),
        ("reset", reset),
        ("pause", partial(controller.set_paused, True)),
        ("resume", partial(controller.set_paused, False)),
    ):
        node.create_service(Trigger, name, partial(_serve, action))
    node.create_subscription(Float64, OVERRIDE_TOPIC, on_override, qos.QUEUE)
    node.create_subscription(Time, KEEP_MOVING_TOPIC, on_hold, qos.NEWEST_STATE)


def _serve(
    action: Callable[[], None], _: Trigger.Request, response: Trigger.Response
) -> Trigger.Response:
    try:
        action()
        response.success = True
    except ScaraControlError as error:
        response.message = str(error)
    return response
