"""Fit decaying sines to ring-downs. All share the frequencies and damping, and each has its sizes.

The sizes enter linearly, so only the poles are searched for (variable projection).
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scara_control.commissioning.resonance.ring_downs import RingDown
from scara_control.model.kinematics import Array
from scara_control.model.robot import Resonance

LOWEST_FREQUENCY = 1.5

_MOST_MODES, _MOST_DAMPING = 4, 0.3
# Of the rate, above which a frequency cannot be told from its alias.
_HIGHEST = 0.45
# A mode's peak is this many times the spectrum around it, with this share of the strongest's power.
_PROMINENCE, _OF_THE_STRONGEST = 8.0, 1e-3
# Peaks that are nearer to each other than this share are one mode that is not quite linear.
_DISTINCT = 0.08
# In 1/s: how quickly the end of a servo's own response dies away.
_CREEP = 25.0
_SPECTRUM_SECONDS = 8.0


class Mode(NamedTuple):
    """``shape`` is its direction among the channels, and ``power`` its share of the signal."""

    resonance: Resonance
    shape: Array
    power: float


def spectrum(ring_downs: Sequence[RingDown]) -> tuple[Array, Array]:
    """Return frequencies and the RMS amplitude at each, over the stretches and their channels."""
    period = ring_downs[0].period
    size, powers = round(_SPECTRUM_SECONDS / period), []
    for each in ring_downs:
        # A ring-down is strongest at its start, so the window only closes.
        window = np.cos(np.linspace(0, math.pi / 2, len(each.values)))[:, None] ** 2
        transform = np.fft.rfft(_fit(each, np.zeros((0, 2)))[1] * window, size, axis=0)
        powers.append(np.sum(np.abs(2 * transform / window.sum()) ** 2, axis=1))
    return np.asarray(np.fft.rfftfreq(size, period), float), np.sqrt(np.mean(powers, axis=0))


def find_modes(ring_downs: Sequence[RingDown]) -> tuple[list[Mode], list[RingDown]]:
    """Return the modes, strongest first, and what the fit leaves of each ring-down."""
    from scipy.optimize import least_squares

    def misses(poles: Array) -> Array:
        return np.concatenate([_fit(each, poles.reshape(-1, 2))[1].ravel() for each in ring_downs])

    def left_by(poles: Array) -> list[RingDown]:
        return [each._replace(values=_fit(each, poles)[1]) for each in ring_downs]

    highest, poles = _HIGHEST / ring_downs[0].period, np.zeros((0, 2))
    scale = float(np.linalg.norm(misses(poles))) + 1e-300
    while len(poles) < _MOST_MODES and (peak := _next_peak(left_by(poles), poles, highest)):
        guess = np.vstack((poles, (peak, 0.04)))
        bounds = np.tile(
            [[LOWEST_FREQUENCY / 2, 0.0], [highest * 1.1, 2 * _MOST_DAMPING]], len(guess)
        )
        found = least_squares(
            lambda x: misses(x) / scale,
            guess.ravel(),
            bounds=bounds,
            x_scale="jac",
            max_nfev=25,
            ftol=1e-6,
        )
        if np.sum((misses(poles) / scale) ** 2) - 2 * found.cost < _OF_THE_STRONGEST / 2:
            break
        poles = found.x.reshape(-1, 2)

    modes: list[Mode] = []
    for mode in sorted(_describe(ring_downs, poles), key=lambda mode: -mode.power):
        frequency, ratio = mode.resonance
        is_new = all(abs(frequency / m.resonance.frequency - 1) > _DISTINCT for m in modes)
        if is_new and ratio < _MOST_DAMPING and LOWEST_FREQUENCY < frequency < highest:
            modes.append(mode)
    return [m for m in modes if m.power > _OF_THE_STRONGEST * modes[0].power], left_by(poles)


def _next_peak(left: Sequence[RingDown], poles: Array, highest: float) -> float | None:
    from scipy.signal import find_peaks

    frequencies, amplitudes = spectrum(left)
    peaks = find_peaks(amplitudes)[0]
    for peak in peaks[np.argsort(-amplitudes[peaks])][:20]:
        frequency = float(frequencies[peak])
        around = amplitudes[np.abs(frequencies - frequency) < max(0.6 * frequency, 10.0)]
        is_clear = amplitudes[peak] ** 2 > _PROMINENCE * np.percentile(around, 25) ** 2 * (
            1 + 4 / len(left)
        )
        is_new = (np.abs(poles[:, 0] / frequency - 1) > _DISTINCT).all()
        if is_clear and is_new and LOWEST_FREQUENCY < frequency < highest:
            return frequency
    return None


def _waves(time: Array, poles: Array) -> Array:
    rates = math.tau * poles[:, 0] * (1j - poles[:, 1] / np.sqrt(1 - poles[:, 1] ** 2))
    return np.asarray(np.exp(time[:, None] * rates))


def _fit(ring_down: RingDown, poles: Array) -> tuple[Array, Array]:
    """Return each mode's complex size in each channel, and what is left over."""
    time, count = ring_down.time, len(poles)
    waves = _waves(time, poles)
    basis = np.column_stack((waves.real, waves.imag, np.exp(-_CREEP * time), time, 1 + 0 * time))
    sizes = np.linalg.lstsq(basis, ring_down.values, rcond=None)[0]
    return sizes[:count] + 1j * sizes[count : 2 * count], ring_down.values - basis @ sizes


def _describe(ring_downs: Sequence[RingDown], poles: Array) -> list[Mode]:
    """Return the poles as modes. Each size counts by the energy of its whole ring-down."""
    sizes = np.array(
        [
            _fit(each, poles)[0] * np.linalg.norm(_waves(each.time, poles), axis=0)[:, None]
            for each in ring_downs
        ]
    )
    modes = []
    for (frequency, ratio), own in zip(poles.tolist(), sizes.swapaxes(0, 1), strict=True):
        shape = np.linalg.svd(np.vstack((own.real, own.imag)), full_matrices=False)[2][0]
        power = float(np.sum(np.abs(own) ** 2) / np.sum(np.abs(sizes) ** 2))
        modes.append(Mode(Resonance(frequency, ratio), shape, power))
    return modes
