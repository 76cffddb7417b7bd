"""When samples were taken, and how motors' values become the joints'."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from scara_control.execution.sampling import Sampler
from scara_control.execution.transmission import Transmission
from scara_control.model.kinematics import REST

MS = 10**6


@pytest.mark.parametrize("stamps", ["good", "zero", "stuck", "jumping"])
def test_samples_get_even_times_and_the_drivers_clock_whatever_their_stamps(stamps):
    rng, sampler, samples = np.random.default_rng(0), Sampler(), []
    ticks = [tick for tick in range(2000) if tick < 150 or tick % 97]
    for tick in ticks:
        taken, jump = 10**18 + tick * 4 * MS, 3600 * 10**9 * (tick > 1000)
        stamp = {"good": taken, "zero": 0, "stuck": 5, "jumping": taken + jump}[stamps]
        arrived = taken + round(rng.exponential(0.2 * MS))
        samples.append(sampler.take(stamp, arrived, REST, REST, REST))
    times = [sample.time_ns for sample in samples]
    assert sampler.period_ns == pytest.approx(4 * MS, rel=0.03)
    assert_allclose(np.diff(times)[150:], np.diff(ticks)[150:] * 4 * MS, atol=0.2 * MS)
    assert times[-1] - times[0] == pytest.approx(ticks[-1] * 4 * MS, abs=2 * MS)
    assert times[-1] + samples[-1].clock_offset_ns == (stamp if stamp > 5 else arrived)


def test_the_rate_is_the_drivers_even_if_most_of_its_states_are_missed():
    rng, sampler, stamp = np.random.default_rng(0), Sampler(), 10**18
    while sampler.period_ns is None:
        stamp += int(rng.choice([1, 1, 2, 3, 3, 7])) * MS + int(rng.normal(0, 0.03 * MS))
        sampler.take(stamp, stamp, REST, REST, REST)
    assert sampler.period_ns == pytest.approx(MS, rel=0.02)


def test_a_simulated_plant_that_was_held_up_keeps_its_own_time():
    sampler = Sampler(simulated=True)
    for stamp, arrived in ((10**9, 0), (13 * 10**8, MS), (13 * 10**8 + MS, 10**9)):
        assert sampler.take(stamp, arrived, REST, REST, REST).time_ns == stamp


@pytest.mark.parametrize("offset", [0, 7 * 10**9, -7 * 10**9], ids=["one clock", "behind", "ahead"])
def test_states_that_waited_for_us_are_no_readings_but_a_clock_may_slip(offset):
    sampler = Sampler()

    def take(stamp_ms, arrived_ms):
        stamp = 10**18 + stamp_ms * MS
        sample = sampler.take(stamp + offset, 10**18 + arrived_ms * MS, REST, REST, REST)
        return (sample.time_ns - 10**18 - offset) // MS, sample.position is not None

    assert all(take(t, t) == (t, True) for t in range(0, 100, 4))
    # We are held up twice, and each time find an old state first.
    assert take(100, 400) == (400, False)
    assert take(404, 700) == (700, False)
    assert take(700, 700) == (700, True)
    # The driver loses a second, for good.
    readings = [take(t, t + 1000)[1] for t in range(704, 800, 4)]
    assert readings == [False] * 8 + [True] * 16


def test_gears_multiply_motion_and_keep_the_power(load, course_urdf):
    joints = "joints: {d3: {gear_ratio: 250, coupling: {theta4: 12}}, theta4: {gear_ratio: -12}}"
    gears = Transmission(load(course_urdf, f"tool: tool\n{joints}"))
    v, effort = np.random.default_rng(0).normal(size=(2, 4))
    assert_allclose(gears.motor_motion(v), (v[0], v[1], 250 * v[2] + 12 * v[3], -12 * v[3]))
    assert gears.motor_efforts(effort) @ gears.motor_motion(v) == pytest.approx(effort @ v)
    back = gears.joint_state(*gears.motor_motion([v, v]), gears.motor_efforts(effort))
    assert_allclose(back, (v, v, effort))
