# The task of the project in NYU's Foundations of Robotics: lift, carry round two corners, lower.
# Times are in s, positions in m and angles in rad. The format is described in docs/programs.md.
format: 1
name: course
acceleration: 7.5398223686155035  # 2.4 pi
anticipation: 0.2
waypoints:
  - {name: p0, t: 0.0, x: 0.0, y: -0.8, z: 0.0, yaw: 0.0}
  - {name: p1, t: 0.6, x: 0.0, y: -0.8, z: 0.5, yaw: 0.0}
  - {name: p2, t: 2.0, x: 0.5, y: -0.6, z: 0.5, yaw: 0.0}
  - {name: p3, t: 3.4, x: 0.8, y: 0.0, z: 0.5, yaw: 0.0}
  - {name: p4, t: 4.0, x: 0.8, y: 0.0, z: 0.0, yaw: 0.0}
