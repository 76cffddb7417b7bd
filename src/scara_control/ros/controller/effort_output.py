"""Efforts at every tick, for the simulated plant or a torque-controlled arm."""

from rclpy.node import Node

from scara_control.control.regulator import Regulator
from scara_control.control.supervision import HOLDING, RELEASED, STOPPED
from scara_control.control.supervisor import Supervisor
from scara_control.model.generated_dynamics import inverse_dynamics
from scara_control.model.kinematics import REST, SLIDE, Vector
from scara_control.model.load import Event, Load
from scara_control.model.robot import Robot
from scara_control.ros.controller.effort_port import EffortPort
from scara_control.ros.controller.feedback import Sample
from scara_control.ros.controller.output import Output
from scara_control.ros.wire.load_label import to_label
from scara_control.settings.controller import ControllerSettings
from scara_control.settings.driver import PLANT, DriverSettings

# The time constant, in s, of the mean effort that holds the slide.
_WEIGHING_SECONDS = 0.1


class EffortOutput(Output):
    holds_the_arm = True

    def __init__(
        self, node: Node, robot: Robot, load: Load, law: ControllerSettings, driver: DriverSettings
    ) -> None:
        self._robot, self._load, self._law, self._logger = robot, load, law, node.get_logger()
        self._weights: dict[Load, float] = {}
        self._weight = self._weigh(load)
        self._port = EffortPort(node, robot, driver)
        self.topic, self.simulated = self._port.topic, driver.driver == PLANT
        self._label = ""
        self._last: tuple[int, Vector] | None = None

    def obstacle(self) -> str:
        return self._port.obstacle()

    def open(self, period_ns: int) -> None:
        self._regulator = Regulator(self._robot, self._load, self._law, period_ns)
        self._smoothing = period_ns / 1e9 / _WEIGHING_SECONDS
        for warning in self._regulator.warnings:
            self._logger.warning(warning)

    def command(self, supervisor: Supervisor, sample: Sample, v: Vector) -> Vector:
        state = supervisor.state
        qd, vd, ad = state.setpoint
        if state.mode == RELEASED or (state.mode == STOPPED and state.watch.blind):
            # Silence is what lets a drive's watchdog close its brakes.
            self.close()
            return REST if self.simulated else self._resting_effort
        if state.watch.blind or sample.position is None:
            effort = self._regulator.step(qd, vd, qd, vd, ad)
        else:
            effort = self._regulator.step(sample.position, v, qd, vd, ad)
        self._port.send(sample.stamp_ns, effort, self._label)
        self._last, self.saturated = (sample.stamp_ns, effort), self._regulator.saturated
        if state.mode == HOLDING and not state.watch.blind:
            self._weight += self._smoothing * (effort[SLIDE] - self._weight)
        return effort

    def repeat(self) -> None:
        if self._last:
            self._port.send(*self._last, self._label)

    def prepare(self, event: Event) -> None:
        if event.assumed is not None:
            self._regulator.prepare_load(event.assumed)
            self._weigh(event.assumed)

    def apply(self, event: Event) -> None:
        if event.assumed is not None:
            self._regulator.set_load(event.assumed)
            self._weight = self._weigh(event.assumed)
        if event.load is not None and self.simulated:
            self._label = to_label(event.load)

    def steer(self, supervisor: Supervisor, override: float) -> None:
        supervisor.set_override(override)

    def reset(self, q: Vector) -> None:
        self._regulator.reset()
        self.saturated = False

    def close(self) -> None:
        """The last effort may stay for ever, so it bears the slide's weight and turns nothing."""
        if self._last:
            self._port.send(self._last[0], self._resting_effort, self._label)
        self._last, self.saturated = None, False

    @property
    def estimates(self) -> dict[str, float]:
        return self._regulator.estimates

    @property
    def _resting_effort(self) -> Vector:
        return 0.0, 0.0, self._weight, 0.0

    def _weigh(self, load: Load) -> float:
        if load not in self._weights:
            k = self._robot.dynamics(load)
            self._weights[load] = inverse_dynamics(REST, REST, REST, k)[SLIDE]
        return self._weights[load]
