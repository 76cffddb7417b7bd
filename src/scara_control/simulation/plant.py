"""The SCARA as a simulated plant: the object that a node steps."""

from lagrange_dynamics.plant import check_start, divergence
from scara_control.model.kinematics import REST, Vector, padded
from scara_control.model.load import Load
from scara_control.model.robot import Robot
from scara_control.settings.plant import PlantSettings
from scara_control.simulation.arm import ArmState, diverged
from scara_control.simulation.arm_builder import ArmBuilder
from scara_control.simulation.elastic_arm import ElasticState
from scara_control.simulation.hardware import bus_size, read_encoders


class ScaraPlant:
    """Starts at rest. Its vectors hold the robot's three or four real joints, in role order.

    ``position`` and ``velocity`` are the links', which springs set apart from the ``motors``.
    ``servoed`` says that the efforts come from a position servo.
    """

    def __init__(
        self,
        robot: Robot,
        load: Load,
        settings: PlantSettings,
        position: Vector,
        period_ns: int,
        servoed: bool = False,
    ) -> None:
        self.names, self.period_ns, self.tick = robot.role_names, period_ns, 0
        self._size, self._settings = len(self.names), settings
        self._builder = ArmBuilder(robot, period_ns, servoed)
        self._mechanics, self.is_elastic = self._builder.mechanics, bool(robot.elastic_roles)
        self.set_load(load)
        start = tuple(map(float, position[: self._size]))
        check_start(self._builder.axes(settings), start)
        self._enter(self._mechanics.at_rest(self._arm, padded(start)))
        self._bus = [0.0] * bus_size(self._arm.drives)

    def sense(self) -> tuple[Vector, Vector | None]:
        """Return what the hardware reports in this tick: positions, and velocities if any."""
        q = read_encoders(self._arm.encoders, self._state.commands, self._state.q)
        return q[: self._size], None if self._settings.position_only else self.motors[1]

    def set_load(self, load: Load) -> None:
        self._arm = self._builder.build(load, self._settings)

    def step(self, effort: Vector | None) -> Vector:
        """Send a command, or brake if it is None, for one tick. Return the motors' effort."""
        self.tick += 1
        if effort is None:
            if any(self._state.v) or self.is_elastic:
                self._enter(self._mechanics.brake(self._arm, self._state))
            return REST[: self._size]
        command = padded(effort[: self._size])
        state, applied = self._mechanics.move(self._arm, self._state, self._bus, command)
        if diverged(state.v):
            raise divergence((self.tick - 1) * self.period_ns / 1e9)
        self._enter(state)
        return applied[: self._size]

    def _enter(self, state: ArmState | ElasticState) -> None:
        self._state = state
        # The truth, which is for logs. A controller gets `sense`.
        q, v = self._mechanics.links(state)
        self.position, self.velocity = q[: self._size], v[: self._size]
        self.motors = state.q[: self._size], state.v[: self._size]


def make_plant(
    robot: Robot,
    payload: Load | float | None,
    settings: PlantSettings,
    position: Vector,
    period_ns: int,
    servoed: bool = False,
) -> ScaraPlant:
    """``payload`` is a load, its mass in kg, or None for the robot file's."""
    if not isinstance(payload, Load):
        payload = Load(robot.masses.payload if payload is None else payload)
    return ScaraPlant(robot, payload, settings, position, period_ns, servoed)
