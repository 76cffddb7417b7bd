# The course task, through each point at its stated time and without stopping. It ends at 4.0 s.
format: 1
name: course-exact
acceleration: 7.5398223686155035  # 2.4 pi
via: exact
waypoints:
  - {name: p0, t: 0.0, x: 0.0, y: -0.8, z: 0.0, yaw: 0.0}
  - {name: p1, t: 0.6, x: 0.0, y: -0.8, z: 0.5, yaw: 0.0}
  - {name: p2, t: 2.0, x: 0.5, y: -0.6, z: 0.5, yaw: 0.0}
  - {name: p3, t: 3.4, x: 0.8, y: 0.0, z: 0.5, yaw: 0.0}
  - {name: p4, t: 4.0, x: 0.8, y: 0.0, z: 0.0, yaw: 0.0}
