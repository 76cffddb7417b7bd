"""The ROS 2 nodes, which wrap the plant and the controller."""
