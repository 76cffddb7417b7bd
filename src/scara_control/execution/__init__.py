"""From a program to what an arm is sent: goals, the controller and its drivers. No ROS."""
