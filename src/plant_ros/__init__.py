"""The ROS 2 code that every plant shares: its node, spinning, QoS, parameters and launching."""

__all__: list[str] = []
