"""What the robot is: its description, kinematics and dynamics."""
