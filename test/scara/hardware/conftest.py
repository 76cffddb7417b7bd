"""A simulated arm that stands in for hardware, and the truth about what it did."""

import itertools
import json

import numpy as np
import pytest
import yaml

from plant_ros.graph import ros_arguments
from scara_control.programs.goals import program_to_joints

START = (-0.927295218, -1.287002218, 0.8, 2.214297436)
COMMAND_TOPICS = {
    "servo": "joint_trajectory_controller/joint_trajectory",
    "forward_command": "effort_controller/commands",
}
# These tests are about the processes and their topics, and run on the wall clock, where a busy
# machine may hold up any process. Faults are tested with the shipped timeouts in ../control.
PATIENT = {"feedback_timeout": 1.5, "max_lag": 1.5, "arrival_time": 30, "max_command_gap": 1.5}
# Few setpoints are quick to plan. The controller still runs at the rate of its feedback.
LOOP = {"rate": 200}


class Arm:
    """A plant node. ``rows`` has the true stamp, round trip, q, v and effort of each tick."""

    start = START

    def __init__(self, probe, process):
        from std_msgs.msg import Float64MultiArray

        self.probe, self.process = probe, process
        self._batches = probe.listen(Float64MultiArray, "plant_log")
        probe.until(lambda: self._batches and probe.state("plant"))
        self._ticks_per_ms = 1e6 / int(self.status.values["period_ns"])

    @property
    def ticks(self):
        return 50 * len(self._batches)

    def rows(self, since=0):
        return np.concatenate([m.data for m in self._batches[since // 50 :]]).reshape(-1, 14)

    @property
    def position(self):
        return np.array(self._batches[-1].data[-12:-8])

    @property
    def status(self):
        return self.probe.statuses("plant")[-1]

    def run_for(self, milliseconds):
        end = self.ticks + milliseconds * self._ticks_per_ms
        self.probe.until(lambda: self.ticks >= end)

    def wait_for_rest(self, milliseconds=300, speed=2e-3):
        self.run_for(milliseconds)
        ticks = round(milliseconds * self._ticks_per_ms)
        self.probe.until(lambda: np.abs(self.rows(self.ticks - ticks)[:, 6:10]).max() < speed)

    def set_fault(self, fault):
        from rcl_interfaces.srv import SetParameters
        from rclpy.parameter import Parameter

        request = SetParameters.Request(
            parameters=[Parameter("fault", value=fault).to_parameter_msg()]
        )
        return self.call(SetParameters, "plant/set_parameters", request).results[0]

    def call(self, service_type, name, request):
        node = self.probe.node
        client = next((c for c in node.clients if c.srv_name == name), None)
        client = client or node.create_client(service_type, name)
        self.probe.until(client.service_is_ready)
        answer = client.call_async(request)
        self.probe.until(answer.done)
        return answer.result()


def node_command(name, namespace, parameters):
    pairs = [f"{k}:={json.dumps(v)}" for k, v in parameters.items()]
    options = [word for pair in pairs for word in ("-p", pair)]
    return "scara_control.ros.executables", name, *ros_arguments(namespace), *options


@pytest.fixture
def start_node(probe, spawn):
    return lambda name, **parameters: spawn(*node_command(name, probe.namespace, parameters))


@pytest.fixture
def start_arm(probe, start_node):
    def start(**parameters):
        return Arm(probe, start_node("plant", **{"initial_position": START} | parameters))

    return start


class Cell:
    """A stand-in for a driver, and the user's commands that drive it."""

    def __init__(self, arm, spawn, folder, robot, driver, commands):
        self.arm, self.probe, self._spawn, self._robot = arm, arm.probe, spawn, robot
        self._folders = (folder / f"run{number}" for number in itertools.count())
        self.topic = f"{self.probe.namespace}/{commands}"
        self.namespace = f"{self.probe.namespace}/nodes"
        self.process = None
        self.settings = PATIENT | {
            "driver": driver,
            "states": f"{self.probe.namespace}/joint_feedback",
            "commands": self.topic,
            "allow_effort": True,
        }

    def _move(self, turn):
        """Return a joint move, which by default is long and slow."""
        self.since, q = self.arm.ticks, self.arm.position
        turn = turn or (1.2 if q[0] < 0 else -1.2)
        self.goal = q + turn * np.array([1.0, 0.2, -0.15, -0.5])
        return program_to_joints(self._robot, self.goal, 0.05).to_yaml()

    def run(self, *options, turn=None, program=None, dwell=None):
        """Start `scara run`."""
        self.out, move = next(self._folders), self._move(turn)
        self.out.mkdir()
        if dwell:
            move = json.dumps(
                (job := yaml.safe_load(move)) | {"moves": [*job["moves"], {"dwell": dwell}]}
            )
        (self.out / "job.yaml").write_text(program or move)
        sections = {"/**": LOOP, "/**/controller": self.settings}
        text = json.dumps({name: {"ros__parameters": v} for name, v in sections.items()})
        (self.out / "settings.yaml").write_text(text)
        files = [self.out / "job.yaml", "--settings", self.out / "settings.yaml", "--out", self.out]
        self.process = self._spawn(
            "scara_control", "run", *files, "--namespace", self.namespace, *options
        )

    def wait_until_moving(self):
        before = self.arm.position[0]

        def moving():
            assert self.process.poll() is None, self.process.stderr.read()
            return abs(self.arm.position[0] - before) > 0.03

        self.probe.until(moving)

    def finish(self, status):
        """Wait for the command's end. Return its messages and its summary, if it wrote one."""
        self.probe.until(lambda: self.process.poll() is not None)
        messages, summary = self.process.stderr.read(), self.out / "summary.json"
        assert "Traceback" not in messages, messages
        assert self.process.returncode == status, messages
        return " ".join(messages.split()), summary.exists() and json.loads(summary.read_text())

    def check_fault(self, cause, status=4):
        """The cause is reported, and the log so far is saved."""
        messages, summary = self.finish(status)
        assert summary["fault"].startswith(cause), summary["fault"]
        assert summary["fault"] in messages
        log = np.genfromtxt(self.out / "log.csv", delimiter=",", names=True, deletechars="")
        assert log["q.theta1"][0] == pytest.approx(self.arm.rows(self.since)[0, 2], abs=5e-3)
        assert np.ptp(log["q_d.theta1"]) > 0.01

    def check_safe(self, *, early=True):
        """The arm is at rest inside its limits, short of its goal, and its slide never fell."""
        if self.arm.process.poll() is None:
            self.arm.wait_for_rest()
        rows = self.arm.rows(self.since)
        for joint, q in zip(self._robot.joints, rows[:, 2:6].T, strict=True):
            assert joint.lower < q.min() <= q.max() < joint.upper
        # The moves take the slide down at up to 0.03 m/s, and a fall of 3 mm is faster than this.
        assert rows[:, 8].max() < 0.15
        assert (abs(self.arm.position[0] - self.goal[0]) > 0.1) == early

    def tell(self, service):
        from std_srvs.srv import Trigger

        return self.arm.call(Trigger, f"{self.namespace}/{service}", Trigger.Request())


@pytest.fixture
def start_cell(start_arm, spawn, tmp_path, robot):
    def start(mode, **habits):
        arm = start_arm(mode=mode, **{"rate": 250, "max_catch_up": 1.5} | habits)
        driver = "trajectory" if mode == "servo" else "effort"
        return Cell(arm, spawn, tmp_path, robot, driver, COMMAND_TOPICS[mode])

    return start
