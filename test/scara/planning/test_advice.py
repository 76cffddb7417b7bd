"""Advice works when it is followed, and refusals answer in the program's units."""

import json
import math
import re
from collections import Counter

import numpy as np
import pytest

from experiment_io import LimitError, RefusedError

MM = "units: {length: mm, angle: deg}\n"
NUMBER = r"(-?[\d.]+(?:e-?\d+)?)"


def follow(program, message):
    """Do to the last move what ``message`` says, and return the kind of advice."""
    move = program["moves"][-1]
    kind = next(key for key in ("line", "joint", "jump") if key in move)
    target = move[kind]

    def found(pattern):
        match = re.search(pattern.replace("#", NUMBER), message)
        return match and [float(number) for number in match.groups()]

    if place := found("to x = # and y = #"):
        target["x"], target["y"] = place
        return "shift"
    if lift := found("lift and a clear of at most #"):
        move["lift"] = lift[0]
        return "lift"
    if ends := found("keep z from # to #"):
        target["z"] = min(max(target["z"], ends[0]), ends[1])
        return "height"
    if turn := found("(?:add|take) # .* its yaw"):
        target["yaw"] += turn[0] * (1 if "; add" in message else -1)
        return "turn"
    if "use a joint move" in message:
        move["joint"] = move.pop("line")
        move.pop("acceleration", None)
        return "joint"
    if "'cross: joint'" in message:
        move["cross"] = "joint"
        return "joint"
    if rate := found(r"would fit with (?:an acceleration of )?# \w+/s²"):
        move["acceleration"] = rate[0]
        return "acceleration"
    if seconds := found(r"would fit in # s(?:,|$)"):
        move["duration"] = seconds[0]
        return "duration"
    if seconds := found(r"would fit in # s without accelerations"):
        move["duration"] = seconds[0]
        del move["acceleration"]
        return "duration"
    assert "no small change" in message
    return "none"


def random_program(rng):
    length, angle = rng.choice([("m", "rad"), ("mm", "deg"), ("in", "deg")])
    scale, turn = (
        {"m": 1, "mm": 1000, "in": 1 / 0.0254}[length],
        1 if angle == "rad" else 180 / math.pi,
    )
    radius, bearing = rng.uniform(0.72, 0.98), rng.uniform(-0.5, 0.5)
    z, yaw, move = rng.uniform(0.1, 0.6), 0.0, {}
    kind, fault = rng.choice(["line", "line", "joint", "jump"]), rng.integers(6)
    if fault == 0:
        radius = rng.choice([rng.uniform(0.05, 0.7), rng.uniform(1, 1.3)])
    elif fault == 1:
        z = rng.choice([-0.1, 0.74 if kind == "jump" else 0.9])
    elif fault == 2:
        yaw = rng.choice([-1, 1]) * rng.uniform(8, 10)
    elif fault == 3:
        radius, bearing = rng.uniform(0.72, 0.75), -2.0
    elif kind != "jump":
        move["duration"] = rng.uniform(0.05, 0.3)
        if fault == 5 and kind == "line":
            move["acceleration"] = 10 ** rng.uniform(0, 2) * scale
    x, y = radius * math.cos(bearing) * scale, radius * math.sin(bearing) * scale
    move[str(kind)] = {"x": x, "y": y, "z": z * scale, "yaw": yaw * turn}
    return {
        "units": {"length": length, "angle": angle},
        "start": {"joints": [0.6 * turn, -1.2 * turn, 0.7 * scale, 0.6 * turn]},
        "moves": [{"line": {"yaw": 0}}, move | {"lift": 0.04 * scale} if kind == "jump" else move],
    }


def test_a_random_refusal_goes_away_when_its_advice_is_followed(prepare):
    given = Counter()
    for seed in range(60):
        program = random_program(np.random.default_rng(seed))
        try:
            prepare(json.dumps(program))
        except RefusedError as error:
            advice = follow(program, str(error))
            given[advice] += 1
            if advice != "none":
                prepare(json.dumps(program))
    assert given.keys() >= {"shift", "lift", "height", "turn", "joint", "duration"}
    assert given["none"] <= given.total() / 10


def test_the_advice_for_a_dead_zone_knows_the_elbows_range(prepare):
    # At its limit of 90°, the elbow keeps the wrist 707.1 mm from the shoulder.
    text = MM + "start: [800, 0, 300]\nmoves: [line: [3, 0, 300]]"
    with pytest.raises(
        RefusedError, match=r"waypoint p1 .* move it 705 mm outwards, to x = 708 .* 707\.1 mm"
    ):
        prepare(text)


@pytest.mark.parametrize(
    ("move", "message"),
    [
        ("line: {x: 1200}", r"\(x = 1200, y = 0, z = 300\).* 1200 mm from .* 201 mm inwards"),
        ("line: {z: 900}", r"at 100 mm, outside its range of 250 to 1000 mm.* from 0 to 750 mm"),
        ("joint: {joints: {theta1: 100}}", r"at 100 deg, outside its range of -90 to 90 deg"),
        ("{line: {z: 700}, duration: 0.3}", r"a speed of 2000 mm/s, over its limit of 1500 mm/s"),
        (
            "{line: {z: 400}, duration: 1, acceleration: 300}",
            r"300 mm/s² is too small for the 100 mm .* with 400 mm/s², or in 1\.16 s",
        ),
        ("{jump: {y: 50}, top: 310, clear: 20}", "give it a top of 320 mm"),
    ],
)
def test_a_refusal_answers_in_the_programs_units(prepare, move, message):
    with pytest.raises(RefusedError, match=message):
        prepare(f"{MM}start: [800, 0, 300, 0]\nmoves: [{move}]")


@pytest.mark.parametrize("timing", ["program", "fastest"])
@pytest.mark.parametrize("units", ["", MM, "units: {length: in}\n"])
def test_an_arm_past_its_limits_comes_back_slowly_as_advised(prepare, robot, timing, units):
    outside = (math.pi / 2 + 0.03, -1.0, 0.2, 0.0)
    with pytest.raises(RefusedError, match=r"theta1 is .* past its limit and d3 is") as caught:
        prepare(units + "moves: [line: {by: {z: -0.1}}]", timing, measured=outside)
    _, q, v, _ = prepare(
        str(caught.value).split("slowly: ")[1], timing, measured=outside
    ).joints.arrays
    assert tuple(q[0]) == outside
    assert (np.diff(q[:, 0]) <= 0).all()
    assert all(map(lambda joint, end: joint.lower < end < joint.upper, robot.joints, q[-1]))
    assert 0.05 < np.abs(v / (3, 3, 1.5, 6)).max() <= 0.1


def test_an_arm_past_a_limit_may_only_go_inwards(prepare):
    outside = (1.8, -1.0, 0.5, 0.0)

    def turn(*angles, more=""):
        moves = ", ".join(f"{{joint: {{joints: {{theta1: {angle}}}}}{more}}}" for angle in angles)
        return prepare(f"moves: [{moves}]", measured=outside).joints

    assert turn(1.7).position[-1, 0] == 1.7
    assert np.abs(turn(1.0, more=", duration: 0.5").velocity).max() <= 0.3 + 1e-9
    for angles in ([1.81], [1.6, 1.7], [1.5, 1.6], [-1.6]):
        with pytest.raises(LimitError, match="theta1 would be at"):
            turn(*angles)
