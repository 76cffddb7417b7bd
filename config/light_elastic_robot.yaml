# The light robot with the springs of its two strain wave gears (--robot light-elastic).
# Ringing is described in docs/ringing.md, and the format in docs/robots.md.
format: 1
urdf: ../urdf/light_scara.urdf
tool: flange
joints:
  shoulder:
    {acceleration: 100, jerk: 4000, rated_effort: 72, stiffness: 18000, stiffness_damping: 10,
     gear_ratio: 50, rotor_inertia: 9.0e-5, damping: 1.5, coulomb_friction: 3}
  elbow:
    {acceleration: 190, jerk: 8000, rated_effort: 36, stiffness: 7000, stiffness_damping: 3,
     gear_ratio: 50, rotor_inertia: 3.5e-5, damping: 0.6, coulomb_friction: 1.5}
  slide:
    {acceleration: 50, jerk: 3000, rated_effort: 160,
     gear_ratio: 314, rotor_inertia: 1.6e-5, damping: 15, coulomb_friction: 6}
  wrist:
    {acceleration: 500, jerk: 25000, rated_effort: 3.8, motor_link: forearm,
     gear_ratio: 15, rotor_inertia: 8.0e-6, damping: 0.01, coulomb_friction: 0.1}
