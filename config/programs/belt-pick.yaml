# Pick twelve parts from a moving belt, and set them straight in a tray:
#   scara sim belt-pick --robot light
format: 1
name: belt-pick
units: {length: mm, angle: deg}
cell: belt-cell
tools: {cup: {z: -50, shape: {cylinder: {radius: 8, length: 50}, at: {z: -25}}}}
tool: cup
pallets:
  tray: {first: {x: 113, y: 254, z: 53, yaw: 90}, counts: [4, 3], pitch: [38, 46]}
start: {x: 330, y: 0, z: 150, yaw: 90}
moves:
  - for_each: tray
    moves:
      - track: belt
        timeout: 10
        moves:
          - {jump: belt, lift: 30}
          - {gripper: close, payload: 0.1}
          - dwell: 0.08
          - line: {by: {z: 30}}
      - {jump: tray, lift: 10, gripper: open, payload: 0}
      - dwell: 0.03
  - line: {by: {z: 60}}
