"""The ROS 2 code that every plant shares: its node, spinning, QoS, parameters and launching."""

from plant_ros.serving import serve

__all__ = ["serve"]
