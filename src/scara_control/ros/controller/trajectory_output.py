"""Whole trajectories for a position-controlled arm, whose progress is watched on its feedback."""

import time

from rclpy.node import Node

from experiment_io.errors import RefusedError
from scara_control.control.clock import Clock
from scara_control.control.supervision import HOLDING, MOVING
from scara_control.control.supervisor import Supervisor
from scara_control.execution.driven_motion import DrivenMotion, gap
from scara_control.model.kinematics import Vector
from scara_control.model.robot import Robot
from scara_control.ros.controller.feedback import Sample
from scara_control.ros.controller.output import Output
from scara_control.ros.controller.trajectory_port import TrajectoryPort
from scara_control.settings.driver import DriverSettings


class TrajectoryOutput(Output):
    """A new speed takes effect from rest only: at the next motion, or when a pause ends."""

    def __init__(self, node: Node, robot: Robot, settings: DriverSettings) -> None:
        self._robot, self._settings, self._logger = robot, settings, node.get_logger()
        self._port = TrajectoryPort(node, robot, settings)
        self.topic, self.lag = self._port.topic, settings.max_lag
        # None unless the driver is on a motion of ours.
        self._motion: DrivenMotion | None = None
        self._override = 1.0
        self._under_way = self._stopping = False
        self._ended_ns: int | None = None
        self._frozen_at: Vector | None = None

    def obstacle(self) -> str:
        return self._port.obstacle()

    def begin(self, supervisor: Supervisor, q: Vector) -> None:
        self._port.forget()
        self._motion = DrivenMotion(self._robot, supervisor, self._settings, q)
        self._ended_ns, self._under_way, self._stopping = None, False, False
        supervisor.set_override(self._override)
        supervisor.set_clock(Clock(0.0, self._override, 0.0))

    def command(self, supervisor: Supervisor, sample: Sample, v: Vector) -> Vector:
        motion = self._motion
        if motion is None:
            return sample.effort
        if self._port.trouble:
            supervisor.stop(self._port.trouble)
        state, rules = supervisor.state, supervisor.rules
        motion.see(sample.time_ns, sample.position, v)
        rests = state.clock.rate == 0 or state.clock.path_ns == 0
        if self._stopping:
            self._check_rest(motion, sample, rules.stop_slope)
        elif state.mode > MOVING:
            self._stopping = True
            if state.watch.blind and motion.frozen:
                self._frozen_at = state.watch.position
            self._brake(supervisor, motion, sample, rules.stop_slope)
        elif state.mode == HOLDING:
            self._check_arrival(supervisor, motion, sample.time_ns)
        elif self._under_way and self._override == 0:
            supervisor.set_override(0.0)
            self._brake(supervisor, motion, sample, rules.ramp_slope)
        elif not self._under_way and self._override > 0 and rests and not state.watch.blind:
            clock, points = motion.set_off(self._override)
            left_ns = self._port.send(points)
            supervisor.set_override(self._override)
            supervisor.set_clock(clock, wait_ns=max(left_ns - sample.sent_ns, 0))
            self._under_way = True
        return sample.effort

    def steer(self, supervisor: Supervisor, override: float) -> None:
        self._override = override

    def reset(self, q: Vector) -> None:
        if q == self._frozen_at:
            raise RefusedError("the feedback is still frozen, and the arm is not where it says")
        self._motion = self._frozen_at = None

    @property
    def arrived(self) -> bool:
        return self._motion is None

    def _brake(
        self, supervisor: Supervisor, motion: DrivenMotion, sample: Sample, slope: float
    ) -> None:
        refused = bool(self._port.trouble)
        clock, points = motion.brake(slope, lambda: _age_ns(sample), refused)
        self._port.send(points)
        supervisor.set_clock(clock)
        self._under_way = False

    def _check_rest(self, motion: DrivenMotion, sample: Sample, slope: float) -> None:
        """The driver may have lost the braking, or refused it."""
        if not motion.should_rest:
            return
        if points := motion.brake_again(slope, lambda: _age_ns(sample)):
            self._logger.error("the arm has not stopped", throttle_duration_sec=1.0)
            self._port.send(points)
        else:
            self._motion = None

    def _check_arrival(self, supervisor: Supervisor, motion: DrivenMotion, now_ns: int) -> None:
        """A driver's own word of success may only mean that the time is up."""
        state, settings = supervisor.state, self._settings
        self._ended_ns = self._ended_ns or now_ns
        away = gap(state.watch.position, state.setpoint.position)
        if away <= settings.goal_tolerance and not motion.must_move and not state.watch.blind:
            self._motion = None
        elif now_ns - self._ended_ns > settings.arrival_time * 1e9:
            supervisor.stop(
                "the arm has not moved: the driver ignored the trajectory"
                if motion.must_move
                else f"the arm has not arrived: {settings.arrival_time:g} s after the end, a joint "
                f"is {away:.3g} m or rad from its goal, and may be {settings.goal_tolerance:g}"
            )


def _age_ns(sample: Sample) -> int:
    return max(time.time_ns() - sample.sent_ns, 0)
