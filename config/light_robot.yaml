# The drives of the light robot (--robot light). The format is described in docs/robots.md.
# Servo motors of 600, 300, 200 and 100 W give three times their rated torque for a moment. They
# drive two strain wave gears, a ball screw with a lead of 20 mm, and a belt. The efforts are at
# the joints, after the gears' losses.
format: 1
urdf: ../urdf/light_scara.urdf
tool: flange
contact_force: 30
joints:
  shoulder:
    {acceleration: 100, jerk: 4000, rated_effort: 72,
     gear_ratio: 50, rotor_inertia: 9.0e-5, damping: 1.5, coulomb_friction: 3}
  elbow:
    {acceleration: 190, jerk: 8000, rated_effort: 36,
     gear_ratio: 50, rotor_inertia: 3.5e-5, damping: 0.6, coulomb_friction: 1.5}
  slide:
    {acceleration: 50, jerk: 3000, rated_effort: 160,
     gear_ratio: 314, rotor_inertia: 1.6e-5, damping: 15, coulomb_friction: 6}
  wrist:
    {acceleration: 500, jerk: 25000, rated_effort: 3.8, motor_link: forearm,
     gear_ratio: 15, rotor_inertia: 8.0e-6, damping: 0.01, coulomb_friction: 0.1}
