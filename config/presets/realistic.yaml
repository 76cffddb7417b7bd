# A simulated arm with the flaws of a real one on a 1 kHz fieldbus: --settings realistic
# Lists are of shoulder, elbow, slide and wrist. Each setting is described in docs/control.md.
/**/plant:
  ros__parameters:
    encoder_resolution: [6.0e-6, 6.0e-6, 2.0e-6, 1.2e-5]  # 20 bits a turn; 19 on the wrist
    encoder_noise: [2.0e-6, 2.0e-6, 1.0e-6, 4.0e-6]
    accelerometer_noise: 0.05
    position_only: true
    delay: 0.001
    jitter: 0.0005
    command_loss: 0.01
    motor_lag: 0.001
    friction_share: 0.015
    model_error: 0.05

# What an engineer would read from the data sheets of the bus and the drives.
/**/controller:
  ros__parameters:
    expected_delay: 0.002
