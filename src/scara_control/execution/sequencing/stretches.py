"""Where a program is, and the moves that follow from there before it must look at the world."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from experiment_io.errors import RefusedError
from scara_control.model.kinematics import Vector
from scara_control.model.shapes import NOTHING, Carried
from scara_control.programs.program import Program
from scara_control.programs.steps import MAX_STEPS, STOP, UNSTATED, Step, Style, Target


@dataclass(frozen=True)
class State:
    """All that a program remembers. ``step`` is the index of the one that comes next."""

    step: int = 0
    counters: Mapping[str, int] = field(default_factory=dict)
    points: Mapping[str, Vector] = field(default_factory=dict)
    # The step that last changed the payload, and the name of the last target.
    loaded_at: int | None = None
    at: str = "start"
    # Whether the stretch from here is a single move.
    is_stepping: bool = False

    def going_to(self, step: int) -> State:
        return replace(self, step=step)

    def knowing(self, name: str, pose: Vector) -> State:
        return replace(self, points={**self.points, name: pose})


class Stretch(NamedTuple):
    """A program without instructions, or None if a decision comes first, and the state after."""

    program: Program | None
    after: State
    # The state after each of its steps.
    states: tuple[State, ...] = ()


def next_stretch(program: Program, state: State, end: int | None = None) -> Stretch:
    """Gather the moves up to a signal, a part, the next round of a loop, or the step ``end``."""
    if not (program.reacts or state.step or state.is_stepping):
        return Stretch(program, state.going_to(len(program.steps)))
    first, state, steps, states = state, replace(state, is_stepping=False), list[Step](), []
    for _ in range(10 * MAX_STEPS):
        has_its_move = first.is_stepping and steps and steps[-1].kind != "start"
        if has_its_move or state.step in (end, len(program.steps)):
            break
        step = program.steps[state.step]
        if not step.instruction:
            steps.append(_resolved(program, step, state))
            loaded_at = state.step if any(e.load for e in step.events) else state.loaded_at
            at = state.at if step.kind == "dwell" else steps[-1].target.name
            states.append(state := replace(state, step=state.step + 1, loaded_at=loaded_at, at=at))
        elif (after := _execute(step, state)) is None:
            break
        else:
            loops_back, state = after.step <= state.step, after
            if loops_back and steps:
                break
    else:
        raise RefusedError(f"{step.place}: this loop never moves or waits")
    if not steps:
        return Stretch(None, state)
    if first.step:
        start = Step("start", steps[0].place, Target(first.at), Style(), tool=steps[0].tool)
        start = replace(start, carried=steps[0].carried, time=program.steps[first.step - 1].time)
        steps, states = [start, *steps], [first, *states]
    elif len(steps) == 1:
        steps.append(replace(steps[0], kind="dwell", target=Target(), duration=0.0, events=()))
        states.append(state)
    at_end = _carried(program, steps[-1].carried, state)
    own = replace(
        program, steps=_with_stops(steps), text="", carried_at_end=at_end, correction=None
    )
    return Stretch(own, state, tuple(states))


def carried_at(program: Program, state: State) -> Carried:
    return _carried(program, program.steps[min(state.step, len(program.steps) - 1)].carried, state)


def _execute(step: Step, state: State) -> State | None:
    """Return the state after an instruction, or None if it depends on the world."""
    assert step.instruction is not None
    (condition, otherwise, name, _), onward = step.instruction, state.going_to(state.step + 1)
    if step.kind == "label":
        return onward
    if step.kind == "goto":
        return state.going_to(otherwise)
    if step.kind == "count":
        return replace(onward, counters={**state.counters, name: state.counters.get(name, 0) + 1})
    if step.kind == "reset":
        return replace(onward, counters={k: n for k, n in state.counters.items() if k != name})
    if condition.comparison:
        return onward if condition.holds_for(state.counters) else state.going_to(otherwise)
    return None


def _resolved(program: Program, step: Step, state: State) -> Step:
    def known(target: Target) -> Target:
        if not target.anchor:
            return target
        if (pose := state.points.get(target.anchor)) is None:
            raise RefusedError(f"{step.place}: '{target.anchor}' has not been found on this way")
        if target.pose == UNSTATED:
            return replace(target, pose=pose, anchor="")
        return replace(target, frame=pose, anchor="")

    return replace(
        step,
        target=replace(known(step.target), name=step.target.name or _default_name(step)),
        through=step.through and known(step.through),
        centre=step.centre and known(step.centre),
        carried=_carried(program, step.carried, state),
    )


def _default_name(step: Step) -> str:
    return {"dwell": "", "start": "start"}.get(step.kind, step.place.rpartition(", ")[2])


def _carried(program: Program, stated: Carried, state: State) -> Carried:
    """The reader knows each step's tool, but the part depends on the way that was taken."""
    later = program.steps[0 if state.loaded_at is None else state.loaded_at + 1 :][:1]
    picked = later[0].carried if later else program.carried_at_end
    return picked._replace(tool=stated.tool) if picked != NOTHING or stated.tool else NOTHING


def _with_stops(steps: list[Step]) -> tuple[Step, ...]:
    """Steps that an instruction kept apart may now be neighbours that cannot be blended."""
    stopping = []
    for step, after in zip(steps, [*steps[1:], None], strict=True):
        stops = after is None or after.kind == "dwell" or after.tool != step.tool
        stopping.append(replace(step, style=replace(step.style, via=STOP)) if stops else step)
    return tuple(stopping)
