"""The plant node: the cart on the node that all plants share, and the topic that pushes it."""

from dataclasses import asdict

from rclpy.node import Node
from std_msgs.msg import Float64MultiArray

from cart_pendulum_sim.model.plant import CartPlant
from cart_pendulum_sim.settings import Cart, PlantSettings
from experiment_io.errors import InputError
from plant_ros import qos
from plant_ros.parameters import declare_settings
from plant_ros.plant_node import PlantNode


def cart_plant_node(node: Node) -> PlantNode:
    cart, settings = declare_settings(node, Cart), declare_settings(node, PlantSettings)
    plant = CartPlant(cart, settings)

    def on_push(message: Float64MultiArray) -> None:
        try:
            plant.push(tuple(message.data))
        except InputError as error:
            node.get_logger().warning(f"ignoring {error}", throttle_duration_sec=1.0)

    node.create_subscription(Float64MultiArray, "push", on_push, qos.QUEUE)
    return PlantNode(node, plant, **asdict(cart), **asdict(settings))
