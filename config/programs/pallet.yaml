# Take six parts of 2 kg from a feeder, and put them in a tray that is turned by 30 degrees.
format: 1
name: pallet
units: {length: mm, angle: deg}
frames:
  table: {x: 740, y: 250, z: 100, yaw: 30}
points:
  rest: {x: 800, y: 0, z: 300, yaw: 0}
  feeder: {x: 720, y: -400, z: 150, yaw: 0}
pallets:
  tray:
    first: {x: 0, y: 0, z: 0, yaw: 0, frame: table}
    counts: [3, 2]
    pitch: [60, 80]
start: rest
moves:
  - {gripper: open, payload: 1}  # the gripper alone
  - for_each: tray
    moves:
      - {jump: feeder, lift: 60}
      - {gripper: close, payload: {mass: 3, centre: [10, 0], inertia: 0.004}}
      - dwell: 0.1
      - {jump: tray, lift: 60}
      - {gripper: open, payload: 1}
      - dwell: 0.1
  - {line: {by: {z: 80}}, blend: 20}
  - joint: rest
