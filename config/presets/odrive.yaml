# A self-built arm on ODrives, through odrive_ros2_control and a forward command controller with
# `interface_name: effort`. Read docs/hardware.md first. Never run on a robot.
# The safer way is the preset odrive-feed-forward, where ros2_control closes the loop.
/**/controller:
  ros__parameters:
    driver: effort
    states: /joint_states
    commands: /effort_controller/commands
    # The plugin ignores <transmission>, so we apply the robot YAML's gear ratios.
    motor_positions: true
    # The opt-in is left to you: --allow-effort, or
    # allow_effort: true
    # From a state to its torque, over ros2_control and CAN. More is measured at the start.
    expected_delay: 0.004
    max_angle_error: 0.05
    max_slide_error: 0.02
    saturation_time: 0.25
