"""Runs a program that reacts: sends each stretch, and decides when the arm has done it.

The run is a generator, which yields whenever it must wait for news.
"""

import math
from collections.abc import Generator
from dataclasses import replace

from experiment_io.errors import RunFaultError, ScaraControlError
from scara_control.execution.sequencing.arm import Arm, Waiting
from scara_control.execution.sequencing.bookmark import Bookmark, Restart
from scara_control.execution.sequencing.legs import Leg, load_after
from scara_control.execution.sequencing.stretches import State, Stretch, carried_at, next_stretch
from scara_control.execution.sequencing.tracker import Tracker
from scara_control.execution.states import ABORTED, CANCELED, DONE, REFUSED
from scara_control.model.kinematics import forward_kinematics
from scara_control.model.load import Event
from scara_control.model.path_kinematics import with_tool
from scara_control.programs.goals import program_to_joints
from scara_control.programs.logic import Condition, Instruction
from scara_control.programs.program import Program
from scara_control.programs.steps import Step

# A decision waits this long for an input that has no value, as its publisher may just be joining.
_SECONDS_FOR_INPUT = 1.0
_DECISIONS_AT_ONCE = 10


class Sequencer:
    """Goes on from ``bookmark``, if any. ``outcome`` is the goal's state and reason at the end."""

    def __init__(self, program: Program, arm: Arm, bookmark: Bookmark | None = None) -> None:
        self.arm, self._program, self._cell = arm, program, arm.cell
        self.state = bookmark.state if bookmark else State()
        self.outcome: tuple[str, str] | None = None
        # How many more moves may be made before the operator is asked, and whether that is now.
        self.moves_left, self.awaits_step = math.inf, False
        self._tracker = Tracker(program, arm)
        self._is_canceling, self._counters = False, self.state.counters
        self._run = self._steps(bookmark)

    @property
    def whereabouts(self) -> tuple[float, str, str]:
        """The share of the program's steps that is behind, the move's target, and its line."""
        steps, running, step = self._program.steps, self.arm.running, self.state.step
        if running and (segment := running.segment):
            within = (
                running.path_time / running.leg.duration * (len(running.leg.plan.program.steps) - 1)
            )
            return min((step + within) / len(steps), 1.0), segment.target.name, segment.target.place
        return step / len(steps), self.state.at, steps[min(step, len(steps) - 1)].place

    def advance(self) -> None:
        """Do what the news so far allow."""
        running = self.arm.running
        if self._is_canceling and (running is None or running.is_over):
            self.end(CANCELED, "it was canceled")
        if self.outcome:
            return
        try:
            next(self._run)
        except StopIteration:
            self.end(DONE, "")
        except ScaraControlError as error:
            is_refusal = not (self.arm.has_moved or isinstance(error, RunFaultError))
            self.end(REFUSED if is_refusal else ABORTED, str(error))

    def cancel(self) -> None:
        self._is_canceling = True
        if self.arm.running:
            self.arm.running.halt()

    def end(self, state: str, reason: str) -> None:
        if self.outcome:
            return
        self.outcome = state, reason
        self._run.close()
        if running := self.arm.running:
            running.close()
            if not running.is_over:
                running.halt()
        self._cell.record("end", self._cell.now())

    def _steps(self, bookmark: Bookmark | None) -> Waiting:
        program, arm, decisions = self._program, self.arm, 0
        self._cell.record("start", self._cell.now(), goes_on=bookmark is not None)
        if bookmark:
            yield from self._recover(bookmark)
        while self.state.step < len(program.steps):
            if self.moves_left < math.inf:
                yield from self._await_step()
            stretch = next_stretch(program, self.state)
            if stretch.program:
                decisions = 0
                yield from self._move(stretch, arm.plan(stretch.program))
            else:
                self._enter(stretch.after)
                yield from self._decide()
                decisions += 1
                # A loop of decisions alone must let news in.
                if decisions % _DECISIONS_AT_ONCE == 0:
                    yield

    def _await_step(self) -> Waiting:
        """Wait before anything that moves the arm. A guarded move or a ride is one step."""
        steps, stepping = self._program.steps, replace(self.state, is_stepping=True)
        stretch = next_stretch(self._program, stepping)
        decision = steps[min(stretch.after.step, len(steps) - 1)]
        if not (stretch.program or decision.kind in ("until", "track")):
            return
        # A program that begins with a decision has an empty stretch before that.
        if not (stretch.program and stretch.program.steps[-1].duration == 0):
            if self.state.step:
                self.arm.mark(self._program, self.state)
            while self.moves_left < 1:
                self.awaits_step = True
                yield
            self.moves_left, self.awaits_step = self.moves_left - 1, False
        if stretch.program and self.moves_left < math.inf:
            self.state = stepping

    def _enter(self, state: State) -> None:
        self.state = state
        counters = {name: count for name, count in state.counters.items() if " " not in name}
        if counters != self._counters:
            self._counters = counters
            self._cell.record("counted", self._cell.now(), counters=counters)

    def _move(self, stretch: Stretch, leg: Leg) -> Waiting:
        self.arm.send(leg)
        self.arm.mark(self._program, self.state)
        yield from self.arm.finish()
        self._enter(stretch.after)

    def _decide(self) -> Waiting:
        state, steps = self.state, self._program.steps
        if state.step == len(steps):
            return
        step, instruction = steps[state.step], steps[state.step].instruction
        assert instruction is not None
        onward, otherwise = state.going_to(state.step + 1), state.going_to(instruction.otherwise)
        self.arm.mark(self._program, otherwise if step.kind == "fail" else state)
        if step.kind == "fail":
            raise RunFaultError(f"{step.place}: {instruction.name}{self._hint(otherwise)}")
        if step.kind == "track":
            self._enter((yield from self._tracker.track(state)))
        elif step.kind == "until":
            yield from self._guarded(step, instruction, None)
        elif step.kind == "wait":
            self._enter(onward if (yield from self._wait(instruction)) else otherwise)
        else:
            self._enter(
                onward if (yield from self._read(step, instruction.condition)) else otherwise
            )

    def _hint(self, failed: State) -> str:
        """Say so if a wait has failed on an input that is not there at all."""
        step = self._program.steps[min(failed.step, len(self._program.steps) - 1)]
        if step.kind != "wait" or step.instruction is None:
            return ""
        name = step.instruction.condition.name
        return f"; {self._cell.describe_silence(name)}" * (self._cell.read(name) is None)

    def _wait(self, instruction: Instruction) -> Generator[None, None, bool]:
        cell, condition = self._cell, instruction.condition
        with self.arm.waiting(str(condition), instruction.timeout) as start:
            while not cell.holds(condition) and cell.now() - start < instruction.timeout:
                yield
        return bool(cell.holds(condition))

    def _read(self, step: Step, condition: Condition) -> Generator[None, None, bool]:
        """Either branch may be the dangerous one, so an input without a value is a fault."""
        cell, start = self._cell, self._cell.now()
        while (holds := cell.holds(condition)) is None:
            if cell.now() - start > _SECONDS_FOR_INPUT:
                raise RunFaultError(f"{step.place}: {cell.describe_silence(condition.name)}")
            yield
        return holds

    def _guarded(
        self, step: Step, instruction: Instruction, rest: tuple[Leg, Restart] | None
    ) -> Waiting:
        """Make the move after ``step``, or the ``rest`` of it, until its signal comes."""
        arm, cell, state, condition = self.arm, self._cell, self.state, instruction.condition
        stretch, q = self._guarded_stretch(), None
        assert stretch.program is not None
        has_come: bool | None = yield from self._read(step, condition)
        time = cell.now()
        if not has_come:
            running = arm.send(rest[0] if rest else arm.plan(stretch.program))
            if rest:
                arm.mark_restart(rest[1])
            else:
                arm.mark(self._program, state)
            while not running.is_over and (has_come := cell.holds(condition)) is False:
                yield
            if has_come is not False:
                time = cell.now()
                running.halt()
            yield from arm.finish()
            q = running.position_at(time) if has_come else None
        if has_come is None:
            raise RunFaultError(f"{step.place}: {cell.describe_silence(condition.name)}")
        g = with_tool(arm.legs.experiment.robot.geometry, stretch.program.steps[1].tool)
        after = stretch.after.knowing(instruction.name, forward_kinematics(g, q or arm.q))
        if has_come:
            cell.record("found", time, name=instruction.name, pose=after.points[instruction.name])
        self._enter(after if has_come else after.going_to(instruction.otherwise))

    def _guarded_stretch(self) -> Stretch:
        state = self.state
        return next_stretch(self._program, state.going_to(state.step + 1), end=state.step + 2)

    def _recover(self, bookmark: Bookmark) -> Waiting:
        """Return slowly to where the run stopped, and finish the stretch that it was in."""
        arm, program, experiment = self.arm, self._program, self.arm.legs.experiment
        step = program.steps[min(self.state.step, len(program.steps) - 1)]
        if bookmark.motion is None:
            yield from self._return_to(bookmark, bookmark.q, None)
            return
        is_guarded = step.kind == "until"
        stretch = self._guarded_stretch() if is_guarded else next_stretch(program, self.state)
        assert stretch.program is not None
        leg = arm.legs.plan(stretch.program, bookmark.q, bookmark.load)
        rest, restart = bookmark.rest_of(leg, experiment.robot, experiment.settings.loop.period_ns)
        # Its events may have happened after the bookmark was last written.
        done = leg.events[: restart.events]
        outputs = {**bookmark.outputs, **dict(pair for event in done for pair in event.outputs)}
        wanted = replace(bookmark, load_now=load_after(bookmark.load, done), outputs=outputs)
        moves, begun = leg.plan.path.route.moves, len(leg.segments) - len(rest.segments)
        within = moves[min(begun, len(moves) - 1)].step
        yield from self._return_to(wanted, tuple(rest.joints.position[0].tolist()), within)
        arm.bookmark = bookmark
        if is_guarded and step.instruction:
            yield from self._guarded(step, step.instruction, (rest, restart))
            return
        arm.send(rest)
        arm.mark_restart(restart)
        yield from arm.finish()
        self._enter(stretch.after)

    def _return_to(self, bookmark: Bookmark, q: tuple[float, ...], within: Step | None) -> Waiting:
        """The load is put back before the way there, and the outputs at its end."""
        arm, program, experiment = self.arm, self._program, self.arm.legs.experiment
        step = within or replace(program.steps[0], carried=carried_at(program, self.state))
        before = replace(program, steps=(step, step))
        way = program_to_joints(
            experiment.robot, q, experiment.settings.goals.approach_speed, before
        )
        load, (start, travel) = bookmark.load_now, way.steps
        outputs = tuple(bookmark.outputs.items() - self._cell.outputs.items())
        start = replace(start, events=(Event(0.0, None, load, load),) * (load != arm.load))
        travel = replace(
            travel,
            target=replace(travel.target, name="the point of the stop"),
            events=(Event(0.0, outputs=outputs),) * bool(outputs),
        )
        arm.send(arm.plan(replace(way, steps=(start, travel))))
        yield from arm.finish()
