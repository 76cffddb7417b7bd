"""The ROS 2 side of the horseshoe."""
