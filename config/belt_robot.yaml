# The light robot's links, driven through soft timing belts (--robot belt). Both motors of the arm
# stand on the base, so the elbow's belt also moves when the shoulder does.
# Ringing is described in docs/ringing.md, and the format in docs/robots.md.
format: 1
urdf: ../urdf/light_scara.urdf
tool: flange
joints:
  shoulder:
    {velocity: 3, acceleration: 15, effort: 60, stiffness: 2500, stiffness_damping: 4,
     gear_ratio: 20, rotor_inertia: 4.0e-4, damping: 0.3, coulomb_friction: 0.6}
  elbow:
    {velocity: 4, acceleration: 25, effort: 30, stiffness: 900, stiffness_damping: 1.2,
     gear_ratio: 16, coupling: {shoulder: 16}, motor_link: base_link,
     rotor_inertia: 2.4e-4, damping: 0.15, coulomb_friction: 0.3}
  slide:
    {velocity: 0.4, acceleration: 8,
     gear_ratio: 314, rotor_inertia: 1.6e-5, damping: 15, coulomb_friction: 6}
  wrist:
    {velocity: 10, acceleration: 100, motor_link: forearm,
     gear_ratio: 15, rotor_inertia: 8.0e-6, damping: 0.01, coulomb_friction: 0.1}
