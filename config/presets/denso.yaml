# Denso HSR through denso_robot_ros2. Give that arm's URDF as --robot; its joints are joint_1 to
# joint_4. Taken from the driver's source, and never run on a robot.
/**/controller:
  ros__parameters:
    driver: trajectory
    states: /joint_states
    commands: /denso_joint_trajectory_controller/joint_trajectory
    max_lag: 0.15
    # The robot's own cycle.
    point_spacing: 0.008

# How `scara sim` and the plant node imitate this driver.
/**/plant:
  ros__parameters:
    mode: servo
    feedback_rate: 125.0
    feedback_velocity: zero
    open_loop: true
