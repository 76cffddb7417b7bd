# What the course robot's URDF cannot hold. The format is described in docs/robots.md.
format: 1
urdf: ../urdf/course_scara.urdf
tool: tool
payload_link: payload
joints:
  theta1: {gear_ratio: 1, rotor_inertia: 0.0001, motor_friction: 0.0001, kp: 1000, kd: 100}
  theta2: {gear_ratio: 1, rotor_inertia: 0.0001, motor_friction: 0.0001, kp: 1000, kd: 100}
  d3: {gear_ratio: 50, rotor_inertia: 0.01, motor_friction: 0.01, kp: 500, kd: 70}
  theta4: {gear_ratio: 20, rotor_inertia: 0.005, motor_friction: 0.005, kp: 500, kd: 80}
