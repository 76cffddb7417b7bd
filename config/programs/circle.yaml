# Draw a circle of 160 mm at 200 mm/s, with a pen that is mounted beside the tool's axis.
format: 1
name: circle
units: {length: mm, angle: deg}
profile: s-curve
frames:
  paper: {x: 880, y: 0, z: 100}
tools:
  pen: {x: 30, z: -50}
tool: pen
start: {name: above, x: 80, y: 0, z: 40, yaw: 0, frame: paper}
moves:
  - {line: {name: paper, z: 0, frame: paper}, speed: 100}
  - {circle: {x: 0, y: 0, frame: paper}, speed: 200, acceleration: 1000, jerk: 10000}
  - {line: {name: away, by: {z: 40}}}
