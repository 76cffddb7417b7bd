# A belt with a camera and an encoder, and a tray, for the light robot. See docs/conveyor.md.
format: 1
units: {length: mm, angle: deg}
clearance: 2
obstacles:
  table: {half_space: {normal: [0, 0, 1]}}
  belt: {box: [130, 1050, 58], at: {x: 400, y: -75, z: 29}}
  tray: {box: [170, 140, 38], at: {x: 170, y: 300, z: 19}}
  camera:
    - {cylinder: {radius: 10, length: 300}, at: {x: 310, y: -560, z: 150}}
    - {box: [130, 40, 40], at: {x: 360, y: -560, z: 300}}
conveyors:
  belt:
    origin: {x: 400, y: -560, z: 73, yaw: 90}
    window: [300, 860]
    encoder: belt/encoder
    scale: 40  # mm for each radian of its wheel
    camera: belt/parts
simulation:
  part: [40, 26, 12]
  gripper: {holding: holding}
  belts:
    belt: {every: 1.3, scatter: 35, turn: 60, speeds: [[0, 250], [6, 250], [7, 200], [9, 200], [10, 250]]}
