"""What the public names of `scara_control` do. The commands only call these functions."""
