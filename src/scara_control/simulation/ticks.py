"""The closed loop's ticks, from the very functions that the nodes run. All of it compiles."""

import functools
from collections.abc import Callable, MutableSequence
from typing import Any, NamedTuple

from scara_control.control.clock import Rows, sample
from scara_control.control.estimation import observe
from scara_control.control.law import Law, Model
from scara_control.control.supervision import (
    HOLDING,
    MOVING,
    RELEASED,
    STOPPED,
    Rules,
    Supervision,
    supervise,
)
from scara_control.model.kinematics import REST, Geometry, Vector, link_vectors, to_root
from scara_control.model.vectors import reaches
from scara_control.simulation.arm import Arm, ArmState, brake, diverged, move
from scara_control.simulation.hardware import read_encoders

PAUSED, EVENT_DUE, ENDED, DIVERGED = range(4)
# Where each quantity starts in a row of the log. The law's estimates come last.
POSITION, VELOCITY, APPLIED, MEASURED, COMMANDED, CLOCK, ESTIMATES = 0, 4, 8, 12, 16, 20, 22


class Setup(NamedTuple):
    """All that stays the same from one event to the next."""

    arm: Arm
    model: Model
    rules: Rules
    position_only: bool
    observer_pole: float
    # How many ticks a run goes on once a stop has ended.
    settle_ticks: int


class Totals(NamedTuple):
    largest_square_error: float
    summed_square_error: float
    peak_effort: Vector
    saturated_ticks: int


class State(NamedTuple):
    """A tick begins with sensing and supervising. A run pauses only after those."""

    tick: int
    begun: bool
    arm: ArmState
    # The reading, and the controller's idea of the state.
    measured: Vector
    position: Vector
    velocity: Vector
    supervision: Supervision
    memory: Any
    stopped_ticks: int
    totals: Totals


Ticks = Callable[
    [Setup, State, Rows, Rows, MutableSequence[float], Rows, int, float], tuple[int, State]
]


@functools.cache
def ticks_for(law: Law) -> Ticks:
    """Return the loop around one law. Each law has its own, so that it compiles into the loop."""
    control, estimate = law.step, law.estimate

    def run_ticks(
        setup: Setup,
        state: State,
        joints: Rows,
        task: Rows,
        bus: MutableSequence[float],
        log: Rows,
        count: int,
        event_time: float,
    ) -> tuple[int, State]:
        """Run up to ``count`` ticks, and say why no more. An empty ``log`` gets no rows."""
        arm, model, rules = setup.arm, setup.model, setup.rules
        first, begun, body, q, position, v, watched, memory, stopped, totals = state
        tick, status, saturated = first, PAUSED, False
        while True:
            if not begun:
                q = read_encoders(arm.encoders, body.commands, body.q)
                if not setup.position_only:
                    v = body.v
                elif tick == 0:
                    position = q
                else:
                    expected = watched.setpoint.acceleration
                    position, v = observe(
                        position, v, q, expected, model.period, setup.observer_pole
                    )
                elapsed = rules.period_ns if tick > 0 else 0.0
                watched = supervise(rules, model.k, joints, watched, elapsed, True, q, v, saturated)
            begun = False
            path_time = watched.clock.path_ns / 1e9
            if path_time >= event_time and watched.mode <= MOVING:
                status = EVENT_DUE
            if status == EVENT_DUE or tick - first == count:
                break

            before, command, applied = body, REST, REST
            if watched.mode == RELEASED:
                body = brake(arm, body)
            else:
                qd, vd, ad = watched.setpoint
                blind = watched.watch.blind
                seen_q, seen_v = (qd, vd) if blind else (q, v)
                command, memory = control(model, memory, seen_q, seen_v, qd, vd, ad)
                body, applied = move(arm, body, bus, command)
                if diverged(body.v):
                    status = DIVERGED
                    break
            saturated = reaches(command, model.effort_limits)

            error = _square_error(arm.geometry, before.q, _wanted(task, tick, path_time))
            totals = _add(totals, error, applied, saturated)
            if len(log) > 0:
                row = tick - first
                _put(log, row, POSITION, before.q)
                _put(log, row, VELOCITY, before.v)
                _put(log, row, APPLIED, applied)
                _put(log, row, MEASURED, q)
                _put(log, row, COMMANDED, command)
                _put(log, row, CLOCK, (path_time, watched.clock.rate))
                _put(log, row, ESTIMATES, estimate(model, memory))
            tick += 1
            stopped += watched.mode >= STOPPED
            if watched.mode == HOLDING or stopped > setup.settle_ticks:
                status = ENDED
                break
        return status, State(tick, True, body, q, position, v, watched, memory, stopped, totals)

    return run_ticks


def _wanted(task: Rows, tick: int, path_time: float) -> Vector:
    if tick < len(task) and task[tick, 0] == path_time:
        return (task[tick, 1], task[tick, 2], task[tick, 3], task[tick, 4])
    return sample(task, path_time)[0]


def _square_error(g: Geometry, q: Vector, wanted: Vector) -> float:
    ux, uy, fx, fy, hx, hy, _ = link_vectors(g, q)
    tool = (g.base_x + ux + fx + hx, g.base_y + uy + fy + hy, g.tool_z + g.slide_sign * q[2], 0.0)
    x, y, z, _ = to_root(g, tool)
    return (wanted[0] - x) ** 2 + (wanted[1] - y) ** 2 + (wanted[2] - z) ** 2


def _add(totals: Totals, square_error: float, effort: Vector, saturated: bool) -> Totals:
    largest, summed, peak, saturated_ticks = totals
    peak = (
        max(peak[0], abs(effort[0])),
        max(peak[1], abs(effort[1])),
        max(peak[2], abs(effort[2])),
        max(peak[3], abs(effort[3])),
    )
    return Totals(
        max(largest, square_error), summed + square_error, peak, saturated_ticks + saturated
    )


def _put(log: Rows, row: int, first: int, values: Vector) -> None:
    for index in range(len(values)):
        log[row, first + index] = values[index]
