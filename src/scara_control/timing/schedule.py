"""Lay moves of known durations out in time, with the overlaps that their corners ask for."""

import math

import numpy as np

from experiment_io.errors import RefusedError
from scara_control.model.kinematics import Array
from scara_control.paths.path import Path
from scara_control.timing.corners import blend_overlaps, through_points
from scara_control.timing.profile import Profiles
from scara_control.timing.stated import Stated
from scara_control.timing.timeline import Timeline

# The blend at an exact point takes this share of the shorter of its two moves.
_EXACT_SHARE = 2 / 3


def lay_out(
    path: Path, stated: Stated, duration: Array, ramp: Array, rounding: Array, period: float
) -> Timeline:
    """``duration`` is from point to point. Next to an exact point, a move reaches beyond it."""
    overlap, exact = stated.early.copy(), stated.exact
    ramp_in, ramp_out, whole = ramp.copy(), ramp.copy(), duration.copy()
    if len(exact):
        overlap[exact] = _EXACT_SHARE * np.minimum(duration[exact], duration[exact + 1])
        for moves in (exact, exact + 1):
            whole[moves] += overlap[exact] / 2
            ramp_in[moves] = ramp_out[moves] = duration[moves] / 2
        ramp_out[exact] = ramp_in[exact + 1] = overlap[exact]
    profiles = Profiles(whole, ramp_in, ramp_out, rounding)
    if len(exact):
        path = through_points(path, profiles, exact)

    # No more than two moves may run at once, so each end of a move gets half of what is left.
    loose = np.isin(stated.via, ("blend", "rise", "fall"))
    left = np.maximum(whole - overlap - np.roll(overlap, 1), 0.0)
    left /= np.maximum(1.0 * loose + np.roll(loose, 1), 1.0)
    longest = np.minimum(left, np.roll(left, -1))
    if len(corners := np.flatnonzero(stated.via == "blend")):
        # Within both ramps, the two speeds add up to no more than the higher one.
        ramps = np.minimum(ramp_out[corners], ramp_in[corners + 1])
        overlap[corners] = blend_overlaps(
            path, profiles, corners, stated.value[corners], np.minimum(longest[corners], ramps)
        )
    for kind, offset, ramps in (("rise", 0, ramp_out), ("fall", 1, ramp_in)):
        if len(corners := np.flatnonzero(stated.via == kind)):
            share = 1 - stated.value[corners] / path.shapes.length[corners + offset]
            within = profiles.time_within(corners + offset, np.maximum(share, 0.0), ramps)
            overlap[corners] = np.minimum(longest[corners], within)
    _check_exact_times(path, stated, overlap)
    return Timeline(path, profiles, _starts(whole, overlap, stated.timed, period), overlap)


def _starts(duration: Array, overlap: Array, timed: Array, period: float) -> Array:
    """A move that sets off from rest waits for the next tick, unless its time is stated."""
    steps = np.concatenate(([0.0], (duration - overlap)[:-1]))
    waits = ~timed.astype(bool) & (np.roll(overlap, 1) == 0)
    starts, now = [], 0.0
    for step, wait in zip(steps.tolist(), waits.tolist(), strict=True):
        now = round(math.ceil((now + step) / period - 1e-6) * period if wait else now + step, 12)
        starts.append(now)
    return np.array(starts)


def _check_exact_times(path: Path, stated: Stated, overlap: Array) -> None:
    cut = np.flatnonzero((overlap > 0) & (stated.via != "exact"))
    if path.first.time is not None and len(cut) and (stated.exact > cut[0]).any():
        move = path.moves[stated.exact[stated.exact > cut[0]][0]]
        raise RefusedError(
            f"{move.step.place}: {move.name} cannot be passed at its stated time, because rounding "
            f"the corner at {path.moves[cut[0]].name} brings all later moves forward"
        )
