"""A shaper for one piece of a motion, from the model of the arm's springs.

While the motors follow the piece, the deflections δ obey the linearised equations

    M(t) δ̈ + D(t) δ̇ + K(t) δ = -f(t)

where f is the effort that the springs pass on. All four change with the pose and the load. The
ringing that is left at the end is linear in f, and so nearly linear in the shaper's weights. For
each length of shaper, least squares finds the weights that leave the least, for springs that are a
little softer and stiffer too. The length is chosen with which the tool settles soonest.
"""

import math
from typing import NamedTuple

import numpy as np

from scara_control.model.elasticity import held_modes, link_efforts, link_inertia
from scara_control.model.kinematics import Array, Vector, jacobian
from scara_control.model.robot import Robot
from scara_control.paths.route import TURN_LENGTH
from scara_control.timing.shapers import NO_SHAPER, Shaper
from scara_control.timing.shaping.pieces import Pieces

# The frequencies that are allowed for, as multiples of the model's.
_DETUNINGS = np.array([0.96, 0.98, 1.0, 1.02, 1.04])
# In m. It is under the 50 µm at which a report takes the tool to have settled.
_SETTLED = 35e-6
# The longest shaper, in periods of the slowest mode, and how finely the search goes.
_LONGEST, _LENGTHS, _MOST_COPIES, _ROUNDS = 2.5, 30, 25, 5
_LEAST_DAMPING, _NUDGE, _RIDGE = 0.005, 1e-6, 5e-6
_WAITS = np.append(0.0, np.geomspace(1e-3, 100.0, 200))


class _Ringing(NamedTuple):
    """The tool's ringing at the horizon, in m: a sine and a cosine for each detuning and mode."""

    left: Array
    # What it would be after each delay of the whole piece, along the last axis.
    by_delay: Array


def model_shaper(robot: Robot, k: Vector, pieces: Pieces, piece: int, period: float) -> Shaper:
    """``k`` is the `elastic_constants` for the load that is carried."""
    design = _Design(robot, k, pieces, piece, period)
    weights = np.ones(1)
    best = (math.inf, weights)
    expected = 0.0
    for _ in range(_ROUNDS):
        ringing = design.ringing(weights)
        seconds = design.time_to_settle(ringing.left, len(weights) - 1)
        best = min(best, (seconds, weights), key=lambda pair: pair[0])
        if seconds <= expected + period / 2:
            break
        expected, weights = design.best_weights(ringing)
    used = np.flatnonzero(best[1])
    return (
        Shaper(np.asarray(used * design.step, float), best[1][used]) if len(used) > 1 else NO_SHAPER
    )


class _Design:
    def __init__(self, robot: Robot, k: Vector, pieces: Pieces, piece: int, period: float) -> None:
        self._robot, self._k, self._pieces, self._piece = robot, k, pieces, piece
        self._roles = robot.elastic_roles
        end = tuple(self._joints(np.array([[pieces.high[piece]], [0.0], [0.0]]))[0, 0].tolist())
        modes = held_modes(robot, k, end)
        self.step = period * max(math.floor(0.6 / (modes.rates[:2].max() * period)), 1)
        self._most_delay = math.ceil(_LONGEST * math.tau / modes.rates[0] / self.step)
        self._decay = np.maximum(modes.damping_ratios, _LEAST_DAMPING) * modes.rates

        # From deflections and their rates to each mode's share of the tool's swing.
        levers = jacobian(robot.geometry, end)[:, self._roles] * [[1], [1], [1], [TURN_LENGTH]]
        swing = np.linalg.norm(levers @ modes.shapes, axis=0)[:, None]
        modal = swing * modes.shapes.T @ link_inertia(k, end, self._roles)
        self._output = np.block([[modal, 0 * modal], [0 * modal, modal / modes.rates[:, None]]])

        count = math.ceil((pieces.leave[piece] - pieces.enter[piece]) / self.step)
        time = pieces.enter[piece] + self.step * np.arange(count + self._most_delay + 1)
        distance, rate, _ = pieces.progress(np.full(len(time), piece), time)
        # Each step has its means, so a jump in acceleration counts from when it comes.
        middle = (distance[:-1] + distance[1:]) / 2 - pieces.low[piece]
        self._planned = np.array([middle, *np.diff([distance, rate]) / self.step])

    def ringing(self, weights: Array) -> _Ringing:
        """Return what the shaper with these weights, a step apart, leaves."""
        from scipy.signal import fftconvolve

        count = self._planned.shape[1]
        shaped = np.array([np.convolve(values, weights)[:count] for values in self._planned])
        progress = shaped + [[self._pieces.low[self._piece]], [0.0], [0.0]]
        # A nudge forwards would leave the piece at its end, where the nudge goes back instead.
        nudges = np.full((3, count), _NUDGE)
        nudges[0, progress[0] + _NUDGE > self._pieces.high[self._piece]] *= -1
        nudged = np.hstack([progress, *(progress + nudges * row[:, None] for row in np.eye(3))])
        states = np.zeros((3, 4, count, 8))
        states[..., :4] = self._joints(nudged).reshape(3, 4, count, 4)
        weight = link_efforts(self._k, *np.zeros((3, 8)))
        efforts = (link_efforts(self._k, *states) - weight)[..., self._roles]

        effect = self._effect_of_efforts(states[:, 0], efforts[0] + weight[self._roles])
        left = np.einsum("dtoj,tj->do", effect, efforts[0])
        slopes = np.einsum("dtoj,ptj->dopt", effect, (efforts[1:] - efforts[0]) / nudges[..., None])
        copies = fftconvolve(slopes, self._planned[None, None, :, ::-1], axes=3).sum(axis=2)
        copies = copies[..., count - 1 : count + self._most_delay]
        return _Ringing(left, copies + (left - copies[..., : len(weights)] @ weights)[..., None])

    def best_weights(self, ringing: _Ringing) -> tuple[float, Array]:
        """Return the time from the planned end until the tool has settled, and the weights."""
        from scipy.optimize import nnls

        best = (self.time_to_settle(ringing.by_delay[..., 0], 0), np.ones(1))
        for length in np.unique(np.geomspace(1, self._most_delay, 3 * _LENGTHS).astype(int)):
            if length * self.step >= best[0]:
                break
            delays = np.unique(np.linspace(0, length, _MOST_COPIES).round().astype(int))
            columns = ringing.by_delay[..., delays]
            rows = (columns * np.tile(self._regrowth(length), 2)[:, None]).reshape(-1, len(delays))
            # With one row for their sum, any multiple of the best weights solves it.
            matrix = np.vstack((rows, _RIDGE * np.eye(len(delays)), np.full(len(delays), _SETTLED)))
            found = nnls(matrix / _SETTLED, np.eye(len(matrix))[-1], maxiter=1000)[0]
            found /= found.sum()
            if found[0] > 0 and (seconds := self.time_to_settle(columns @ found, length)) < best[0]:
                best = (seconds, np.bincount(delays[found > 0], found[found > 0]).astype(float))
        return best

    def time_to_settle(self, left: Array, length: int) -> float:
        """Return the shaper's length plus the wait for the ringing, on average over detunings."""
        amplitudes = np.hypot(*np.split(left, 2, axis=1)) * self._regrowth(length)
        swings = amplitudes @ np.exp(-self._decay[:, None] * _WAITS)
        waits = _WAITS[np.minimum(np.count_nonzero(swings > _SETTLED, axis=1), len(_WAITS) - 1)]
        return float(length * self.step + waits.mean())

    def _regrowth(self, length: int) -> Array:
        """Return how much larger each mode is at the end of a shaper than at the horizon."""
        seconds = (self._most_delay - length) * self.step
        return np.asarray(np.exp(np.minimum(self._decay * seconds, 10.0)))

    def _effect_of_efforts(self, states: Array, efforts: Array) -> Array:
        """Return the ringing per unit of f, by detuning, step, output and joint."""
        roles, size, h = self._roles, len(self._roles), self.step
        nudged = np.tile(states[:, None, None], (1, 3, size, 1, 1))
        for order in range(3):
            nudged[order, order, np.arange(size), :, np.add(roles, 4)] += _NUDGE
        slopes = (link_efforts(self._k, *nudged)[..., roles] - efforts) / _NUDGE
        stiffness, damping, inertia = slopes.transpose(0, 2, 3, 1)
        mobility = np.linalg.inv(inertia)

        system = np.zeros((len(_DETUNINGS), len(efforts), 2 * size, 2 * size))
        system[..., :size, size:] = h * np.eye(size)
        system[..., size:, :size] = -h * mobility @ stiffness * _DETUNINGS[:, None, None, None] ** 2
        system[..., size:, size:] = -h * mobility @ damping
        # Padé's approximation of the exponential, which neither adds nor takes energy.
        even = np.eye(2 * size) + system @ system / 12
        back = np.linalg.inv(even - system / 2)
        transition, kick = back @ (even + system / 2), -h * back[..., size:] @ mobility
        onwards = np.empty(system.shape)
        onwards[:, -1] = self._output
        for row in range(len(efforts) - 1, 0, -1):
            onwards[:, row - 1] = onwards[:, row] @ transition[:, row]
        return np.asarray(onwards @ kick)

    def _joints(self, progress: Array) -> Array:
        sample = self._pieces.sample(np.full(progress.shape[1], self._piece), progress)
        return self._pieces.schedule.path.route.joints(sample)
