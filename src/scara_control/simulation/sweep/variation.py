"""What a sweep varies, and the values of each run: a function of the seed and the run's number."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from experiment_io.errors import InputError
from experiment_io.settings import build_settings, check_number
from scara_control.execution.experiment import Experiment
from scara_control.execution.motion import Motion
from scara_control.settings.plant import PlantSettings
from scara_control.settings.robot import LoadSettings
from scara_control.simulation.noise import draw, uniform

Range = tuple[float, float]

_LOAD_FACTORS, _MODEL_ERROR, _LARGEST_GAIN_FACTOR = (0.5, 1.5), 0.2, 1000.0
# An arm that carries nothing gets up to this share of the mass that its slide lifts.
_UNLOADED_FRACTION = 0.1


class Quantity(NamedTuple):
    name: str
    column: str
    label: str
    unit: str = ""

    @property
    def option(self) -> str:
        return f"--{self.name.replace('_', '-')}-range"


QUANTITIES = (
    Quantity("payload", "payload_kg", "payload", "kg"),
    Quantity("load_factor", "load_factor", "load factor"),
    Quantity("model_error", "model_error", "model error"),
    Quantity("delay", "delay_s", "delay", "s"),
    Quantity("kp", "kp_factor", "kp factor"),
    Quantity("kd", "kd_factor", "kd factor"),
)


class Case(NamedTuple):
    """One run: its number, its plant's seed, and a value for each of `QUANTITIES`."""

    run: int
    seed: int
    payload: float
    load_factor: float
    model_error: float
    delay: float
    kp: float
    kd: float


@dataclass(frozen=True)
class Variation:
    """``ranges`` are in the order of `QUANTITIES`."""

    seed: int
    ranges: tuple[Range, ...]

    @staticmethod
    def of(experiment: Experiment, motion: Motion, given: Mapping[str, Range]) -> Variation:
        """Lay the ``given`` ranges, by name, over those that suit the experiment."""
        plant, payload = experiment.settings.plant, experiment.payload
        ranges = {
            "payload": (payload, payload),
            "load_factor": (plant.load_factor, plant.load_factor),
            "model_error": (0.0, plant.model_error or _MODEL_ERROR),
            "delay": (plant.delay, plant.delay),
            "kp": (1.0, 1.0),
            "kd": (1.0, 1.0),
        }
        if not given.keys() & {"payload", "load_factor"}:
            ranges |= _default_loads(experiment, motion)
        return Variation(plant.seed, tuple(given.get(q.name, ranges[q.name]) for q in QUANTITIES))

    @property
    def varied(self) -> dict[Quantity, Range]:
        return {
            q: ends for q, ends in zip(QUANTITIES, self.ranges, strict=True) if ends[0] < ends[1]
        }

    def case(self, run: int) -> Case:
        key = draw(self.seed, run)
        values = [
            low if low == high else _short(low, high, uniform(key, channel))
            for channel, (low, high) in enumerate(self.ranges)
        ]
        return Case(run, key, *values)


def read_range(quantity: Quantity, given: ArrayLike) -> Range:
    """Take two ends or one number. Accept what `scara sim` does, so that any run replays."""
    ends = np.ravel(given).tolist()
    for value in ends:
        if quantity.name in ("kp", "kd"):
            check_number(value, quantity.option, 0, _LARGEST_GAIN_FACTOR)
        else:
            owner = LoadSettings if quantity.name == "payload" else PlantSettings
            build_settings(owner, {quantity.name: value}, quantity.option)
    if len(ends) not in (1, 2) or ends[0] > ends[-1]:
        cause = f"must be one number, or the lower end and then the upper, but is {ends}"
        raise InputError(quantity.option, cause)
    return float(ends[0]), float(ends[-1])


def sets_loads(motion: Motion) -> bool:
    return any(event.load for event in motion.events)


def _default_loads(experiment: Experiment, motion: Motion) -> dict[str, Range]:
    low, high = _LOAD_FACTORS
    if sets_loads(motion):
        factor = experiment.settings.plant.load_factor
        return {"load_factor": (low * factor, high * factor)}
    if experiment.payload:
        return {"payload": (low * experiment.payload, high * experiment.payload)}
    return {"payload": (0.0, _UNLOADED_FRACTION * experiment.plant_robot.masses.lifted)}


def _short(low: float, high: float, fraction: float) -> float:
    """Return the value at ``fraction`` of a range, with no more digits than are worth typing."""
    digits = 6 - math.floor(math.log10(high - low))
    return min(max(round(low + fraction * (high - low), digits), low), high)
