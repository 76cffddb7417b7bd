"""The geometry of a motion, apart from its timing: segments, blends and inverse kinematics."""
