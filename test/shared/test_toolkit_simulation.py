"""Controllers in `simulate`, and seeing, copying and serving a mechanism."""

import copy
import json
import pickle
import re
import signal

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose

from experiment_io import InputError, RunFaultError
from lagrange_dynamics import derive, time_derivative

x, v, t, tau, force, length = sp.symbols("x v t tau F l")


@pytest.fixture(scope="module")
def mass():
    return derive(v**2 / 2, 0, [x], [v]).numeric({})


@pytest.mark.parametrize("start", [0.1045, *np.random.default_rng(0).uniform(0.01, 0.15, 12)])
def test_a_push_of_a_millisecond_is_never_missed(mass, start):
    motion = mass.simulate([0], [0], 0.2, lambda t, q, v: 1000.0 * (start <= t < start + 0.001))
    assert motion.v[-1] == pytest.approx(1, abs=1e-6)


def test_a_push_in_the_equations_is_not_missed_either():
    push = sp.Piecewise((1000, (t > 1.0045) & (t < 1.0055)), (0, True))
    motion = derive(v**2 / 2, 0, x, v, t, forces=[(x, push)]).numeric().simulate(0, 0, 1.2)
    assert motion.v[-1] == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize(("period", "step"), [(0.01, 0.01), (0.03, 0.01), (0.007, 0.1)])
def test_with_a_period_control_is_called_in_order_and_held(mass, period, step):
    """A held force moves a mass along parabolas, which gives the exact discrete loop."""
    calls = []

    def relay(t, q, v):
        calls.append(t)
        return -np.sign(q + 0.3 * v)

    motion = mass.simulate([0.1], [0], 2.1, relay, period=period, step=step)
    assert_allclose(calls, np.arange(round(2.1 / period)) * period, rtol=0, atol=1e-12)
    q, speed, samples = 0.1, 0.0, []
    for _ in calls:
        samples.append((q, speed, u := -np.sign(q + 0.3 * speed)))
        q, speed = q + speed * period + u * period**2 / 2, speed + u * period
    index = np.minimum(np.floor(motion.t / period + 1e-9).astype(int), len(calls) - 1)
    (q, speed, u), since = np.array(samples)[index].T, motion.t - index * period
    assert_allclose(motion.q[:, 0], q + speed * since + u * since**2 / 2, atol=1e-12)
    assert motion.u[:, 0].tolist() == u.tolist()


def test_what_cannot_run_without_a_period_says_so(mass):
    random, memory = np.random.default_rng(0), {"sum": 0.0, "t": 0.0, "q": 0.0}

    def integral(t, q, v):
        memory["sum"] += 1e-3 * q[0]
        return -q - v - memory["sum"]

    def difference(t, q, v):
        return (float(q[0]) - memory["q"]) / (t - memory["t"])

    for control in (
        integral,
        difference,
        lambda t, q, v: -q + random.normal(0, 1e-6),
        lambda t, q, v: -np.sign(q + v),
    ):
        with pytest.raises((InputError, RunFaultError), match="give period=SECONDS"):
            mass.simulate([0.1], [0], 10, control)


def test_dry_friction_that_sticks_names_its_remedy():
    block = derive(v**2 / 2, 0, x, v, forces=[(x, 0.3 - sp.sign(v))]).numeric()
    with pytest.raises(RunFaultError, match=r"ends at t = 0\.1428.*tanh"):
        block.simulate(0, -1.3 / 7, 5)


def test_the_time_is_never_taken_for_a_constant():
    with pytest.raises(InputError, match="time_derivative: t would be taken for a constant"):
        time_derivative(x + sp.sin(t), [x], [v])
    with pytest.raises(InputError, match="derive: tau would be taken for a constant"):
        derive(sp.Function("m")(tau) * v**2, 0, [x], [v])
    speed = time_derivative(x + sp.sin(tau), [x], [v])
    with pytest.raises(InputError, match="time_derivative took tau for a constant"):
        derive(speed**2 / 2, 0, [x], [v], tau)
    speed = time_derivative(x + sp.sin(tau), [x], [v], tau)
    assert derive(speed**2 / 2, 0, [x], [v], tau).time_varying[0] == -sp.sin(tau)


BOB = length * sp.Matrix([sp.sin(x), -sp.cos(x)])


@pytest.fixture(scope="module")
def pendulum():
    pushed = {"forces": [(BOB, [force, 0])], "inputs": [force]}
    return derive((length * v) ** 2 / 2, 9.81 * BOB[1], x, v, **pushed).numeric({length: 2})


def test_mechanisms_plants_and_motions_can_be_copied_and_pickled(pendulum):
    motion, plant = pendulum.simulate(1, 0, 0.1, lambda *_: 3), pendulum.plant(1)
    assert plant.step((3.0,)) == pytest.approx((3 * 2 * np.cos(1),))
    for clone in (copy.deepcopy, lambda thing: pickle.loads(pickle.dumps(thing))):
        assert clone(pendulum).simulate(1, 0, 0.1, lambda *_: 3).q.tolist() == motion.q.tolist()
        assert clone(motion).evaluate(BOB).tolist() == motion.evaluate(BOB).tolist()
        twin = clone(plant)
        for _ in range(99):
            twin.step((3.0,))
        assert twin.position == pytest.approx(motion.q[-1], abs=1e-10)
    assert plant.tick == 1


def test_an_animation_shows_the_points_where_they_are(pendulum, tmp_path):
    motion = pendulum.simulate(1, 0, 1)
    animation = motion.animate([(0, 0), BOB], [(-1, 0), (1, 0)], title="<b>swing</b>")
    page = animation.save(tmp_path / "swing.html").read_text()
    (scene,) = json.loads(re.search(r"animate\([^,]*, (\{.*\})\);", page)[1])["scenes"]
    time, *points = np.array(scene["shapes"][1]["points"]).T
    angle = np.interp(time, motion.t, motion.q[:, 0])
    assert_allclose(points[2:], [2 * np.sin(angle), -2 * np.cos(angle)], atol=1e-3)
    assert "<b>swing" not in page
    assert animation._repr_html_().startswith("<iframe")
    assert len(motion.plot().axes) == 3
    for chains in ([BOB], [[(0, 0, 0)]], []):
        with pytest.raises(InputError, match="needs lists of points"):
            motion.animate(*chains)


SERVER = """
import sympy as sp
from lagrange_dynamics import derive
from plant_ros import serve

x, v, F = sp.symbols("x v F")
serve(derive(v**2 / 2, 0, x, v, forces=[(x, 2 * F)], inputs=[F]).numeric().plant([0], [1]))
"""


def test_a_served_mechanism_coasts_and_takes_its_inputs_by_name(
    probe, spawn, tmp_path, monkeypatch
):
    from sensor_msgs.msg import JointState

    (tmp_path / "server.py").write_text(SERVER)
    monkeypatch.chdir(tmp_path)
    states = probe.listen(JointState, "joint_states")
    process = spawn("server", "--ros-args", "-r", f"__ns:={probe.namespace}")
    probe.until(lambda: states and states[-1].position[0] > 0.05 and probe.state("plant"))
    assert (probe.state("plant"), list(states[-1].velocity)) == ("coasting", [1])
    # One command acts for the 0.1 s of command_timeout.
    probe.publisher(JointState, "joint_commands").publish(JointState(name=["F"], effort=[5.0]))
    probe.until(lambda: states[-1].velocity[0] > 1 and not states[-1].effort[0])
    assert states[-1].velocity[0] == pytest.approx(2, abs=0.22)
    process.send_signal(signal.SIGINT)
    assert (process.communicate(timeout=60)[1], process.returncode) == ("", 0)
