from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import eigh

import scara_control as scara
from scara_control.model import generated_elastic
from scara_control.model.derivation import derive_scara
from scara_control.model.elasticity import elastic_constants, held_modes
from scara_control.model.load import Load
from scara_control.settings.plant import PlantSettings
from scara_control.simulation import elastic_arm
from scara_control.simulation.arm_builder import ArmBuilder

POSE = (0.3, 1.1, -0.1, 0.4)
SPRINGS = (3000.0, 1000.0, 2e5, 20.0)


def changed(robot, **per_joint):
    joints = [
        replace(joint, **{key: values[role] for key, values in per_joint.items()})
        for role, joint in enumerate(robot.joints)
    ]
    return replace(robot, joints=tuple(joints))


@pytest.fixture(scope="module")
def lossless(belt):
    zero = (0.0,) * 4
    free = changed(belt, lower=[-99] * 4, upper=[99] * 4)
    return changed(
        free, stiffness=SPRINGS, stiffness_damping=zero, damping=zero, coulomb_friction=zero
    )


def links_alone(robot, q):
    """The rigid arm's mass matrix without its rotors, which Pinocchio checks elsewhere."""
    drives = [replace(joint.drive, rotor_inertia=0.0) for joint in robot.joints]
    return changed(robot, drive=drives).carrying(2.0).mass_matrix(q)


def test_energy_is_conserved_without_damping(lossless):
    arm = ArmBuilder(lossless, 10**6).build(Load(2.0), PlantSettings())
    state = elastic_arm.at_rest(arm, POSE)
    state = state._replace(v=(1.0, -2.0, 0.0, 3.0), deflection=(0.02, -0.02, 0.0, 0.05))
    energies, deflections = [], []
    for _ in range(300):
        x, v = state.q + state.deflection, state.v + state.deflection_rate
        energies.append(generated_elastic.energy(x, v, arm.k))
        deflections.append(state.deflection[0])
        state, _ = elastic_arm.move(arm, state, [], (0.0,) * 4)
    assert min(deflections) < -0.01
    in_springs = 3000 * 0.02**2 / 2
    assert np.ptp(energies) < 1e-4 * in_springs


def test_with_still_springs_it_is_the_rigid_arm(belt):
    q, v, a = np.random.default_rng(0).uniform(-1, 1, (3, 4))
    x, rates, accelerations = (np.append(values, np.zeros(4)) for values in (q, v, a))
    efforts = generated_elastic.inverse_dynamics(
        x, rates, accelerations, elastic_constants(belt, 2.0)
    )
    assert_allclose(efforts[:4], belt.carrying(2.0).inverse_dynamics(q, v, a), atol=1e-10)


def test_the_generated_code_is_that_of_the_lagrangian():
    equations, parameters = derive_scara(elastic=True)
    assert tuple(map(str, parameters)) == generated_elastic.PARAMETERS
    rng = np.random.default_rng(1)
    p, x, v = rng.uniform(0.5, 1.5, len(parameters)), *rng.uniform(-1, 1, (2, 8))
    values = dict(zip([*parameters, *equations.q, *equations.v], [*p, *x, *v], strict=True))
    bias = (equations.coriolis + equations.gravity + equations.friction).xreplace(values)
    k = generated_elastic.constants(tuple(p))
    assert_allclose(
        generated_elastic.inverse_dynamics(x, v, 0 * v, k), np.ravel(bias).astype(float)
    )
    mass = np.array(equations.mass_matrix.xreplace(values), float)
    assert_allclose(generated_elastic.mass_matrix(x, k), mass, atol=1e-12)


def test_the_links_ring_in_the_modes_of_the_linearised_equations(lossless):
    # With no motor on a moving link, held motors add nothing to what the springs carry.
    drives = [replace(joint.drive, carriers=frozenset()) for joint in lossless.joints]
    robot = changed(lossless, drive=drives)
    squares, shapes = eigh(np.diag(SPRINGS), links_alone(robot, POSE))
    assert_allclose(held_modes(robot, elastic_constants(robot, 2.0), POSE).rates, squares**0.5)
    arm = ArmBuilder(robot, 10**6, servoed=True).build(Load(2.0), PlantSettings())
    for rate, shape in zip(squares**0.5, 1e-6 * shapes.T, strict=True):
        state = elastic_arm.at_rest(arm, POSE)._replace(deflection=tuple(arm.sag + shape))
        for _ in range(60):
            state = elastic_arm.brake(arm, state)
        swing = np.subtract(state.deflection, arm.sag)
        assert_allclose(swing, shape * np.cos(rate * 0.06), atol=2e-3 * np.abs(shape).max())
    assert arm.sag[2] == pytest.approx(-(0.7 + 0.15 + 2) * 9.81 / 2e5)


@pytest.fixture(scope="module")
def rung(job):
    step = job("{joint: {y: -140}}", "dwell: 1.5")
    return scara.simulate(step, robot="light-elastic", payload=2, settings="epson")


def test_encoders_see_the_motors_and_the_accelerometer_the_tool(rung):
    late = rung.t > rung.summary["motion_s"] + 0.4
    assert np.ptp(rung.columns["q_meas.shoulder"][late]) < 1e-3 * np.ptp(rung.q[late, 0])
    curvature = np.gradient(np.gradient(rung.tool[:, 1], rung.t), rung.t)[late][:-3]
    read = np.convolve(rung.columns["imu.y"], [0.5, 0.5])[:-1][late][:-3]
    assert_allclose(read, curvature, atol=0.03 * np.abs(curvature).max())
    assert_allclose(rung.columns["imu.z"][late], 9.81, atol=1e-3)


def test_the_report_gives_ringing_and_settling(rung, tmp_path):
    [stop] = rung.summary["stops"]
    distance = np.linalg.norm(rung.tool[:, :3] - (0.38, -0.14, 0.2), axis=1)
    assert stop["t"] + stop["settling_s"] == pytest.approx(rung.t[distance > 50e-6][-1], abs=0.04)
    assert stop["ringing_m"] == pytest.approx(distance[rung.t > stop["t"] + 0.02].max(), rel=0.3)
    assert "Ringing and settling" in (rung.save(tmp_path) / "report.html").read_text()


@pytest.mark.parametrize("law", ["computed-torque", "adaptive", "pd"])
def test_the_default_gains_hold_an_elastic_arm_with_delay(law, job, robot_file, monkeypatch):
    monkeypatch.setenv("SCARA_CONTROL_COMPILE", "never")
    spring = "stiffness: {}, stiffness_damping: {}".format
    robot = robot_file(shoulder=spring(18000, 50), elbow=spring(7000, 15))
    move = job("{joint: {y: -100}, duration: 0.3}")
    run = scara.simulate(
        move,
        robot=robot,
        payload=5,
        settings=["realistic", {"controller": {"contact_force": 0}}],
        controller=law,
    )
    assert not run.fault
    assert not run.summary["saturated_ticks"]
    assert np.abs(run.v[-100:, :2]).max() < 0.02


def test_a_motor_without_inertia_needs_a_servo(robot_file, job):
    robot = scara.load_robot(robot_file(shoulder="stiffness: 20000, stiffness_damping: 200"))
    drives = [
        replace(joint.drive, rotor_inertia=0.0, carriers=frozenset()) for joint in robot.joints
    ]
    robot, move = changed(robot, drive=drives), job("line: {y: -140}")
    with pytest.raises(scara.RefusedError, match="its 'rotor_inertia'"):
        scara.simulate(move, robot=robot)
    assert (
        scara.simulate(move, robot=robot, settings="denso").summary["stops"][0]["ringing_m"] > 1e-5
    )


@pytest.mark.parametrize(
    ("lines", "keys", "cause"),
    [
        ("", "stiffness: 0", "stiffness"),
        ("", "stiffness_damping: 3", "needs the joint's 'stiffness'"),
        ("shaping: fast", "kp: 900", "shaping must be a frequency"),
        ("resonances: [{frequency: 9, damping_ratio: 3}]", "kp: 900", "0.03 for 3%"),
    ],
)
def test_bad_values_are_refused_with_their_line(robot_file, lines, keys, cause):
    with pytest.raises(scara.InputError, match=rf"arm.yaml, line \d+: .*{cause}"):
        scara.load_robot(robot_file(lines, elbow=keys))
