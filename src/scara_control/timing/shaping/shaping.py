"""Shape a timed route against ringing, and keep it within the limits that it was timed for."""

import math

import numpy as np

from experiment_io.errors import RefusedError
from scara_control.model.elasticity import elastic_constants
from scara_control.model.kinematics import Array
from scara_control.model.limits import peak_rates
from scara_control.model.load import Load
from scara_control.model.robot import Resonance, Robot
from scara_control.model.trajectory import tick_times
from scara_control.programs.program import Program
from scara_control.settings.planning import MODEL, OFF, PlannerSettings, parse_shaping
from scara_control.timing.constraints import count_ticks, whole_ticks
from scara_control.timing.joint_limits import JointLimits
from scara_control.timing.schedule import Schedule, Setpoints
from scara_control.timing.scheduler import Timed
from scara_control.timing.shapers import NO_SHAPER, Shaper, Shaping, fixed_shaper
from scara_control.timing.shaping.model_based import model_shaper
from scara_control.timing.shaping.pieces import Pieces
from scara_control.timing.shaping.schedule import ShapedSchedule, run_times

_USUAL_DAMPING_RATIO = 0.03
_POWERS = {"speed": 1, "acceleration": 2, "effort": 2, "jerk": 3}
_SHARP_ANGLES = (math.radians(30), math.radians(5))
_MOST_ROUNDS, _BLOCK = 12, 20_000


def choose_shaping(
    robot: Robot, program: Program, settings: PlannerSettings, load: Load | None
) -> Shaping | None:
    """The settings go over the program, and that over the robot file."""
    method = program.shaping or robot.shaping
    method = parse_shaping(settings.shape, "--shape") if settings.shape else method
    if method == MODEL and (robot.problems or not robot.elastic_roles):
        lack = "masses" if robot.elastic_roles else "'stiffness'"
        raise RefusedError(
            f"shaping by the model needs the {lack} of {robot.name} in its robot file; "
            "`scara identify` and `scara resonance` find them, or else give a frequency"
        )
    load = load or Load(robot.masses.payload)
    return None if method == OFF else Shaping(method, settings.shaper, load)


def shape(timed: Timed, limits: JointLimits, shaping: Shaping, period_ns: int) -> Timed:
    if timed.schedule.path.route.still.all():
        return timed
    few, many = (Pieces(timed.schedule, angle) for angle in _SHARP_ANGLES)
    # A gentle corner can be passed in one piece, unless the whole run must then slow down for it.
    choices = (few, many) if len(many) > len(few) else (few,)
    shaped = (_shape_pieces(timed, pieces, limits, shaping, period_ns) for pieces in choices)
    return min(shaped, key=lambda each: len(each.setpoints.moves))


def _shape_pieces(
    timed: Timed, pieces: Pieces, limits: JointLimits, shaping: Shaping, period_ns: int
) -> Timed:
    plain, period = timed.schedule, period_ns / 1e9
    if shaping.method == MODEL:
        how, shapers = "by the model", _model_shapers(pieces, limits.robot, shaping.load, period)
    else:
        how = f"against ringing at {shaping.method:g} Hz"
        shapers = _fixed_shapers(pieces, limits.robot, shaping, period)

    begin, end = run_times(plain)
    extra, allowed = np.zeros(len(begin)), _slowdown(plain, timed.setpoints, limits)
    for round_ in range(_MOST_ROUNDS):
        schedule = ShapedSchedule(pieces, shapers, extra, period)
        seconds = timed.setpoints.task.time[-1] + schedule.added
        count = count_ticks(plain.path.route, seconds, period_ns)
        setpoints = schedule.sample(tick_times(count, period_ns))
        # The copies of a motion are in other poses than it was, where the limits may be nearer.
        needed = _slowdown(schedule, setpoints, limits) / allowed
        if not (over := needed > 1 + 1e-7).any():
            break
        longer = (end - begin + extra) * (needed ** (1 + round_ / 2) - 1)
        extra[over] += np.maximum(whole_ticks(longer[over], period), period)
    note = f"shaping {how} adds {schedule.added:.3g} s"
    note += f", of which {extra.sum():.3g} s keep it within the limits" * bool(extra.any())
    return Timed(schedule, setpoints, (*timed.notes, note))


def _fixed_shapers(pieces: Pieces, robot: Robot, shaping: Shaping, period: float) -> list[Shaper]:
    """A jump's lift and descent are left alone, since they cannot make the arm swing sideways."""
    frequency, moves = float(shaping.method), pieces.schedule.path.route.moves
    near = [r for r in robot.resonances if abs(math.log(r.frequency / frequency)) < 0.2]
    ratio = near[0].damping_ratio if near else _USUAL_DAMPING_RATIO
    shaper = fixed_shaper(shaping.kind, Resonance(frequency, ratio), period)
    rises, falls = (
        np.array([move.via.kind == corner for move in moves]) for corner in ("rise", "fall")
    )
    is_vertical = (rises | np.roll(falls, 1))[pieces.first] & (pieces.first == pieces.last)
    return [NO_SHAPER if vertical else shaper for vertical in is_vertical]


def _model_shapers(pieces: Pieces, robot: Robot, load: Load, period: float) -> list[Shaper]:
    changes = [(0.0, load), *((e.time, e.assumed) for e in pieces.schedule.events() if e.assumed)]
    carried = np.searchsorted([time for time, _ in changes[1:]], (pieces.enter + pieces.leave) / 2)
    return [
        model_shaper(robot, elastic_constants(robot, changes[change][1]), pieces, piece, period)
        for piece, change in enumerate(carried.tolist())
    ]


def _slowdown(schedule: Schedule, setpoints: Setpoints, limits: JointLimits) -> Array:
    """Return for each run about how many times as long it must take to keep the limits, or 1."""
    needed, events = np.ones(schedule.run[-1] + 1), schedule.events()
    for first in range(0, len(setpoints.moves), _BLOCK):
        block = slice(first, first + _BLOCK + 3)
        rates = peak_rates(limits.robot, limits.dynamics, setpoints.joints[block], events)
        for kind, values in rates.items():
            use = (values / getattr(limits, kind)).max(axis=1) ** (1 / _POWERS[kind])
            np.maximum.at(needed, schedule.run[setpoints.moves[block]], use)
    return needed
