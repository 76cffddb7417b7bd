"""The compiled closed loop against the interpreted one."""

import dataclasses
from concurrent.futures import ThreadPoolExecutor

import pytest
from numpy.testing import assert_allclose

from loop_compiler.compiler import SWITCH
from scara_control.model.load import Event, Load
from scara_control.settings import load_settings
from scara_control.simulation.closed_loop import ClosedLoop

pytest.importorskip("llvmlite")


@pytest.mark.parametrize("law", ["computed-torque", "adaptive"])
def test_both_give_the_same_rows(course, course_motion, monkeypatch, law):
    settings = load_settings("realistic").overridden(
        {"controller__law": law, "controller__integral": True}
    )
    experiment = dataclasses.replace(course, assumed_payload=1.0, settings=settings)
    events = (Event(0.8, load=Load(3.0, (0.05, 0.1), 0.1)), Event(2.0, assumed=Load(3.0)))
    motion = dataclasses.replace(course_motion, events=events)
    loops = []
    for choice in ("never", "always"):
        monkeypatch.setenv(SWITCH, choice)
        loops.append(ClosedLoop(experiment, motion))
    assert [loop.compiled for loop in loops] == [False, True]

    blow = {"push": (0.0, 0.0, -3000.0), "push_time": 0.2, "push_duration": 0.3}
    plants = [course.settings.plant, settings.plant, dataclasses.replace(settings.plant, **blow)]
    with ThreadPoolExecutor(3) as threads:
        compiled = list(threads.map(lambda p: loops[1].run(plant=p, keep_rows=True), plants))
    assert [run.fault is None for run in compiled] == [True, True, False]
    for plant, run in zip(plants, compiled, strict=True):
        interpreted = loops[0].run(plant=plant, keep_rows=True)
        assert run.fault == interpreted.fault
        assert_allclose(run.rows, interpreted.rows, rtol=1e-9, atol=1e-9)
        assert run.rms_error == pytest.approx(interpreted.rms_error, rel=1e-9)
