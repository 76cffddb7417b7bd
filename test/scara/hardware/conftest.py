"""A simulated arm that stands in for hardware, and the truth about what it did."""

import json

import numpy as np
import pytest

from plant_ros.graph import ros_arguments

START = (-0.927295218, -1.287002218, 0.8, 2.214297436)


class Arm:
    """A plant node. ``rows`` has the true stamp, round trip, q, v and effort of each tick."""

    start = START

    def __init__(self, probe, process):
        from std_msgs.msg import Float64MultiArray

        self.probe, self.process = probe, process
        self._batches = probe.listen(Float64MultiArray, "plant_log")
        probe.until(lambda: self._batches and probe.state("plant"))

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

    def run_for(self, ticks):
        end = self.ticks + ticks
        self.probe.until(lambda: self.ticks >= end)

    def wait_for_rest(self, ticks=300, speed=2e-3):
        self.run_for(ticks)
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


@pytest.fixture
def start_node(probe, spawn):
    def start(name, **parameters):
        pairs = [f"{k}:={json.dumps(v)}" for k, v in ({"priority": 0} | parameters).items()]
        options = [word for pair in pairs for word in ("-p", pair)]
        module = "scara_control.nodes.executables"
        return spawn(module, name, *ros_arguments(probe.namespace), *options)

    return start


@pytest.fixture
def start_arm(probe, start_node):
    def start(**parameters):
        return Arm(probe, start_node("plant", **{"initial_position": START} | parameters))

    return start
