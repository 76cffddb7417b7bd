"""The offline loop's ticks: the control step that the node takes, and the plant. It compiles."""

import functools
import math
from collections.abc import Callable, MutableSequence
from typing import NamedTuple

from scara_control.control.clock import Rows, sample
from scara_control.control.feedback import Measurement
from scara_control.control.law import Law, Model
from scara_control.control.step import EVENTS_DUE, SEND, ControlState, control_step_for
from scara_control.control.supervision import HOLDING, STOPPED, ClockCommand, SafetyLimits
from scara_control.model.kinematics import REST, Geometry, Vector, link_vectors, to_root
from scara_control.model.vectors import reaches
from scara_control.simulation.arm import Arm, ArmState, diverged
from scara_control.simulation.elastic_arm import ElasticArm, ElasticState
from scara_control.simulation.hardware import read_encoders
from scara_control.simulation.mechanics import RIGID, Mechanics

PAUSED, AT_CHECKPOINT, ENDED, DIVERGED = range(4)
# Where each quantity starts in a row of the log. The law's estimates come last.
POSITION, VELOCITY, APPLIED, MEASURED, COMMANDED, CLOCK, ESTIMATES = 0, 4, 8, 12, 16, 20, 22

_UNKNOWN = (math.nan, math.nan, math.nan, math.nan)


class Setup(NamedTuple):
    """All that stays the same until the load changes."""

    arm: Arm | ElasticArm
    model: Model
    limits: SafetyLimits
    position_only: bool
    # How many ticks a run goes on once a stop has ended.
    settle_ticks: int


class Totals(NamedTuple):
    largest_square_error: float
    summed_square_error: float
    peak_effort: Vector
    saturated_ticks: int


class State(NamedTuple):
    tick: int
    arm: ArmState | ElasticState
    control: ControlState
    stopped_ticks: int
    totals: Totals


Ticks = Callable[
    [Setup, ClockCommand, State, Rows, Rows, MutableSequence[float], Rows, int], tuple[int, State]
]


@functools.lru_cache(maxsize=32)
def ticks_for(law: Law, with_contact: bool = False, mechanics: Mechanics = RIGID) -> Ticks:
    """Return the loop around one law. Each law has its own, so that it compiles into the loop."""
    control_step, estimate = control_step_for(law, with_contact), law.estimate
    _, move, brake, links = mechanics

    def run_ticks(
        setup: Setup,
        command: ClockCommand,
        state: State,
        joints: Rows,
        task: Rows,
        bus: MutableSequence[float],
        log: Rows,
        count: int,
    ) -> tuple[int, State]:
        """Run up to ``count`` ticks, and say why no more. An empty ``log`` gets no rows."""
        arm, model, limits = setup.arm, setup.model, setup.limits
        first, body, control, stopped, totals = state
        tick, status = first, PAUSED
        while tick - first < count:
            q = read_encoders(arm.encoders, body.commands, body.q)
            measurement = Measurement(True, q, _UNKNOWN if setup.position_only else body.v)
            elapsed_ns = limits.period_ns if tick > 0 else 0.0
            action, control = control_step(
                limits, model, joints, command, control, elapsed_ns, measurement
            )
            if action == EVENTS_DUE:
                status = AT_CHECKPOINT
                break

            position, velocity = links(body)
            applied = REST
            if action == SEND:
                body, applied = move(arm, body, bus, control.effort)
            else:
                body = brake(arm, body)
            if diverged(body.v):
                status = DIVERGED
                break

            mode, clock = control.supervision.mode, control.supervision.clock
            path_time = clock.path_ns / 1e9
            error = _square_error(arm.geometry, position, _wanted(task, tick, path_time))
            totals = _add(totals, error, applied, reaches(control.effort, model.effort_limits))
            if len(log) > 0:
                arm_values = position + velocity + applied + q + control.effort
                row = (*arm_values, path_time, clock.rate, *estimate(model, control.memory))
                place = tick - first
                for column, value in enumerate(row):
                    log[place, column] = value
            tick += 1
            stopped += mode >= STOPPED
            if mode == HOLDING or stopped > setup.settle_ticks:
                status = ENDED
                break
        return status, State(tick, body, control, stopped, totals)

    return run_ticks


def _wanted(task: Rows, tick: int, path_time: float) -> Vector:
    if tick < len(task) and task[tick, 0] == path_time:
        return (task[tick, 1], task[tick, 2], task[tick, 3], task[tick, 4])
    return sample(task, path_time)[0]


def _square_error(g: Geometry, q: Vector, wanted: Vector) -> float:
    ux, uy, fx, fy, hx, hy, _ = link_vectors(g, q)
    tool = (g.base_x + ux + fx + hx, g.base_y + uy + fy + hy, g.tool_z + g.slide_sign * q[2], 0.0)
    x, y, z, _ = to_root(g, tool)
    dx, dy, dz = wanted[0] - x, wanted[1] - y, wanted[2] - z
    return dx * dx + dy * dy + dz * dz


def _add(totals: Totals, square_error: float, effort: Vector, saturated: bool) -> Totals:
    largest, summed, peak, saturated_ticks = totals
    a, b, c, d = abs(effort[0]), abs(effort[1]), abs(effort[2]), abs(effort[3])
    # Python's max is slow enough to show in a tick.
    peak = (
        a if a > peak[0] else peak[0],
        b if b > peak[1] else peak[1],
        c if c > peak[2] else peak[2],
        d if d > peak[3] else peak[3],
    )
    largest = square_error if square_error > largest else largest
    return Totals(largest, summed + square_error, peak, saturated_ticks + saturated)
