"""The planner's decisions: when each goal is sent, and what the nodes' answers mean for it."""

import math
from collections.abc import Sequence

from experiment_io.errors import ScaraControlError
from scara_control.execution.controller import HEAD_START
from scara_control.execution.experiment import Experiment
from scara_control.execution.goal_planner import GoalPlanner
from scara_control.execution.goals import Goal, GoalQueue, Recovery, Target
from scara_control.execution.link import ControllerStatus, Link
from scara_control.execution.motion import check_fits_a_loop, solve_plan
from scara_control.execution.output import Clock
from scara_control.execution.sequencing.arm import Arm
from scara_control.execution.sequencing.bookmark import Bookmark
from scara_control.execution.sequencing.bookmarks import Bookmarks
from scara_control.execution.sequencing.legs import Leg
from scara_control.execution.sequencing.peripherals import Peripherals
from scara_control.execution.sequencing.running import COMMITTED, EVENTS, PATH, RATE
from scara_control.execution.sequencing.sequencer import Sequencer
from scara_control.execution.sequencing.stretches import State
from scara_control.execution.splicer import Splicer
from scara_control.execution.states import (
    ABORTED,
    APPROACHING,
    CANCELED,
    DONE,
    READY,
    REFUSED,
    RUNNING,
    STOPPED,
    WAITING,
)
from scara_control.model.kinematics import Array, Vector
from scara_control.model.load import Load, Outputs
from scara_control.model.shapes import Carried
from scara_control.model.trajectory import Trajectory
from scara_control.programs.program import Program
from scara_control.settings.driver import PLANT, TRAJECTORY
from scara_control.timing.plan import Plan

CHECK_SECONDS = 0.25
"""How often `Dispatcher.check` is to be called.

Waiting is counted in these calls, so that our own planning is not held against the other nodes.
"""

# A joint rests below this fraction of its speed. One that never does is the CLIK's to refuse.
_RESTING_FRACTION, _NS_TO_REST = 0.005, 2 * 10**9
_SECONDS_FOR_CONTROLLER, _SECONDS_TO_START = 10.0, 30.0


class Dispatcher:
    """Is told what the other nodes say. ``position`` is the arm's newest, or None.

    A program that reacts, or a recovery, is handed to a ``sequencer``, which then gets the news.
    """

    def __init__(
        self, experiment: Experiment, link: Link, clock: Clock, cell: Peripherals | None = None
    ) -> None:
        self.cell = cell or Peripherals(lambda: clock() / 1e9)
        self.sequencer: Sequencer | None = None
        self.bookmarks = Bookmarks()
        self.controller = ControllerStatus()
        self.position: Vector | None = None
        self._experiment, self._link, self._clock = experiment, link, clock
        self._planner = GoalPlanner(experiment, self.cell)
        self._goals = GoalQueue(experiment.settings.goals.queue_length, link.announce)
        self._last_motion = self._silent_checks = self._checks_without_feedback = 0
        self._unready_checks = self._unstarted_checks = 0
        self._due_ns: int | None = None
        self._splicer = Splicer(self._goals, self._planner, self.bookmarks, link, clock)

    @property
    def current(self) -> Goal | None:
        return self._goals.current

    @property
    def carried(self) -> Carried:
        """The shapes of the tool and the part that the arm holds."""
        return self._planner.carried(self.controller.load)

    def trust(self, program: Program) -> None:
        """The caller has rehearsed this program, from where the arm is."""
        self._planner.rehearsed = program

    def submit(self, name: str, target: Target, replace: bool = False) -> Goal:
        """Queue a goal or, with ``replace``, have it take the place of all others at once."""
        goal = Goal(name, target)
        if cause := self.controller.fault:
            self._goals.enter(goal, REFUSED, f"the arm was stopped ({cause}), and needs a reset")
        elif replace:
            self._splicer.replace_by(goal)
            self._take_over()
        else:
            self._goals.add(goal)
        return goal

    def cancel(self, goal: Goal) -> None:
        """End a goal and those behind it. A running one brakes along its path, and ends then."""
        if goal.has_ended:
            return
        goal.is_canceling = True
        if self._splicer.cancel(goal):
            return
        if self.sequencer and goal is self.current:
            self.sequencer.cancel()
            self.poll()
        elif goal.motion is None:
            self._goals.finish(goal, CANCELED, "it was canceled")
        else:
            self._link.halt()

    def go_on(self, goal: Goal, stepwise: bool) -> None:
        """Let a goal that awaits a step make its next move, or all the rest."""
        if self.sequencer and goal is self.current and goal.awaits_step:
            self.sequencer.moves_left = 1 if stepwise else math.inf
            self.poll()

    def on_arm(self, q: Vector, v: Vector) -> None:
        self.position, self._checks_without_feedback, goal = q, 0, self._goals.current
        is_ready = self.controller.state == READY and self._silent_checks * CHECK_SECONDS < 2
        if self.sequencer:
            self.poll()
        elif not goal or goal.motion or not is_ready or not self._link.reaches_clik:
            self._due_ns = None
        elif self._due_ns is None:
            # This state may be from before the last motion's end; the next one is not.
            self._due_ns = self._clock()
        elif self._rests(v) or self._clock() > self._due_ns + _NS_TO_REST:
            self._due_ns = None
            self._send(goal, q)

    def on_controller(self, status: ControllerStatus) -> None:
        self.controller, self._silent_checks, goal = status, 0, self._goals.current
        self._splicer.controller = status
        self.bookmarks.advance(status.motion, status.path_time, status.events_done)
        running = self.sequencer and self.sequencer.arm.running
        if running:
            running.on_controller(status)
        if status.state == STOPPED:
            self._abort_all(status.fault)
        elif self.sequencer:
            if running and running.has_started and status.motion != running.stamp:
                self._abort_all("the controller was restarted")
            self.poll()
        elif goal and goal.motion and status.motion == goal.motion:
            goal = self._splicer.on_status(status, goal)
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
        goal, running = self._goals.current, self.sequencer and self.sequencer.arm.running
        if running and running.stamp == motion:
            running.on_refusal(reason)
            self.poll()
        if goal is None or goal.motion != motion:
            return
        if not goal.has_started:
            if goal.is_canceling:
                self._goals.finish(goal, CANCELED, "it was canceled")
            else:
                self._goals.finish(goal, REFUSED, reason)
        else:
            self._splicer.on_refusal(reason)
        self._take_over()

    def on_setpoints(self, motion: int, windows: Sequence[Trajectory]) -> None:
        """The controller has been sent these joint setpoints."""
        goal = self._goals.current
        if goal and goal.motion == motion:
            self._splicer.on_setpoints(windows)

    def on_event(self, motion: int, count: int, outputs: Outputs) -> None:
        """The measured arm has come to this many of a motion's events, and the last sets these."""
        self.cell.set_outputs(outputs)
        self.bookmarks.hear(motion, count)
        self._keep_bookmark()

    def on_rows(self, motion: int, rows: Array) -> None:
        """These rows of the controller's log have come."""
        last = rows[-1].tolist()
        self.bookmarks.advance(motion, last[PATH] / 1e9, int(last[EVENTS]))
        arm = self.sequencer and self.sequencer.arm
        if arm and arm.running and arm.running.stamp == motion:
            arm.on_rows(rows)
            self.poll()
        else:
            self.on_progress(motion, last[PATH] / 1e9, last[RATE], last[COMMITTED] / 1e9)
        self._keep_bookmark()

    def poll(self) -> None:
        """Let a program that reacts go on, as a signal may have changed."""
        sequencer, goal = self.sequencer, self._goals.current
        if sequencer is None or goal is None:
            return
        sequencer.advance()
        goal.progress, goal.move, goal.place = sequencer.whereabouts
        goal.awaits_step = sequencer.awaits_step
        if sequencer.arm.bookmark is not self.bookmarks.current and sequencer.arm.bookmark:
            self.bookmarks.current = sequencer.arm.bookmark
            self._keep_bookmark()
        if sequencer.outcome:
            self.sequencer, (state, reason) = None, sequencer.outcome
            if self._splicer.replacements and not goal.is_canceling:
                self._splicer.make_current(self._splicer.replacements[0])
            else:
                self._goals.finish(goal, state, reason)
            self.bookmarks.close(state == DONE)

    def on_progress(self, motion: int, path_time: float, rate: float, committed: float) -> None:
        goal = self._goals.current
        if goal and goal.motion == motion:
            self._splicer.on_progress(path_time, rate, committed)
            self._take_over()

    def check(self) -> None:
        """Look for what no message says: that nothing comes."""
        goal, controller = self._goals.current, self.controller
        self._silent_checks += 1
        if goal is None:
            self._unready_checks = 0
        elif self.sequencer:
            if self._silent_checks * CHECK_SECONDS > _SECONDS_FOR_CONTROLLER:
                self._abort_all("the controller does not answer")
            elif controller.state == WAITING:
                self._abort_all(f"the arm is not ready: {controller.waiting_for}")
            self.poll()
        elif goal.motion is None:
            self._check_ready(goal)
        elif self._silent_checks * CHECK_SECONDS > _SECONDS_FOR_CONTROLLER:
            self._abort_all("the controller does not answer")
        elif not goal.has_started and not self._link.reaches_clik:
            self._abort_all("the CLIK node is gone")
        elif not goal.has_started and controller.state == WAITING:
            self._goals.finish(goal, REFUSED, f"the arm is not ready: {controller.waiting_for}")
        elif not goal.has_started and self._is_overdue(goal):
            self._link.halt()
            self._abort_all("its motion was neither started nor refused")
        self._checks_without_feedback += 1

    def _is_overdue(self, goal: Goal) -> bool:
        """A refusal can be lost, since only a node's newest status is sent again."""
        self._unstarted_checks += 1
        return self._unstarted_checks * CHECK_SECONDS > _SECONDS_TO_START + goal.span[1]

    def _check_ready(self, goal: Goal) -> None:
        """A goal must not lie in wait, and move the arm when its driver comes up much later."""
        controller, reason = self.controller, ""
        if controller.state == WAITING:
            reason = controller.waiting_for
        elif self._silent_checks * CHECK_SECONDS >= 2:
            reason = "the controller does not answer"
        elif self._checks_without_feedback:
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
        load = self.controller.load
        try:
            if isinstance(goal.target, Recovery):
                bookmark = self.bookmarks.to_recover()
                self._start_sequencer(goal, bookmark.program, q, bookmark)
                return
            state, setpoints, notes = self._planner.plan_leg(goal, q, load)
            joints = self._solve_long(setpoints, q, load) if isinstance(setpoints, Plan) else None
        except ScaraControlError as error:
            self._goals.finish(goal, REFUSED, str(error))
            return
        if isinstance(setpoints, Program):
            self._start_sequencer(goal, setpoints, q, None)
            return
        motion, self._unstarted_checks = self._new_stamp(), 0
        if state == RUNNING and isinstance(setpoints, Plan):
            duration = float(setpoints.task.time[-1])
            self.bookmarks.offer(Bookmark(setpoints.program, State(), q, load, motion, duration))
        self._splicer.begin(setpoints if isinstance(setpoints, Plan) else None)
        points = setpoints.task if isinstance(setpoints, Plan) else setpoints
        goal.motion, goal.span, goal.has_started = motion, (0.0, float(points.time[-1])), False
        self._goals.enter(goal, state)
        if isinstance(setpoints, Plan):
            if joints is None:
                self._link.send_plan(motion, setpoints)
            else:
                self._link.send_joints(motion, joints, setpoints.events)
            self._link.show(setpoints, notes)
        else:
            self._link.send_joints(motion, setpoints, ())

    def _solve_long(self, plan: Plan, q: Vector, load: Load) -> Trajectory | None:
        """A long motion for a trajectory driver skips the CLIK node, which waits for it all."""
        if self.controller.driver != TRAJECTORY:
            check_fits_a_loop(plan, self._experiment.settings.loop.period_ns)
        elif plan.task.time[-1] > HEAD_START:
            return solve_plan(self._experiment, plan, q, load)
        return None

    def _new_stamp(self) -> int:
        self._last_motion = max(self._clock(), self._last_motion + 1)
        return self._last_motion

    def _start_sequencer(
        self, goal: Goal, program: Program, q: Vector, bookmark: Bookmark | None
    ) -> None:
        self._planner.connect(program)
        clocks = self._clock, self._new_stamp
        arm = Arm(self._planner.legs, self._link, self.cell, clocks, self.controller, q)

        def show(leg: Leg) -> None:
            self._planner.remember(leg.plan.program, arm.load)
            if any(segment.moves for segment in leg.segments):
                self._link.show(leg.plan, ())

        arm.on_leg, self.sequencer = show, Sequencer(program, arm, bookmark)
        if goal.stepwise:
            # The way to the start has been a step.
            self.sequencer.moves_left = 0 if goal.state == APPROACHING else 1
        goal.motion = None
        self._goals.enter(goal, RUNNING)
        self.poll()

    def _keep_bookmark(self) -> None:
        goal, bookmark = self._goals.current, self.bookmarks.current
        if goal is None or bookmark is None:
            return
        if self.sequencer:
            is_running = self.sequencer.arm.bookmark is bookmark
        else:
            is_running = goal.motion is not None and goal.motion == bookmark.motion
        if is_running:
            bookmark.outputs, bookmark.load_now = dict(self.cell.outputs), self.controller.load
            bookmark.move, bookmark.place = goal.move, goal.place
            self.bookmarks.save()

    def _end_leg(self, goal: Goal) -> None:
        self._splicer.end()
        self._keep_bookmark()
        if self.bookmarks.current and self.bookmarks.current.motion == goal.motion:
            self.bookmarks.close(not goal.is_canceling)
        if goal.is_canceling:
            self._goals.finish(goal, CANCELED, "it was canceled")
        elif goal.state == APPROACHING:
            goal.motion, goal.has_started = None, False
        else:
            self._goals.finish(goal, DONE)

    def _abort_all(self, reason: str) -> None:
        if self.sequencer and self._goals.current:
            self.sequencer.end(ABORTED, reason)
            self.bookmarks.current = self.sequencer.arm.bookmark or self.bookmarks.current
        if self._goals.current:
            self._keep_bookmark()
            self.bookmarks.close(False)
        self._goals.abort_all(reason)
        self._splicer.abort(reason)
        self.sequencer = None

    def _take_over(self) -> None:
        """A program that reacts is not spliced into. It brakes, and then its replacement starts."""
        replacements = self._splicer.replacements
        if not self.sequencer:
            self._splicer.take_over()
        elif replacements and isinstance(error := replacements[0].target, ScaraControlError):
            self._goals.enter(replacements.popleft(), REFUSED, str(error))
        elif replacements:
            self.sequencer.cancel()
