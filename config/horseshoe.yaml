# The scene of a throw, seen from above, in metres. To change a part of it, copy that key to a
# file of your own and pass it as --scene or scene:=. The keys are described in docs/horseshoe.md.
format: 1

# Where the shoe's centre of mass starts. It is thrown along x.
start: [0.0, 0.0]

# A triangle with sides of one inch, with a corner towards the thrower.
stake:
  - [1.978, 0.0]
  - [2.0, -0.0127]
  - [2.0, 0.0127]

# Steel.
plate:
  thickness: 0.013
  density: 7850.0

# A regulation shoe with hooked tips, 192 mm long and 182 mm wide. At an angle of 0 its opening,
# of 88 mm, faces the stake.
outline:
  - [-0.096, -0.02]
  - [-0.084, -0.052]
  - [-0.06, -0.076]
  - [-0.026, -0.09]
  - [0.014, -0.091]
  - [0.056, -0.082]
  - [0.096, -0.062]
  - [0.096, -0.044]
  - [0.08, -0.044]
  - [0.072, -0.053]
  - [0.048, -0.061]
  - [0.012, -0.067]
  - [-0.02, -0.065]
  - [-0.045, -0.055]
  - [-0.061, -0.038]
  - [-0.068, -0.014]
  - [-0.068, 0.014]
  - [-0.061, 0.038]
  - [-0.045, 0.055]
  - [-0.02, 0.065]
  - [0.012, 0.067]
  - [0.048, 0.061]
  - [0.072, 0.053]
  - [0.08, 0.044]
  - [0.096, 0.044]
  - [0.096, 0.062]
  - [0.056, 0.082]
  - [0.014, 0.091]
  - [-0.026, 0.09]
  - [-0.06, 0.076]
  - [-0.084, 0.052]
  - [-0.096, 0.02]
