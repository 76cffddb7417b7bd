"""The planner's decisions: when each goal is sent, and what the nodes' answers mean for it."""

import bisect
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from experiment_io.errors import ScaraControlError
from scara_control.control.reference import Reference
from scara_control.execution.experiment import Experiment
from scara_control.execution.goal_planner import GoalPlanner
from scara_control.execution.goals import Goal, GoalQueue, Target
from scara_control.execution.output import Clock
from scara_control.execution.splices import Splice, load_at
from scara_control.execution.states import (
    ABORTED,
    APPROACHING,
    CANCELED,
    DONE,
    MOVING,
    QUEUED,
    READY,
    REFUSED,
    RUNNING,
    STOPPED,
    WAITING,
)
from scara_control.model.kinematics import Vector
from scara_control.model.load import Event, Load
from scara_control.model.shapes import Carried
from scara_control.model.trajectory import Trajectory
from scara_control.settings.driver import PLANT, TRAJECTORY
from scara_control.timing.plan import Plan, Segment

CHECK_SECONDS = 0.25
"""How often `Dispatcher.check` is to be called.

Waiting is counted in these calls, so that our own planning is not held against the other nodes.
"""

# A joint rests below this fraction of its speed. One that never does is the CLIK's to refuse.
_RESTING_FRACTION, _NS_TO_REST = 0.005, 2 * 10**9
_SECONDS_FOR_CONTROLLER = 10.0
# How far ahead a splice is planned at first, in s. A trajectory driver is committed in steps.
_SPLICE_LEAD, _SPLICE_LEAD_ON_TRAJECTORY = 0.04, 0.12


class ControllerStatus(NamedTuple):
    state: str = WAITING
    driver: str = ""
    load: Load = Load(0.0)
    fault: str = ""
    waiting_for: str = "no controller has answered"
    # The stamp of its last motion, and the time of that motion's last splice.
    motion: int | None = None
    splice_time: float | None = None


class Link(Protocol):
    """The way to the CLIK, the controller, and whoever watches the goals."""

    @property
    def reaches_clik(self) -> bool: ...

    def send_plan(self, motion: int, plan: Plan) -> None: ...

    def send_joints(self, motion: int, joints: Trajectory, events: Sequence[Event]) -> None: ...

    def halt(self) -> None:
        """Have the controller end its motion, without a fault."""

    def announce(self, goal: Goal) -> None: ...

    def show(self, plan: Plan, notes: Sequence[str]) -> None: ...


class _Progress(NamedTuple):
    seen_ns: int
    committed: float
    rate: float


class Dispatcher:
    """Is told what the other nodes say. ``position`` is the arm's newest, or None."""

    def __init__(self, experiment: Experiment, link: Link, clock: Clock) -> None:
        self.controller = ControllerStatus()
        self.position: Vector | None = None
        self._experiment, self._link, self._clock = experiment, link, clock
        self._planner = GoalPlanner(experiment)
        self._goals = GoalQueue(experiment.settings.goals.queue_length, link.announce)
        self._last_motion = self._silent_checks = self._blind_checks = self._unready_checks = 0
        self._due_ns: int | None = None
        # Of the running motion: its events, its joint setpoints, and how far it has got.
        self._events: Sequence[Event] = ()
        self._segments: Sequence[Segment] = ()
        self._running: Reference | None = None
        self._progress: _Progress | None = None
        # Goals that are to take over. The first one's splice may be on its way.
        self._replacements: deque[Goal] = deque()
        self._splice: Splice | None = None
        self._lead_factor = 1

    @property
    def current(self) -> Goal | None:
        return self._goals.current

    @property
    def carried(self) -> Carried:
        """The shapes of the tool and the part that the arm holds."""
        return self._planner.carried(self.controller.load)

    def submit(self, name: str, target: Target, replace: bool = False) -> Goal:
        """Queue a goal or, with ``replace``, have it take the place of all others at once."""
        goal = Goal(name, target)
        if cause := self.controller.fault:
            self._goals.enter(goal, REFUSED, f"the arm was stopped ({cause}), and needs a reset")
        elif replace:
            while len(self._replacements) > bool(self._splice):
                self._goals.enter(self._replacements.pop(), ABORTED, f"replaced by {name}")
            self._replacements.append(goal)
            self._goals.enter(goal, QUEUED)
            self._take_over()
        else:
            self._goals.add(goal)
        return goal

    def cancel(self, goal: Goal) -> None:
        """End a goal and those behind it. A running one brakes along its path, and ends then."""
        if goal.has_ended:
            return
        goal.is_canceling = True
        if goal in self._replacements:
            if not (self._splice and goal is self._replacements[0]):
                self._replacements.remove(goal)
                self._goals.enter(goal, CANCELED, "it was canceled")
        elif goal.motion is None:
            self._goals.finish(goal, CANCELED, "it was canceled")
        else:
            self._link.halt()

    def on_arm(self, q: Vector, v: Vector) -> None:
        self.position, self._blind_checks, goal = q, 0, self._goals.current
        is_ready = self.controller.state == READY and self._silent_checks * CHECK_SECONDS < 2
        if not goal or goal.motion or not is_ready or not self._link.reaches_clik:
            self._due_ns = None
        elif self._due_ns is None:
            # This state may be from before the last motion's end; the next one is not.
            self._due_ns = self._clock()
        elif self._rests(v) or self._clock() > self._due_ns + _NS_TO_REST:
            self._due_ns = None
            self._send(goal, q)

    def on_controller(self, status: ControllerStatus) -> None:
        self.controller, self._silent_checks, goal = status, 0, self._goals.current
        if status.state == STOPPED:
            self._abort_all(status.fault)
        elif goal and goal.motion and status.motion == goal.motion:
            if self._splice and status.splice_time == self._splice.time:
                goal = self._accept_splice(self._splice, goal)
            if goal.is_canceling and not goal.has_started:
                self._link.halt()
            goal.has_started = True
            if status.state in (READY, WAITING):
                self._end_leg(goal)
        elif goal and goal.has_started:
            self._abort_all("the controller was restarted")
        self._take_over()

    def on_refusal(self, motion: int, reason: str) -> None:
        """The CLIK or the controller has refused the setpoints with this stamp."""
        goal = self._goals.current
        if goal is None or goal.motion != motion:
            return
        if not goal.has_started:
            if goal.is_canceling:
                self._goals.finish(goal, CANCELED, "it was canceled")
            else:
                self._goals.finish(goal, REFUSED, reason)
        elif self._splice:
            self._splice = None
            if "too late" in reason:
                self._lead_factor *= 2
            else:
                self._goals.enter(self._replacements.popleft(), REFUSED, reason)
        self._take_over()

    def on_setpoints(self, motion: int, windows: Sequence[Trajectory]) -> None:
        """The controller has been sent these joint setpoints."""
        goal = self._goals.current
        if goal and goal.motion == motion and windows[0].time[0] == 0:
            self._running = Reference(windows, self._events)

    def on_progress(self, motion: int, path_time: float, rate: float, committed: float) -> None:
        goal = self._goals.current
        if goal and goal.motion == motion:
            self._progress = _Progress(self._clock(), committed, rate)
            if goal.state == RUNNING:
                first, last = goal.span
                goal.progress = min(max((path_time - first) / (last - first), 0.0), 1.0)
                begun = bisect.bisect(self._segments, path_time - first, key=lambda s: s.start)
                if begun:
                    target = self._segments[begun - 1].target
                    goal.move, goal.place = target.name, target.place
            self._take_over()

    def check(self) -> None:
        """Look for what no message says: that nothing comes."""
        goal, controller = self._goals.current, self.controller
        self._silent_checks += 1
        if goal is None:
            self._unready_checks = 0
        elif goal.motion is None:
            self._check_ready(goal)
        elif self._silent_checks * CHECK_SECONDS > _SECONDS_FOR_CONTROLLER:
            self._abort_all("the controller does not answer")
        elif not goal.has_started and not self._link.reaches_clik:
            self._abort_all("the CLIK node is gone")
        elif not goal.has_started and controller.state == WAITING:
            self._goals.finish(goal, REFUSED, f"the arm is not ready: {controller.waiting_for}")
        self._blind_checks += 1

    def _check_ready(self, goal: Goal) -> None:
        """A goal must not lie in wait, and move the arm when its driver comes up much later."""
        controller, reason = self.controller, ""
        if controller.state == WAITING:
            reason = controller.waiting_for
        elif self._silent_checks * CHECK_SECONDS >= 2:
            reason = "the controller does not answer"
        elif self._blind_checks:
            reason = "no joint states come"
        elif not self._link.reaches_clik:
            reason = "the CLIK node is not there"
        self._unready_checks = self._unready_checks + 1 if reason else 0
        patience = self._experiment.settings.goals.ready_timeout
        if self._unready_checks * CHECK_SECONDS > patience and controller.driver != PLANT:
            self._unready_checks = 0
            self._goals.finish(goal, REFUSED, f"the arm is not ready: {reason}")

    def _rests(self, v: Vector) -> bool:
        pairs = zip(self._experiment.robot.joints, v, strict=False)
        return not any(abs(speed) > _RESTING_FRACTION * j.working_speed for j, speed in pairs)

    def _send(self, goal: Goal, q: Vector) -> None:
        try:
            state, setpoints, notes = self._planner.plan_leg(goal, q, self.controller.load)
        except ScaraControlError as error:
            self._goals.finish(goal, REFUSED, str(error))
            return
        self._last_motion = motion = max(self._clock(), self._last_motion + 1)
        self._running = self._progress = None
        self._events = setpoints.events if isinstance(setpoints, Plan) else ()
        self._segments = setpoints.segments if isinstance(setpoints, Plan) else ()
        points = setpoints.task if isinstance(setpoints, Plan) else setpoints
        goal.motion, goal.span, goal.has_started = motion, (0.0, float(points.time[-1])), False
        self._goals.enter(goal, state)
        if isinstance(setpoints, Plan):
            self._link.send_plan(motion, setpoints)
            self._link.show(setpoints, notes)
        else:
            self._link.send_joints(motion, setpoints, ())

    def _end_leg(self, goal: Goal) -> None:
        self._splice = None
        if goal.is_canceling:
            self._goals.finish(goal, CANCELED, "it was canceled")
        elif goal.state == APPROACHING:
            goal.motion, goal.has_started = None, False
        else:
            self._goals.finish(goal, DONE)

    def _abort_all(self, reason: str) -> None:
        self._goals.abort_all(reason)
        self._splice = None
        while self._replacements:
            self._goals.enter(self._replacements.popleft(), ABORTED, reason)

    def _take_over(self) -> None:
        """Splice the newest target into the running motion, or else put it first in line."""
        if self._splice or not self._replacements:
            return
        goal, running = self._replacements[0], self._goals.current
        if running is None or running.motion is None:
            self._make_current(goal)
        elif self._running and self._progress and self.controller.state == MOVING:
            seen_ns, committed, rate = self._progress
            is_servoed = self.controller.driver == TRAJECTORY
            lead = self._lead_factor * (_SPLICE_LEAD_ON_TRAJECTORY if is_servoed else _SPLICE_LEAD)
            time = committed + rate * (self._clock() - seen_ns) / 1e9 + lead
            # So near its end, the running motion may as well finish first.
            if time * 1e9 < self._running.end_ns and not running.is_canceling:
                self._send_splice(goal, self._running, running.motion, time)

    def _send_splice(self, goal: Goal, running: Reference, motion: int, time: float) -> None:
        load = load_at(self.controller.load, running.events, time)
        try:
            self._splice = splice = self._planner.plan_takeover(goal, running, load, time)
        except ScaraControlError as error:
            self._goals.enter(self._replacements.popleft(), REFUSED, str(error))
            return
        self._link.send_joints(motion, splice.joints, splice.events)

    def _accept_splice(self, splice: Splice, replaced: Goal) -> Goal:
        assert self._running is not None
        goal, joints = self._replacements[0], splice.joints
        self._running.splice([joints], splice.events, not_before_ns=0.0)
        goal.state, goal.motion = RUNNING, replaced.motion
        goal.span, self._splice = (splice.time, float(joints.time[-1])), None
        self._segments = splice.motion.plan.segments
        self._make_current(goal)
        self._planner.took_over(splice, self.controller.load)
        self._link.show(splice.motion.plan, splice.motion.notes)
        return goal

    def _make_current(self, goal: Goal) -> None:
        self._replacements.remove(goal)
        self._lead_factor = 1
        self._goals.abort_all(f"replaced by {goal.name}")
        self._goals.add(goal)
