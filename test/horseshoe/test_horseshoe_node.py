"""The plant node over DDS, alone and under `horseshoe run`."""

import functools
import json
import signal

import numpy as np
import pytest
import yaml

import horseshoe_sim as horseshoe
from experiment_io import InputError
from plant_ros.graph import ros_arguments

pytestmark = pytest.mark.usefixtures("ros")

MODULE = "horseshoe_sim.nodes.executables"


@pytest.fixture
def plant(probe, spawn):
    process = spawn(MODULE, *ros_arguments(probe.namespace), "-p", "lockstep:=true")
    probe.until(lambda: probe.state("plant") == "braked")
    return process


def call(probe, kind, name, **request):
    client = probe.node.create_client(kind, name)
    probe.until(client.service_is_ready)
    answer = client.call_async(kind.Request(**request))
    probe.until(answer.done)
    return answer.result()


def assert_same_throw(run, sim):
    assert np.array_equal(np.c_[run.q, run.v], np.c_[sim.q, sim.v])
    assert sim.impacts
    assert {key: run.summary[key] for key in sim.summary} == sim.summary
    assert run.summary["ticks"] == len(sim.t)


@pytest.mark.parametrize("lockstep", [True, False])
def test_the_node_computes_what_the_offline_simulation_does(tmp_path, lockstep):
    (scene := tmp_path / "near.yaml").write_text("start: [1.2, 0.01]")
    options = {"scene": scene, "spin": 1, "restitution": 0.1, "drag": 0, "duration": 0.8}
    run = horseshoe.run(lockstep=lockstep, **options)
    assert_same_throw(run, horseshoe.simulate(**options))
    assert run.summary["lockstep"] == lockstep
    assert not (lockstep and run.summary["late_ticks"])


def test_the_service_throws_again_with_the_parameters_of_the_moment(probe, plant, root):
    from rcl_interfaces.srv import SetParameters
    from rclpy.parameter import Parameter
    from sensor_msgs.msg import JointState
    from std_srvs.srv import Trigger
    from visualization_msgs.msg import MarkerArray

    from plant_ros.qos import LATCHED

    def throw():
        start = call(probe, Trigger, "throw").message.removeprefix("start_ns: ")

        def endings():
            ours = (s for s in probe.statuses("plant") if s.values.get("start_ns") == start)
            return [s.values for s in ours if s.state == "braked"]

        return probe.until(endings)[0]

    def set_parameter(name, value):
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        return call(probe, SetParameters, "plant/set_parameters", parameters=parameters).results[0]

    layout = yaml.safe_load((root / "config/horseshoe.rviz").read_text())["Visualization Manager"]
    (topic,) = (display["Topic"]["Value"] for display in layout["Displays"] if "Topic" in display)
    markers = probe.listen(MarkerArray, topic, LATCHED)
    states = probe.listen(JointState, "joint_states")
    waiting = probe.until(lambda: states)[0]
    assert (waiting.name, list(waiting.position)) == (["x", "y", "theta"], [0, 0, 0])

    first = throw()
    assert first["score"] == "ringer"
    dots = probe.until(lambda: markers and markers[-1].markers[0].points and markers[-1].markers[0])
    assert dots.header.frame_id == layout["Global Options"]["Fixed Frame"]
    assert (dots.points[0].x, dots.points[0].y) == pytest.approx((1.978, 0))
    probe.until(lambda: states[-1].position[0] > 1.9)

    assert "restitution must be a number from 0 to 1" in set_parameter("restitution", 2).reason
    assert throw() | {"start_ns": ""} == first | {"start_ns": ""}
    assert set_parameter("angle", 180).successful
    assert throw()["score"] == "miss"
    plant.send_signal(signal.SIGINT)
    assert (plant.communicate(timeout=60)[1], plant.returncode) == ("", 0)


def test_attach_throws_with_its_own_settings_but_not_its_own_scene(probe, plant, tmp_path):
    attach = functools.partial(horseshoe.run, attach=True, namespace=probe.namespace)
    (tmp_path / "other.yaml").write_text("start: [0, 1]")
    with pytest.raises(InputError, match="--scene: the running plant"):
        attach(scene=tmp_path / "other.yaml")
    assert_same_throw(attach(angle=45), horseshoe.simulate(angle=45))


def test_ctrl_c_keeps_the_log_so_far(probe, spawn, tmp_path):
    from std_msgs.msg import Float64MultiArray

    batches = probe.listen(Float64MultiArray, "plant_log")
    options = ["--drag=0", "--duration=60", "--namespace", probe.namespace, "--out", tmp_path]
    run = spawn("horseshoe_sim", "run", *options)
    probe.until(lambda: probe.state("plant") == "running")
    seen = len(batches)
    probe.until(lambda: len(batches) > seen + 6)
    (node,) = run.children()
    run.send_signal(signal.SIGINT)
    assert (run.communicate(timeout=60)[1].splitlines()[-1], run.returncode) == ("interrupted", 130)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert (summary["fault"], summary["score"], node.is_running()) == ("interrupted", None, False)
    assert 1 < summary["ticks"] < 60_000


def test_a_bad_parameter_ends_the_node(python):
    result = python(MODULE, *ros_arguments("/bad"), "-p", "restitution:=1.5", status=2)
    assert "restitution must be a number from 0 to 1, but is 1.5" in result.stderr
