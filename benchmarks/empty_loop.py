"""One side of a 1 kHz loop that computes nothing: a JointState each way, as rclpy is mostly used.

The plant side prints its round trips as JSON, with null for a late one. See real_time.py.
"""

import argparse
import json
import time

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from sensor_msgs.msg import JointState

from plant_ros import qos
from plant_ros.scheduling import take_priority
from plant_ros.spinning import make_executor

NAMES = ["theta1", "theta2", "d3", "theta4"]


class Plant:
    def __init__(self, node: Node) -> None:
        self.trips: list[float | None] = []
        self._state = JointState(name=NAMES, position=[0.1] * 4, velocity=[0.2] * 4)
        self._state.effort = [0.3] * 4
        self._sent_at, self._began, self._trip = 0.0, 0.0, None
        self._publisher = node.create_publisher(JointState, "state", qos.STREAM)
        node.create_subscription(JointState, "command", self._on_command, qos.STREAM)
        node.create_timer(1e-3, self._on_tick)

    def _on_tick(self) -> None:
        if self._began:
            due = int((time.perf_counter() - self._began) * 1e3) - len(self.trips)
            self.trips += [self._trip, *[None] * (due - 1)]
        self._state.header.stamp.sec += 1
        self._trip, self._sent_at = None, time.perf_counter()
        self._publisher.publish(self._state)

    def _on_command(self, command: JointState) -> None:
        if command.header.stamp.sec == self._state.header.stamp.sec:
            self._trip = time.perf_counter() - self._sent_at
            if not self._began:
                self._began = self._sent_at + 5e-4
                print("started", flush=True)


def answer_states(node: Node) -> None:
    publisher = node.create_publisher(JointState, "command", qos.STREAM)
    command = JointState(name=NAMES, effort=[0.3] * 4)

    def answer(state: JointState) -> None:
        command.header.stamp = state.header.stamp
        publisher.publish(command)

    node.create_subscription(JointState, "state", answer, qos.NEWEST_STATE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("side", choices=["plant", "controller"])
    parser.add_argument("executor", choices=["stock", "events"])
    parser.add_argument("priority", type=int)
    parser.add_argument("seconds", type=float)
    options = parser.parse_args()
    rclpy.init()
    node = rclpy.create_node(options.side, namespace="/empty")
    executor = SingleThreadedExecutor() if options.executor == "stock" else make_executor()
    executor.add_node(node)
    plant = Plant(node) if options.side == "plant" else answer_states(node)
    take_priority(options.priority, node.get_namespace())
    end = time.monotonic() + options.seconds
    while time.monotonic() < end:
        executor.spin_once(timeout_sec=0.1)
    if plant:
        print(json.dumps(plant.trips))
    executor.shutdown()
    node.destroy_node()
    rclpy.shutdown()


if __name__ == "__main__":
    main()
