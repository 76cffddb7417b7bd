# The standard cycle of SCARA data sheets, for the light robot:
#   scara sim light-cycle --robot light --payload 2 --timing fastest
format: 1
name: light-cycle
units: {length: mm, angle: deg}
points:
  pick: {x: 380, y: -152.5, z: 200, yaw: 0}
  place: {x: 380, y: 152.5, z: 200, yaw: 0}
start: pick
moves:
  - {jump: place, lift: 25, clear: 5}
  - {jump: pick, lift: 25, clear: 5}
