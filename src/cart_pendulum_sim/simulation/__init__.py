"""The closed loop, offline or through the nodes."""
