# Take six parts from a feeder to a tray behind a wall, past a camera's post:
#   scara sim light-tray --robot light --timing fastest
format: 1
name: light-tray
units: {length: mm, angle: deg}
cell: workcell
tools:
  gripper: {z: -50, mass: 0.6, shape: {box: [60, 30, 50], at: {z: -25}}}
tool: gripper
points:
  rest: {x: 280, y: -180, z: 200, yaw: 0}
  feeder: {x: 320, y: -290, z: 80, yaw: -40}
pallets:
  tray: {first: {x: 210, y: 265, z: 50, yaw: 0}, counts: [3, 2], pitch: [50, 50]}
start: rest
moves:
  - for_each: tray
    moves:
      - travel: feeder
      - gripper: close
        payload: {mass: 0.4, shape: {cylinder: {radius: 20, length: 20}, at: {z: -10}}}
      - dwell: 0.05
      - {travel: tray, allow: {tray: part}}  # the part is set down on it
      - {gripper: open, payload: 0}
      - dwell: 0.05
  - travel: rest
