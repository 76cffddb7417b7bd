# Fill a tray with 24 good parts, with retries and a reject bin:
#   scara sim tray-job --robot light
format: 1
name: tray-job
units: {length: mm, angle: deg}
cell: feeder-cell
tools: {cup: {z: -50, shape: {cylinder: {radius: 8, length: 50}, at: {z: -25}}}}
tool: cup
points:
  feeder: {x: 300, y: -260, z: 63, yaw: 0}
  reject: {x: 440, y: -90, z: 73, yaw: 0}
pallets:
  tray: {corners: [[193, 160, 43, 1], [393, 164, 43.4], [191, 280, 43.2]], counts: [6, 4]}
routines:
  pick:
    - retry: 3
      moves:
        - {set: {vacuum: false}, payload: 0}
        - {wait: part_present, timeout: 5}
        - {jump: feeder, lift: 30, cross: joint, set: {vacuum: true}, payload: 0.1}
        - dwell: 0.05
      until: holding
start: {x: 300, y: -150, z: 140, yaw: 0}
moves:
  - for_each: tray
    moves:
      - call: pick
      - while: not part_ok
        moves:
          - {jump: reject, lift: 30, set: {vacuum: false}, payload: 0}
          - count: rejects
          - call: pick
      - {jump: tray, lift: 30, cross: joint, set: {vacuum: false}, payload: 0}
      - dwell: 0.03
  - line: {by: {z: 60}}
