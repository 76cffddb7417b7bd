# A self-built arm on ODrives, through odrive_ros2_control and a joint_trajectory_controller with
# `command_interfaces: [effort]` (Jazzy or later). That controller closes the loop with its own
# gains, and adds our inverse dynamics. It holds the arm if we die. Never run on a robot.
/**/controller:
  ros__parameters:
    driver: trajectory
    states: /joint_states
    commands: /joint_trajectory_controller/joint_trajectory
    # The plugin ignores <transmission>, so we apply the robot YAML's gear ratios.
    motor_positions: true
    max_lag: 0.05

# How `scara sim` and the plant node imitate this driver.
/**/plant:
  ros__parameters:
    mode: servo
    feed_forward: true
    motor_positions: true
