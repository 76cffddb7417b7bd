"""A throw, offline or through the plant node, and sweeps of throws."""
