"""Check a program that reacts before it runs: every way through it that can be known.

Each stretch is planned from the end of each stretch that may come before it. A guarded move is
taken to its end, and a belt is given a part on its middle line. What depends on where such a move
really ends is checked again in the run, like everything else, before it moves.
"""

import math
from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from experiment_io.errors import InputError, RefusedError, suggest
from experiment_io.progress import Progress, no_progress
from scara_control.cell.cell_file import devices_in_force
from scara_control.execution.experiment import Experiment
from scara_control.execution.motion import Motion, prepare_motion, start_of
from scara_control.execution.sequencing.belt import Belt, Forecast, Part
from scara_control.execution.sequencing.joined import join_legs
from scara_control.execution.sequencing.legs import Leg, LegPlanner, load_after
from scara_control.execution.sequencing.peripherals import devices_for
from scara_control.execution.sequencing.ride import ENTRIES, RidePlanner, Timing, WindowError
from scara_control.execution.sequencing.stretches import State, next_stretch
from scara_control.model.kinematics import ELBOW_SIDES, Vector, forward_kinematics
from scara_control.model.load import Load
from scara_control.model.path_kinematics import with_tool
from scara_control.programs.places import is_here
from scara_control.programs.program import Program
from scara_control.programs.steps import Step

_MOST_PLACES = 5000


def prepare_program(
    experiment: Experiment,
    program: Program,
    progress: Progress = no_progress,
    closed_loop: bool = True,
    measured: Vector | None = None,
    start: Vector | None = None,
) -> Motion:
    """As `prepare_motion`, but a program that reacts gives its usual way as the motion."""
    devices_for(program, experiment.settings.planner.cell)  # Refuses a misspelt signal.
    if not program.reacts:
        return prepare_motion(experiment, program, progress, closed_loop, measured, start=start)
    legs, load = LegPlanner(experiment, closed_loop), Load(experiment.assumed_payload)
    return rehearse(legs, program, start or measured, load, progress)


def start_of_program(experiment: Experiment, program: Program, measured: Vector) -> Vector:
    """As `start_of`, for any program."""
    if not program.reacts:
        return start_of(experiment, program, measured)
    opening = next_stretch(program, State()).program
    assert opening is not None
    start = start_of(experiment, opening, measured)
    try:
        return prepare_program(experiment, program, measured=start).start
    except RefusedError:
        if None in program.steps[0].target.pose[:3]:
            raise
        return prepare_program(experiment, program).start


def rehearse(
    legs: LegPlanner,
    program: Program,
    q: Vector | None,
    load: Load,
    progress: Progress = no_progress,
) -> Motion:
    """For an arm that may be put at the start, try either elbow."""
    if program.correction:
        raise InputError(program.correction.source, "is for one motion, and this program reacts")
    try:
        return _Rehearsal(legs, program, progress).run(q, load)
    except RefusedError as error:
        first = program.steps[0]
        if q or first.elbow or first.target.joints or is_here(first.target):
            raise
        for side in ELBOW_SIDES.values():
            sided = replace(program, steps=(replace(first, elbow=side), *program.steps[1:]))
            try:
                motion = _Rehearsal(legs, sided, progress).run(q, load)
            except RefusedError:
                continue
            return motion
        raise error


class _Place(NamedTuple):
    """A point of a way through the program. ``leg`` is the one that led here, if any."""

    state: State
    q: Vector | None
    load: Load
    leg: Leg | None = None
    # The step at which the last leg began, and whether its end may really be elsewhere.
    came_from: int = 0
    is_guessed: bool = False


class _Rehearsal:
    def __init__(self, legs: LegPlanner, program: Program, progress: Progress) -> None:
        self._legs, self._program, self._progress = legs, program, progress
        self._rides = RidePlanner(legs, program)
        settings = legs.experiment.settings
        self._conveyors = devices_in_force(settings.planner.cell, program.devices).conveyors
        self._notes: dict[str, None] = {}
        self._known: dict[Hashable, list[_Place]] = {}
        # A counter makes no difference once it is above all that it is compared with.
        self._ceilings: dict[str, int] = {}
        for step in program.steps:
            if step.instruction and (condition := step.instruction.condition).comparison:
                ceiling = max(self._ceilings.get(condition.name, 0), condition.value + 1)
                self._ceilings[condition.name] = ceiling

    def run(self, q: Vector | None, load: Load) -> Motion:
        first = _Place(State(), q, load)
        shown, waiting = list(self._usual_way(first)), [first]
        seen = {self._key(first)}
        while waiting and len(seen) < _MOST_PLACES:
            for place in self._after(waiting.pop()):
                if (key := self._key(place)) not in seen:
                    seen.add(key)
                    waiting.append(place)
        if waiting:
            self._notes[
                "not all of its many branches were checked yet; each is before it moves"
            ] = None
        plan, joints = join_legs(self._program, shown)
        return Motion(plan, joints, tuple(self._notes), plan.events)

    def _usual_way(self, place: _Place) -> Iterator[Leg]:
        """Each signal comes at once, each ``while`` runs once, and nothing is done twice."""
        steps, keys, loops = self._program.steps, set[Hashable](), set[str]()
        while (key := self._key(place, came_from=False)) not in keys and len(keys) < _MOST_PLACES:
            keys.add(key)
            if not (choices := self._after(place)):
                return
            step, place = steps[place.state.step], choices[0]
            if step.kind == "while" and len(choices) > 1 and step.place in loops:
                place = choices[1]
            if step.kind == "while" and len(choices) > 1:
                loops.add(step.place)
                keys.discard(key)
            if place.leg:
                yield place.leg

    def _key(self, place: _Place, came_from: bool = True) -> Hashable:
        state = place.state
        counts = (min(state.counters.get(name, 0), most) for name, most in self._ceilings.items())
        return state.step, tuple(counts), place.load, came_from and place.came_from

    def _after(self, place: _Place) -> list[_Place]:
        """Return the places that may come next, of which the usual one is first."""
        key = self._key(place)
        if key not in self._known:
            self._progress("Checking the branches", place.state.step / len(self._program.steps))
            try:
                self._known[key] = list(self._explore(place._replace(leg=None)))
            except RefusedError as error:
                if not (place.is_guessed and self._depends_on_the_way(place.state)):
                    raise
                self._notes[f"this depends on where a signal or a part comes: {error}"] = None
                self._known[key] = []
        return self._known[key]

    def _explore(self, place: _Place) -> Iterator[_Place]:
        program, state = self._program, place.state
        if state.step == len(program.steps):
            return
        stretch, step = next_stretch(program, state), program.steps[state.step]
        if stretch.program:
            leg = self._legs.plan(stretch.program, place.q, place.load)
            is_fixed = any(None not in each.target.pose[:3] for each in stretch.program.steps)
            yield self._moved(place, leg, stretch.after, place.is_guessed and not is_fixed)
        elif stretch.after.step != state.step:
            yield place._replace(state=stretch.after)
        elif step.kind != "fail" and (instruction := step.instruction):
            onward, otherwise = state.going_to(state.step + 1), instruction.otherwise
            if step.kind == "until":
                stretch = next_stretch(program, onward, end=state.step + 2)
                assert stretch.program is not None
                leg = self._legs.plan(stretch.program, place.q, place.load)
                g = with_tool(leg.plan.limits.geometry, stretch.program.steps[1].tool)
                after = stretch.after.knowing(instruction.name, forward_kinematics(g, leg.end))
                yield self._moved(place, leg, after, True)
                yield self._moved(place, leg, after.going_to(otherwise), place.is_guessed)
                return
            yield self._ride(place, step) if step.kind == "track" else place._replace(state=onward)
            if step.kind in ("if", "while") or math.isfinite(instruction.timeout):
                yield place._replace(state=state.going_to(otherwise))

    def _moved(self, place: _Place, leg: Leg, state: State, is_guessed: bool) -> _Place:
        self._notes |= {note: None for note in leg.notes if "has no yaw" not in note}
        load = load_after(place.load, leg.events)
        return _Place(state, leg.end, load, leg, place.state.step, is_guessed)

    def _ride(self, place: _Place, step: Step) -> _Place:
        assert step.instruction is not None
        assert place.q is not None
        if (name := step.instruction.name) not in self._conveyors:
            hint = suggest(name, self._conveyors) if self._conveyors else "give the program a cell"
            raise InputError(step.place, f"the cell has no conveyor '{name}'; {hint}")
        belt, errors = Belt(self._conveyors[name], 0.0), []
        first, last = belt.conveyor.window
        # A window may be too short at full speed, and the run then skips and counts its parts.
        for speed in dict.fromkeys((belt.conveyor.speed or 0.0, 0.0)):
            for entry in np.linspace(first, last, ENTRIES, endpoint=False).tolist():
                part = Part(entry - 0.2 * speed, 0.0, belt.conveyor.origin[3], entry)
                timing = Timing(Forecast(0.0, 0.0, speed), part.offset, 0.0)
                try:
                    ride = self._rides.intercept(
                        place.state, belt, part, timing, place.q, place.load
                    )
                except RefusedError as error:
                    errors.append(error)
                    if isinstance(error, WindowError):
                        break
                    continue
                if speed != (belt.conveyor.speed or 0.0):
                    self._notes[f"{step.place}: parts on {name} will be missed: {errors[0]}"] = None
                return self._moved(place, ride.leg, ride.stretch.after, True)
        raise errors[0]

    def _depends_on_the_way(self, state: State) -> bool:
        """Whether a relative move or a remembered point comes before the next fixed target."""
        for step in self._program.steps[state.step :]:
            if step.kind == "track":
                return False
            if not (step.instruction or step.kind == "dwell"):
                return not step.target.joints and None in step.target.pose[:3]
        return False
