# Written by `scara identify` from log/log.csv.
# Load: 5 kg during the log, which is not counted as part of the arm.
# Efforts show only combinations of the numbers below, which summary.json lists. These links and
#   rotors are one possible arm with those combinations, so change none alone.
format: 1
urdf: ../../../../urdf/course_scara.urdf
tool: tool
payload_link: payload
joints:
  theta1: {gear_ratio: 1.0, rotor_inertia: 0.554578, kp: 1000.0, kd: 100.0, damping: 0.020985, coulomb_friction: 5.74802}
  theta2: {gear_ratio: 1.0, rotor_inertia: 8.43804e-05, kp: 1000.0, kd: 100.0, damping: 0.0, coulomb_friction: 3.81362}
  d3: {gear_ratio: 50.0, rotor_inertia: 0.00980529, kp: 500.0, kd: 70.0, damping: 25.875, coulomb_friction: 8.83129}
  theta4: {gear_ratio: 20.0, rotor_inertia: 0.00482045, kp: 500.0, kd: 80.0, damping: 2.0414, coulomb_friction: 0.590355}
links:
  upper_arm:
    mass: 24.3527
    centre: [0.2483358, 0.0, 0.0]
    inertia: 4.6271
  forearm:
    mass: 24.2934
    centre: [0.2515265, 0.0002053, 0.0]
    inertia: 4.86501
  quill:
    mass: 9.68801
    centre: [9.9e-06, 4.7e-06, 0.68]
    inertia: 1.45935e-06
  gripper:
    mass: 0.00200088
    centre: [8.1e-06, 4.46e-05, 0.045]
    inertia: 1.0331
