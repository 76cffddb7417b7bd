"""Your own controller for the cart's plant node: here, poles placed on the light model."""

from contextlib import suppress

import numpy as np
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from scipy.signal import place_poles
from sensor_msgs.msg import JointState

JOINTS = ["x", "theta1", "theta2"]
CART_MASS, L1, L2, G = 1.0, 0.7, 0.5, 9.81

# About upright, with the state (x, theta1, theta2) and its rate: l θ'' = g θ + F / M.
A = np.block([[np.zeros((3, 3)), np.eye(3)], [np.diag([0, G / L1, G / L2]), np.zeros((3, 3))]])
B = np.array([[0, 0, 0, 1, 1 / L1, 1 / L2]]).T / CART_MASS
GAIN = place_poles(A, B, [-2, -2.5, -3, -4, -5, -6]).gain_matrix[0]


def answer(state: JointState) -> None:
    force = -GAIN @ [*state.position, *state.velocity]
    # The echoed header tells the plant which state this command answers.
    commands.publish(JointState(header=state.header, name=JOINTS, effort=[force, 0.0, 0.0]))


# Ctrl-C is left to Python, so that ROS is not shut down in the middle of a callback.
rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
node = rclpy.create_node("my_controller")
commands = node.create_publisher(JointState, "joint_commands", 1)
newest = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
node.create_subscription(JointState, "joint_feedback", answer, newest)
executor = SingleThreadedExecutor()
executor.add_node(node)
with suppress(KeyboardInterrupt):
    while True:
        executor.spin_once(timeout_sec=0.1)
