"""How joint_trajectory_controller replaces, watches and ends trajectories.

It never brakes. A cancelled or aborted trajectory gives way at once to the measured position.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from scara_control.model.kinematics import Vector
from scara_control.simulation.mock.splines import Point, Request, Spline, accept


class Code(IntEnum):
    """The error codes of FollowJointTrajectory's result."""

    SUCCESSFUL = 0
    INVALID_GOAL = -1
    PATH_TOLERANCE_VIOLATED = -4
    GOAL_TOLERANCE_VIOLATED = -5


@dataclass(frozen=True)
class Goal:
    """An action goal's position tolerances by joint, and who hears of its end. 0 is no limit."""

    on_end: Callable[[Code, str], None]
    path: Mapping[str, float] = field(default_factory=dict)
    arrival: Mapping[str, float] = field(default_factory=dict)
    overtime_ns: int = 0


class TrajectoryController:
    """With ``open_loop`` a trajectory starts from the last command, not from the measured state.

    ``blend`` is Rolling's way: a running trajectory goes on until the new one's stamp, and a stamp
    in the past counts as now.
    """

    desired: Point
    _spline: Spline

    def __init__(
        self,
        joints: Sequence[str],
        position: Vector,
        open_loop: bool = False,
        blend: bool = False,
        takes_efforts: bool = False,
    ) -> None:
        self._joints, self._open_loop, self.blend = joints, open_loop, blend
        self._takes_efforts = takes_efforts
        self._goal: Goal | None = None
        self._time_ns = 0
        self._measured = position
        self.hold()

    def follow(
        self, request: Request, now_ns: int, q: Vector, v: Vector, goal: Goal | None = None
    ) -> None:
        """Replace the trajectory, or raise `RefusedError` and go on with the old one.

        A message on the topic, which has no ``goal``, leaves an earlier goal active.
        """
        points = accept(request, self._joints, now_ns, self._takes_efforts)
        start_ns, lead = request.stamp_ns or now_ns, []
        before = self.desired if self._open_loop else Point(0, q, v, (0.0,) * len(q))
        if self.blend and len(self._spline.points) > 1:
            start_ns = max(start_ns, now_ns)
            lead = self._lead_in(now_ns, start_ns, start_ns + points[0].time_ns)
        points = [point._replace(time_ns=start_ns + point.time_ns) for point in points]
        self._spline = Spline(before._replace(time_ns=now_ns), lead + points)
        self._time_ns = now_ns
        if goal is not None:
            self._end(Code.INVALID_GOAL, "preempted by a new goal")
            self._goal = goal

    def update(self, elapsed_ns: int, q: Vector) -> Vector:
        """Advance the trajectory's clock, check the arm's position ``q``, return the command."""
        self._measured = q
        if self._goal is not None:
            self._watch(self._goal)
        self._time_ns += elapsed_ns
        self.desired = self._spline.sample(self._time_ns)
        return self.desired.position

    def hold(self) -> None:
        self._stay_at(self._measured)

    def cancel(self) -> None:
        self._goal = None
        self.hold()

    def abort(self, code: Code, reason: str) -> None:
        self._end(code, reason)
        self.hold()

    @property
    def running(self) -> bool:
        return self._time_ns < self._spline.points[-1].time_ns

    def _lead_in(self, now_ns: int, start_ns: int, first_ns: int) -> list[Point]:
        """Return what remains of the old trajectory until ``start_ns``, on the new clock."""
        behind_ns, old = now_ns - self._time_ns, self._spline
        lead = [p for p in old.points if now_ns < p.time_ns + behind_ns < start_ns]
        if start_ns < first_ns:
            lead.append(old.sample(start_ns - behind_ns))
        return [point._replace(time_ns=point.time_ns + behind_ns) for point in lead]

    def _watch(self, goal: Goal) -> None:
        last = self._spline.points[-1]
        if self.running:
            if joint := self._beyond(goal.path, self._spline.sample(self._time_ns).position):
                self.abort(Code.PATH_TOLERANCE_VIOLATED, f"{joint} is beyond its path tolerance")
        elif not (joint := self._beyond(goal.arrival, last.position)):
            self._end(Code.SUCCESSFUL, "")
            self._stay_at(last.position, last.effort)
        elif 0 < goal.overtime_ns < self._time_ns - last.time_ns:
            self.abort(Code.GOAL_TOLERANCE_VIOLATED, f"{joint} did not arrive in time")

    def _beyond(self, tolerances: Mapping[str, float], desired: Vector) -> str | None:
        for joint, wanted, measured in zip(self._joints, desired, self._measured, strict=True):
            if 0 < tolerances.get(joint, 0.0) < abs(wanted - measured):
                return joint
        return None

    def _stay_at(self, position: Vector, effort: Vector = ()) -> None:
        point = Point(self._time_ns, position, effort=effort)
        self._spline = Spline(point, [point])
        self.desired = self._spline.sample(self._time_ns)

    def _end(self, code: Code, reason: str) -> None:
        goal, self._goal = self._goal, None
        if goal is not None:
            goal.on_end(code, reason)
