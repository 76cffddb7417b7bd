# The standard cycle of SCARA data sheets: 25 mm up, 305 mm across and 25 mm down, there and back.
# Try it with --timing fastest, and with another --payload.
format: 1
name: cycle
units: {length: mm, angle: deg}
points:
  pick: {x: 800, y: -152.5, z: 100, yaw: 0}
  place: {x: 800, y: 152.5, z: 100, yaw: 0}
start: pick
moves:
  - {jump: place, lift: 25, clear: 5}
  - {jump: pick, lift: 25, clear: 5}
