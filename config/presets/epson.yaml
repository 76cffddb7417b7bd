# Epson GX and RS through epson-robot-ros2. Give that arm's URDF as --robot; its joints are
# j1_joint to j4_joint. Taken from the driver's source, and never run on a robot.
/**/controller:
  ros__parameters:
    driver: trajectory
    states: /joint_states
    commands: /epson_joint_trajectory_controller/joint_trajectory
    # Commands pass a buffer, and the trajectory's clock falls behind when a cycle is late.
    max_lag: 0.2
    point_spacing: 0.008
    # This driver starts a new trajectory from zero velocity, so stops are gentler.
    stop_time: 0.2
