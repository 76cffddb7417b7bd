"""A position-controlled arm behind a joint_trajectory_controller, with the faults of one."""

import math
from collections import deque
from collections.abc import Callable

from experiment_io.errors import RefusedError
from lagrange_dynamics.plant import Plant
from scara_control.model.kinematics import Array, Vector, padded
from scara_control.model.robot import Robot
from scara_control.settings.mock import MockSettings
from scara_control.settings.plant import PlantSettings
from scara_control.simulation.mock.feedback import MockFeedback
from scara_control.simulation.mock.servo import EffortLoop, Servo, weightless_plant
from scara_control.simulation.mock.splines import Point, Request, accept
from scara_control.simulation.mock.trajectory_controller import Code, Goal, TrajectoryController
from scara_control.simulation.plant import ScaraPlant, make_plant


def make_servoed_plant(
    robot: Robot,
    payload: float,
    settings: PlantSettings,
    position: Vector,
    period_ns: int,
    feed_forward: bool = False,
) -> Plant | ScaraPlant:
    """A robot that has kinematics alone moves as unit masses.

    With ``feed_forward`` the drives take efforts, and so do not hold their motors against a spring.
    """
    if robot.problems:
        return weightless_plant(robot, position, period_ns)
    return make_plant(robot, payload, settings, position, period_ns, not feed_forward)


class MockTrajectoryDriver:
    """Has the fault that ``feedback`` has. ``brake_cause`` says why the brakes are closed, if so.

    'ignore' refuses every trajectory, and 'abort' ends them. With 'lag' the servo works through its
    commands at half speed. 'stall' closes the brakes while the controller runs on, as after an
    emergency stop.
    """

    def __init__(
        self,
        robot: Robot,
        payload: float,
        plant: Plant | ScaraPlant,
        feedback: MockFeedback,
        settings: MockSettings,
    ) -> None:
        self._plant, self._feedback, self._settings = plant, feedback, settings
        self.controller = TrajectoryController(
            plant.names, self._motors[0], settings.open_loop, settings.blend, settings.feed_forward
        )
        self.brake_cause = ""
        self._robot, self._k = robot, robot.known_dynamics(payload)
        self._effort_loop = EffortLoop(robot, payload) if settings.feed_forward else None
        self._backlog: deque[Vector] = deque()
        self._servo = self._new_servo()

    def check(self, request: Request, now_ns: int) -> None:
        """Raise `RefusedError` for a trajectory that `follow` would refuse."""
        if self._feedback.fault == "ignore":
            raise RefusedError("the fault 'ignore' is set")
        accept(request, self._plant.names, now_ns, self._settings.feed_forward)

    def follow(self, request: Request, now_ns: int, goal: Goal | None = None) -> None:
        self.check(request, now_ns)
        q, v = self._feedback.as_read(self._motors[0]), self._motors[1]
        # Without a measured velocity the controller takes even a moving arm to be at rest.
        known = v if self._feedback.has_velocities else (0.0,) * len(q)
        request = self._in_joints(request)
        first = accept(request, self._plant.names, 0, self._settings.feed_forward)[0]
        q = self._feedback.at_nearest_turn(q, first.position)
        self.controller.follow(request, now_ns, q, known, goal)

    def effort(self, elapsed_ns: int) -> Vector | None:
        """Run a cycle, ``elapsed_ns`` after the last. Return the effort, or None to brake."""
        controller, fault = self.controller, self._feedback.fault
        if fault == "abort" and controller.running:
            controller.abort(Code.PATH_TOLERANCE_VIOLATED, "the fault 'abort' is set")
        (q, v), nearest = self._motors, self._feedback.at_nearest_turn
        command = controller.update(
            elapsed_ns, nearest(self._feedback.as_read(q), controller.desired.position)
        )
        was_braked, self.brake_cause = self.brake_cause, ""
        if not math.isfinite(sum(command)):
            self.brake_cause = "the commanded position is not finite"
        elif fault == "stall":
            self.brake_cause = "the drives have stalled"
        elif self._effort_loop:
            return self._effort_loop.effort(controller.desired, nearest(q, command), v)
        else:
            self._servo = self._new_servo() if was_braked else self._servo
            command = nearest(command, q)
            command = self._lagging(command) if fault == "lag" else command
            return self._servo.effort(command, q, v)
        return None

    @property
    def _motors(self) -> tuple[Vector, Vector]:
        plant = self._plant
        return plant.motors if isinstance(plant, ScaraPlant) else (plant.position, plant.velocity)

    def _lagging(self, command: Vector) -> Vector:
        """Each command gives two, of which the servo takes one a cycle, until it has caught up."""
        backlog = self._backlog
        if not backlog or (backlog[0] == backlog[-1] == command):
            backlog.clear()
            backlog.append(command)
        backlog += tuple((a + b) / 2 for a, b in zip(backlog[-1], command, strict=True)), command
        return backlog.popleft()

    def _new_servo(self) -> Servo:
        lateness = self._settings.servo_delay, self._settings.servo_lag
        return Servo(self._robot, self._k, self._motors[0], self._plant.period_ns, *lateness)

    def _in_joints(self, request: Request) -> Request:
        gears, names = self._feedback.transmission, self._plant.names
        if gears is None:
            return request

        def converted(values: Vector, convert: Callable[[Vector], Array]) -> Vector:
            return values and tuple(convert(padded(values))[: len(values)].tolist())

        points = [
            Point(
                point.time_ns,
                converted(point.position, gears.joint_motion),
                converted(point.velocity, gears.joint_motion),
                converted(point.acceleration, gears.joint_motion),
                converted(point.effort, gears.joint_efforts),
            )
            for point in accept(request, names, 0, self._settings.feed_forward)
        ]
        return Request(names, points, request.stamp_ns)
