"""The controller node: answers each state with the force on the cart."""

from dataclasses import asdict, dataclass

from rclpy.node import Node
from std_msgs.msg import Float64
from trajectory_msgs.msg import JointTrajectory

from cart_pendulum_sim.control.controller import FALLEN, Controller
from cart_pendulum_sim.control.swing_up import plan_swing_up
from cart_pendulum_sim.nodes import start
from cart_pendulum_sim.settings import (
    BALANCE,
    JOINTS,
    PERIOD_NS,
    SWING_UP,
    TASKS,
    Cart,
    ControllerSettings,
    check_choice,
)
from experiment_io.console import progress_display
from experiment_io.errors import InputError, RefusedError, ScaraControlError
from experiment_io.settings import setting
from lagrange_dynamics.stops import Vector
from plant_ros import qos
from plant_ros.control_link import ControlLink
from plant_ros.parameters import declare_settings
from plant_ros.scheduling import take_priority
from plant_ros.signals import raise_if_stopping
from plant_ros.status import StatusPublisher

_STATES_TO_START = 5


@dataclass(frozen=True)
class TaskSettings:
    task: str = setting(BALANCE, "'free', 'balance' or 'swing-up'")
    wait_for_start: bool = setting(
        False, "Send no command, and so leave the brakes on, until a message comes on 'start'"
    )


class ControllerNode:
    def __init__(self, node: Node) -> None:
        self._logger = node.get_logger()
        self._cart = declare_settings(node, Cart)
        self._settings = declare_settings(node, ControllerSettings)
        task = declare_settings(node, TaskSettings)
        check_choice("task", task.task, TASKS)
        self._task, self._silent = task.task, task.wait_for_start
        self._controller = self._first_controller()
        self._start_ns = self._last_ns = self._answered = 0
        self._target: float | None = None

        details = asdict(self._cart) | asdict(self._settings)
        self._status = StatusPublisher(node, task=self._task, **details)
        self._link = ControlLink(node, JOINTS, self._status, self._on_state)
        node.create_subscription(JointTrajectory, start.TOPIC, self._on_start, qos.QUEUE)
        node.create_subscription(Float64, "cart_target", self._on_target, qos.QUEUE)
        take_priority(self._settings.priority, node.get_namespace())

    def _first_controller(self) -> Controller:
        plan = None
        if self._task == SWING_UP and not self._silent:
            with progress_display() as show:

                def progress(stage: str, fraction: float) -> None:
                    raise_if_stopping()
                    show(stage, fraction)

                plan = plan_swing_up(self._cart, self._settings, progress)
        return Controller(self._task, self._cart, self._settings, plan)

    def _on_state(self, now_ns: int, q: Vector, v: Vector) -> None:
        if self._silent:
            return
        if now_ns != self._last_ns and self._answered < _STATES_TO_START:
            # The plant stays frozen until our first command arrives, however many ticks that takes.
            self._start_ns = now_ns - self._answered * PERIOD_NS
            self._answered += 1
        self._last_ns = now_ns
        tick = max(round((now_ns - self._start_ns) / PERIOD_NS), 0)
        self._link.send(now_ns, (self._controller.step(tick, q, v), 0.0, 0.0))

        if self._answered == _STATES_TO_START and self._status.state != self._controller.state:
            self._status.enter(self._controller.state, start_ns=self._start_ns)
            if self._controller.state == FALLEN:
                self._logger.warning("a pendulum has fallen, so the force is 0 from now on")

    def _on_start(self, message: JointTrajectory) -> None:
        try:
            if not self._silent:
                raise RefusedError("the task has already started")
            plan = start.decode(message)
            if (plan is None) == (self._task == SWING_UP):
                needs = "a trajectory" if plan is None else "a message without points"
                raise InputError(start.TOPIC, f"the task '{self._task}' needs {needs}")
            self._controller = Controller(self._task, self._cart, self._settings, plan)
            if self._target is not None:
                self._controller.move_to(self._target)
            self._silent = False
        except ScaraControlError as error:
            self._status.refuse(error)

    def _on_target(self, message: Float64) -> None:
        try:
            self._controller.move_to(message.data)
            self._target = message.data
        except RefusedError as error:
            self._status.refuse(error)
