# From `scara tune`, for a loop at 250 Hz.
/**:
  ros__parameters: {rate: 250.0}
/**/controller:
  ros__parameters:
    law: computed-torque
    expected_delay: 0.0
    kp: [780.0, 780.0, 780.0, 780.0]
    kd: [55.9, 55.9, 55.9, 55.9]
