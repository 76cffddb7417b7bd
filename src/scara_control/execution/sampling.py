"""A driver's states as samples: when each was taken, whatever its stamp is worth."""

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

from scara_control.model.kinematics import Vector

UNKNOWN: Vector = (math.nan,) * 4

# A stamp that runs this much ahead of the arrivals has jumped.
_LARGEST_LEAD_NS = 250_000_000
# The period is measured over at least this many samples, and this much time.
_SAMPLES_FOR_PERIOD, _TIME_FOR_PERIOD_NS = 40, 400_000_000
# Messages come late and never early, so an early arrival says much more than a late one.
_LATE_WEIGHT, _EARLY_WEIGHT, _EARLIEST_FRACTION = 0.03, 0.3, 0.2
# A stamp that is older than this on arrival may be of another clock.
_OLDEST_NS = 20_000_000
_SAMPLES_FOR_SLIP, _SLIP_NS = 4, 30_000_000
# At this speed, in m/s or rad/s, a reading that stays the same is not of an arm at rest.
_LEAST_SPEED = 1e-4


class Sample(NamedTuple):
    """Vectors are of four joints in role order. A value that the driver lacks is NaN."""

    # On the driver's clock where its stamps are good, and never decreasing.
    time_ns: int
    stamp_ns: int
    # On our clock: the stamp where that is plausible, and else the arrival.
    sent_ns: int
    # None where no feedback has come, and the loop must go on without.
    position: Vector | None
    velocity: Vector = UNKNOWN
    effort: Vector = UNKNOWN
    # What the driver's clock reads beyond ``time_ns``. That is 0 unless its stamps are bad.
    clock_offset_ns: int = 0


def usual_step(steps: Sequence[float]) -> float:
    """Return the period of samples with these steps, of which many may span lost samples."""
    short = sorted(steps)[len(steps) // 5]
    return statistics.median(step for step in steps if step <= 1.5 * short)


class _Ages:
    """How old states are when they arrive, by a driver's clock that need not agree with ours."""

    def __init__(self) -> None:
        self._usual: int | None = None
        # The age and arrival of each state in a row that has been equally late.
        self._late: list[tuple[int, int]] = []

    def lateness(self, stamp_ns: int, arrived_ns: int) -> int:
        """Return how much older than usual a state is, or 0 if that is little."""
        age = arrived_ns - stamp_ns
        usual = age if self._usual is None else self._usual
        if age - usual > _OLDEST_NS:
            if self._late and abs(age - self._late[0][0]) > _OLDEST_NS:
                self._late.clear()
            self._late.append((age, arrived_ns))
            # A queue is soon worked off. States that stay as late show that a clock has slipped.
            if len(self._late) < _SAMPLES_FOR_SLIP or arrived_ns - self._late[0][1] < _SLIP_NS:
                return age - usual
            usual = age
        self._late.clear()
        self._usual = min(age, usual + round(_LATE_WEIGHT * (age - usual)))
        return 0


class Sampler:
    """Follows the stamps while they advance, and the smoothed arrivals while they do not.

    ``period_ns`` is the usual step, or None until it has been measured. The stamps of a
    ``simulated`` plant are its time, however they fare against the clock. Arrivals that are not
    ``on_the_wall_clock`` come in steps, and say nothing of a state's age.
    """

    def __init__(self, simulated: bool = False, on_the_wall_clock: bool = True) -> None:
        self.period_ns: int | None = None
        self.last: Sample | None = None
        self._simulated = simulated
        self._arrived_ns = self._delay_ns = self._late_ns = 0
        self._steps: list[int] = []
        self._reading: Sample | None = None
        self._ages = _Ages() if on_the_wall_clock and not simulated else None

    def take(self, stamp_ns: int, arrived_ns: int, q: Vector, v: Vector, effort: Vector) -> Sample:
        last, stamped = self.last, stamp_ns > 0
        if last is None or (self._simulated and stamp_ns > last.stamp_ns):
            time_ns = stamp_ns or arrived_ns
        else:
            step, waited = stamp_ns - last.stamp_ns, max(arrived_ns - self._arrived_ns, 0)
            stamped = step > 0
            if not 0 < step < waited + self._late_ns + _LARGEST_LEAD_NS:
                step = self._smooth(waited)
            time_ns = last.time_ns + step
            self._measure_period(step)
        sent_ns = stamp_ns if 0 <= arrived_ns - stamp_ns < _OLDEST_NS else arrived_ns
        offset_ns = (stamp_ns if stamped else arrived_ns) - time_ns
        self._arrived_ns = arrived_ns
        self.last = Sample(time_ns, stamp_ns, sent_ns, q, v, effort, offset_ns)
        ages = self._ages if stamped else None
        self._late_ns = late_ns = ages.lateness(stamp_ns, arrived_ns) if ages else 0
        if late_ns:
            # It has waited in a queue while we were held up, so the arm is no longer there.
            return Sample(time_ns + late_ns, stamp_ns, arrived_ns, None, clock_offset_ns=offset_ns)
        return self._up_to_date(self.last)

    def _measure_period(self, step_ns: int) -> None:
        if self.period_ns is None:
            steps = self._steps
            steps.append(step_ns)
            if len(steps) >= _SAMPLES_FOR_PERIOD and sum(steps) >= _TIME_FOR_PERIOD_NS:
                self.period_ns = max(round(usual_step(steps)), 1)

    def _smooth(self, waited_ns: int) -> int:
        """Return a step that is nearly a whole number of periods."""
        if self.period_ns is None:
            return waited_ns
        owed = self._delay_ns + waited_ns
        step = max(int(owed / self.period_ns + _EARLIEST_FRACTION), 1) * self.period_ns
        step += round((owed - step) * (_LATE_WEIGHT if owed > step else _EARLY_WEIGHT))
        step = max(step, 0)
        self._delay_ns = owed - step
        return step

    def _up_to_date(self, sample: Sample) -> Sample:
        """A reading that repeats although its velocity says that the arm moves is no reading.

        Fed back as it is, it would be answered with ever more effort.
        """
        last, v = self._reading, sample.velocity
        self._reading = sample
        is_repeated = last and (last.position, last.velocity) == (sample.position, v)
        if is_repeated and math.isfinite(sum(v)) and max(map(abs, v)) > _LEAST_SPEED:
            return sample._replace(position=None)
        return sample
