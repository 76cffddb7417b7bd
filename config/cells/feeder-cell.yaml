# A feeder, a tray and a reject bin for the light robot. See docs/signals.md.
format: 1
units: {length: mm, angle: deg}
clearance: 2
obstacles:
  table: {half_space: {normal: [0, 0, 1]}}
  feeder: {box: [200, 50, 48], at: {x: 370, y: -260, z: 24}}
  tray: {box: [255, 175, 28], at: {x: 292, y: 222, z: 14, yaw: 1.1}}
  bin: {box: [110, 110, 58], at: {x: 440, y: -90, z: 29}}
inputs:
  part_present: {topic: io/feeder_sensor, max_age: 0.5}
  holding: io/vacuum_switch
  part_ok: io/inspection
outputs:
  vacuum: io/vacuum_valve
simulation:
  part: [30, 20, 12]
  feeder: {at: {x: 300, y: -260, z: 63}, input: part_present, refill: 1.0}
  gripper: {output: vacuum, holding: holding, good: part_ok, failed_picks: 0.1, bad_parts: 0.1}
