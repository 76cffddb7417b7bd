"""Follows a goal's one motion, and splices other goals into it: a new target, or the next goal."""

import bisect
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from experiment_io.errors import ScaraControlError
from scara_control.control.reference import Reference
from scara_control.execution.goal_planner import GoalPlanner
from scara_control.execution.goals import Goal, GoalQueue
from scara_control.execution.link import ControllerStatus, Link
from scara_control.execution.output import Clock
from scara_control.execution.sequencing.bookmarks import Bookmarks
from scara_control.execution.splices import Splice, load_at, splice_lead
from scara_control.execution.states import ABORTED, CANCELED, DONE, MOVING, QUEUED, REFUSED, RUNNING
from scara_control.model.load import Event
from scara_control.model.trajectory import Trajectory
from scara_control.settings.driver import TRAJECTORY
from scara_control.timing.plan import Plan, Segment

# The next goal is blended in this many seconds before the running one ends.
_BLEND_NOTICE = 1.5


class _Progress(NamedTuple):
    seen_ns: int
    committed: float
    rate: float


@dataclass
class _Blend:
    """The next goal, and the splice that blends it into the running one if there is any."""

    goal: Goal
    splice: Splice | None
    is_accepted: bool = False

    @property
    def is_on_its_way(self) -> bool:
        return self.splice is not None and not self.is_accepted


class Splicer:
    """``replacements`` are the goals that are to take over. The first one's splice may be sent."""

    def __init__(
        self, goals: GoalQueue, planner: GoalPlanner, bookmarks: Bookmarks, link: Link, clock: Clock
    ) -> None:
        self.controller = ControllerStatus()
        self.replacements: deque[Goal] = deque()
        self._goals, self._planner, self._bookmarks = goals, planner, bookmarks
        self._link, self._clock, self._lead_factor = link, clock, 1
        self._splice: Splice | None = None
        self._blend: _Blend | None = None
        # Of the running motion: its events, moves and joint setpoints, and how far it has got.
        self._events: Sequence[Event] = ()
        self._segments: Sequence[Segment] = ()
        self._running: Reference | None = None
        self._progress: _Progress | None = None
        # The blend that its last move asks for, in m.
        self._radius = 0.0

    def begin(self, plan: Plan | None) -> None:
        """A motion is sent, of this plan if it has one."""
        self._running = self._progress = self._blend = None
        self._events, self._segments = (plan.events, plan.segments) if plan else ((), ())
        self._radius = _last_blend(plan) if plan else 0.0

    def end(self) -> None:
        self._splice = self._blend = None

    def replace_by(self, goal: Goal) -> None:
        while len(self.replacements) > bool(self._splice):
            self._goals.enter(self.replacements.pop(), ABORTED, f"replaced by {goal.name}")
        self.replacements.append(goal)
        self._goals.enter(goal, QUEUED)

    def cancel(self, goal: Goal) -> bool:
        """Return whether the goal is ours. One whose splice was sent is halted as it begins."""
        if goal not in self.replacements:
            return bool(self._blend and self._blend.splice and goal is self._blend.goal)
        if not (self._splice and goal is self.replacements[0]):
            self.replacements.remove(goal)
            self._goals.enter(goal, CANCELED, "it was canceled")
        return True

    def abort(self, reason: str) -> None:
        self.end()
        while self.replacements:
            self._goals.enter(self.replacements.popleft(), ABORTED, reason)

    def on_setpoints(self, windows: Sequence[Trajectory]) -> None:
        if windows[0].time[0] == 0:
            self._running = Reference(windows, self._events)

    def on_status(self, status: ControllerStatus, goal: Goal) -> Goal:
        """The controller is on the motion of ``goal``. Return the goal that it belongs to now."""
        if self._splice and status.splice_time == self._splice.time:
            self._accept(self._splice, goal)
        self._follow_blend(status.splice_time, status.path_time)
        return self._goals.current or goal

    def on_refusal(self, reason: str) -> None:
        if self._blend and self._blend.is_on_its_way:
            self._blend.splice = None
            if self._blend.goal.is_canceling:
                self._goals.finish(self._blend.goal, CANCELED, "it was canceled")
        elif self._splice:
            self._splice = None
            if "too late" in reason:
                self._lead_factor *= 2
            else:
                self._goals.enter(self.replacements.popleft(), REFUSED, reason)

    def on_progress(self, path_time: float, rate: float, committed: float) -> None:
        self._progress = _Progress(self._clock(), committed, rate)
        self._follow_blend(None, path_time)
        if (goal := self._goals.current) and goal.state == RUNNING:
            first, last = goal.span
            goal.progress = min(max((path_time - first) / (last - first), 0.0), 1.0)
            if begun := bisect.bisect(self._segments, path_time - first, key=lambda s: s.start):
                target = self._segments[begun - 1].target
                goal.move, goal.place = target.name, target.place
            self._send_blend(goal, committed)

    def take_over(self) -> None:
        """Splice the newest target into the running motion, or else put it first in line."""
        if self._splice or (self._blend and self._blend.is_on_its_way) or not self.replacements:
            return
        goal, running = self.replacements[0], self._goals.current
        if running is None or running.motion is None:
            self.make_current(goal)
        elif self._running and self._progress and self.controller.state == MOVING:
            seen_ns, committed, rate = self._progress
            lead = self._lead_factor * splice_lead(self.controller.driver == TRAJECTORY)
            time = committed + rate * (self._clock() - seen_ns) / 1e9 + lead
            # So near its end, the running motion may as well finish first.
            if time * 1e9 < self._running.end_ns and not running.is_canceling:
                self._send_splice(goal, self._running, running.motion, time)

    def make_current(self, goal: Goal) -> None:
        self.replacements.remove(goal)
        self._lead_factor = 1
        self._goals.abort_all(f"replaced by {goal.name}")
        self._goals.add(goal)

    def _send_splice(self, goal: Goal, running: Reference, motion: int, time: float) -> None:
        load = load_at(self.controller.load, running.events, time)
        try:
            self._splice = splice = self._planner.plan_takeover(goal, running, load, time)
        except ScaraControlError as error:
            self._goals.enter(self.replacements.popleft(), REFUSED, str(error))
            return
        self._link.send_joints(motion, splice.joints, splice.events)

    def _accept(self, splice: Splice, replaced: Goal) -> None:
        assert self._running is not None
        goal, self._splice, self._blend = self.replacements[0], None, None
        self._running.splice([splice.joints], splice.events, not_before_ns=0.0)
        self._begin_spliced(goal, splice, replaced)
        self.make_current(goal)

    def _send_blend(self, goal: Goal, committed: float) -> None:
        following, running = self._goals.following, self._running
        if not (self._radius and following and running and goal.motion) or goal.is_canceling:
            return
        is_early = running.end_ns / 1e9 > committed + _BLEND_NOTICE
        if self._blend or self.replacements or following.stepwise or is_early:
            return
        earliest = committed + 2 * splice_lead(self.controller.driver == TRAJECTORY)
        load = self.controller.load
        splice = self._planner.plan_following(following, running, load, self._radius, earliest)
        self._blend = _Blend(following, splice)
        if splice:
            self._link.send_joints(goal.motion, splice.joints, splice.events)

    def _follow_blend(self, splice_time: float | None, path_time: float) -> None:
        """A goal that is blended is done when its own motion would have ended."""
        blend, goal = self._blend, self._goals.current
        if not (blend and goal and self._running and (splice := blend.splice)):
            return
        if splice_time == splice.time and not blend.is_accepted:
            blend.is_accepted = True
            self._running.splice([splice.joints], splice.events, not_before_ns=0.0)
        if blend.is_accepted and path_time >= goal.span[1] and not goal.is_canceling:
            self._blend = None
            self._begin_spliced(blend.goal, splice, goal)
            blend.goal.has_started = True
            self._goals.finish(goal, DONE)
            self._goals.enter(blend.goal, RUNNING)
            if blend.goal.is_canceling:
                self._link.halt()

    def _begin_spliced(self, goal: Goal, splice: Splice, before: Goal) -> None:
        plan = splice.motion.plan
        if self._bookmarks.current and self._bookmarks.current.motion == before.motion:
            self._bookmarks.close(True)
        goal.state, goal.motion = RUNNING, before.motion
        goal.span = splice.time, float(splice.joints.time[-1])
        self._segments, self._radius = plan.segments, _last_blend(plan)
        self._planner.took_over(splice, self.controller.load)
        self._link.show(plan, splice.motion.notes)


def _last_blend(plan: Plan) -> float:
    via = plan.program.steps[-1].style.via
    return via.value if via.kind == "blend" else 0.0
