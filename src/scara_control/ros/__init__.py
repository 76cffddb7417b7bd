"""Thin ROS 2 wrappers around the planner, the CLIK, the controller and the plant."""
