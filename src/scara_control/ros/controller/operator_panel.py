"""The services and the topic by which a person steers the controller."""

from collections.abc import Callable
from functools import partial
from typing import Protocol

from rclpy.node import Node
from std_msgs.msg import Float64
from std_srvs.srv import Trigger

from experiment_io.errors import InputError, ScaraControlError
from plant_ros import qos
from plant_ros.status import StatusPublisher

OVERRIDE_TOPIC = "speed_override"

# Any slower would be a pause in all but name.
_LEAST_OVERRIDE = 0.001


class Operated(Protocol):
    def stop(self, cause: str) -> None: ...

    def reset(self) -> None: ...

    def steer(self, share: float) -> None: ...


class OperatorPanel:
    def __init__(
        self, node: Node, status: StatusPublisher, target: Operated, override: float
    ) -> None:
        self._status, self._target = status, target
        self._override, self._paused = override, False
        for name, action in (
            ("stop", partial(target.stop, "a stop was requested")),
            ("reset", self._reset),
            ("pause", partial(self._pause, True)),
            ("resume", partial(self._pause, False)),
        ):
            node.create_service(Trigger, name, partial(_serve, action))
        node.create_subscription(Float64, OVERRIDE_TOPIC, self._on_override, qos.QUEUE)
        self._steer()

    def _reset(self) -> None:
        self._target.reset()
        self._pause(False)

    def _pause(self, paused: bool) -> None:
        self._paused = paused
        self._steer()

    def _on_override(self, message: Float64) -> None:
        if 0 <= message.data <= 1:
            self._override = message.data if message.data >= _LEAST_OVERRIDE else 0.0
            self._steer()
        else:
            cause = f"must be a share from 0 to 1, but is {message.data:g}"
            self._status.refuse(InputError(OVERRIDE_TOPIC, cause), motion="")

    def _steer(self) -> None:
        self._target.steer(0.0 if self._paused else self._override)
        self._status.enter(self._status.state, override=self._override, paused=self._paused)


def _serve(
    action: Callable[[], None], _: Trigger.Request, response: Trigger.Response
) -> Trigger.Response:
    try:
        action()
        response.success = True
    except ScaraControlError as error:
        response.message = str(error)
    return response
