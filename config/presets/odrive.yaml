# A self-built arm on ODrives, through odrive_ros2_control and a forward command controller with
# `interface_name: effort`. Read docs/hardware.md first. Never run on a robot.
# The plugin's angles and torques are the motors': geared joints need a transmission in between.
/**/controller:
  ros__parameters:
    driver: effort
    states: /joint_states
    commands: /effort_controller/commands
    # The opt-in is left to you: --allow-effort, or
    # allow_effort: true
    # From a state to its torque, over ros2_control and CAN. `scara tune` says what it allows.
    expected_delay: 0.004
    max_angle_error: 0.05
    max_slide_error: 0.02
    saturation_time: 0.25
