"""Profiles for the moves: from their stated durations, or else from the robot's limits.

A move without a duration first gets the shape of its profile. Taking k times as long then divides
speeds by k and accelerations by k², so samples of the motion tell how long each move must take.
"""

import numpy as np

from scara_control.model.kinematics import Array
from scara_control.model.trajectory import Trajectory
from scara_control.paths.moves import Indices, Mask, PathSample, spread
from scara_control.paths.route import Route, RouteSample
from scara_control.timing.constraints import PLANNED, TimingConstraints, tool_stretch, whole_ticks
from scara_control.timing.joint_limits import JointLimits
from scara_control.timing.profile import Profiles, ramp_to, top_speed
from scara_control.timing.timeline import Timeline, lay_out

# A ramp that lasts only a tick or two cannot be followed.
_FEWEST_TICKS, _FEWEST_RAMP_TICKS = 12, 4
_SHAPE_SAMPLES, _ARC_SAMPLES = np.linspace(0.0, 1.0, 9), np.linspace(0.0, 1.0, 24)
# Each of a move's three phases is sampled this often, within these bounds.
_SAMPLE_SECONDS, _FEWEST_SAMPLES, _MOST_SAMPLES = 0.012, 3, 80
_MOST_ROUNDS, _NEAR_ENOUGH = 20, 1.002
_NUDGE = 1e-6
_BLOCK = 20_000


def profile_moves(
    route: Route, constraints: TimingConstraints, limits: JointLimits, free: Mask, period: float
) -> Timeline:
    """Give each ``free`` move its quickest profile, and the others those of their stated times."""
    timed = constraints.timed
    given = np.maximum(np.where(timed, constraints.duration, _FEWEST_TICKS * period), period)
    duration, ramp, rounding = given.copy(), given / 3, np.zeros(len(given))
    if (timed & ~route.still).any():
        ramp, rounding = constraints.ramps(given)
    least = np.maximum(_FEWEST_TICKS * period, constraints.early + np.roll(constraints.early, 1))
    ramp_fraction = ramp / given
    if len(moves := np.flatnonzero(free)):
        shapes = estimate_profiles(route, constraints, limits, moves, period)
        duration[moves], ramp_fraction[moves], rounding[moves] = shapes
        # By itself, a move may also turn out to be faster than its shape was chosen for.
        alone = Profiles(duration, duration * ramp_fraction, duration * ramp_fraction, rounding)
        starts = np.cumsum(duration + period) - duration - period
        apart = Timeline(route, alone, starts, 0 * starts)
        duration = duration * _stretches(apart, constraints, limits, free)

    for round_ in range(_MOST_ROUNDS):
        duration = np.where(timed, given, whole_ticks(np.maximum(duration, least), period))
        timeline = lay_out(route, constraints, duration, duration * ramp_fraction, rounding, period)
        if not (len(moves) and timeline.overlap.any()):
            break
        # In an overlap two moves add up. Slowing one changes the next, so overshoot a little.
        stretch = _stretches(timeline, constraints, limits, free)
        own = constraints.stretches(timeline.profiles)[:, free].max()
        if stretch.max() <= _NEAR_ENOUGH and own < 1 + 1e-7:
            break
        duration = duration * np.where(stretch > 1 + 1e-9, stretch * (1 + 0.004 * round_**2), 1.0)
    return timeline


def estimate_profiles(
    route: Route, constraints: TimingConstraints, limits: JointLimits, moves: Indices, period: float
) -> tuple[Array, Array, Array]:
    """Return a duration, the ramp's fraction of it and the rounding, by a move's worst spots."""
    fractions = _ARC_SAMPLES if route.shapes.angle[moves].any() else _SHAPE_SAMPLES
    rows = np.repeat(moves, len(fractions))
    sample = RouteSample.single(PathSample.steady(rows, np.tile(fractions, len(moves))))
    along = Trajectory(rows.astype(float), *route.joints(sample, route.on_the_way(rows)))
    speed_fraction = constraints.planned * constraints.speed_fraction
    effort_fraction = constraints.planned * constraints.effort_fraction
    events = route.events(np.arange(0.5, len(route)))
    needs = limits.constraint(along, events, speed_fraction[rows], effort_fraction[rows])
    room = needs.room.min(axis=0)
    push, inertial, drag = (np.abs(term / room).reshape(len(moves), -1) for term in needs[1:4])
    # At full speed, a third of each limit stays for speeding up and slowing down.
    slowness = 1.5 * (drag + np.sqrt(drag**2 + inertial * 2 / 3)).max(axis=1)
    slowness = np.maximum(slowness, needs.speed.reshape(len(moves), -1).max(axis=1))
    slowness = np.maximum(slowness, np.sqrt(push.max(axis=1)))
    speed = np.minimum(1 / np.maximum(slowness, period), constraints.speed[moves])[:, None]
    hardest = 1 / np.maximum((push / (1 - inertial * speed**2 - drag * speed)).max(axis=1), 1e-12)
    hardest = np.minimum(hardest, speed[:, 0] / (_FEWEST_RAMP_TICKS * period))
    slope = (np.abs(along.velocity) / limits.jerk).reshape(len(moves), -1).max(axis=1)
    with np.errstate(divide="ignore"):
        jerk = np.minimum(constraints.jerk[moves], effort_fraction[moves] / slope)
    rates = (
        np.minimum(hardest, constraints.acceleration[moves]),
        jerk,
        constraints.s_curve[moves],
    )
    peak = np.minimum(speed[:, 0], top_speed(*rates))
    ramp, rounding = ramp_to(peak, *rates)
    duration = 1 / peak + ramp
    return duration, np.minimum(ramp / duration, 0.5), rounding


def _stretches(
    timeline: Timeline, constraints: TimingConstraints, limits: JointLimits, free: Mask
) -> Array:
    """Return how many times as long each of the ``free`` moves must take, and 1 for the others."""
    route, result = timeline.route, constraints.stretches(timeline.profiles).max(axis=0)
    events, times = (
        route.events(timeline.end - timeline.overlap / 2),
        _telling_times(timeline, free),
    )
    adjustable = free | route.still
    for time in np.array_split(times, len(times) // _BLOCK + 1):
        current, blended, previous, _ = sample = timeline.sample(time)
        joints = route.joints(sample, route.on_the_way(current.move))
        # In an overlap, the looser of the two moves' limits hold.
        allowed = np.vstack((constraints.speed_fraction, constraints.effort_fraction))
        allowed = np.vstack((constraints.planned * allowed, constraints.tool))
        allowed, ending = allowed[:, current.move], allowed[:, previous.move]
        allowed[:, blended] = np.maximum(allowed[:, blended], ending)
        needed = limits.constraint(Trajectory(time, *joints), events, *allowed[:2]).stretch()

        # A move's own profile keeps its rates, but in an overlap two of them add up.
        rows = blended[np.isfinite(allowed[2:, blended]).any(axis=0)]
        if limits.limits_jerk or len(rows):
            later = route.joints(timeline.sample(time + _NUDGE))
            use = np.abs(later[2] - joints[2]) / (_NUDGE * limits.jerk * allowed[1, :, None])
            needed = np.maximum(needed, np.cbrt(use.max(axis=1)))
            tool, soon = (
                route.tool_motion(q[:, rows], current.move[rows]) for q in (joints, later)
            )
            own = tool_stretch(allowed[2:, rows], tool, (soon[2] - tool[2]) / _NUDGE)
            needed[rows] = np.maximum(needed[rows], own * _NEAR_ENOUGH / PLANNED)

        # Slowing a move cannot mend what its neighbour's stated duration breaks.
        needed *= adjustable[current.move]
        needed[blended] *= adjustable[previous.move]
        np.maximum.at(result, current.move, needed)
        np.maximum.at(result, previous.move, needed[blended])
    return np.where(free, result, 1.0)


def _telling_times(timeline: Timeline, free: Mask) -> Array:
    """Return times in each phase of the ``free`` moves, and on both sides of every switch."""
    profiles, start = timeline.profiles, timeline.start
    edges = [start, start + profiles.ramp_in, timeline.end - profiles.ramp_out, timeline.end]
    first, length = np.ravel(edges[:3], "F"), np.diff(edges, axis=0).ravel("F")
    fewest = np.clip(100 // np.count_nonzero(free), _FEWEST_SAMPLES, _MOST_SAMPLES)
    counts = np.clip(length / _SAMPLE_SECONDS, fewest, _MOST_SAMPLES).astype(int)
    phase, number = spread(counts * (length > 1e-8) * np.repeat(free, 3))
    offsets = np.maximum(length[phase] - 2 * _NUDGE, 0) * number / (counts[phase] - 1) + 1e-9
    switches = (profiles.switches() + start[:, None])[free & (profiles.rounding > 0)]
    jumps = np.unique(np.concatenate((np.ravel([e[free] for e in edges]), switches.ravel())))
    sides = np.concatenate((jumps - 2 * _NUDGE, jumps + 1e-9))
    return np.sort(np.concatenate((first[phase] + offsets, sides[sides > 0])))
