# A cell for the light robot: --robot light --cell workcell. See docs/cell.md.
format: 1
units: {length: mm, angle: deg}
clearance: 5
obstacles:
  table: {half_space: {normal: [0, 0, 1]}}
  feeder: {box: [160, 70, 60], at: {x: 330, y: -300, z: 30, yaw: -40}}
  wall: {box: [300, 10, 130], at: {x: 330, y: 170, z: 65}}
  tray: {box: [170, 120, 30], at: {x: 260, y: 290, z: 15}}
  camera:
    - {cylinder: {radius: 15, length: 800}, at: {x: 455, y: -20, z: 400}}
    - {box: [120, 50, 50], at: {x: 420, y: -20, z: 790}}
keep_in:
  guard: {box: [850, 1100, 900], at: {x: 175, z: 400}}
