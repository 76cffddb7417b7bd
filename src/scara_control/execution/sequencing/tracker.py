"""The instruction ``track``: wait for a part, intercept it, and keep the ride in step with it.

A ride must start at a known time, and nobody can say when a new motion will. So the arm is first
sent a motion that only holds it. The controller's log then tells that motion's clock, and the ride
is spliced into it.
"""

import math
import re
import statistics
from collections import deque
from collections.abc import Generator
from dataclasses import replace

import numpy as np

from experiment_io.errors import RefusedError, RunFaultError
from scara_control.execution.sequencing.arm import Arm, Waiting
from scara_control.execution.sequencing.belt import Belt, Part
from scara_control.execution.sequencing.lag import LagMeter
from scara_control.execution.sequencing.ride import ENTRIES, Ride, RidePlanner, Timing, WindowError
from scara_control.execution.sequencing.running import RunningLeg
from scara_control.execution.sequencing.stretches import State, carried_at
from scara_control.execution.splices import splice_lead
from scara_control.model.kinematics import Vector
from scara_control.model.load import Load
from scara_control.programs.program import Program
from scara_control.programs.steps import Step, Style, Target

# In s: how long a hold lasts, and how long before the arm must set off it begins.
_HOLD, _NOTICE = 2.0, 0.5
# The forecast is looked at this often, in s, and this far ahead of the earliest splice.
_PERIOD, _HORIZON = 0.02, 0.15
# In m: a drift that is worth a splice, and one at which the part is lost.
_LEAST_DRIFT, _MOST_DRIFT = 3e-5, 0.005
_SECONDS_FOR_ENCODER, _MOST_LATE_SPLICES, _MOST_LOST_RIDES = 2.0, 6, 3
# Where the lag is measured: this high above the belt, over this way, in m, and at this m/s.
_PARKING_HEIGHT, _PARKING_WAY, _PARKING_SPEED = 0.05, 0.06, 0.25


class Tracker:
    def __init__(self, program: Program, arm: Arm) -> None:
        self._program, self._arm, self._cell = program, arm, arm.cell
        self._rides = RidePlanner(arm.legs, program)
        # The splices' lead grows when one comes too late. The last rides took this long to plan.
        self._lead_factor, self._late_splices = 1.0, 0
        self._planning_times = deque([0.0], maxlen=3)
        self._has_parked = False
        for belt in self._cell.belts.values():
            belt.forget_passed(self._cell.now())
        if arm.is_servoed and any(step.kind == "track" for step in program.steps):
            arm.lag_meter = LagMeter(arm.legs.experiment.robot.geometry)

    def track(self, state: State) -> Generator[None, None, State]:
        """Return the state after the ride, after its timeout, or where a lost ride goes on."""
        step, arm = self._program.steps[state.step], self._arm
        assert step.instruction is not None
        _, otherwise, name, timeout = step.instruction
        belt, found = self._cell.belts[name], None
        if arm.lag_meter and not (arm.lag_meter.is_known or self._has_parked):
            yield from self._park(state, belt)
        with arm.waiting(what := f"a part on {name}", timeout) as start:
            while not found:
                if not (yield from self._await_part(step, belt, start + timeout)):
                    return state.going_to(otherwise)
                found = yield from self._set_off(state, belt)
        return (yield from self._ride(state, what, *found))

    def _park(self, state: State, belt: Belt) -> Waiting:
        """Go to wait above the window's start. The steady last part of the way shows the lag."""
        arm, step, self._has_parked = self._arm, self._program.steps[state.step], True
        entry, last = belt.conveyor.window
        inside = next(s for s in self._program.steps[state.step :] if s.target.anchor)
        height = inside.target.by[2] + max(inside.lift, _PARKING_HEIGHT)
        jump = Step("jump", step.place, Target(), inside.style, lift=0.01, tool=step.tool)
        line = replace(jump, kind="line", style=Style(speed=_PARKING_SPEED, allow=jump.style.allow))
        for along in np.linspace(entry, last, ENTRIES + 1).tolist():
            poses = (belt.pose(Part(0, 0, 0, 0), along + way) for way in (_PARKING_WAY, 0.0))
            first, second = (Target("the belt", (x, y, z + height, None)) for x, y, z, _ in poses)
            moves = replace(jump, target=first), replace(line, target=second)
            try:
                leg = arm.plan(self._program_of(state, *moves))
            except RefusedError:
                continue
            arm.send(leg)
            yield from arm.finish()
            return

    def _program_of(self, state: State, *moves: Step) -> Program:
        carried = carried_at(self._program, state)
        start = Step("start", moves[0].place, Target(state.at), Style(), tool=moves[0].tool)
        steps = tuple(replace(step, carried=carried) for step in (start, *moves))
        return replace(self._program, steps=steps, text="", carried_at_end=carried)

    def _await_part(self, step: Step, belt: Belt, deadline: float) -> Generator[None, None, bool]:
        """Return whether a part has come near. The deadline holds only while none is on its way."""
        cell, arm, heard = self._cell, self._arm, self._cell.now()
        gives_up = arm.gives_up
        while True:
            now, part = cell.now(), belt.next_part
            if forecast := belt.forecast(now):
                is_coming = bool(part and forecast.speed > 1e-4)
                heard, arm.gives_up = now, gives_up or is_coming
                ahead = now - forecast.time + self._lead() + self._rides.approach + _NOTICE
                along = forecast.position + forecast.speed * ahead
                if part and part.offset + along >= part.entry:
                    return True
                if now >= deadline and not is_coming:
                    return False
            elif now - heard > _SECONDS_FOR_ENCODER:
                raise RunFaultError(f"{step.place}: nothing comes on {belt.conveyor.encoder}")
            yield

    def _set_off(
        self, state: State, belt: Belt
    ) -> Generator[None, None, tuple[Ride, Part, float] | None]:
        """Return the ride on the next part and its start in the running motion, once accepted."""
        arm, step = self._arm, self._program.steps[state.step]
        hold = _HOLD + math.ceil(2 * self._planning)
        dwell = Step("dwell", step.place, Target(), Style(), duration=hold, tool=step.tool)
        running = arm.send(replace(arm.plan(self._program_of(state, dwell)), segments=()))
        while not (running.is_over or running.is_halted):
            yield
            if not running.rate:
                continue
            if not (part := belt.next_part) or not self._is_near(belt, part):
                running.halt()
                continue
            period = float(running.leg.joints.time[1])
            ahead = running.committed_at(self._cell.now()) + self._lead() + self._planning
            start = round(math.ceil(ahead / period) * period, 9)
            timing = self._timing(running, belt, part, start)
            if start >= hold - period or timing is None:
                self._note_late(step, start - running.path_time > hold / 2)
                running.halt()
            elif ride := self._intercept(state, belt, part, timing):
                running.send_splice(ride.leg.later(start), start)
                while running.splice and not running.is_over:
                    yield
                if not (running.splice or running.splice_refusal):
                    self._late_splices = 0
                    return ride, part, start
                self._note_late(step, True)
        yield from arm.finish()
        return None

    def _is_near(self, belt: Belt, part: Part) -> bool:
        now = self._cell.now()
        ahead = now + self._lead() + self._rides.approach + 2 * _NOTICE
        forecast = belt.forecast(now)
        return bool(forecast and part.offset + forecast.at(np.array(ahead))[0] >= part.entry)

    def _intercept(self, state: State, belt: Belt, part: Part, timing: Timing) -> Ride | None:
        arm, began = self._arm, self._cell.now()
        try:
            ride = self._rides.intercept(state, belt, part, timing, arm.q, arm.load)
        except RefusedError as error:
            first, last = belt.conveyor.window
            here = float(timing.part_at(np.array(self._rides.approach))[0])
            part.entry = max(part.entry, here) + (last - first) / ENTRIES
            part.refusal = part.refusal or str(error)
            if isinstance(error, WindowError) or part.entry >= last or timing.belt.speed < 1e-3:
                self._miss(part, part.refusal)
            return None
        self._planning_times.append(self._cell.now() - began)
        return ride

    def _ride(
        self, state: State, what: str, ride: Ride, part: Part, start: float
    ) -> Generator[None, None, State]:
        arm, cell, belt, running = self._arm, self._cell, ride.belt, self._arm.running
        assert running is not None
        part.is_waiting, load, loss, due = False, arm.load, "", 0.0
        arm.on_leg(ride.leg)
        # A ride may begin by waiting, for its part to enter the window.
        sets_off = running.time_at(start + ride.still.plan.delay, running.rate or 1.0)
        cell.record("wait", max(sets_off, cell.now()), start=cell.now(), what=what)

        def on_part(path_time: float, time: float) -> Vector | None:
            travel = belt.travel_at(time)
            if travel is None or path_time - start < ride.times[1]:
                return None
            return ride.place_on_part(path_time - start, part.offset + travel)

        running.moving_point, bookmark = on_part, arm.mark(self._program, state)
        bookmark.ride = list(ride.after_each_event(state, load))
        try:
            while not running.is_over:
                if cell.now() >= due and not running.is_halted:
                    due = cell.now() + _PERIOD
                    try:
                        ride = yield from self._correct(ride, running, part, start, load)
                    except RefusedError as error:
                        loss = str(error)
                        running.halt()
                yield
        finally:
            bookmark.q = running.setpoint
            bookmark.advance(running.stamp, running.path_time, running.events)
        yield from arm.finish()
        if running.is_complete:
            return ride.stretch.after
        if (after := bookmark.without_ride().state) is state:
            part.is_waiting, part.refusal, part.lost_rides = True, loss, part.lost_rides + 1
            if part.lost_rides >= _MOST_LOST_RIDES:
                self._miss(part, loss)
        return after

    def _correct(
        self, ride: Ride, running: RunningLeg, part: Part, start: float, load: Load
    ) -> Generator[None, None, Ride]:
        """Splice the newest forecast in, or raise if the part can no longer be followed."""
        now, leaves = running.path_time - start, ride.times[2]
        if now >= leaves:
            return ride
        if (timing := self._timing(running, ride.belt, part, start)) is None:
            is_steady = running.rate is not None
            raise RefusedError(
                "the encoder fell silent" if is_steady else "the arm was slowed down"
            )
        time = ride.leg.joints.time
        committed = running.committed_at(self._cell.now())
        row = int(np.searchsorted(time, committed - start + self._lead()))
        since = float(time[min(row, len(time) - 1)])
        if ride.drift(timing, now, now) > _MOST_DRIFT and since > ride.times[1]:
            raise RefusedError("the belt changed its speed faster than the arm could follow")
        if since >= leaves or ride.drift(timing, since, since + _HORIZON) < _LEAST_DRIFT:
            return ride
        try:
            corrected = self._rides.follow(ride, timing, since, load)
        except RefusedError:
            if ride.drift(timing, since, since + _HORIZON) > _MOST_DRIFT / 2:
                raise
            return ride
        running.send_splice(corrected.leg.later(start), start + since)
        while running.splice and not running.is_over:
            yield
        is_late = bool(running.splice or running.splice_refusal)
        self._lead_factor = min(max(self._lead_factor * (1.5 if is_late else 0.95), 1.0), 8.0)
        return ride if is_late else corrected

    def _timing(self, running: RunningLeg, belt: Belt, part: Part, start: float) -> Timing | None:
        forecast, rate = belt.forecast(self._cell.now()), running.rate
        if forecast is None or rate is None:
            return None
        lag = self._arm.lag_meter.lag if self._arm.lag_meter else 0.0
        return Timing(forecast, part.offset, running.time_at(start, rate) + lag, rate)

    @property
    def _planning(self) -> float:
        """The seconds to allow for planning a ride. One slow plan must not delay many parts."""
        return 1.5 * statistics.median_high(self._planning_times)

    def _lead(self) -> float:
        return self._lead_factor * splice_lead(self._arm.is_servoed)

    def _note_late(self, step: Step, is_late: bool) -> None:
        self._late_splices += is_late
        self._lead_factor = min(self._lead_factor * (1.5 if is_late else 1.0), 8.0)
        if self._late_splices >= _MOST_LATE_SPLICES:
            cause = "the driver cannot change a running motion, or this computer is too busy"
            raise RunFaultError(f"{step.place}: no ride could be started in time; {cause}")

    def _miss(self, part: Part, reason: str) -> None:
        part.is_waiting = False
        # Without its times, a reason is the same for all parts that it holds for.
        reason = re.sub(r" \(t = [\d.]+ s\)", "", reason)
        self._cell.record("miss", self._cell.now(), reason=reason)
