"""Whole trajectories for a position-controlled arm, whose progress is watched on its feedback."""

import time

import numpy as np
from rclpy.node import Node

from scara_control.control.clock import Clock
from scara_control.control.rendering import Renderer, return_to
from scara_control.control.supervision import FROZEN, HOLDING, MOVING, OUTSIDE
from scara_control.control.supervisor import Supervisor
from scara_control.model.kinematics import REST, Vector
from scara_control.model.robot import Robot
from scara_control.nodes.feedback import Sample
from scara_control.nodes.output import Output
from scara_control.nodes.trajectory_port import TrajectoryPort
from scara_control.settings.driver import DriverSettings


class TrajectoryOutput(Output):
    """A new speed takes effect from rest only: at the next motion, or when a pause ends."""

    def __init__(self, node: Node, robot: Robot, settings: DriverSettings) -> None:
        self._robot, self._settings = robot, settings
        self._port = TrajectoryPort(node, robot, settings)
        self.topic, self.lag = self._port.topic, settings.max_lag
        # None unless the driver is on a motion of ours.
        self._renderer: Renderer | None = None
        self._override = 1.0
        self._under_way = False
        self._ended_ns: int | None = None

    def obstacle(self) -> str:
        return self._port.obstacle()

    def begin(self, supervisor: Supervisor, q: Vector) -> None:
        reference = supervisor.reference
        assert reference is not None
        self._renderer = Renderer(reference, supervisor.rules, self._settings.point_spacing)
        self._start, self._ended_ns, self._under_way = q, None, False
        travel = max(np.abs(window.position - q).max() for window in reference.windows)
        self._must_move = bool(travel > 4 * self._settings.goal_tolerance)
        supervisor.set_override(self._override)
        supervisor.set_clock(Clock(0.0, self._override, 0.0))

    def command(self, supervisor: Supervisor, sample: Sample, v: Vector) -> Vector:
        if self._renderer is None:
            return sample.effort
        if self._port.trouble:
            supervisor.stop(self._port.trouble)
        state = supervisor.state
        q = None if state.watch.blind else sample.position
        if q and self._must_move:
            self._must_move = _gap(q, self._start) < self._settings.goal_tolerance
        rests = state.clock.rate == 0 or state.clock.path_ns == 0
        if state.mode > MOVING:
            self._brake(supervisor, q, v, supervisor.rules.stop_slope)
            self._renderer = None
        elif state.mode == HOLDING:
            self._check_arrival(supervisor, sample.time_ns)
        elif self._under_way and self._override == 0:
            supervisor.set_override(0.0)
            self._brake(supervisor, q, v, supervisor.rules.ramp_slope)
        elif not self._under_way and self._override > 0 and q and rests:
            self._set_off(supervisor, q)
        return sample.effort

    def steer(self, supervisor: Supervisor, override: float) -> None:
        self._override = override

    def reset(self) -> None:
        self._renderer = None

    @property
    def arrived(self) -> bool:
        return self._renderer is None

    def _set_off(self, supervisor: Supervisor, q: Vector) -> None:
        assert self._renderer is not None
        began, clock = time.monotonic_ns(), supervisor.state.clock
        if clock.path_ns:
            clock = self._renderer.locate(clock, q, REST)[0]
        self._port.send(self._renderer.onward(clock, self._override, supervisor.dynamics, q))
        supervisor.set_override(self._override)
        supervisor.set_clock(clock, wait_ns=time.monotonic_ns() - began)
        self._under_way = True

    def _brake(self, supervisor: Supervisor, q: Vector | None, v: Vector, slope: float) -> None:
        assert self._renderer is not None
        state, offset = supervisor.state, REST
        clock = state.clock
        if state.fault.cause == FROZEN or (q is None and self._port.trouble):
            self._port.send(return_to(self._robot, state.watch.position, state.setpoint.position))
        else:
            if q is not None:
                keeps_up = state.fault.cause <= OUTSIDE and not self._port.trouble
                expected = state.setpoint.velocity if keeps_up and not self._must_move else v
                clock, offset = self._renderer.locate(clock, q, expected)
            self._port.send(self._renderer.braking(clock, slope, supervisor.dynamics, offset))
        supervisor.set_clock(clock)
        self._under_way = False

    def _check_arrival(self, supervisor: Supervisor, now_ns: int) -> None:
        """A driver's own word of success may only mean that the time is up."""
        state, settings = supervisor.state, self._settings
        self._ended_ns = self._ended_ns or now_ns
        gap = _gap(state.watch.position, state.setpoint.position)
        if gap <= settings.goal_tolerance and not self._must_move and not state.watch.blind:
            self._renderer = None
        elif now_ns - self._ended_ns > settings.arrival_time * 1e9:
            supervisor.stop(
                "the arm has not moved: the driver ignored the trajectory"
                if self._must_move
                else f"the arm has not arrived: {settings.arrival_time:g} s after the end, a joint "
                f"is {gap:.3g} m or rad from its goal, and may be {settings.goal_tolerance:g}"
            )


def _gap(q: Vector, other: Vector) -> float:
    return max(abs(a - b) for a, b in zip(q, other, strict=True))
