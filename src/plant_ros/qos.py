"""The quality of service of each kind of topic."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

NEWEST_STATE = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
"""For reading states: only the newest matters, and every publisher is compatible."""

STREAM = QoSProfile(depth=1)
"""For commands, and for publishing states: reliable, so that every subscriber is compatible."""

QUEUE = QoSProfile(depth=1000)
"""For messages that all count. Volatile, so that a node that restarts never replays a motion."""

LONG_QUEUE = QoSProfile(depth=5000)
"""The same, for messages that come in bursts. Fast DDS keeps no more than this by default."""

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
"""For what a late subscriber still needs."""

LATCHED_QUEUE = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
"""For reading a latched topic that several nodes publish."""
