# The parameters of the nodes, which `scara plan` and `scara sim` read too.
# To change some, copy them to a file of your own and pass it as --settings or settings:=.
# Each is described in docs/ros.md and by `ros2 param describe`.
/**:
  ros__parameters:
    rate: 1000.0
    priority: 40

/**/clik:
  ros__parameters:
    kp: 1000.0
    kd: 200.0
    max_start_distance: 0.05
    max_start_angle: 0.2

# Without these the gains are the robot YAML's, or else follow from the rate.
# /**/controller:
#   ros__parameters:
#     kp: [1000.0, 1000.0, 500.0, 500.0]  # shoulder, elbow, slide, wrist
#     kd: [100.0, 100.0, 70.0, 80.0]

/**/plant:
  ros__parameters:
    slide_stop_margin: 0.02
    revolute_stop_margin: 0.05
