# Epson GX and RS through epson-robot-ros2. Give that arm's URDF as --robot; its joints are
# j1_joint to j4_joint. Taken from the driver's source, and never run on a robot.
/**/controller:
  ros__parameters:
    driver: trajectory
    states: /joint_states
    commands: /epson_joint_trajectory_controller/joint_trajectory
    # Commands pass a buffer, and the trajectory's clock falls behind when a cycle is late.
    max_lag: 0.2
    # The driver counts its own cycles, and goes back to the wall clock with each new trajectory.
    # So a trajectory is replaced in mid-move only to stop.
    splices: false
    stop_time: 0.2

# How `scara sim` and the plant node imitate this driver.
/**/plant:
  ros__parameters:
    mode: servo
    feedback_rate: 500.0
    feedback_velocity: not_finite
    servo_delay: 0.01
