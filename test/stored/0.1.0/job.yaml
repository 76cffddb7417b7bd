format: 1
units: {length: mm, angle: deg}
start: {x: 800, y: 0, z: 300, yaw: 0}
moves:
  - {line: {by: {y: 10}}, duration: 0.15}
  - {gripper: close, payload: 2}
  - {joint: {by: {z: 10}}, duration: 0.15}
