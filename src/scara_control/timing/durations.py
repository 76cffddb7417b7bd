"""Profiles for the moves: from their stated durations, or else from the robot's limits.

A move without a duration first gets the shape of its profile. Taking k times as long then divides
speeds by k and accelerations by k², so samples of the motion tell how long each move must take.
"""

import numpy as np

from scara_control.model.kinematics import Array
from scara_control.model.trajectory import Trajectory
from scara_control.paths.moves import Lane
from scara_control.paths.path import Lanes, Path
from scara_control.paths.reach import Name
from scara_control.timing.constraints import Drives
from scara_control.timing.profile import Indices, Profiles, ramp_to, top_speed
from scara_control.timing.schedule import lay_out
from scara_control.timing.stated import DEFAULT_SHARE, Stated
from scara_control.timing.timeline import Timeline, spread

# A ramp that lasts only a tick or two cannot be followed.
_FEWEST_TICKS, _FEWEST_RAMP_TICKS = 12, 4
_SHAPE_SAMPLES = np.linspace(0.0, 1.0, 9)
# Each of a move's three phases is sampled this often, within these bounds.
_SAMPLE_SECONDS, _FEWEST_SAMPLES, _MOST_SAMPLES = 0.012, 3, 80
_MOST_ROUNDS, _NEAR_ENOUGH = 20, 1.002
# What lies between the samples must fit too.
_LARGEST_SHARE = 0.98
_BLOCK = 50_000


def time_moves(path: Path, stated: Stated, drives: Drives, period_ns: int) -> Timeline:
    period = period_ns / 1e9
    stated.check_durations(period)
    given = np.maximum(np.where(stated.timed, stated.duration, _FEWEST_TICKS * period), period)
    ramp, rounding = stated.ramps(given)
    free = ~stated.timed & ~path.still
    least = np.maximum(_FEWEST_TICKS * period, stated.early + np.roll(stated.early, 1))
    duration, ramp_share = given, ramp / given
    share = np.minimum(np.nan_to_num(stated.share, nan=DEFAULT_SHARE), _LARGEST_SHARE)
    if free.any():
        found, shape, rounded = _shapes(path, stated, drives, share, period)
        duration, ramp_share, rounding = np.where(
            free, (found, shape, rounded), (given, ramp_share, rounding)
        )
        # By itself, a move may also turn out to be faster than its shape was chosen for.
        alone = Profiles(duration, duration * ramp_share, duration * ramp_share, rounding)
        starts = np.cumsum(duration + period) - duration - period
        apart = Timeline(path, alone, starts, 0 * starts)
        duration = duration * _stretches(apart, stated, drives, share, free)

    for round_ in range(_MOST_ROUNDS):
        ticks = np.ceil(np.maximum(duration, least) / period - 1e-6)
        duration = np.where(stated.timed, given, ticks * period)
        timeline = lay_out(path, stated, duration, duration * ramp_share, rounding, period)
        if not (free.any() and timeline.overlap.any()):
            break
        # In a blend two moves add up. Slowing one changes the next blend, so overshoot a little.
        stretch = _stretches(timeline, stated, drives, share, free)
        if stretch.max() <= _NEAR_ENOUGH and stated.stretches(timeline.profiles).max() < 1 + 1e-7:
            break
        duration = duration * np.where(stretch > 1 + 1e-9, stretch * (1 + 0.004 * round_**2), 1.0)
    return timeline


def on_the_way(path: Path, moves: Indices) -> Name:
    def name(row: int) -> str:
        move = path.moves[moves[row]]
        return f"{move.step.place}: on the way {move.title} the path"

    return name


def _shapes(
    path: Path, stated: Stated, drives: Drives, share: Array, period: float
) -> tuple[Array, Array, Array]:
    """Return a duration, the ramp's share of it, and the rounding, from each move's worst spots."""
    count, numbers = len(_SHAPE_SAMPLES), np.arange(len(path))
    moves = np.repeat(numbers, count)
    lanes = Lanes.single(Lane.steady(moves, np.tile(_SHAPE_SAMPLES, len(path))))
    along = Trajectory(moves.astype(float), *path.joints(lanes, on_the_way(path, moves)))
    needs = drives.demands(along, path.events(np.arange(0.5, len(path))), share[moves])
    push, inertial, drag = (
        np.abs(term / needs.room).max(axis=0).reshape(len(path), -1) for term in needs[1:4]
    )
    # At full speed, a third of each limit stays for speeding up and slowing down.
    slowness = 1.5 * (drag + np.sqrt(drag**2 + inertial * 2 / 3)).max(axis=1)
    slowness = np.maximum(slowness, needs.speed.reshape(len(path), -1).max(axis=1))
    slowness = np.maximum(slowness, np.sqrt(push.max(axis=1)))
    speed = np.minimum(1 / np.maximum(slowness, period), stated.speed)[:, None]
    hardest = 1 / np.maximum((push / (1 - inertial * speed**2 - drag * speed)).max(axis=1), 1e-12)
    hardest = np.minimum(hardest, speed[:, 0] / (_FEWEST_RAMP_TICKS * period))
    rates = np.minimum(hardest, stated.acceleration), stated.jerk, stated.s_curve
    peak = np.minimum(speed[:, 0], top_speed(*rates))
    ramp, rounding = ramp_to(peak, *rates)
    duration = 1 / peak + ramp
    return duration, np.minimum(ramp / duration, 0.5), rounding


def _stretches(
    timeline: Timeline, stated: Stated, drives: Drives, share: Array, free: Array
) -> Array:
    """Return how many times as long each of the ``free`` moves must take, and 1 for the others."""
    path, profiles, start = timeline.path, timeline.profiles, timeline.start
    edges = [start, start + profiles.ramp_in, timeline.end - profiles.ramp_out, timeline.end]
    first, length = np.ravel(edges[:3], "F"), np.diff(edges, axis=0).ravel("F")
    fewest = np.clip(400 // len(path), _FEWEST_SAMPLES, _MOST_SAMPLES)
    counts = np.clip(length / _SAMPLE_SECONDS, fewest, _MOST_SAMPLES).astype(int)
    phase, number = spread(counts * (length > 1e-8) * np.repeat(free, 3))
    # Where an acceleration jumps, both sides count.
    offsets = (length[phase] - 2e-9) * number / (counts[phase] - 1) + 1e-9
    jumps = np.unique(np.concatenate((*edges, (profiles.switches() + start[:, None]).ravel())))
    edge = np.concatenate((jumps - 1e-9, jumps + 1e-9))
    times = np.sort(np.concatenate((first[phase] + offsets, edge[edge > 0])))

    result, events = stated.stretches(profiles).max(axis=0), timeline.events
    for time in np.array_split(times, len(times) // _BLOCK + 1):
        lead, blended, trail = lanes = timeline.lanes(time)
        motion = Trajectory(time, *path.joints(lanes, on_the_way(path, lead.move)))
        allowed, counted = share[lead.move], (free + path.still)[lead.move] > 0
        allowed[blended] = np.maximum(allowed[blended], share[trail.move])
        # Slowing a move cannot mend what its neighbour's stated duration breaks.
        counted[blended] &= (free + path.still)[trail.move] > 0
        needed = drives.demands(motion, events, allowed).stretch()
        needed = np.maximum(needed, stated.speed_use(path, lanes)) * counted
        np.maximum.at(result, lead.move, needed)
        np.maximum.at(result, trail.move, needed[blended])
    return np.where(free, result, 1.0)
